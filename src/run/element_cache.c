#include "run/element_cache.h"
#include "run/memory.h"

void element_cache_free_window(neap_context *context, neap_dtype dtype,
                               const cache_window *window) {
  memory_refund(context, window->count * dtype_size(dtype));
  free(window->data);
}

bool element_cache_drop_windows(element_cache *cache, region_span span) {
  int kept = 0, count = cache->window_count;
  for (cache_window *window = cache->windows; window < cache->windows + count; window++) {
    if (window->first > span.high || window->first + window->count <= span.low)
      cache->windows[kept++] = *window;
    else
      element_cache_free_window(cache->context, cache->dtype, window);
  }
  cache->window_count = kept;
  return kept < count;
}

void element_cache_free(neap_context *context, buffer *buffer) {
  element_cache *gone = buffer->cache;
  *(gone->previous ? &gone->previous->next : &context->element_caches) = gone->next;
  if (gone->next) gone->next->previous = gone->previous;
  element_cache_drop_windows(gone, ELEMENT_CACHE_EVERYTHING);
  MEMORY_FREE(context, gone->writes);
  free(gone);
  buffer->cache = NULL;
}

void element_cache_free_all(neap_context *context) {
  for (element_cache *at = context->element_caches, *next; at; at = next) {
    next = at->next;
    element_cache_free(context, at->buffer);
  }
}

void element_cache_invalidate(element_cache *cache, const neap_array *target) {
  if (cache->committing) return;
  cache->misses = 0;
  if (!cache->window_count) return;
  region_span span = ELEMENT_CACHE_EVERYTHING;
  if (target) {
    region written = region_of(target);
    span = region_bounds(&written);
  }
  if (element_cache_drop_windows(cache, span))
    cache->next_window_bytes = ELEMENT_CACHE_FIRST_WINDOW_BYTES;
}

void element_cache_invalidate_all(neap_context *context) {
  for (element_cache *at = context->element_caches; at; at = at->next)
    if (element_cache_drop_windows(at, ELEMENT_CACHE_EVERYTHING))
      at->next_window_bytes = ELEMENT_CACHE_FIRST_WINDOW_BYTES;
}
