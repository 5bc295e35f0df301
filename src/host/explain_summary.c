#include "host/explain_summary.h"
#include <inttypes.h>

#define MOST_NAMED_LOOPS 3
#define FEWEST_NAMED_LAUNCHES 10
#define LEAST_NAMED_SHARE 0.2

void explain_add_count(text *out, const char *before, uint64_t count, const char *one,
                       const char *many) {
  text_add(out, "%s%" PRIu64 " %s", before, count, count == 1 ? one : many);
}

static void add_totals(text *out, const neap_stats *now, const neap_stats *start) {
  explain_add_count(out, "summary: ", now->launches - start->launches, "launch", "launches");
  if (now->copies > start->copies)
    explain_add_count(out, ", ", now->copies - start->copies, "copy", "copies");
  explain_add_count(out, ", ", now->syncs - start->syncs, "sync", "syncs");
  text_add(out, "\n");
}

static void add_loop_counts(text *out, const explanation *report) {
  loop_counts counts = loop_report_count(&report->loops);
  size_t rolled = 0;
  for (size_t i = 0; i < report->entries.count; i++)
    rolled += report->entries.items[i].iterations > 0;
  const struct {
    size_t count;
    const char *words;
  } parts[] = {{counts.compiled, "compiled"},         {counts.parallel, "in parallel on the CPU"},
               {counts.on_gpu, "on the GPU"},         {counts.refused, "left to Lua"},
               {counts.cold, "too short to compile"}, {rolled, "rolled"}};
  bool any = false;
  for (int i = 0; i < COUNT_OF(parts); i++) {
    if (!parts[i].count) continue;
    text_add(out, "%s%zu %s", any ? ", " : "  loops: ", parts[i].count, parts[i].words);
    any = true;
  }
  if (any) text_add(out, "\n");
}

/* Those of compiled loops are in no entry, so even the leading one may not be worth naming. */
static void add_most_launches(text *out, const explanation *report, uint64_t all) {
  const explain_entry *most = NULL;
  for (size_t i = 0; i < report->entries.count; i++)
    if (!most || report->entries.items[i].launches > most->launches)
      most = &report->entries.items[i];
  if (most && most->launches >= FEWEST_NAMED_LAUNCHES && most->place.characters.count &&
      (double)most->launches >= LEAST_NAMED_SHARE * (double)all)
    text_add(out, "  most launches: %s%" PRIu64 "\n", most->place.characters.items, most->launches);
}

static void add_most_waits(text *out, const neap_context *context, const explanation *report) {
  const explain_entry *first = report->entries.items;
  const site *where = NULL;
  uint64_t most = 0;
  for (size_t i = 0; i < report->entries.count; i++) {
    uint64_t reads = 0;
    for (size_t k = i; k < report->entries.count; k++)
      if (first[k].read_site == first[i].read_site) reads += first[k].reads;
    if (reads <= most) continue;
    most = reads;
    where = site_at(&context->sites, first[i].read_site);
  }
  if (most >= LOOP_REPORT_FEWEST_SYNCS && where->file)
    text_add(out, "  most waits: %s:%d: %" PRIu64 "\n", where->file, where->line, most);
}

static void add_slow_loops(text *out, const neap_context *context, const loop_report *loops) {
  int named = 0;
  for (size_t i = 0; i < loops->accounts.count && named < MOST_NAMED_LOOPS; i++) {
    const loop_account *account = &loops->accounts.items[i];
    const site *where = site_at(&context->sites, account->site);
    const char *why = account->remarks[REMARK_NOT_COMPILED];
    if (!why) why = account->remarks[REMARK_GOES_BACK];
    if (!why || !where->file) continue;
    text_add(out, "  %s Lua: %s:%d: %s\n", account->is_compiled ? "partly in" : "in", where->file,
             where->line, why);
    named++;
  }
}

void explain_add_summary(text *out, const neap_context *context, const explanation *report) {
  add_totals(out, &context->stats, &report->at_start);
  add_loop_counts(out, report);
  add_most_launches(out, report, context->stats.launches - report->at_start.launches);
  add_most_waits(out, context, report);
  add_slow_loops(out, context, &report->loops);
  text_add(out, "\n");
}
