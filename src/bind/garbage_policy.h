/* When a collection is worth its cost, and of which kind. The decisions depend only on the sizes
 * and durations that garbage.c reports: nothing here calls Lua or reads a clock. */
#ifndef NEAP_BIND_GARBAGE_POLICY_H
#define NEAP_BIND_GARBAGE_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as all zeros. */
typedef struct garbage_policy {
  int64_t heap;             /* Lua's, in bytes, as the last young collection left it */
  int64_t gradual_growth;   /* how much of that came a little at a time */
  int64_t slow_in_a_row;    /* young collections that seem to have walked a huge table */
  int64_t batches;          /* of handles, made since the last young collection */
  size_t bytes_to_wait;     /* that must be at stake, in all, before the next one */
  size_t bytes_unexplained; /* that dead handles may hold, since the last full collection */
  size_t bytes_found_live;  /* by the last full collection */
  uint64_t full_in_a_row;
} garbage_policy;

/* One step of Lua's collector. In generational mode that is a whole young collection. */
typedef struct garbage_step {
  int64_t heap_before, heap_after; /* in bytes */
  int64_t nanoseconds;
  bool was_incremental; /* need be known only for a large heap */
} garbage_step;

/* What a step did for the arrays, when the runtime had asked for it. */
typedef struct garbage_yield {
  size_t bytes_at_stake; /* that the runtime hoped to save */
  size_t bytes_in_use;   /* before the step */
  size_t bytes_released;
  bool finalized_witness;
} garbage_yield;

bool garbage_heap_is_large(int64_t heap);

/* Whether to make a young collection: after a batch of new handles, or when the runtime could save
 * `bytes` by one. Each refusal brings the next collection nearer. */
bool garbage_young_is_due(garbage_policy *policy, int64_t heap);
bool garbage_young_pays(garbage_policy *policy, size_t bytes);
void garbage_note_step(garbage_policy *policy, garbage_step step);
void garbage_note_yield(garbage_policy *policy, garbage_yield yield);

/* Whether a full collection should follow the young one. Then note which it was. */
bool garbage_full_pays(const garbage_policy *policy, int64_t heap, size_t bytes_in_use);
void garbage_note_full(garbage_policy *policy, size_t bytes_in_use);
void garbage_note_young_sufficed(garbage_policy *policy);

/* Whether to make a witness: a handle that is dropped at once, ahead of the script's next one. A
 * step that finalizes it has examined all the newer handles too. */
bool garbage_wants_witness(const garbage_policy *policy);

#endif
