/* Writes a profile: a table of lines, the costliest first; one of the lines that call others; and
 * advice on long pauses, and on syncs that repeat. */
#include "run/profile.h"
#include "base/clock.h"
#include <inttypes.h>
#include <stdio.h>

/* Past the fewest, a line is listed only for its share of the time, or for its syncs. */
#define FEWEST_LISTED_LINES 10
#define MOST_LISTED_LINES 30
#define LEAST_LISTED_SHARE 0.01
#define MOST_ADVISED_LINES 5
#define LEAST_ADVISED_SHARE 0.1
/* Less may be no more than the start of the process, or of a library. */
#define LEAST_ADVISED_PAUSE (20.0 * MILLISECOND)

typedef struct line {
  const site *where; /* with no file for all that the host could not place */
  const char *function;
  profile_totals own, with_calls;
  profile_pauses pauses;
  bool is_caller;
  uint32_t counted; /* the latest node that `with_calls` has */
} line;

typedef struct report {
  text out;
  const neap_context *context;
  const call_tree *tree;
  line *lines;
  size_t count;
  profile_totals all;
} report;

static void add_up(profile_totals *sum, const profile_totals *more) {
  sum->host += more->host;
  sum->compile += more->compile;
  sum->work += more->work;
  sum->launches += more->launches;
  sum->syncs += more->syncs;
  sum->compiles += more->compiles;
}

static double time_of(const profile_totals *totals) {
  return totals->host + totals->compile + totals->work;
}

/* ---- From paths to lines ---- */

/* `lines` are by site. Even under recursion, a line is charged with a node just once. */
static void charge_lines(line *lines, const call_tree *tree, uint32_t id) {
  const call_node *node = &tree->nodes.items[id];
  line *own = &lines[node->line];
  add_up(&own->own, &node->totals);
  if (!own->function) own->function = node->function;
  double paused = own->pauses.time + node->pauses.time;
  if (node->pauses.longest > own->pauses.longest) own->pauses = node->pauses;
  own->pauses.time = paused;
  for (uint32_t at = id; at; at = tree->nodes.items[at].caller) {
    line *on_path = &lines[tree->nodes.items[at].line];
    on_path->is_caller |= at != id;
    if (on_path->counted != id) add_up(&on_path->with_calls, &node->totals);
    on_path->counted = id;
  }
}

static bool gather_lines(report *self) {
  size_t sites = self->context->sites.sites.count + 1;
  self->lines = calloc(sites, sizeof *self->lines);
  if (!self->lines) return false;
  for (uint32_t id = 0; id < self->tree->nodes.count; id++)
    charge_lines(self->lines, self->tree, id);
  for (uint32_t id = 0; id < sites; id++) {
    line *at = &self->lines[id];
    at->where = site_at(&self->context->sites, id);
    add_up(&self->all, &at->own);
    if (time_of(&at->own) > 0 || at->is_caller) self->lines[self->count++] = *at;
  }
  return true;
}

/* Sites are in the order of their first use, which puts a caller before what it calls. */
static int compare_times(const line *a, const line *b, double of_a, double of_b) {
  if (of_a != of_b) return of_a < of_b ? 1 : -1;
  return ((uintptr_t)a->where > (uintptr_t)b->where) - ((uintptr_t)a->where < (uintptr_t)b->where);
}

static int by_own_time(const void *first, const void *second) {
  const line *a = first, *b = second;
  return compare_times(a, b, time_of(&a->own), time_of(&b->own));
}

static int by_time_with_calls(const void *first, const void *second) {
  const line *a = first, *b = second;
  return compare_times(a, b, time_of(&a->with_calls), time_of(&b->with_calls));
}

/* ---- Tables ---- */

static double share_of(const report *self, double time) {
  return time > 0 ? time / time_of(&self->all) : 0;
}

/* In whole numbers, which no locale changes. */
static void add_milliseconds(text *out, double nanoseconds) {
  int64_t hundredths = (int64_t)(nanoseconds * 100 / MILLISECOND);
  text_add(out, "%8" PRId64 ".%02d", hundredths / 100, (int)(hundredths % 100));
}

static void add_totals(report *self, const profile_totals *totals) {
  text_add(&self->out, "%4d%%", (int)(100 * share_of(self, time_of(totals)) + 0.5));
  add_milliseconds(&self->out, totals->host);
  add_milliseconds(&self->out, totals->work);
  add_milliseconds(&self->out, totals->compile);
  text_add(&self->out, " %9" PRIu64 " %7" PRIu64 " %9" PRIu64 "  ", totals->launches, totals->syncs,
           totals->compiles);
}

static void add_place(text *out, const site *where) {
  if (where->file)
    text_add(out, "%s:%d", where->file, where->line);
  else
    text_add(out, "(no line)");
}

static void add_row(report *self, const line *at, const profile_totals *totals) {
  add_totals(self, totals);
  add_place(&self->out, at->where);
  if (at->function) text_add(&self->out, " in %s", at->function);
  text_add(&self->out, "\n");
}

static void add_heading(text *out, const char *last_column) {
  text_add(out, " time    host ms    work ms compile ms  launches   syncs  compiles  %s\n",
           last_column);
}

static bool is_listed(const report *self, const profile_totals *totals, size_t listed) {
  return listed < FEWEST_LISTED_LINES ||
         (listed < MOST_LISTED_LINES && (share_of(self, time_of(totals)) >= LEAST_LISTED_SHARE ||
                                         totals->syncs >= LOOP_REPORT_FEWEST_SYNCS));
}

static void add_lines(report *self) {
  qsort(self->lines, self->count, sizeof *self->lines, by_own_time);
  profile_totals rest = {0};
  size_t listed = 0, omitted = 0;
  add_heading(&self->out, "line");
  for (const line *at = self->lines; at < self->lines + self->count && time_of(&at->own) > 0;
       at++) {
    if (is_listed(self, &at->own, listed)) {
      add_row(self, at, &at->own);
      listed++;
    } else {
      add_up(&rest, &at->own);
      omitted++;
    }
  }
  if (omitted) {
    add_totals(self, &rest);
    text_add(&self->out, "(%zu more)\n", omitted);
  }
  add_totals(self, &self->all);
  text_add(&self->out, "total\n");
}

static void add_callers(report *self) {
  qsort(self->lines, self->count, sizeof *self->lines, by_time_with_calls);
  size_t listed = 0;
  for (const line *at = self->lines; at < self->lines + self->count; at++) {
    if (!at->is_caller || !is_listed(self, &at->with_calls, listed)) continue;
    if (!listed++) {
      text_add(&self->out, "\n");
      add_heading(&self->out, "caller, with all that it calls");
    }
    add_row(self, at, &at->with_calls);
  }
  if (self->tree->is_full)
    text_add(&self->out,
             "There were too many paths of calls, so some callers lack some of their time.\n");
}

/* ---- Words ---- */

static void add_key(report *self) {
  text_add(&self->out,
           "\nhost: recording, planning and waiting, and the script's own time since the last "
           "array operation.\nwork: running what the line queued%s.\n"
           "Lines that fuse or roll together share their work by estimate.\n",
           self->context->cuda ? "; the GPU's is timed by events, and overlaps host time" : "");
  if (loop_report_count(profile_loops(self->context)).compiled)
    text_add(&self->out,
             "A loop that is compiled counts as its first line, with all that it calls. "
             "NEAP_DISABLE=compile shows the lines within.\n");
}

static void add_node(report *self, const char *before, uint32_t id) {
  const site *where = site_at(&self->context->sites, self->tree->nodes.items[id].line);
  if (where->file) text_add(&self->out, "%s%s:%d", before, where->file, where->line);
}

/* Names the two lines where the paths part, as the time may have passed before any call of the
 * helper that is charged with it. */
static void add_span(report *self, uint32_t from, uint32_t until) {
  const call_node *nodes = self->tree->nodes.items;
  for (uint32_t a = from, b = until; a != b;) {
    if (a > b)
      a = nodes[from = a].caller;
    else
      b = nodes[until = b].caller;
  }
  add_node(self, ", from ", from);
  add_node(self, ", until ", until);
}

static void add_pauses(report *self) {
  int advised = 0;
  for (const line *at = self->lines; at < self->lines + self->count; at++) {
    if (at->pauses.time < LEAST_ADVISED_PAUSE ||
        share_of(self, at->pauses.time) < LEAST_ADVISED_SHARE)
      continue;
    text_add(&self->out, "%s", advised++ ? "" : "\n");
    add_place(&self->out, at->where);
    text_add(&self->out, " is charged with %" PRId64 " ms that passed outside array operations",
             (int64_t)(at->pauses.time / MILLISECOND));
    add_span(self, at->pauses.from, at->pauses.until);
    text_add(&self->out, ".\n");
  }
}

static void add_waits(report *self) {
  int advised = 0;
  for (const line *at = self->lines; at < self->lines + self->count && advised < MOST_ADVISED_LINES;
       at++) {
    if (at->own.syncs < LOOP_REPORT_FEWEST_SYNCS) continue;
    text_add(&self->out, "%s", advised++ ? "" : "\n");
    add_place(&self->out, at->where);
    text_add(&self->out, " waits %" PRIu64 " times.\n", at->own.syncs);
  }
  if (advised)
    text_add(&self->out,
             "A sync in a loop keeps the loop from running as one kernel. To avoid it:\n"
             "  - remove what keeps the loop from being compiled;\n"
             "  - keep answers as arrays, with {keepdims = true} or x:at(i), and read them "
             "after the loop;\n"
             "  - or read only every hundredth step.\n");
}

static text write_report(const neap_context *context) {
  report self = {.context = context, .tree = profile_calls(context)};
  if (self.tree->failed || !gather_lines(&self)) return (text){.failed = true};
  add_lines(&self);
  add_callers(&self);
  qsort(self.lines, self.count, sizeof *self.lines, by_own_time);
  add_key(&self);
  add_pauses(&self);
  add_waits(&self);
  if (profile_loops(context)->accounts.count) text_add(&self.out, "\n");
  loop_report_write(profile_loops(context), context, &self.out);
  free(self.lines);
  return self.out;
}

neap_status neap_profile_begin(neap_context *context) {
  if (context->profile)
    return context_fail(context, NEAP_ERROR_ARGUMENT, "profile: one has begun already");
  neap_status status = neap_sync(context);
  return status ? status : profile_open(context);
}

neap_status neap_profile_end(neap_context *context, const char **out) {
  if (!context->profile || context->running)
    return context_fail(context, NEAP_ERROR_ARGUMENT, "profile: %s",
                        context->profile ? "called by a finalizer" : "none has begun");
  neap_status status = neap_sync(context);
  /* Waiting for the GPU's times would undo an interrupt. */
  if (status != NEAP_ERROR_INTERRUPTED) profile_await_timings(context);
  text written = write_report(context);
  profile_close(context);
  free(context->profiled);
  context->profiled = written.characters.items;
  if (written.failed) return context_out_of_memory(context);
  *out = context->profiled;
  return status;
}
