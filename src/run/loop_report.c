#include "run/loop_report.h"
#include "run/explain.h"
#include "run/profile.h"
#include <inttypes.h>

uint32_t loop_report_site(neap_context *context, const char *file, int line) {
  return site_intern(&context->sites, "loop", file, line);
}

static loop_account *account_at(loop_report *self, uint32_t site) {
  for (size_t i = self->accounts.count; i-- > 0;)
    if (self->accounts.items[i].site == site) return &self->accounts.items[i];
  if (VECTOR_PUSH(self->accounts, (loop_account){.site = site}))
    return &self->accounts.items[self->accounts.count - 1];
  self->failed = true;
  return NULL;
}

static void add(loop_report *self, const loop_account *more) {
  loop_account *sum = account_at(self, more->site);
  if (!sum) return;
  sum->is_compiled |= more->is_compiled;
  sum->was_interpreted |= more->was_interpreted;
  sum->was_native |= more->was_native;
  sum->was_one_kernel |= more->was_one_kernel;
  sum->entries += more->entries;
  sum->threaded_runs += more->threaded_runs;
  sum->gpu_runs += more->gpu_runs;
  if (more->threaded_runs) sum->threads = more->threads;
  for (int i = 0; i < REMARK_COUNT; i++) {
    if (!more->remarks[i]) continue;
    free((char *)sum->remarks[i]);
    sum->remarks[i] = strdup(more->remarks[i]);
    self->failed |= !sum->remarks[i];
  }
}

void loop_report_add(neap_context *context, const loop_account *more) {
  for (explanation *report = context->explanation; report; report = report->outer)
    add(&report->loops, more);
  if (context->profile) add(profile_loops(context), more);
}

static bool is_only_cold(const loop_account *account) {
  return !account->is_compiled && !account->remarks[REMARK_NOT_COMPILED] &&
         !account->remarks[REMARK_GOES_BACK];
}

loop_counts loop_report_count(const loop_report *self) {
  loop_counts counts = {0};
  for (size_t i = 0; i < self->accounts.count; i++) {
    const loop_account *account = &self->accounts.items[i];
    counts.compiled += account->is_compiled;
    counts.parallel += account->threaded_runs > 0;
    counts.on_gpu += account->gpu_runs || account->was_one_kernel;
    counts.cold += is_only_cold(account);
    counts.refused += !account->is_compiled && !is_only_cold(account);
  }
  return counts;
}

static void write_times(text *out, uint64_t times) {
  if (times == 1)
    text_add(out, " once");
  else
    text_add(out, " %" PRIu64 " times", times);
}

static void write_heading(text *out, const site *where, const loop_account *account) {
  if (where->file) text_add(out, "%s:%d: ", where->file, where->line);
  if (account->entries) {
    text_add(out, "a compiled loop, entered");
    write_times(out, account->entries);
  } else {
    text_add(out, account->is_compiled ? "a loop within a compiled one" : "a loop left to Lua");
  }
  text_add(out, "\n");
}

static void write_places(text *out, const loop_account *account) {
  if (account->was_native || account->was_interpreted)
    text_add(out, "  on the CPU, %s\n", account->was_native ? "as native code" : "interpreted");
  if (account->was_one_kernel) text_add(out, "  on the GPU, as one kernel\n");
  if (account->threaded_runs) {
    text_add(out, "  in parallel");
    write_times(out, account->threaded_runs);
    text_add(out, ", on %d thread%s of the CPU\n", account->threads,
             account->threads == 1 ? "" : "s");
  }
  if (account->gpu_runs) {
    text_add(out, "  in parallel");
    write_times(out, account->gpu_runs);
    text_add(out, ", on the GPU\n");
  }
}

static bool is_contradicted(const loop_account *account, loop_remark remark) {
  return (remark == REMARK_NOT_COMPILED && account->is_compiled) ||
         (remark == REMARK_NOT_PARALLEL && (account->threaded_runs || account->gpu_runs)) ||
         (remark == REMARK_NOT_ON_GPU && account->gpu_runs);
}

/* As in "a.lua:3,9, b.lua:4: 3 loops". */
static void write_cold_loops(const loop_report *self, const neap_context *context, text *out) {
  size_t count = 0;
  const char *file = NULL;
  for (size_t i = 0; i < self->accounts.count; i++) {
    const site *where = site_at(&context->sites, self->accounts.items[i].site);
    if (!is_only_cold(&self->accounts.items[i]) || !where->file) continue;
    if (file && strcmp(file, where->file) == 0)
      text_add(out, ",%d", where->line);
    else
      text_add(out, "%s%s:%d", file ? ", " : "", where->file, where->line);
    file = where->file;
    count++;
  }
  if (count == 1)
    text_add(out, ": a loop left to Lua\n  not compiled: it has too few iterations\n");
  if (count > 1)
    text_add(out, ": %zu loops left to Lua\n  not compiled: they have too few iterations\n", count);
}

void loop_report_write(const loop_report *self, const neap_context *context, text *out) {
#define LOOP_REMARK_WORDS(id, words) words,
  static const char *const words[] = {LOOP_REMARKS(LOOP_REMARK_WORDS)};
  out->failed |= self->failed;
  for (size_t i = 0; i < self->accounts.count; i++) {
    const loop_account *account = &self->accounts.items[i];
    if (is_only_cold(account)) continue;
    write_heading(out, site_at(&context->sites, account->site), account);
    write_places(out, account);
    for (int k = 0; k < REMARK_COUNT; k++)
      if (account->remarks[k])
        text_add(out, "  %s%s: %s\n", is_contradicted(account, k) ? "at other times " : "",
                 words[k], account->remarks[k]);
  }
  write_cold_loops(self, context, out);
}

void loop_report_free(loop_report *self) {
  for (size_t i = 0; i < self->accounts.count; i++)
    for (int k = 0; k < REMARK_COUNT; k++) free((char *)self->accounts.items[i].remarks[k]);
  free(self->accounts.items);
}
