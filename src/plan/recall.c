/* A run that is cut where an earlier loop was finds the same steps, and so needs no new kernels.
 * As in roll.c, this decides only where the tape is cut, and so never an answer.
 *
 * A cut in code that only looks like the loop would undo its fusion, or break up its batch. So
 * there is one run at most, it must be nearly all of the tape, and it must take several steps even
 * uncut.
 */
#include "plan/recall.h"
#include "core/numeric.h"

#define MOST_KNOWN_LOOPS 16
#define MOST_NODES_AROUND 32
#define FEWEST_UNCUT_STEPS 3
/* A cut may store a temporary. That must be this small, or no larger than the loop's own arrays. */
#define FEW_POSITIONS 65536

/* The nodes from `first` to `end`. */
typedef struct node_range {
  uint32_t first, end;
} node_range;

static int64_t most_positions(const tape *tape, node_range nodes) {
  int64_t most = FEW_POSITIONS;
  for (const tape_node *node = &tape->nodes[nodes.first]; node < &tape->nodes[nodes.end]; node++) {
    int64_t positions = 1;
    for (int axis = 0; axis < node->form.ndim; axis++) positions *= node->shape[axis];
    most = greater(most, positions);
  }
  return most;
}

static uint64_t hash_programs(const plan *plan) {
  uint64_t hash = 0;
  for (size_t i = 0; i < plan->steps.count; i++)
    hash = hash * 1000003 + (plan->steps.items[i].program ? plan->steps.items[i].program->hash : 1);
  return hash;
}

/* Its own place, a new one, or that of the loop that ran longest ago. */
static known_loop *place_for(recall *recall, uint64_t body) {
  known_loop *oldest = recall->loops.items;
  for (size_t i = 0; i < recall->loops.count; i++) {
    known_loop *known = &recall->loops.items[i];
    if (known->body == body) return known;
    if (known->last_run < oldest->last_run) oldest = known;
  }
  if (recall->loops.count == MOST_KNOWN_LOOPS) return oldest;
  return VECTOR_RESERVE(recall->loops, 1) ? &recall->loops.items[recall->loops.count++] : NULL;
}

void recall_remember(recall *recall, const tape *tape, const segment *loop, const plan *body) {
  /* A body of one step is too like other code, and costs a short run little to compile. */
  known_loop *known = body->steps.count > 1 ? place_for(recall, loop->body) : NULL;
  if (!known) return;
  known->body = loop->body;
  known->programs = hash_programs(body);
  known->last_run = ++recall->runs;
  known->most_positions =
      most_positions(tape, (node_range){loop->first, loop->first + loop->period});
  known->period = loop->period;
  known->fewest_iterations = roll_fewest_iterations(tape, loop);
  for (uint32_t k = 0; k < loop->period; k++)
    known->hashes[k] = roll_hash(tape, &tape->nodes[loop->first + k]);
}

/* How far each way the nodes are those of the loop, if its body starts at `start`. */
static node_range matching_run(const known_loop *known, const tape *tape, uint32_t start) {
  node_range run = {start, start};
  while (run.end < tape->node_count &&
         roll_hash(tape, &tape->nodes[run.end]) == known->hashes[(run.end - start) % known->period])
    run.end++;
  while (run.end > start && run.first > 0 &&
         roll_hash(tape, &tape->nodes[run.first - 1]) ==
             known->hashes[known->period - 1 - (start - run.first) % known->period])
    run.first--;
  return run;
}

static const plan *plan_of(plan_cache *plans, const tape *tape, node_range nodes) {
  stretch part = stretch_of(tape, nodes.first, nodes.end - nodes.first);
  return plan_for(plans, &part, true);
}

static bool pays_to_cut(const known_loop *known, const tape *tape, plan_cache *plans,
                        node_range run, uint32_t start) {
  if (most_positions(tape, run) > known->most_positions) return false;
  const plan *uncut = plan_of(plans, tape, run);
  if (!uncut || uncut->steps.count < FEWEST_UNCUT_STEPS) return false;
  if (start + known->period > run.end) return true;
  const plan *body = plan_of(plans, tape, (node_range){start, start + known->period});
  return body && hash_programs(body) == known->programs;
}

/* A body may start in the middle of the script's, so one run of that may hold no whole iteration.
 * Its segment then only marks a cut, and counts as one. */
static uint32_t nodes_in(const segment *loop) {
  return loop->period * (uint32_t)greater(loop->iterations, 1);
}

/* Has no period unless the loop is on the tape, with over `covered` nodes. */
static segment find_run(const known_loop *known, const tape *tape, plan_cache *plans,
                        uint32_t covered) {
  uint32_t count = tape->node_count, period = known->period;
  if (count < period || count > 2 * MOST_NODES_AROUND + (known->fewest_iterations + 1) * period)
    return (segment){0};
  for (uint32_t start = 0; start < count && start < MOST_NODES_AROUND + period; start++) {
    node_range run = matching_run(known, tape, start);
    if (run.end - run.first < period || run.first > MOST_NODES_AROUND ||
        count - run.end > MOST_NODES_AROUND)
      continue;
    segment found = {start, period, (run.end - start) / period, known->body};
    if (nodes_in(&found) > covered && pays_to_cut(known, tape, plans, run, start)) return found;
  }
  return (segment){0};
}

void recall_cut(const recall *recall, const tape *tape, plan_cache *plans, roller *roller) {
  uint32_t covered = 0;
  for (size_t i = 0; i < roller->segments.count; i++)
    if (segment_is_loop(&roller->segments.items[i]))
      covered = (uint32_t)greater(covered, nodes_in(&roller->segments.items[i]));
  segment best = {0};
  for (size_t i = 0; i < recall->loops.count; i++) {
    segment found = find_run(&recall->loops.items[i], tape, plans, covered);
    if (!found.period) continue;
    best = found;
    covered = nodes_in(&best);
  }
  if (!best.period || !VECTOR_RESERVE(roller->segments, 3)) return;
  segment parts[] = {straight_segment(0, best.first), best,
                     straight_segment(segment_end(&best), tape->node_count)};
  roller->segments.count = 0;
  for (const segment *part = parts; part < parts + COUNT_OF(parts); part++)
    if (segment_end(part) > part->first) roller->segments.items[roller->segments.count++] = *part;
}

void recall_close(recall *recall) {
  free(recall->loops.items);
}
