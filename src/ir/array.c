#include "ir/array.h"
#include "run/context.h"
#include "run/element_cache.h"
#include "run/memory.h"
#include "run/share.h"
#include <inttypes.h>
#include <stdio.h>

buffer *buffer_new(neap_context *context, neap_device device, size_t bytes) {
  buffer *made = recycler_take(&context->buffers);
  if (!made) return NULL;
  *made = (buffer){.bytes = bytes,
                   .handles = 1,
                   .branch = context->branch ? context->branch->id : 0,
                   .device = device == NEAP_CUDA ? NEAP_CUDA : NEAP_CPU,
                   .pinned = device == NEAP_CPU_PINNED};
  return made;
}

void buffer_free_if_unused(neap_context *context, buffer *buffer) {
  if (buffer->handles || buffer->mentions || buffer->in_flight) return;
  if (buffer->block) memory_release(context, buffer);
  history_retire_buffer(context, buffer);
}

void buffer_drop_handle(neap_context *context, buffer *buffer) {
  if (--buffer->handles) {
    if (buffer->shared && buffer->handles == 1) share_abandon(context, buffer);
    return;
  }
  if (buffer->mirror) mirror_free(context, buffer);
  if (buffer->mentions && buffer->block) context->tape.orphaned_bytes += buffer->bytes;
  buffer_free_if_unused(context, buffer);
}

void buffer_drop_mention(neap_context *context, buffer *buffer) {
  if (--buffer->mentions == 0) buffer_free_if_unused(context, buffer);
}

void neap_release(neap_array *x) {
  if (!x) return;
  neap_context *context = x->context;
  buffer_drop_handle(context, x->buffer);
  recycler_give(&context->handles, x);
}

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
