#include "ir/array.h"
#include <inttypes.h>
#include <stdio.h>

neap_context *neap_context_of(const neap_array *x) {
  return x->context;
}

int neap_ndim(const neap_array *x) {
  return x->ndim;
}

const int64_t *neap_shape(const neap_array *x) {
  return x->shape;
}

const int64_t *neap_strides(const neap_array *x) {
  return x->strides;
}

bool neap_is_read_only(const neap_array *x) {
  return x->read_only;
}

int64_t neap_size(const neap_array *x) {
  return x->size;
}

size_t neap_nbytes(const neap_array *x) {
  return (size_t)x->size * dtype_size(x->dtype);
}

neap_dtype neap_dtype_of(const neap_array *x) {
  return x->dtype;
}

neap_device neap_device_of(const neap_array *x) {
  return x->buffer->device;
}

bool array_is_contiguous(const neap_array *x) {
  int64_t expected = 1;
  for (int axis = x->ndim - 1; axis >= 0 && x->size; axis--) {
    if (x->shape[axis] != 1 && x->strides[axis] != expected) return false;
    expected *= x->shape[axis];
  }
  return true;
}

void array_set_contiguous_strides(neap_array *x) {
  int64_t stride = 1;
  for (int axis = x->ndim - 1; axis >= 0; axis--) {
    x->strides[axis] = stride;
    stride *= x->shape[axis];
  }
}

void array_update_size(neap_array *x) {
  x->size = 1;
  for (int axis = 0; axis < x->ndim; axis++) x->size *= x->shape[axis];
}

bool array_has_shape(const neap_array *x, int ndim, const int64_t *shape) {
  if (x->ndim != ndim) return false;
  for (int axis = 0; axis < ndim; axis++)
    if (x->shape[axis] != shape[axis]) return false;
  return true;
}

const char *shape_text(int ndim, const int64_t *shape, char text[SHAPE_TEXT_SIZE]) {
  int length = snprintf(text, SHAPE_TEXT_SIZE, "{");
  for (int axis = 0; axis < ndim; axis++)
    length += snprintf(text + length, SHAPE_TEXT_SIZE - length, "%s%" PRId64, axis ? ", " : "",
                       shape[axis]);
  snprintf(text + length, SHAPE_TEXT_SIZE - length, "}");
  return text;
}
