#include "run/pool.h"
#include "core/numeric.h"
#include <stdlib.h>

#define GRAIN 256
#define SMALL_SLAB_BYTES (256 * KIB)
#define LARGE_SLAB_BYTES (2 * MIB)
#define IDLE_BYTES_ALLOWED (512 * MIB)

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
  size_t slab_bytes = block_bytes <= 4 * KIB ? SMALL_SLAB_BYTES : LARGE_SLAB_BYTES;
  bool roomy = pool->limit - pool->reserved > 32 * LARGE_SLAB_BYTES;
  return pool->exact || !roomy || block_bytes > slab_bytes / 4 ? 1
                                                               : (int)(slab_bytes / block_bytes);
}

static neap_status add_slab(pool *pool, int bin, size_t block_bytes) {
  int count = blocks_in_slab(pool, block_bytes);
  size_t bytes = count * block_bytes;
  if (bytes > pool->limit - pool->reserved) return NEAP_ERROR_MEMORY;
  pool_slab *slab = malloc(sizeof *slab + count * sizeof(pool_block));
  if (!slab) return NEAP_ERROR_MEMORY;
  char *address;
  neap_status status = pool->backend->table->allocate(pool->backend, pool->place, bytes, &address);
  if (status) {
    free(slab);
    return status;
  }
  *slab = (pool_slab){pool->slabs, block_bytes, bin, count, 0};
  for (int i = count - 1; i >= 0; i--) {
    slab->blocks[i] = (pool_block){address + i * block_bytes, pool->free[bin], slab};
    pool->free[bin] = &slab->blocks[i];
  }
  pool->slabs = slab;
  pool->reserved += bytes;
  return NEAP_OK;
}

neap_status pool_take(pool *pool, size_t bytes, pool_block **out) {
  size_t rounded;
  int bin = size_class(bytes, &rounded);
  if (pool->exact || !pool->free[bin]) {
    neap_status status = add_slab(pool, bin, pool->exact && bytes ? bytes : rounded);
    if (status) return status;
  }
  pool_block *block = *out = pool->free[bin];
  pool->free[bin] = block->next;
  block->slab->taken++;
  pool->taken += block->slab->block_bytes;
  if (pool->taken > pool->most_taken) pool->most_taken = pool->taken;
  return NEAP_OK;
}

static void make_free(pool *pool, pool_block *block) {
  pool_slab *slab = block->slab;
  slab->taken--;
  pool->taken -= slab->block_bytes;
  block->next = pool->free[slab->size_class];
  pool->free[slab->size_class] = block;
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

bool pool_is_bloated(const pool *pool) {
  if (pool->exact) return pool->reserved > pool->taken + LARGE_SLAB_BYTES;
  return pool->reserved > pool->most_taken + pool->most_taken / 2 + IDLE_BYTES_ALLOWED;
}

static void free_slab(pool *pool, pool_slab **link) {
  pool_slab *slab = *link;
  size_t bytes = slab->block_count * slab->block_bytes;
  *link = slab->next;
  pool->backend->table->deallocate(pool->backend, pool->place, slab->blocks[0].address, bytes);
  pool->reserved -= bytes;
  free(slab);
}

void pool_trim(pool *pool) {
  for (int bin = 0; bin < POOL_CLASSES; bin++) {
    for (pool_block **link = &pool->free[bin]; *link;) {
      if ((*link)->slab->taken)
        link = &(*link)->next;
      else
        *link = (*link)->next;
    }
  }
  for (pool_slab **link = &pool->slabs; *link;) {
    if ((*link)->taken)
      link = &(*link)->next;
    else
      free_slab(pool, link);
  }
  /* What is still reserved is in use, if only in part. */
  if (pool->reserved > pool->most_taken) pool->most_taken = pool->reserved;
}

void pool_close(pool *pool) {
  while (pool->slabs) free_slab(pool, &pool->slabs);
}
