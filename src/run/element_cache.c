#include "run/element_cache.h"
#include "run/memory.h"

void mirror_free_window(neap_context *context, neap_dtype dtype, const mirror_window *window) {
  memory_refund(context, window->count * dtype_size(dtype));
  free(window->data);
}

bool mirror_drop_windows(mirror *mirror, region_span span) {
  int kept = 0, count = mirror->window_count;
  for (mirror_window *window = mirror->windows; window < mirror->windows + count; window++) {
    if (window->first > span.high || window->first + window->count <= span.low)
      mirror->windows[kept++] = *window;
    else
      mirror_free_window(mirror->context, mirror->dtype, window);
  }
  mirror->window_count = kept;
  return kept < count;
}

void mirror_free(neap_context *context, buffer *buffer) {
  mirror *gone = buffer->mirror;
  *(gone->previous ? &gone->previous->next : &context->mirrors) = gone->next;
  if (gone->next) gone->next->previous = gone->previous;
  mirror_drop_windows(gone, MIRROR_EVERYTHING);
  MEMORY_FREE(context, gone->writes);
  free(gone);
  buffer->mirror = NULL;
}

void mirror_free_all(neap_context *context) {
  for (mirror *at = context->mirrors, *next; at; at = next) {
    next = at->next;
    mirror_free(context, at->buffer);
  }
}

void mirror_invalidate(mirror *mirror, const neap_array *target) {
  if (mirror->committing) return;
  mirror->misses = 0;
  if (!mirror->window_count) return;
  region_span span = MIRROR_EVERYTHING;
  if (target) {
    region written = region_of(target);
    span = region_bounds(&written);
  }
  if (mirror_drop_windows(mirror, span)) mirror->next_window_bytes = MIRROR_FIRST_WINDOW_BYTES;
}

void mirror_invalidate_all(neap_context *context) {
  for (mirror *at = context->mirrors; at; at = at->next)
    if (mirror_drop_windows(at, MIRROR_EVERYTHING))
      at->next_window_bytes = MIRROR_FIRST_WINDOW_BYTES;
}
