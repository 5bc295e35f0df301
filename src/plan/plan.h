/* A plan says how to run a range of the tape: which nodes fuse into which steps, in what order,
 * and which operand fills each slot of each step's parameters.
 *
 * The planner sees only the range's signature, and the answers to its questions about how two
 * regions lie. Every answer is kept as a guard. So a plan is right for any other range with that
 * signature and those answers, whatever its buffers, sizes and scalars. */
#ifndef NEAP_PLAN_PLAN_H
#define NEAP_PLAN_PLAN_H

#include "base/vector.h"
#include "ir/program.h"
#include "ir/tape.h"

/* The answer of a guard that asked only whether two regions are identical, and heard no. */
#define REGIONS_DIFFER (REGIONS_OVERLAP + 1)

typedef struct plan_guard {
  uint32_t a, b, answer;
} plan_guard;

typedef struct plan_slot {
  uint32_t operand;
  uint32_t uses;    /* of its buffer, in the step: if that is all of them, no one else reads it */
  uint8_t code, op; /* of the instruction that it serves */
} plan_slot;

/* Why a step took in no more nodes. */
typedef enum cut_reason {
  CUT_END,
  CUT_REDUCTION,
  CUT_OVERLAP,
  CUT_CALL,
  CUT_BRANCH,
  CUT_AXES,
  CUT_DEVICE,
  CUT_SIZE,
  CUT_DISABLED
} cut_reason;

typedef struct plan_step {
  program *program;                /* NULL for a call */
  uint32_t first_node, node_count; /* in plan->nodes */
  uint32_t first_slot;             /* in plan->slots: the accesses, and then the scalars */
  uint32_t predicate;              /* an operand, or NO_OPERAND */
  unsigned reduced;
  cut_reason cut;
} plan_step;

typedef struct plan {
  struct plan *next; /* in the cache's bucket */
  uint64_t hash;
  VECTOR(uint32_t) signature;
  VECTOR(plan_guard) guards;
  VECTOR(plan_step) steps;
  VECTOR(uint32_t) nodes;
  VECTOR(plan_slot) slots;
  bool downloads; /* a step sends a small result to the host */
} plan;

#endif
