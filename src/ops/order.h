/* Running totals and searches, for other operations to build on. Axes count from 0 here. */
#ifndef NEAP_OPS_ORDER_H
#define NEAP_OPS_ORDER_H

#include "record/record.h"

/* Views a contiguous array as {the axes before, `axis`, the axes after}. */
neap_array scan_lines(operation *op, const neap_array *x, int axis);
/* `call` is CALL_CUMSUM or CALL_CUMPROD. The result has the type of a sum. */
neap_array scan_along(operation *op, call_id call, const neap_array *x, int axis);
/* As neap_searchsorted, with no sorter. */
neap_array search_sorted(operation *op, const neap_array *sorted, const neap_array *values,
                         bool right);
/* Raises FAULT_ORDER if the vector falls anywhere. */
void require_ascending(operation *op, const neap_array *vector);

#endif
