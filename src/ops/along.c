/* A gather with an id of its own for each element of the result. */
#include "record/map.h"
#include "record/view.h"

static bool check_ids(operation *op, const neap_array *x, const neap_array *ids, int along) {
  map_check_devices(op, x->buffer->device, ids->buffer->device);
  if (!dtype_is_integer(ids->dtype))
    operation_refuse(op, "the indices must be integers, not %s", neap_dtype_name(ids->dtype));
  if (ids->ndim != x->ndim)
    return operation_refuse(op, "indices of shape %s must have as many axes as shape %s",
                            SHAPE_TEXT(ids), SHAPE_TEXT(x));
  for (int axis = 0; axis < x->ndim; axis++) {
    int64_t a = x->shape[axis], b = ids->shape[axis];
    if (axis != along && a != b && a != 1 && b != 1)
      operation_refuse(op, "indices of shape %s do not broadcast with shape %s on axis %d",
                       SHAPE_TEXT(ids), SHAPE_TEXT(x), axis + 1);
  }
  return !op->status;
}

static neap_array take_along(operation *op, const neap_array *x, const neap_array *ids, int axis) {
  neap_array firsts = *x;
  firsts.shape[axis] = 1;
  neap_spec spec = map_broadcast(op, (neap_value[]){value_array(&firsts), value_array(ids)}, 2);
  firsts = view_broadcast(op, &firsts, spec.ndim, spec.shape);
  record_indexing indexing = {.base = 1, .checked = true, .count = 1};
  indexing.index[0] = (record_index){*ids, x->shape[axis], x->strides[axis]};
  /* A huge uint64 must stay out of range, not turn into an index from the end. */
  if (ids->dtype == NEAP_UINT64)
    indexing.index[0].ids = MAP(op, OP_MINIMUM, value_array(ids), value_integer(INT64_MAX));
  neap_array out = operation_array_from_spec(op, &spec, x->dtype);
  record_gather(op, &out, &firsts, &indexing);
  return out;
}

neap_status neap_take_along_axis(const neap_array *x, const neap_array *ids, int64_t axis,
                                 neap_array **out) {
  operation op;
  operation_begin(&op, x->context, "take_along_axis");
  int along = operation_axis(&op, axis, x->ndim);
  if (!operation_use(&op, x) || !operation_use(&op, ids) || !check_ids(&op, x, ids, along))
    return operation_end(&op);
  neap_array taken = take_along(&op, x, ids, along);
  return operation_return(&op, &taken, out);
}
