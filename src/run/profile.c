/* Host time goes to the operation that was running, and the time of queued work to the operations
 * that queued it. Nothing can time the parts of a fused kernel, so they share by the cost model. */
#include "run/profile.h"
#include "base/clock.h"
#include "ir/cost.h"

#define MOST_TIMINGS 1024
#define SHORTEST_PAUSE (0.1 * MILLISECOND) /* far more than calling an operation takes */

typedef struct part {
  uint32_t call, steps; /* how many steps end there */
  double weight;
} part;

typedef VECTOR(part) part_list;

/* Work on the GPU whose time is not yet known. */
typedef struct timing {
  backend_event *start, *end;
  part_list parts;
} timing;

/* Of a node of the tape. */
typedef struct node_origin {
  uint64_t number; /* of that node, plus one */
  uint32_t call;
} node_origin;

typedef struct profile {
  call_tree tree;
  uint32_t running; /* this and each `call` are nodes of the tree */
  bool is_in_lua_loop;
  node_origin origins[TAPE_NODE_ROOM];
  int64_t charged_time;
  uint64_t charged_syncs, charged_launches, charged_nodes;
  loop_report loops;

  part_list parts;
  int depth; /* a call may hand over the steps that produce its inputs */
  int64_t work_start, compile_start;
  neap_stats stats_start;
  timing timings[MOST_TIMINGS];
  size_t timed;
} profile;

static profile_totals *totals_of(profile *profile, uint32_t call) {
  return &profile->tree.nodes.items[call].totals;
}

/* A node that has none yet belongs to the running operation. */
static node_origin *origin_of(neap_context *context, const tape_node *node) {
  profile *profile = context->profile;
  uint64_t number = context->tape.nodes_run + (uint64_t)(node - context->tape.nodes);
  node_origin *origin = &profile->origins[number % TAPE_NODE_ROOM];
  if (origin->number != number + 1) *origin = (node_origin){number + 1, profile->running};
  return origin;
}

void profile_note_copy(neap_context *context, const tape_node *original) {
  uint32_t call = origin_of(context, original)->call;
  origin_of(context, &context->tape.nodes[context->tape.node_count - 1])->call = call;
}

/* Those outside a hand-over to a back end, such as a compiled loop's library calls. */
static void charge_launches(neap_context *context) {
  profile *profile = context->profile;
  totals_of(profile, profile->running)->launches +=
      context->stats.launches - profile->charged_launches;
  profile->charged_launches = context->stats.launches;
}

void profile_charge(neap_context *context) {
  profile *profile = context->profile;
  tape *tape = &context->tape;
  int64_t now = clock_nanoseconds();
  profile_totals *totals = totals_of(profile, profile->running);
  totals->host += (double)(now - profile->charged_time);
  totals->syncs += context->stats.syncs - profile->charged_syncs;
  if (!profile->depth) charge_launches(context);
  for (uint32_t i = tape->node_count; i-- > 0 && tape->nodes_run + i >= profile->charged_nodes;)
    (void)origin_of(context, &tape->nodes[i]);
  profile->charged_time = now;
  profile->charged_syncs = context->stats.syncs;
  profile->charged_nodes = neap_mark(context);
}

static void charge_pause(profile *profile, double time, uint32_t from, uint32_t until) {
  call_node *charged = &profile->tree.nodes.items[profile->is_in_lua_loop ? from : until];
  charged->totals.host += time;
  if (time < SHORTEST_PAUSE) return;
  profile_pauses *pauses = &charged->pauses;
  pauses->time += time;
  if (time > pauses->longest) *pauses = (profile_pauses){pauses->time, time, from, until};
}

/* Nobody is charged for the search of the host's stack, or deep calls would look slow. */
void profile_enter(neap_context *context, uint32_t site) {
  profile *profile = context->profile;
  int64_t pause = clock_nanoseconds() - profile->charged_time;
  uint32_t before = profile->running;
  profile->running = call_tree_locate(&profile->tree, context, site);
  charge_pause(profile, (double)pause, before, profile->running);
  profile->is_in_lua_loop = false;
  profile->charged_time = clock_nanoseconds();
  profile_charge(context);
}

void profile_enter_lua_loop(neap_context *context, uint32_t site) {
  profile_enter(context, site);
  context->profile->is_in_lua_loop = true;
}

void profile_charge_loop(neap_context *context, bool is_work) {
  profile *profile = context->profile;
  if (is_work) {
    int64_t now = clock_nanoseconds();
    totals_of(profile, profile->running)->work += (double)(now - profile->charged_time);
    profile->charged_time = now;
  }
  profile_charge(context);
}

loop_report *profile_loops(const neap_context *context) {
  return &context->profile->loops;
}

static part *part_for(profile *profile, uint32_t call) {
  part_list *parts = &profile->parts;
  for (size_t i = parts->count; i-- > 0;)
    if (parts->items[i].call == call) return &parts->items[i];
  if (VECTOR_PUSH(*parts, (part){.call = call})) return &parts->items[parts->count - 1];
  profile->tree.failed = true;
  return NULL;
}

void profile_note_kernel(neap_context *context, uint32_t site, bool is_launch) {
  profile *profile = context->profile;
  uint32_t call = call_tree_within(&profile->tree, context, profile->running, site);
  part *found = part_for(profile, call);
  if (found) *found = (part){.call = call, .steps = is_launch, .weight = 1};
}

void profile_note_step(neap_context *context, const tape_node *nodes, const uint32_t *numbers,
                       uint32_t count, double positions) {
  for (uint32_t i = 0; i < count; i++) {
    const tape_node *node = &nodes[numbers ? numbers[i] : i];
    part *found = part_for(context->profile, origin_of(context, node)->call);
    if (!found) return;
    found->weight += cost_of_node(node->signature).time * (positions + 1);
    found->steps += i + 1 == count;
  }
}

static void share_time(profile *profile, const part_list *parts, double work, double compile) {
  double whole = 0;
  for (size_t i = 0; i < parts->count; i++) whole += parts->items[i].weight;
  for (const part *at = parts->items; at < parts->items + parts->count; at++) {
    profile_totals *totals = totals_of(profile, at->call);
    totals->work += work * at->weight / whole;
    totals->compile += compile * at->weight / whole;
  }
}

/* Where steps were launched one by one, each counts where it ends. All else, such as the one launch
 * of a rolled loop, goes to the heaviest part. */
static void share_counts(profile *profile, uint64_t launches, uint64_t compiles) {
  const part *first = profile->parts.items, *end = first + profile->parts.count, *heaviest = first;
  uint64_t steps = 0;
  for (const part *at = first; at < end; at++) {
    steps += at->steps;
    if (at->weight >= heaviest->weight) heaviest = at;
  }
  if (launches >= steps) {
    for (const part *at = first; at < end; at++)
      totals_of(profile, at->call)->launches += at->steps;
    launches -= steps;
  }
  totals_of(profile, heaviest->call)->launches += launches;
  totals_of(profile, heaviest->call)->compiles += compiles;
}

static void settle(neap_context *context, timing *timing) {
  backend *gpu = context->cuda;
  if (timing->parts.count)
    share_time(context->profile, &timing->parts,
               gpu->table->time_between(gpu, timing->start, timing->end), 0);
  timing->parts.count = 0;
}

void profile_start_work(neap_context *context, backend *backend) {
  profile *profile = context->profile;
  if (profile->depth++) return;
  if (backend == context->cuda) {
    timing *next = &profile->timings[profile->timed % MOST_TIMINGS];
    settle(context, next);
    if (backend->table->record_event(backend, &next->start) == NEAP_OK)
      backend->stopwatch = next->start;
  }
  charge_launches(context);
  profile->stats_start = context->stats;
  profile->compile_start = backend->compile_time;
  profile->work_start = clock_nanoseconds();
}

/* The timing takes the parts, and leaves its empty list for the next. */
static void stop_stopwatch(profile *profile, backend *gpu) {
  timing *next = &profile->timings[profile->timed++ % MOST_TIMINGS];
  gpu->stopwatch = NULL;
  if (gpu->table->record_event(gpu, &next->end)) return;
  part_list empty = next->parts;
  next->parts = profile->parts;
  profile->parts = empty;
}

void profile_end_work(neap_context *context, backend *backend) {
  profile *profile = context->profile;
  if (--profile->depth) return;
  int64_t compile = backend->compile_time - profile->compile_start;
  int64_t work = backend == context->cpu ? clock_nanoseconds() - profile->work_start - compile : 0;
  if (profile->parts.count) {
    profile->charged_time += work + compile;
    share_time(profile, &profile->parts, (double)work, (double)compile);
    share_counts(profile, context->stats.launches - profile->stats_start.launches,
                 context->stats.compiles - profile->stats_start.compiles);
    profile->charged_launches = context->stats.launches;
  }
  if (backend->stopwatch) stop_stopwatch(profile, backend);
  profile->parts.count = 0;
}

neap_status profile_open(neap_context *context) {
  profile *made = calloc(1, sizeof *made);
  if (!made || !call_tree_open(&made->tree)) {
    free(made);
    return context_out_of_memory(context);
  }
  made->charged_time = clock_nanoseconds();
  made->charged_syncs = context->stats.syncs;
  made->charged_launches = context->stats.launches;
  context->profile = made;
  return NEAP_OK;
}

void profile_await_timings(neap_context *context) {
  for (int i = 0; i < MOST_TIMINGS; i++) settle(context, &context->profile->timings[i]);
}

const call_tree *profile_calls(const neap_context *context) {
  return &context->profile->tree;
}

void profile_close(neap_context *context) {
  profile *profile = context->profile;
  if (!profile) return;
  for (timing *at = profile->timings; at < profile->timings + MOST_TIMINGS && context->cuda; at++) {
    context->cuda->table->free_event(context->cuda, at->start);
    context->cuda->table->free_event(context->cuda, at->end);
    free(at->parts.items);
  }
  free(profile->parts.items);
  call_tree_close(&profile->tree);
  loop_report_free(&profile->loops);
  free(profile);
  context->profile = NULL;
}
