/* A run that is cut where an earlier loop was finds the same steps, and so needs no new kernels.
 * As in roll.c, this decides only where the tape is cut, and so never an answer.
 *
 * A cut in code that only looks like the loop would undo its fusion, or break up its batch. So
 * there is one run at most, it must be nearly all of the tape, and it must take several steps even
 * uncut. */
#include "plan/known_loops.h"
#include "base/numeric.h"
#include "base/thresholds.h"

/* ---- Remembering ---- */

static uint64_t hash_programs(const plan *plan) {
  uint64_t hash = 0;
  for (size_t i = 0; i < plan->steps.count; i++)
    hash = hash * 1000003 + (plan->steps.items[i].program ? plan->steps.items[i].program->hash : 1);
  return hash;
}

/* Its own place, a new one, or that of the loop that ran longest ago. */
static known_loop *place_for(loop_cache *cache, uint64_t body) {
  known_loop *place = cache->loops.items;
  for (size_t i = 0; i < cache->loops.count; i++) {
    known_loop *known = &cache->loops.items[i];
    if (known->body == body) return known;
    if (known->last_run < place->last_run) place = known;
  }
  if (cache->loops.count < MOST_KNOWN_LOOPS) {
    if (!VECTOR_RESERVE(cache->loops, 1)) return NULL;
    place = &cache->loops.items[cache->loops.count++];
  }
  place->body = body;
  place->stored_bytes = KNOWN_LOOP_SMALL_BYTES;
  return place;
}

void loop_cache_remember(loop_cache *cache, const tape *tape, const roller *roller,
                         const segment *loop, const plan *body) {
  /* A body of one step is too like other code, and costs a short run little to compile. */
  known_loop *known = body->steps.count > 1 ? place_for(cache, loop->body) : NULL;
  if (!known) return;
  known->programs = hash_programs(body);
  known->last_run = ++cache->runs;
  known->period = loop->period;
  known->fewest_iterations = roll_fewest_iterations(tape, loop);
  memcpy(known->hashes, roller->hashes.items + loop->first, loop->period * sizeof(uint32_t));
  tape_range part = tape_range_of(tape, loop->first, loop->period);
  for (uint32_t i = 0; i < part.operand_count; i++) {
    const tape_operand *at = &part.operands[i];
    bool from_outside = at->buffer && at->role != OPERAND_RESULT && (!at->back || at->back > i);
    if (from_outside && at->buffer->bytes > known->stored_bytes)
      known->stored_bytes = at->buffer->bytes;
  }
}

/* ---- Finding ---- */

typedef struct search {
  const tape *tape;
  const uint32_t *hashes;
  plan_cache *plans;
  uint32_t covered; /* the nodes of the longest loop so far */
  loop_run best;
} search;

/* The nodes each way that are those of the loop, if its body starts at `start`. */
static loop_run matching_run(const search *search, const known_loop *known, uint32_t start) {
  uint32_t first = start, end = start, period = known->period;
  while (end < search->tape->node_count &&
         search->hashes[end] == known->hashes[(end - start) % period])
    end++;
  while (first && search->hashes[first - 1] == known->hashes[period - 1 - (start - first) % period])
    first--;
  return (loop_run){first, end, {start, period, (end - start) / period, known->body}};
}

/* The largest temporary that would cross from one piece of the tape to a later one. */
static size_t bytes_crossing(const tape *tape, const segment *loop) {
  size_t most = 0;
  for (uint32_t at = 0, cut = loop->first; at < segment_end(loop); at++) {
    if (at == cut) cut += loop->period;
    if (cut == tape->node_count) break;
    const tape_node *node = &tape->nodes[at];
    const tape_operand *result = &tape->operands[node->first];
    bool fuses = node->signature.kind != NODE_REDUCE && node->signature.kind != NODE_CALL;
    if (fuses && result->role == OPERAND_RESULT && result->buffer->bytes > most &&
        result->buffer->last_use >= tape->operands_run + tape->nodes[cut].first)
      most = result->buffer->bytes;
  }
  return most;
}

static const plan *plan_of(const search *search, uint32_t first, uint32_t count) {
  tape_range part = tape_range_of(search->tape, first, count);
  return plan_for(search->plans, &part, true);
}

static bool pays_to_cut(const search *search, const known_loop *known, const loop_run *run) {
  if (bytes_crossing(search->tape, &run->loop) > known->stored_bytes) return false;
  const plan *uncut = plan_of(search, run->first, run->end - run->first);
  if (!uncut || uncut->steps.count < KNOWN_LOOP_FEWEST_STEPS) return false;
  if (!run->loop.iterations) return true;
  const plan *body = plan_of(search, run->loop.first, known->period);
  return body && hash_programs(body) == known->programs;
}

static void look_for(search *search, const known_loop *known) {
  uint32_t count = search->tape->node_count, period = known->period;
  if (count < period ||
      count > 2 * KNOWN_LOOP_MOST_AROUND + (known->fewest_iterations + 1) * period)
    return;
  for (uint32_t start = 0; start < count && start < KNOWN_LOOP_MOST_AROUND + period; start++) {
    if (search->hashes[start] != known->hashes[0]) continue;
    loop_run run = matching_run(search, known, start);
    uint32_t covered = (run.end - run.first) / period * period;
    if (covered <= search->covered || run.first > KNOWN_LOOP_MOST_AROUND ||
        count - run.end > KNOWN_LOOP_MOST_AROUND || !pays_to_cut(search, known, &run))
      continue;
    search->covered = covered;
    search->best = run;
  }
}

bool loop_cache_cut(const loop_cache *cache, const tape *tape, plan_cache *plans, roller *roller) {
  search search = {.tape = tape, .hashes = roller->hashes.items, .plans = plans};
  for (size_t i = 0; i < roller->segments.count; i++) {
    const segment *rolled = &roller->segments.items[i];
    if (segment_is_loop(rolled))
      search.covered = (uint32_t)greater(search.covered, segment_end(rolled) - rolled->first);
  }
  for (size_t i = 0; i < cache->loops.count; i++) look_for(&search, &cache->loops.items[i]);
  return !search.best.end || roll_around(roller, tape, &search.best);
}

void loop_cache_close(loop_cache *cache) {
  free(cache->loops.items);
}
