/* Keeps freed memory for reuse: a GPU allocation costs far more than a launch, and fresh host
 * pages cost more than the work done in them. A device runs its work in order, so a block may be
 * given back, and taken again, while work on it is still queued there. */
#ifndef NEAP_RUN_POOL_H
#define NEAP_RUN_POOL_H

#include "device/backend.h"

#define POOL_CLASSES 512

/* Its address is aligned to 256 bytes. */
typedef struct pool_block {
  char *address;
  struct pool_block *next;
  struct pool_slab *slab;
} pool_block;

/* What a device may hold, and holds. The host's two pools share one, with all else that is charged.
 */
typedef struct memory_budget {
  size_t limit, used;
} memory_budget;

static inline size_t budget_room(const memory_budget *budget) {
  return budget->limit - budget->used;
}

/* The blocks of one size. */
typedef struct pool_class {
  pool_block *free;
  uint64_t last_taken;  /* the pool's `time` */
  uint64_t last_shrunk; /* its `slabs_added` */
} pool_class;

typedef struct pool {
  backend *backend;
  neap_device place;
  bool exact; /* one allocation for each block, so that memory checkers see its edges */
  memory_budget *budget;
  size_t reserved, taken, most_taken;
  size_t kept; /* what the last trim had to leave, as its slabs were in use, if only in part */
  size_t reacquired_bytes; /* bytes that were given up as idle, and soon needed again */
  uint64_t time;           /* the blocks handed out so far */
  uint64_t slabs_added;
  bool holding; /* blocks that are given back are not yet to be taken again */
  size_t held_bytes;
  pool_block *held;
  struct pool_slab *slabs;
  pool_class classes[POOL_CLASSES];
} pool;

/* NEAP_ERROR_MEMORY, with no message, if it would pass the limit or the device has no room. */
neap_status pool_take(pool *pool, size_t bytes, pool_block **out);
void pool_give(pool *pool, pool_block *block);
void pool_free_held(pool *pool);
/* Whether far more lies idle than the program has been seen to need. */
bool pool_is_bloated(const pool *pool);
/* Both return idle memory to the device, so work on it must have reached the back end. The first
 * returns enough to end the bloat, of the sizes that were asked for longest ago; the second all. */
void pool_shrink(pool *pool);
void pool_trim(pool *pool);
void pool_close(pool *pool);

#endif
