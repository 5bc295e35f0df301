/* A growable array of any type. */
#ifndef NEAP_BASE_VECTOR_H
#define NEAP_BASE_VECTOR_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define VECTOR(T)                                                                                  \
  struct {                                                                                         \
    T *items; /* NOLINT(bugprone-macro-parentheses) */                                             \
    size_t count, capacity;                                                                        \
  }

static inline bool vector_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t size) {
  void *items;
  memcpy(&items, items_pointer, sizeof items);
  size_t grown = (wanted > 2 * *capacity ? wanted : 2 * *capacity) + 8;
  items = realloc(items, grown * size);
  if (!items) return false;
  memcpy(items_pointer, &items, sizeof items);
  *capacity = grown;
  return true;
}

/* Both are false, and change nothing, if memory has run out. */
#define VECTOR_RESERVE(vector, more)                                                               \
  (((vector).items && (vector).count + (more) <= (vector).capacity) ||                             \
   vector_grow(&(vector).items, &(vector).capacity, (vector).count + (more),                       \
               sizeof(vector).items[0])) /* NOLINT(bugprone-sizeof-expression) */
#define VECTOR_PUSH(vector, ...)                                                                   \
  (VECTOR_RESERVE(vector, 1) ? ((vector).items[(vector).count++] = (__VA_ARGS__), true) : false)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
