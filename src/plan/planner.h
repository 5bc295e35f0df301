/* What the passes that make a plan share. */
#ifndef NEAP_PLAN_PLANNER_H
#define NEAP_PLAN_PLANNER_H

#include "plan/cache.h"

typedef struct planner {
  plan_cache *cache;
  const tape_range *part;
  plan *plan;
  uint32_t *buffer_ids; /* for each operand, the first in the range that names its buffer */
  bool out_of_memory;
} planner;

/* The only ways to learn about a range beyond its signature. The operands share a buffer. */
region_relation planner_relate(planner *planner, uint32_t a, uint32_t b);
bool planner_identical(planner *planner, uint32_t a, uint32_t b);

/* Groups the nodes into steps, and lowers each in the order that they are to run. */
void planner_fuse(planner *planner, bool fuse);
/* Adds a step of these nodes, which are in tape order, to the plan. */
void planner_lower(planner *planner, const uint32_t *nodes, int count, cut_reason cut);

#endif
