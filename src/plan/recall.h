/* Finds the bodies of earlier loops in straight code: a loop run again, too few times to roll. */
#ifndef NEAP_PLAN_RECALL_H
#define NEAP_PLAN_RECALL_H

#include "plan/roll.h"

#define RECALLED_BODIES 16

typedef struct known_body {
  uint64_t body;
  uint32_t period, fewest_nodes;
  uint32_t hashes[LOOP_LONGEST_BODY];
} known_body;

typedef struct recall {
  VECTOR(known_body) bodies;
  size_t oldest;
  VECTOR(segment) segments;
} recall;

/* Neither can fail: without memory, the tape is cut as if its loops were new. */
void recall_remember(recall *recall, const tape *tape, const segment *loop, size_t steps);
void recall_cut(recall *recall, const tape *tape, roller *roller);
void recall_close(recall *recall);

#endif
