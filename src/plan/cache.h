/* Finds the plan for a range of the tape, making it if need be. */
#ifndef NEAP_PLAN_CACHE_H
#define NEAP_PLAN_CACHE_H

#include "plan/plan.h"

#define CACHE_BUCKETS 1024

typedef struct plan_cache {
  plan *plans[CACHE_BUCKETS];
  program *programs[CACHE_BUCKETS]; /* equal steps of different plans share one */
  size_t plan_bytes, program_count;
  VECTOR(uint32_t) signature;
} plan_cache;

/* NULL if memory has run out. The plan lasts until the cache is trimmed or cleared. */
const plan *plan_for(plan_cache *cache, const tape_range *part, bool fuse);
/* Forgets the plans, but not their programs, if they have come to take too much room. */
void plan_cache_trim(plan_cache *cache);
/* The cache's own copy of `draft`, or NULL if memory has run out. */
program *plan_intern_program(plan_cache *cache, const program *draft);
/* Forgets everything, calling `forget` first on each program that a back end has compiled. */
void plan_cache_clear(plan_cache *cache, void (*forget)(void *data, program *program), void *data);

#endif
