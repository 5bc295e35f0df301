#include "run/pool.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include <stdlib.h>

#define GRAIN 256

/* One allocation from the device, cut into blocks of one size. */
typedef struct pool_slab {
  struct pool_slab *next;
  size_t block_bytes;
  int size_class, block_count, taken;
  pool_block blocks[];
} pool_slab;

/* Eight classes to each doubling, so that no more than a ninth of a block is waste. */
static int size_class(size_t bytes, size_t *rounded) {
  size_t last_grain = (greater((int64_t)bytes, 1) - 1) / GRAIN;
  int shift = last_grain < 16 ? 0 : 60 - __builtin_clzll(last_grain);
  *rounded = ((last_grain >> shift) + 1) * GRAIN << shift;
  return (int)(last_grain >> shift) + 8 * shift;
}

static int blocks_in_slab(const pool *pool, size_t block_bytes) {
  size_t slab_bytes = block_bytes <= SMALL_BLOCK_BYTES ? SMALL_SLAB_BYTES : LARGE_SLAB_BYTES;
  bool roomy = budget_room(pool->budget) > POOL_LEAST_ROOM_FOR_SLABS;
  return pool->exact || !roomy || block_bytes > slab_bytes / 4 ? 1
                                                               : (int)(slab_bytes / block_bytes);
}

static neap_status add_slab(pool *pool, int bin, size_t block_bytes) {
  int count = blocks_in_slab(pool, block_bytes);
  size_t bytes = count * block_bytes;
  if (bytes > budget_room(pool->budget)) return NEAP_ERROR_MEMORY;
  pool_slab *slab = malloc(sizeof *slab + count * sizeof(pool_block));
  if (!slab) return NEAP_ERROR_MEMORY;
  char *address;
  neap_status status = pool->backend->table->allocate(pool->backend, pool->place, bytes, &address);
  if (status) {
    free(slab);
    return status;
  }
  *slab = (pool_slab){pool->slabs, block_bytes, bin, count, 0};
  pool_class *size = &pool->classes[bin];
  pool_block *block = slab->blocks + count;
  do {
    block--;
    *block = (pool_block){address + (block - slab->blocks) * block_bytes, size->free, slab};
    size->free = block;
  } while (block > slab->blocks);
  pool->slabs_added++;
  if (size->last_shrunk && pool->slabs_added - size->last_shrunk <= POOL_REUSE_SLABS)
    pool->reacquired_bytes += bytes;
  pool->slabs = slab;
  pool->reserved += bytes;
  pool->budget->used += bytes;
  return NEAP_OK;
}

neap_status pool_take(pool *pool, size_t bytes, pool_block **out) {
  size_t rounded;
  int bin = size_class(bytes, &rounded);
  pool_class *size = &pool->classes[bin];
  if (pool->exact || !size->free) {
    neap_status status = add_slab(pool, bin, pool->exact && bytes ? bytes : rounded);
    if (status) return status;
  }
  pool_block *block = *out = size->free;
  size->free = block->next;
  size->last_taken = ++pool->time;
  block->slab->taken++;
  pool->taken += block->slab->block_bytes;
  if (pool->taken > pool->most_taken) pool->most_taken = pool->taken;
  return NEAP_OK;
}

static void make_free(pool *pool, pool_block *block) {
  pool_slab *slab = block->slab;
  slab->taken--;
  pool->taken -= slab->block_bytes;
  block->next = pool->classes[slab->size_class].free;
  pool->classes[slab->size_class].free = block;
}

void pool_give(pool *pool, pool_block *block) {
  if (!pool->holding) {
    make_free(pool, block);
    return;
  }
  block->next = pool->held;
  pool->held = block;
  pool->held_bytes += block->slab->block_bytes;
}

void pool_free_held(pool *pool) {
  while (pool->held) {
    pool_block *block = pool->held;
    pool->held = block->next;
    make_free(pool, block);
  }
  pool->held_bytes = 0;
}

static size_t excess_allowed(const pool *pool) {
  int64_t idle = POOL_LEAST_IDLE_BYTES + 2 * (int64_t)pool->reacquired_bytes;
  return pool->most_taken / 2 + lesser(idle, POOL_MOST_IDLE_BYTES);
}

bool pool_is_bloated(const pool *pool) {
  if (pool->exact) return pool->reserved > pool->taken + LARGE_SLAB_BYTES;
  size_t needed = greater((int64_t)pool->most_taken, (int64_t)pool->kept);
  return pool->reserved > needed + excess_allowed(pool);
}

static void free_slab(pool *pool, pool_slab **link) {
  pool_slab *slab = *link;
  size_t bytes = slab->block_count * slab->block_bytes;
  *link = slab->next;
  pool->backend->table->deallocate(pool->backend, pool->place, slab->blocks[0].address, bytes);
  pool->reserved -= bytes;
  pool->budget->used -= bytes;
  free(slab);
}

/* Takes the blocks of idle slabs off a class's list. */
static void unlist_idle(pool_class *size) {
  for (pool_block **link = &size->free; *link;) {
    if ((*link)->slab->taken)
      link = &(*link)->next;
    else
      *link = (*link)->next;
  }
}

/* Frees the idle slabs of the classes that have not been used since `time`. */
static void free_idle(pool *pool, uint64_t time) {
  for (pool_class *size = pool->classes; size < pool->classes + POOL_CLASSES; size++)
    if (size->last_taken <= time) unlist_idle(size);
  for (pool_slab **link = &pool->slabs; *link;) {
    pool_class *size = &pool->classes[(*link)->size_class];
    if ((*link)->taken || size->last_taken > time) {
      link = &(*link)->next;
    } else {
      size->last_shrunk = pool->slabs_added;
      free_slab(pool, link);
    }
  }
}

void pool_trim(pool *pool) {
  free_idle(pool, pool->time);
  pool->kept = pool->reserved;
}

void pool_shrink(pool *pool) {
  pool->kept = 0;
  size_t goal = pool->exact ? 0 : pool->most_taken + excess_allowed(pool) / 2;
  for (uint64_t age = pool->time / 2; age && pool->reserved > goal; age /= 2)
    free_idle(pool, pool->time - age);
  if (pool->reserved > goal) pool_trim(pool);
}

void pool_close(pool *pool) {
  while (pool->slabs) free_slab(pool, &pool->slabs);
}
