/* A free list of equal-sized objects: faster than malloc, and all freed with their context. */
#ifndef NEAP_BASE_RECYCLER_H
#define NEAP_BASE_RECYCLER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

typedef struct recycler_link {
  struct recycler_link *next;
} recycler_link;

typedef struct recycler {
  size_t object_size;
  recycler_link *free, *batches;
} recycler;

bool recycler_grow(recycler *recycler);
void recycler_close(recycler *recycler);

/* An uninitialised object, or NULL if memory has run out. */
static inline void *recycler_take(recycler *recycler) {
  if (!recycler->free && !recycler_grow(recycler)) return NULL;
  recycler_link *object = recycler->free;
  ASAN_UNPOISON_MEMORY_REGION(object, recycler->object_size);
  recycler->free = object->next;
  return object;
}

static inline void recycler_give(recycler *recycler, void *object) {
  ((recycler_link *)object)->next = recycler->free;
  recycler->free = object;
  ASAN_POISON_MEMORY_REGION(object, recycler->object_size);
}

#endif
