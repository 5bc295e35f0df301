#include "base/recycler.h"
#include <stdlib.h>

#define BATCH_OBJECTS 128

bool recycler_grow(recycler *recycler) {
  char *batch = malloc(BATCH_OBJECTS * recycler->object_size);
  if (!batch) return false;
  /* The first object's room links the batches. */
  ((recycler_link *)batch)->next = recycler->batches;
  recycler->batches = (recycler_link *)batch;
  for (size_t i = BATCH_OBJECTS - 1; i > 0; i--)
    recycler_give(recycler, batch + i * recycler->object_size);
  return true;
}

void recycler_close(recycler *recycler) {
  while (recycler->batches) {
    recycler_link *batch = recycler->batches;
    recycler->batches = batch->next;
    free(batch);
  }
}
