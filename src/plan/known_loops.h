/* Knows an earlier loop when it runs again, too few times to roll. */
#ifndef NEAP_PLAN_KNOWN_LOOPS_H
#define NEAP_PLAN_KNOWN_LOOPS_H

#include "plan/cache.h"
#include "plan/roll.h"

typedef struct known_loop {
  uint64_t body, programs; /* hashes of its nodes, and of its steps */
  uint64_t last_run;
  size_t stored_bytes;                /* of the largest array that it has read from memory */
  uint32_t period, fewest_iterations; /* that would roll unaided */
  uint32_t hashes[LOOP_LONGEST_BODY];
} known_loop;

typedef struct loop_cache {
  VECTOR(known_loop) loops;
  uint64_t runs;
} loop_cache;

/* Both follow a roll_tape that looked for loops. Without memory, this one forgets the loop. */
void loop_cache_remember(loop_cache *cache, const tape *tape, const roller *roller,
                         const segment *loop, const plan *body);
/* If the whole tape is little more than a short run of a known loop, cuts it as the long run was.
 * False if memory has run out, as for roll_tape. */
bool loop_cache_cut(const loop_cache *cache, const tape *tape, plan_cache *plans, roller *roller);
void loop_cache_close(loop_cache *cache);

#endif
