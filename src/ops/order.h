/* Running totals and searches, for other operations to build on. Axes count from 0 here. */
#ifndef NEAP_OPS_ORDER_H
#define NEAP_OPS_ORDER_H

#include "record/record.h"

/* Records a call that takes each line of `x` along an axis to a line of a new array, as scans and
 * sorts do. `scalar` counts only if the call takes one. */
neap_array call_along(operation *op, call_id call, const neap_array *x, int axis, uint64_t scalar);
neap_array running_sums(operation *op, const neap_array *vector);
/* As neap_searchsorted, with no sorter. */
neap_array search_sorted(operation *op, const neap_array *sorted, const neap_array *values,
                         bool right);
/* Raises FAULT_ORDER if the vector falls anywhere. */
void require_ascending(operation *op, const neap_array *vector);

#endif
