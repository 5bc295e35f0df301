/* Reads and stores through a mask. The mask's axes in the array stand against one axis of picked
 * elements, and each true element's rank among the true ones is its index on that axis. */
#include "core/index.h"
#include "core/map.h"
#include "core/order.h"
#include "core/store.h"
#include "core/view.h"
#include "core/when.h"
#include "run/flush.h"

static bool check_mask(operation *op, const selection *picked) {
  const neap_array *mask = picked->arrays[0], *x = &picked->view;
  if (!array_has_shape(mask, mask->ndim, x->shape + picked->axes[0]))
    operation_refuse(op, "a mask of shape %s does not match shape %s at axis %d", SHAPE_TEXT(mask),
                     SHAPE_TEXT(x), picked->axes[0] + 1);
  if (x->ndim - mask->ndim == NEAP_MAX_AXES)
    operation_refuse(op, "the result would have more than %d axes", NEAP_MAX_AXES);
  return !op->status;
}

/* Makes an array of the mask's shape broadcast against the view. */
static neap_array align(const selection *picked, neap_array like_mask) {
  for (int axis = picked->axes[0] + picked->arrays[0]->ndim; axis < picked->view.ndim; axis++)
    view_insert_axis(&like_mask, like_mask.ndim, 1, 0);
  return like_mask;
}

static neap_array picked_shape(const selection *picked, int64_t count) {
  neap_array shape = picked->view;
  for (int i = 0; i < picked->arrays[0]->ndim; i++) view_remove_axis(&shape, picked->axes[0]);
  view_insert_axis(&shape, picked->place, count, 0);
  return shape;
}

/* Views an array of the picked shape in the view's shape, with its picked axis left to `index`. */
static neap_array spread(const selection *picked, neap_array values, record_index *index) {
  const neap_array *mask = picked->arrays[0];
  index->length = values.shape[picked->place];
  index->stride = values.strides[picked->place];
  view_remove_axis(&values, picked->place);
  for (int i = 0; i < mask->ndim; i++)
    view_insert_axis(&values, picked->axes[0] + i, mask->shape[i], 0);
  return values;
}

/* The true elements so far at each of a mask's own, and in all. */
typedef struct tally {
  neap_array so_far, total;
} tally;

static tally count_true(operation *op, const neap_array *mask) {
  neap_array flat = view_reshape(op, mask, 1, &mask->size);
  neap_array sums = scan_along(op, CALL_CUMSUM, &flat, 0), total = sums;
  if (op->status || mask->size == 0) {
    total = operation_array(op, NEAP_INT64, 0, NULL, mask->buffer->device);
    record_copy(op, &total, value_integer(0));
  } else {
    total.offset += mask->size - 1;
    view_remove_axis(&total, 0);
  }
  return (tally){view_reshape(op, &sums, mask->ndim, mask->shape), total};
}

/* A true element's rank counts from 1. The others get 0, which picks nothing. */
static neap_array ranks_of(operation *op, const neap_array *mask, const tally *counted) {
  return MAP(op, OP_MULTIPLY, value_array(&counted->so_far), value_array(mask));
}

static record_indexing by_rank(neap_array ranks) {
  return (record_indexing){.base = 1, .count = 1, .index = {{.ids = ranks}}};
}

/* Gives the number of true elements. The ranks are queued after the wait, so that they fuse. */
static int64_t wait_for_ranks(operation *op, const neap_array *mask, neap_array *ranks) {
  operation_hold(op, mask);
  tally counted = count_true(op, mask);
  int64_t count = 0;
  if (!op->status)
    operation_adopt(op, run_read(op->context, counted.total.buffer,
                                 counted.total.offset * sizeof count, sizeof count, &count));
  *ranks = count ? ranks_of(op, mask, &counted) : counted.so_far;
  return count;
}

neap_array gather_mask(operation *op, const selection *picked) {
  if (!check_mask(op, picked) || !when_allows_read(op)) return operation_nothing(op);
  operation_hold(op, &picked->view);
  neap_array ranks;
  neap_array shape = picked_shape(picked, wait_for_ranks(op, picked->arrays[0], &ranks));
  neap_array out = operation_array(op, shape.dtype, shape.ndim, shape.shape, shape.buffer->device);
  if (op->status || out.size == 0) return out;
  record_indexing indexing = by_rank(align(picked, ranks));
  neap_array target = spread(picked, out, &indexing.index[0]);
  record_scatter(op, &target, value_array(&picked->view), &indexing);
  return out;
}

/* Each true element's index along one axis. */
static neap_array indices_along(operation *op, const neap_array *ranks, int64_t count, int axis) {
  neap_array out = operation_array(op, NEAP_INT64, 1, &count, ranks->buffer->device);
  if (op->status || count == 0) return out;
  neap_array indices = record_positions(op, ranks->ndim, ranks->shape), target = *ranks;
  indices.offset = 1;
  target.buffer = out.buffer;
  for (int i = 0; i < ranks->ndim; i++) {
    indices.strides[i] = i == axis;
    target.strides[i] = 0;
  }
  record_indexing indexing = by_rank(*ranks);
  indexing.index[0].length = count;
  indexing.index[0].stride = 1;
  record_scatter(op, &target, value_array(&indices), &indexing);
  return out;
}

neap_status neap_nonzero(const neap_array *x, neap_array **out) {
  operation op;
  operation_begin(&op, x->context, "nonzero");
  if (x->ndim == 0) operation_refuse(&op, "a 0-d array has no indices");
  if (!operation_use(&op, x) || !when_allows_read(&op)) return operation_end(&op);
  int ndim = x->ndim;
  neap_array mask = map_contiguous(&op, x, NEAP_BOOL), ranks, indices[NEAP_MAX_AXES];
  int64_t count = wait_for_ranks(&op, &mask, &ranks);
  for (int axis = 0; axis < ndim; axis++) indices[axis] = indices_along(&op, &ranks, count, axis);
  return operation_return_all(&op, ndim, indices, out);
}

/* Puts each value at its place in an array of the view's shape. A wrong number of them is found on
 * the device, and then `mask` is cleared so that nothing is stored. */
static neap_array deal_out(operation *op, const selection *picked, const neap_array *values,
                           neap_array *mask) {
  tally counted = count_true(op, picked->arrays[0]);
  record_indexing indexing = by_rank(align(picked, ranks_of(op, picked->arrays[0], &counted)));
  neap_array source = spread(picked, *values, &indexing.index[0]);
  neap_value count = value_integer(indexing.index[0].length);
  record_check(op, FAULT_MASK_COUNT, &counted.total, count);
  neap_array matches = MAP(op, OP_EQ, value_array(&counted.total), count);
  *mask = MAP(op, OP_AND, value_array(mask), value_array(&matches));
  neap_array dealt =
      operation_array(op, source.dtype, source.ndim, source.shape, source.buffer->device);
  record_gather(op, &dealt, &source, &indexing);
  return dealt;
}

static neap_array in_view_shape(operation *op, const selection *picked, const neap_array *given,
                                neap_array *mask) {
  neap_array shape = picked_shape(picked, 1);
  int own_axis = given->ndim - (shape.ndim - picked->place);
  if (own_axis >= 0) shape.shape[picked->place] = given->shape[own_axis];
  neap_array values = store_source(op, &picked->view, given);
  values = view_broadcast(op, &values, shape.ndim, shape.shape);
  if (op->status) return values;
  if (shape.shape[picked->place] != 1) return deal_out(op, picked, &values, mask);
  return spread(picked, values, &(record_index){0});
}

void scatter_mask(operation *op, const selection *picked, neap_value value) {
  if (!check_mask(op, picked)) return;
  const neap_array *target = &picked->view;
  neap_array mask = align(picked, *picked->arrays[0]), values;
  if (value.kind == NEAP_ARRAY) {
    values = in_view_shape(op, picked, value.array, &mask);
    value = value_array(&values);
  }
  mask = store_source(op, target, &mask);
  record_map(op, target, OP_WHERE, target->dtype,
             (neap_value[]){value_array(&mask), value, value_array(target)});
}
