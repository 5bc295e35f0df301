/* A roll is a gather by ids that come from positions. So it fuses with what uses it, and a periodic
 * stencil is one pass. */
#include "record/map.h"

/* The sum of two shifts, from 0 up to the length. */
static int64_t add_shift(int64_t total, int64_t shift, int64_t length) {
  return (total + shift % length + length) % length;
}

/* For each element of `x`, which of `length` places it takes its value from. */
static neap_array sources(operation *op, const neap_array *x, neap_array places, int64_t length,
                          int64_t shift) {
  places.offset = -shift;
  neap_array wrapped = places;
  wrapped.offset += length;
  /* As an unsigned number, a place before the start is the greater of the two. */
  neap_array ids = operation_array(op, NEAP_INT64, x->ndim, x->shape, x->buffer->device);
  neap_value choices[OP_MAX_ARITY] = {value_array(&places), value_array(&wrapped)};
  record_map(op, &ids, OP_MINIMUM, NEAP_UINT64, choices);
  return ids;
}

static neap_array gathered(operation *op, const neap_array *firsts,
                           const record_indexing *indexing) {
  if (!indexing->count) return map_copy(op, firsts, firsts->dtype);
  neap_array out =
      operation_array(op, firsts->dtype, firsts->ndim, firsts->shape, firsts->buffer->device);
  record_gather(op, &out, firsts, indexing);
  return out;
}

static neap_array roll_along_axes(operation *op, const neap_array *x, int count,
                                  const int64_t *shifts, const int64_t *axes) {
  int64_t totals[NEAP_MAX_AXES] = {0};
  bool moves[NEAP_MAX_AXES] = {0};
  for (int i = 0; i < count; i++) {
    int axis = operation_axis(op, axes[i], x->ndim);
    if (op->status || !x->size) continue;
    totals[axis] = add_shift(totals[axis], shifts[i], x->shape[axis]);
    moves[axis] = true; /* even by 0, so that a loop's body does not depend on its shifts */
  }
  neap_array firsts = *x, places = record_positions(op, x->ndim, x->shape);
  record_indexing indexing = {.base = 0};
  for (int axis = 0; axis < x->ndim; axis++) {
    if (!moves[axis]) continue;
    for (int i = 0; i < x->ndim; i++) places.strides[i] = i == axis;
    indexing.index[indexing.count++] = (record_index){
        sources(op, x, places, x->shape[axis], totals[axis]), x->shape[axis], x->strides[axis]};
    firsts.strides[axis] = 0;
  }
  return gathered(op, &firsts, &indexing);
}

static neap_array roll_in_order(operation *op, const neap_array *x, int count,
                                const int64_t *shifts) {
  if (!x->size) return map_copy(op, x, x->dtype);
  int64_t total = 0;
  for (int i = 0; i < count; i++) total = add_shift(total, shifts[i], x->size);
  neap_array firsts = x->ndim == 1 ? *x : map_contiguous(op, x, x->dtype);
  neap_array ids = sources(op, x, record_positions(op, x->ndim, x->shape), x->size, total);
  record_indexing indexing = {.base = 0, .count = 1};
  indexing.index[0] = (record_index){ids, x->size, x->ndim == 1 ? x->strides[0] : 1};
  for (int axis = 0; axis < x->ndim; axis++) firsts.strides[axis] = 0;
  return gathered(op, &firsts, &indexing);
}

neap_status neap_roll(const neap_array *x, int count, const int64_t *shifts, const int64_t *axes,
                      neap_array **out) {
  operation op;
  operation_begin(&op, x->context, "roll");
  if (!operation_use(&op, x)) return operation_end(&op);
  neap_array rolled =
      axes ? roll_along_axes(&op, x, count, shifts, axes) : roll_in_order(&op, x, count, shifts);
  return operation_return(&op, &rolled, out);
}
