#include "run/debug.h"
#include "ir/dump.h"
#include "plan/verify.h"
#include <inttypes.h>

/* Enough to show how a loop's parameters change. */
#define MOST_DUMPED_LAUNCHES 4
#define MOST_DUMPED_BYTES (1 << 20)

static bool is_sound(neap_context *context, const char *pass, defect found) {
  if (found.rule)
    context_defer(context, context_fail(context, NEAP_ERROR_DEVICE,
                                        "a bug in neap: after %s, %s %" PRIu32 " is wrong: %s",
                                        pass, found.unit, found.number, found.rule));
  return !found.rule;
}

bool debug_accepts_tape(neap_context *context) {
  const tape *tape = &context->tape;
  return !(context->debug & DEBUG_VERIFY) ||
         (is_sound(context, "recording", verify_tape(tape)) &&
          is_sound(context, "rolling", verify_segments(&context->roller, tape)) &&
          is_sound(context, "pruning", verify_pruning(tape)));
}

bool debug_verify_plan(neap_context *context, const plan *plan, const tape_range *part) {
  return is_sound(context, "fusing and lowering", verify_plan(plan, &context->tape, part));
}

/* Says so once, when it has become full. */
static bool has_room(text *out) {
  static const char ending[] = "the rest is left out\n";
  if (out->characters.count < MOST_DUMPED_BYTES) return true;
  if (strcmp(out->characters.items + out->characters.count - strlen(ending), ending) != 0)
    text_add(out, "%s", ending);
  return false;
}

static void add_step(text *out, const plan *plan, size_t number, const tape_range *part) {
  const plan_step *step = &plan->steps.items[number];
  const uint32_t *nodes = plan->nodes.items + step->first_node;
  text_add(out, "  step %zu on %s:", number,
           part->nodes[nodes[0]].signature.device == NEAP_CUDA ? "cuda" : "cpu");
  for (uint32_t i = 0; i < step->node_count; i++) text_add(out, " n%" PRIu32, nodes[i]);
  text_add(out, "\n");
  if (step->program) dump_program(out, step->program);
}

void debug_dump_segment(neap_context *context, const segment *whole, const tape_range *part,
                        const plan *plan) {
  text *out = context->services.dump;
  if (!has_room(out)) return;
  if (segment_is_loop(whole))
    text_add(out, "loop of %" PRIu32 " iterations, planned %" PRIu32 " at a time\n",
             whole->iterations, part->node_count / whole->period);
  else
    text_add(out, "straight code\n");
  dump_nodes(out, part, &context->sites);
  for (size_t i = 0; i < plan->steps.count; i++) add_step(out, plan, i, part);
}

/* Addresses and a check's origin are left out, as they tell a reader nothing. */
static void add_slot(text *out, const launch *launch, const instruction *at) {
  char words[SHAPE_TEXT_SIZE];
  if (at->code == CODE_SCALAR)
    text_add(out, ", $%d = %s", at->slot,
             number_text(neap_decode(at->dtype, &launch->scalars[at->slot], 0), words));
  else if (at->code == CODE_DRAW)
    text_add(out, ", $%d = draw %" PRIu64, at->slot, launch->scalars[at->slot + 1]);
  else if (instruction_writes(at) && !launch->bases[at->slot])
    text_add(out, ", @%d skipped", at->slot);
  else if (at->slot_kind == SLOT_ACCESS)
    text_add(out, ", @%d by %s", at->slot,
             shape_text(launch->rank, launch_strides(launch, at->slot), words));
}

void debug_dump_launches(neap_context *context, const launch *launches, int count) {
  text *out = context->services.dump;
  if (!has_room(out)) return;
  char shape[SHAPE_TEXT_SIZE];
  for (const launch *at = launches; at < launches + count && at < launches + MOST_DUMPED_LAUNCHES;
       at++) {
    text_add(out, "  parameters: over %s", shape_text(at->rank, at->extents, shape));
    for (int i = 0; i < at->program->length; i++) add_slot(out, at, &at->program->code[i]);
    text_add(out, "\n");
  }
  if (count > MOST_DUMPED_LAUNCHES) text_add(out, "  and %d more\n", count - MOST_DUMPED_LAUNCHES);
}
