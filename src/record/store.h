/* Writes into arrays that already exist, and copies between devices. */
#ifndef NEAP_RECORD_STORE_H
#define NEAP_RECORD_STORE_H

#include "record/record.h"

/* Refuses a read-only target, and a value that storing would silently change. */
bool store_check(operation *op, const neap_array *target, neap_value value);
/* Stores a number, or an array of any device that broadcasts to the target and may overlap it. */
void store_value(operation *op, const neap_array *target, neap_value value);
/* `x` if it is on target's device and shares no buffer with it, else a copy that is so. */
neap_array store_source(operation *op, const neap_array *target, const neap_array *x);
/* A new contiguous array of x's values on `device`. */
neap_array store_copy_to(operation *op, const neap_array *x, neap_device device);
/* A new CPU array whose elements the caller writes at once, through buffer->data. */
neap_array store_host_array(operation *op, neap_dtype dtype, int ndim, const int64_t *shape);

#endif
