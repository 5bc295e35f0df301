#include "run/segments.h"
#include "core/numeric.h"
#include "run/explain.h"
#include "run/feed.h"
#include "run/step.h"

/* Straight code this long may be a loop whose iterations differ, so its back end sees it whole. */
#define FEWEST_BATCHED_STEPS 16
/* The most nodes between two runs of one loop that still share their batch. */
#define LONGEST_INTERRUPTION 64
#define MOST_HELD_BYTES (64 * MIB)
#define MOST_UNROLLED 16

static const plan *plan_of(neap_context *context, const stretch *part) {
  return plan_for(&context->plans, part, !(context->disabled & PASS_FUSE));
}

static void run_stretch(neap_context *context, uint32_t first, uint32_t count) {
  stretch part = stretch_of(&context->tape, first, count);
  const plan *plan = plan_of(context, &part);
  if (!plan) {
    context_defer(context, context_out_of_memory(context));
    step_abandon(context, &part);
    return;
  }
  bool at_once = context->batch.kind == BATCH_STRAIGHT && !plan->downloads &&
                 plan->steps.count < FEWEST_BATCHED_STEPS;
  for (size_t i = 0; i < plan->steps.count;) {
    const plan_step *step = &plan->steps.items[i];
    size_t fed = step->program && step->cut == CUT_CALL ? feed_run(context, plan, i, &part) : 0;
    if (!fed) context_defer(context, step_run(context, plan, step, &part, at_once));
    i += fed ? fed : 1;
  }
}

static bool is_one_step(neap_context *context, uint32_t first, uint32_t count) {
  stretch part = stretch_of(&context->tape, first, count);
  const plan *plan = plan_of(context, &part);
  return plan && plan->steps.count == 1;
}

/* Where iterations fuse with each other, several at once keep the carried values in registers. */
static uint32_t unrolling(neap_context *context, const segment *loop) {
  uint32_t times = 1;
  while (times < MOST_UNROLLED && 2 * times <= loop->iterations &&
         2 * times * loop->period <= PROGRAM_MAX_NODES &&
         is_one_step(context, loop->first, 2 * times * loop->period))
    times *= 2;
  return times;
}

static void run_loop(neap_context *context, const segment *loop) {
  uint32_t times = unrolling(context, loop), end = segment_end(loop);
  for (uint32_t at = loop->first, count; at < end; at += count) {
    count = at + times * loop->period <= end ? times * loop->period : loop->period;
    if (batch_held_bytes(context) > MOST_HELD_BYTES) context_defer(context, batch_submit(context));
    context->batch.starts_iteration = true;
    run_stretch(context, at, count);
  }
}

/* Gives the end of the segments that make one batch with `first`: a loop goes on past a statement
 * that only some of its iterations have. */
static const segment *batch_end(const segment *first, const segment *end) {
  const segment *last = first;
  for (const segment *next = first + 1; first->iterations > 1 && next < end; next++) {
    if (next->first - segment_end(last) > LONGEST_INTERRUPTION + first->period) break;
    if (next->iterations > 1 && next->body == first->body) last = next;
  }
  return last + 1;
}

static batch_kind kind_of(neap_context *context, const segment *first, const segment *end) {
  if (first->iterations == 1) return BATCH_STRAIGHT;
  bool independent = end == first + 1 && !(context->disabled & PASS_COALESCE) &&
                     loop_is_independent(&context->tape, first, ++context->stamps);
  return independent ? BATCH_INDEPENDENT : BATCH_LOOP;
}

static void run_batch(neap_context *context, const segment *first, const segment *end) {
  batch_begin(context, kind_of(context, first, end));
  context->batch.first_node = context->tape.nodes_run + first->first;
  if (context->explanation) explain_batch(context, first, end);
  for (const segment *at = first; at < end; at++) {
    if (at->iterations > 1)
      run_loop(context, at);
    else
      run_stretch(context, at->first, at->period);
  }
  context_defer(context, batch_submit(context));
  if (context->explanation) explain_outcome(context);
  batch_begin(context, BATCH_STRAIGHT);
}

uint32_t segments_run(neap_context *context) {
  const segment *at = context->roller.segments.items, *end = at + context->roller.segments.count;
  for (const segment *next; at < end; at = next) {
    next = batch_end(at, end);
    run_batch(context, at, next);
  }
  return segment_end(end - 1);
}

bool segments_leave_open_loop(neap_context *context, uint32_t most_left) {
  size_t count = context->roller.segments.count;
  segment *segments = context->roller.segments.items;
  if (segments[count - 1].iterations == 1) count--;
  if (count == 0) return false;
  /* Enough stays behind to be known for a loop, even if the script's loop ends here. */
  segment loop = segments[count - 1];
  if (context->tape.node_count - segment_end(&loop) < loop.period) {
    uint32_t stays = roll_fewest_iterations(&context->tape, &loop);
    loop.iterations -= (uint32_t)lesser(stays, loop.iterations);
    if (loop.iterations > MOST_UNROLLED) loop.iterations -= loop.iterations % MOST_UNROLLED;
    if (loop.iterations < stays) loop.iterations = 0;
  }
  uint32_t cut = segment_end(&loop);
  if (cut == 0 || context->tape.node_count - cut > most_left) return false;
  segments[count - 1] = loop;
  context->roller.segments.count = count - (loop.iterations == 0);
  return true;
}
