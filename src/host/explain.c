/* Begins an explanation, and writes its report. */
#include "run/explain.h"
#include "record/element_access.h"
#include "run/debug.h"
#include "run/flush.h"
#include <inttypes.h>

#define FEWEST_TOLD_REPEATS 3

static void add_count(text *out, const char *before, uint64_t count, const char *one,
                      const char *many) {
  text_add(out, "%s%" PRIu64 " %s", before, count, count == 1 ? one : many);
}

static void add_site(text *out, const neap_context *context, const char *before, uint32_t id) {
  const site *at = site_at(&context->sites, id);
  text_add(out, "  %s: %s", before, at->operation);
  if (at->file) text_add(out, " at %s:%d", at->file, at->line);
}

static const char *why_not_rolled(const neap_context *context, explain_repetition repeated) {
  if (context->settings.disabled & PASS_ROLL) return "rolling is switched off";
  if (repeated.steps < LOOP_FEWEST_ITERATIONS ||
      (repeated.steps + 1) * repeated.nodes_apart <= LOOP_FEWEST_NODES)
    return "that is too few for a loop to pay";
  if (repeated.nodes_apart > LOOP_LONGEST_BODY) return "the body is too long";
  return "the operations around it differ each time";
}

static void add_why_straight(text *out, const neap_context *context, const explain_entry *told) {
  if (context->eager) {
    if (told->times > 1) text_add(out, "  not rolled: each operation runs at once in eager mode\n");
  } else if (told->reads >= FEWEST_TOLD_REPEATS) {
    add_site(out, context, "not rolled", told->read_site);
    text_add(out, " waits for it each time; branch with np.when, or read after the loop\n");
  } else if (told->repeated.steps >= FEWEST_TOLD_REPEATS) {
    add_site(out, context, "not rolled", told->repeated.site);
    text_add(out, " is in %" PRIu32 " steps, but %s\n", told->repeated.steps,
             why_not_rolled(context, told->repeated));
  }
}

/* NULL if the loop was not launched so. */
static const char *why_step_by_step(const explain_entry *told) {
  if (told->launches + told->copies < told->iterations) return NULL;
  if (told->has_call) return "a library call or a copy between devices is launched by itself";
  if (told->has_both_devices) return "it works on both devices";
  if (told->why_separate & SEPARATE_LARGE_CODE)
    return "one kernel for all its steps would be slow to compile";
  return told->why_separate & SEPARATE_LONG_STEPS
             ? "its steps are long enough to hide their launches"
             : NULL;
}

static void add_loop_notes(text *out, const neap_context *context, const explain_entry *told) {
  if (told->repeated.steps >= LOOP_FEWEST_ITERATIONS) {
    add_site(out, context, "unrolled", told->repeated.site);
    text_add(out, " is in %" PRIu32 " steps of each iteration\n", told->repeated.steps);
  }
  if (told->reads >= FEWEST_TOLD_REPEATS) {
    add_site(out, context, "cut", told->read_site);
    text_add(out, " waits for it %" PRIu64 " times\n", told->reads);
  }
  const char *why = why_step_by_step(told);
  if (why) text_add(out, "  launched step by step: %s\n", why);
}

static void add_entry(text *out, const neap_context *context, const explain_entry *told) {
  text_add(out, "%s", told->place.characters.items);
  if (told->iterations)
    text_add(out, "a loop of %" PRIu64 "%s iterations", told->iterations,
             told->kind == BATCH_INDEPENDENT ? " independent" : "");
  else if (told->times == 1)
    text_add(out, "run once");
  else
    text_add(out, "run %" PRIu64 " times", told->times);
  if (told->leads_batch)
    add_count(out, ", in ", told->launches, "launch", "launches");
  else
    text_add(out, ", in the launches of the loop around it");
  if (told->copies) add_count(out, " and ", told->copies, "copy", "copies");
  text_add(out, "\n%s", told->steps.characters.items);
  if (told->iterations)
    add_loop_notes(out, context, told);
  else if (told->leads_batch)
    add_why_straight(out, context, told);
}

/* Starts what is queued, so that it falls on the right side of the account's edge. */
static bool start_queued(operation *op) {
  if (op->context->branch) operation_refuse(op, "cannot be used inside np.when");
  if (!op->status && operation_adopt(op, element_cache_commit_all(op->context)))
    run_queued(op->context);
  return !op->status;
}

neap_status neap_explain_begin(neap_context *context) {
  operation op;
  operation_begin(&op, context, "explain");
  if (!start_queued(&op)) return op.status;
  explanation *account = calloc(1, sizeof *account);
  if (!account) return context_out_of_memory(context);
  account->outer = context->explanation;
  context->explanation = account;
  if (context->debug & DEBUG_DUMP) context->services.dump = &account->dump;
  return NEAP_OK;
}

neap_status neap_explain_end(neap_context *context, const char **out) {
  operation op;
  operation_begin(&op, context, "explain");
  const explanation *account = context->explanation;
  if (!account) operation_refuse(&op, "no explanation has begun");
  if (!op.status && context->branch) operation_refuse(&op, "cannot be used inside np.when");
  if (!account || op.status) return op.status;
  start_queued(&op);
  text all = {.failed = account->failed || account->dump.failed};
  if (account->dump.characters.count) text_add(&all, "%s\n", account->dump.characters.items);
  text_add(&all, "%s", account->entries.count ? "" : "nothing ran\n");
  for (size_t i = 0; i < account->entries.count && !all.failed; i++)
    add_entry(&all, context, &account->entries.items[i]);
  if (account->untold)
    add_count(&all, "and ", account->untold, "more stretch\n", "more stretches\n");
  explain_pop(context);
  free(context->explained);
  context->explained = all.characters.items;
  if (all.failed) operation_adopt(&op, context_out_of_memory(context));
  if (!op.status) *out = context->explained;
  return op.status;
}
