/* Begins an explanation, and writes its report. */
#include "run/explain.h"
#include "host/explain_summary.h"
#include "record/element_access.h"
#include "run/debug.h"
#include "run/flush.h"
#include <inttypes.h>

#define FEWEST_REPORTED_REPEATS 3
#define MOST_VARIANTS 3 /* listed, of the entries for the same lines */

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

static void add_why_straight(text *out, const neap_context *context, const explain_entry *entry) {
  if (context->eager) {
    if (entry->times > 1)
      text_add(out, "  not rolled: each operation runs at once in eager mode\n");
  } else if (entry->reads >= FEWEST_REPORTED_REPEATS) {
    add_site(out, context, "not rolled", entry->read_site);
    text_add(out, " waits for it each time; let the loop compile, or read after it\n");
  } else if (entry->repeated.steps >= FEWEST_REPORTED_REPEATS) {
    add_site(out, context, "not rolled", entry->repeated.site);
    text_add(out, " is in %" PRIu32 " steps, but %s\n", entry->repeated.steps,
             why_not_rolled(context, entry->repeated));
  }
}

/* NULL if the loop was not launched so. */
static const char *why_step_by_step(const explain_entry *entry) {
  if (entry->launches + entry->copies < entry->iterations) return NULL;
  if (entry->has_call) return "a library call or a copy between devices is launched by itself";
  if (entry->has_both_devices) return "it works on both devices";
  if (entry->why_separate & SEPARATE_LARGE_CODE)
    return "one kernel for all its steps would be slow to compile";
  return entry->why_separate & SEPARATE_LONG_STEPS
             ? "its steps are long enough to hide their launches"
             : NULL;
}

static void add_loop_notes(text *out, const neap_context *context, const explain_entry *entry) {
  if (entry->repeated.steps >= LOOP_FEWEST_ITERATIONS) {
    add_site(out, context, "unrolled", entry->repeated.site);
    text_add(out, " is in %" PRIu32 " steps of each iteration\n", entry->repeated.steps);
  }
  if (entry->reads >= FEWEST_REPORTED_REPEATS) {
    add_site(out, context, "cut", entry->read_site);
    text_add(out, " waits for it %" PRIu64 " times\n", entry->reads);
  }
  const char *why = why_step_by_step(entry);
  if (why) text_add(out, "  launched step by step: %s\n", why);
}

static void add_entry(text *out, const neap_context *context, const explain_entry *entry) {
  text_add(out, "%s", entry->place.characters.items);
  if (entry->iterations)
    text_add(out, "a loop of %" PRIu64 "%s iterations", entry->iterations,
             entry->kind == BATCH_INDEPENDENT ? " independent" : "");
  else if (entry->times == 1)
    text_add(out, "run once");
  else
    text_add(out, "run %" PRIu64 " times", entry->times);
  if (entry->leads_batch)
    explain_add_count(out, ", in ", entry->launches, "launch", "launches");
  else
    text_add(out, ", in the launches of the loop around it");
  if (entry->copies) explain_add_count(out, " and ", entry->copies, "copy", "copies");
  text_add(out, "\n%s", entry->steps.characters.items);
  if (entry->other_forms)
    explain_add_count(out, "  or in ", entry->other_forms, "other form\n", "other forms\n");
  if (entry->iterations)
    add_loop_notes(out, context, entry);
  else if (entry->leads_batch)
    add_why_straight(out, context, entry);
}

/* ---- Folding ---- */

static bool same_text(const text *a, const text *b) {
  return strcmp(a->characters.items, b->characters.items) == 0;
}

static bool is_variant(const explain_entry *a, const explain_entry *b) {
  return !a->iterations == !b->iterations && a->kind == b->kind &&
         a->leads_batch == b->leads_batch && same_text(&a->place, &b->place);
}

static void absorb(explain_entry *sum, const explain_entry *more) {
  sum->times += more->times;
  sum->iterations += more->iterations;
  sum->launches += more->launches;
  sum->copies += more->copies;
  sum->why_separate |= more->why_separate;
  if (more->reads > sum->reads) sum->read_site = more->read_site;
  sum->reads += more->reads;
}

/* The entry before `count` that one should be counted in, or NULL. */
static explain_entry *absorber_of(explain_entry *kept, size_t count, const explain_entry *entry) {
  int variants = 0;
  for (explain_entry *at = kept; at < kept + count; at++) {
    if (!is_variant(at, entry)) continue;
    if (same_text(&at->steps, &entry->steps)) return at;
    if (++variants < MOST_VARIANTS || !entry->place.characters.count) continue;
    at->other_forms++;
    return at;
  }
  return NULL;
}

/* Entries differ in what the text does not show, such as types; or in where a flush has cut a loop
 * that was not rolled. */
static void fold_entries(explanation *report) {
  explain_entry *entries = report->entries.items;
  size_t kept = 0;
  for (size_t i = 0; i < report->entries.count; i++) {
    explain_entry *absorber = absorber_of(entries, kept, &entries[i]);
    if (absorber) {
      absorb(absorber, &entries[i]);
      explain_free_entry(&entries[i]);
    } else {
      entries[kept++] = entries[i];
    }
  }
  report->entries.count = kept;
}

static void add_report(text *out, const neap_context *context, explanation *report) {
  if (!report->entries.count && !report->loops.accounts.count) {
    text_add(out, "nothing ran\n");
    return;
  }
  fold_entries(report);
  explain_add_summary(out, context, report);
  for (size_t i = 0; i < report->entries.count; i++)
    add_entry(out, context, &report->entries.items[i]);
  if (report->omitted)
    explain_add_count(out, "and ", report->omitted, "more segment\n", "more segments\n");
  loop_report_write(&report->loops, context, out);
}

/* ---- Beginning and ending ---- */

/* Starts what is queued, so that it falls on the right side of the report's edge. */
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
  explanation *report = calloc(1, sizeof *report);
  if (!report) return context_out_of_memory(context);
  report->at_start = context->stats;
  report->outer = context->explanation;
  context->explanation = report;
  if (context->debug & DEBUG_DUMP) context->services.dump = &report->dump;
  return NEAP_OK;
}

neap_status neap_explain_end(neap_context *context, const char **out) {
  operation op;
  operation_begin(&op, context, "explain");
  explanation *report = context->explanation;
  if (!report) operation_refuse(&op, "no explanation has begun");
  if (!op.status && context->branch) operation_refuse(&op, "cannot be used inside np.when");
  if (!report || op.status) return op.status;
  start_queued(&op);
  text all = {.failed = report->failed || report->dump.failed};
  if (report->dump.characters.count) text_add(&all, "%s\n", report->dump.characters.items);
  if (!all.failed) add_report(&all, context, report);
  explain_pop(context);
  free(context->explained);
  context->explained = all.characters.items;
  if (all.failed) operation_adopt(&op, context_out_of_memory(context));
  if (!op.status) *out = context->explained;
  return op.status;
}
