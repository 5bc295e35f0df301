#include "run/buffer.h"
#include "run/branch.h"
#include "run/element_cache.h"
#include "run/memory.h"
#include "run/share.h"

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
  if (buffer->handles || buffer->uses || buffer->in_flight) return;
  if (buffer->block) memory_release(context, buffer);
  history_retire_buffer(context, buffer);
}

void buffer_drop_handle(neap_context *context, buffer *buffer) {
  if (--buffer->handles) {
    if (buffer->shared && buffer->handles == 1) share_abandon(context, buffer);
    return;
  }
  if (buffer->cache) element_cache_free(context, buffer);
  if (buffer->uses && buffer->block) context->tape.orphaned_bytes += buffer->bytes;
  buffer_free_if_unused(context, buffer);
}

void buffer_drop_use(neap_context *context, buffer *buffer) {
  if (--buffer->uses == 0) buffer_free_if_unused(context, buffer);
}

void neap_release(neap_array *x) {
  if (!x) return;
  neap_context *context = x->context;
  buffer_drop_handle(context, x->buffer);
  recycler_give(&context->handles, x);
}
