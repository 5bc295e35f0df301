#include "cli/heap.h"
#include <lauxlib.h>
#include <malloc.h>
#include <stdlib.h>

enum { LARGEST_KEPT = CLI_HEAP_GRAIN * CLI_HEAP_SIZES - 8, MOST_KEPT = 16384 };

/* malloc's own sizes are 8 more than a multiple of the grain, so these classes waste nothing. */
static size_t class_of(size_t size) {
  return (size + 7) / CLI_HEAP_GRAIN;
}

static size_t class_bytes(size_t size_class) {
  return size_class * CLI_HEAP_GRAIN + 8;
}

static size_t padded(size_t size) {
  return size <= LARGEST_KEPT ? class_bytes(class_of(size)) : size;
}

static void *allocate(void *heap, void *block, size_t old_size, size_t size) {
  struct cli_heap_list *lists = ((cli_heap *)heap)->spare;
  if (size == 0) {
    struct cli_heap_list *list = old_size <= LARGEST_KEPT ? &lists[class_of(old_size)] : NULL;
    if (!block || !list || list->count == MOST_KEPT ||
        malloc_usable_size(block) < padded(old_size)) {
      free(block);
      return NULL;
    }
    *(void **)block = list->first;
    list->first = block;
    list->count++;
    return NULL;
  }
  struct cli_heap_list *list = !block && size <= LARGEST_KEPT ? &lists[class_of(size)] : NULL;
  if (!list || !list->first) return realloc(block, padded(size));
  block = list->first;
  list->first = *(void **)block;
  list->count--;
  return block;
}

lua_State *cli_heap_new_state(cli_heap *heap) {
  lua_State *L = luaL_newstate();
  /* The blocks that it has so far are malloc's too, and may be kept if they have the room. */
  if (L) lua_setallocf(L, allocate, heap);
  return L;
}

void cli_heap_close(cli_heap *heap) {
  for (struct cli_heap_list *list = heap->spare; list < heap->spare + CLI_HEAP_SIZES; list++) {
    while (list->first) {
      void *block = list->first;
      list->first = *(void **)block;
      free(block);
    }
  }
}
