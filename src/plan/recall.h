/* Knows an earlier loop when it runs again, too few times to roll. */
#ifndef NEAP_PLAN_RECALL_H
#define NEAP_PLAN_RECALL_H

#include "plan/cache.h"
#include "plan/roll.h"

typedef struct known_loop {
  uint64_t body, programs; /* hashes of its nodes, and of its steps */
  uint64_t last_run;
  int64_t most_positions;
  uint32_t period, fewest_iterations; /* that would roll unaided */
  uint32_t hashes[LOOP_LONGEST_BODY];
} known_loop;

typedef struct recall {
  VECTOR(known_loop) loops;
  uint64_t runs;
} recall;

/* Neither can fail: without memory, the tape is cut as if its loops were new. */
void recall_remember(recall *recall, const tape *tape, const segment *loop, const plan *body);
/* If the whole tape is little more than such a run, cuts it as the earlier one was. */
void recall_cut(const recall *recall, const tape *tape, plan_cache *plans, roller *roller);
void recall_close(recall *recall);

#endif
