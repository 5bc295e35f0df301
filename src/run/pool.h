/* Keeps freed memory for reuse: a GPU allocation costs far more than a launch, and fresh host
 * pages cost more than the work done in them. A device runs its work in order, so a block may be
 * given back, and taken again, while work on it is still queued there. */
#ifndef NEAP_RUN_POOL_H
#define NEAP_RUN_POOL_H

#include "run/backend.h"

#define POOL_CLASSES 512

/* Its address is aligned to 256 bytes. */
typedef struct pool_block {
  char *address;
  struct pool_block *next;
  struct pool_slab *slab;
} pool_block;

typedef struct pool {
  backend *backend;
  neap_device place;
  bool exact; /* one allocation for each block, so that memory checkers see its edges */
  size_t limit, reserved, taken, most_taken;
  bool holding; /* blocks that are given back are not yet to be taken again */
  size_t held_bytes;
  pool_block *held;
  struct pool_slab *slabs;
  pool_block *free[POOL_CLASSES];
} pool;

/* NEAP_ERROR_MEMORY, with no message, if it would pass the limit or the device has no room. */
neap_status pool_take(pool *pool, size_t bytes, pool_block **out);
void pool_give(pool *pool, pool_block *block);
void pool_free_held(pool *pool);
/* Whether far more lies idle than the program has been seen to need. */
bool pool_is_bloated(const pool *pool);
/* Returns idle memory to the device. Work on it must have reached the back end. */
void pool_trim(pool *pool);
void pool_close(pool *pool);

#endif
