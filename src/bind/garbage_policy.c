#include "bind/garbage_policy.h"
#include "base/thresholds.h"

bool garbage_heap_is_large(int64_t heap) {
  return heap > GC_LARGE_HEAP_BYTES;
}

bool garbage_young_pays(garbage_policy *policy, size_t bytes) {
  if (bytes >= policy->bytes_to_wait) return true;
  policy->bytes_to_wait -= bytes;
  return false;
}

/* Lua waits for a fifth of its heap to be new. In a large one, that many dead handles would have
 * left the processor's caches. */
bool garbage_young_is_due(garbage_policy *policy, int64_t heap) {
  if (!garbage_heap_is_large(heap) || ++policy->batches <= heap / GC_HEAP_BYTES_PER_BATCH)
    return false;
  policy->batches = 0;
  return garbage_young_pays(policy, GC_HEAP_BYTES_PER_BATCH);
}

static bool walked_much(garbage_step step, int64_t new_bytes) {
  return garbage_heap_is_large(step.heap_after) &&
         step.nanoseconds > step.heap_after / GC_WALKED_BYTES_PER_NANOSECOND +
                                new_bytes * GC_NANOSECONDS_PER_NEW_BYTE;
}

/* A young collection walks all of each old table that has been given a new object, so a loop that
 * appends to a log would take quadratic time. While the heap grows in that way, collections wait
 * for as many bytes as the log has. Sizes decide, so that runs repeat, but only the clock can show
 * that the log is a table which was huge already. Then it stands for the whole heap. So does an
 * incremental step, which may begin a cycle that goes on to walk all of it. */
void garbage_note_step(garbage_policy *policy, garbage_step step) {
  int64_t new_bytes = step.heap_before - policy->heap, growth = step.heap_after - policy->heap;
  policy->heap = step.heap_after;
  policy->batches = 0;
  if (growth <= GC_GRADUAL_BYTES || growth <= policy->gradual_growth / 4)
    policy->gradual_growth += growth;
  if (policy->gradual_growth < 0) policy->gradual_growth = 0;
  bool slow = growth > 0 && walked_much(step, new_bytes);
  policy->slow_in_a_row = slow ? policy->slow_in_a_row + 1 : 0;
  bool walks_heap = policy->slow_in_a_row >= GC_WALKS_IN_A_ROW ||
                    (step.was_incremental && garbage_heap_is_large(policy->heap));
  policy->bytes_to_wait = walks_heap ? policy->heap : growth > 0 ? policy->gradual_growth : 0;
}

/* A young collection finds the temporaries of recent expressions for next to nothing. It misses
 * old handles, and an incremental step misses all, so what it does not release may yet be garbage.
 * An eighth is to spare, as the runtime adds a share of what it has stored since the last time.
 *
 * A full collection makes the live results old, so the next young one cannot release them, which
 * calls for a full one again. A step that finalizes the witness breaks that cycle: the results have
 * been stored by then, and count as found live. */
void garbage_note_yield(garbage_policy *policy, garbage_yield yield) {
  size_t explained = yield.bytes_released + yield.bytes_released / 8;
  if (yield.finalized_witness && yield.bytes_at_stake <= GC_MOST_BYTES_EXCUSED) {
    if (yield.bytes_in_use > policy->bytes_found_live)
      policy->bytes_found_live = yield.bytes_in_use;
  } else if (yield.bytes_at_stake > explained) {
    policy->bytes_unexplained += yield.bytes_at_stake - explained;
  }
}

/* Weighs the heap against what dead handles may cost: values stored for nothing, and whatever is
 * in use beyond twice what the last full collection left. */
bool garbage_full_pays(const garbage_policy *policy, int64_t heap, size_t bytes_in_use) {
  size_t allowed = 2 * policy->bytes_found_live;
  size_t excess = bytes_in_use > allowed ? bytes_in_use - allowed : 0;
  return (policy->bytes_unexplained + excess) / GC_FULL_COLLECTION_RATIO > (size_t)heap;
}

void garbage_note_full(garbage_policy *policy, size_t bytes_in_use) {
  policy->bytes_unexplained = 0;
  policy->bytes_found_live = bytes_in_use;
  policy->full_in_a_row++;
}

void garbage_note_young_sufficed(garbage_policy *policy) {
  policy->full_in_a_row = 0;
}

bool garbage_wants_witness(const garbage_policy *policy) {
  return policy->full_in_a_row >= GC_FULL_IN_A_CYCLE;
}
