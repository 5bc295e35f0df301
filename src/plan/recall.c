/* A run that is cut where an earlier loop was finds the same steps, and so needs no new kernels.
 * As in roll.c, this decides only where the tape is cut, and so never an answer. */
#include "plan/recall.h"
#include "core/numeric.h"

/* Fewer steps are little to compile, and may be other code, whose fusion a cut would undo. */
#define FEWEST_RECALLED_STEPS 3

void recall_remember(recall *recall, const tape *tape, const segment *loop, size_t steps) {
  /* Iterations of one step fuse with each other. */
  if (steps < 2) return;
  for (size_t i = 0; i < recall->bodies.count; i++)
    if (recall->bodies.items[i].body == loop->body) return;
  bool full = recall->bodies.count == RECALLED_BODIES;
  if (!full && !VECTOR_RESERVE(recall->bodies, 1)) return;
  known_body *known =
      &recall->bodies.items[full ? recall->oldest++ % RECALLED_BODIES : recall->bodies.count++];
  known->body = loop->body;
  known->period = loop->period;
  known->fewest_nodes = loop->period * (uint32_t)divide_up(FEWEST_RECALLED_STEPS, (int64_t)steps);
  for (uint32_t k = 0; k < loop->period; k++)
    known->hashes[k] = roll_hash(tape, &tape->nodes[loop->first + k]);
}

/* The nodes from `first` to `end`. */
typedef struct node_range {
  uint32_t first, end;
} node_range;

/* How far, within `bounds`, the forms are those of a loop with an iteration that starts `at`. */
static node_range matching_run(const known_body *known, const tape *tape, uint32_t at,
                               node_range bounds) {
  node_range run = {at, at};
  while (run.end < bounds.end &&
         roll_hash(tape, &tape->nodes[run.end]) == known->hashes[(run.end - at) % known->period])
    run.end++;
  while (run.first > bounds.first &&
         roll_hash(tape, &tape->nodes[run.first - 1]) ==
             known->hashes[known->period - 1 - (at - run.first) % known->period])
    run.first--;
  return run;
}

/* The longest, with no period if there is none. A body that was cut in its middle starts `at` even
 * if it ran only once, and then has no iterations. */
static segment known_loop_at(const recall *recall, const tape *tape, uint32_t at,
                             node_range bounds) {
  segment best = {0};
  uint32_t hash = roll_hash(tape, &tape->nodes[at]), longest = 0;
  for (size_t i = 0; i < recall->bodies.count; i++) {
    const known_body *known = &recall->bodies.items[i];
    if (known->hashes[0] != hash) continue;
    node_range run = matching_run(known, tape, at, bounds);
    if (run.end - run.first < known->fewest_nodes || run.end - run.first <= longest) continue;
    uint32_t first = run.first + (at - run.first) % known->period;
    best = (segment){first, known->period, (run.end - first) / known->period, known->body};
    longest = run.end - run.first;
  }
  return best;
}

static bool add_segment(recall *recall, segment added) {
  return segment_end(&added) == added.first || VECTOR_PUSH(recall->segments, added);
}

static bool cut_straight(recall *recall, const tape *tape, node_range left) {
  for (uint32_t at = left.first; at < left.end; at++) {
    segment loop = known_loop_at(recall, tape, at, left);
    if (!loop.period) continue;
    if (!add_segment(recall, straight_segment(left.first, loop.first)) ||
        !add_segment(recall, loop))
      return false;
    left.first = segment_end(&loop);
    if (left.first > at) at = left.first - 1;
  }
  return add_segment(recall, straight_segment(left.first, left.end));
}

void recall_cut(recall *recall, const tape *tape, roller *roller) {
  if (!recall->bodies.count) return;
  recall->segments.count = 0;
  for (const segment *at = roller->segments.items, *end = at + roller->segments.count; at < end;
       at++) {
    bool added = segment_is_loop(at)
                     ? add_segment(recall, *at)
                     : cut_straight(recall, tape, (node_range){at->first, segment_end(at)});
    if (!added) return;
  }
  size_t count = recall->segments.count;
  if (!VECTOR_RESERVE(roller->segments, count - roller->segments.count)) return;
  memcpy(roller->segments.items, recall->segments.items, count * sizeof(segment));
  roller->segments.count = count;
}

void recall_close(recall *recall) {
  free(recall->bodies.items);
  free(recall->segments.items);
}
