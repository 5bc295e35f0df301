/* Batches that do the same things on the same lines share one entry, so a loop that was cut by
 * flushes, or by a read in each iteration, is reported once. */
#include "run/explain.h"
#include "base/numeric.h"
#include "base/text.h"
#include <limits.h>
#include <xxhash.h>

#define MOST_ENTRIES 1000
#define MOST_LISTED_STEPS 12
#define MOST_LISTED_LINES 8
#define LONGEST_FOLDED_PERIOD 16
#define FEWEST_FOLDED_OPERATIONS 6

static const char *const cut_reasons[] = {
    [CUT_END] = NULL,
    [CUT_REDUCTION] = "later work needs the finished reduction",
    [CUT_OVERLAP] = "later work touches the same array at other positions, or in another shape",
    [CUT_CALL] = "it is, or feeds, a library call or a copy between devices",
    [CUT_BRANCH] = "later work is under another np.when",
    [CUT_AXES] = "later work reduces other axes",
    [CUT_DEVICE] = "later work is on the other device",
    [CUT_SIZE] = "a step holds no more operations",
    [CUT_DISABLED] = "fusion is switched off"};

/* Some nodes of a range. NULL `numbers` means the first `count`. */
typedef struct node_list {
  const tape_range *part;
  const uint32_t *numbers;
  uint32_t count;
} node_list;

static const tape_node *node_in(node_list list, uint32_t i) {
  return &list.part->nodes[list.numbers ? list.numbers[i] : i];
}

static node_list nodes_of(const plan *plan, size_t step, const tape_range *part) {
  const plan_step *at = &plan->steps.items[step];
  return (node_list){part, plan->nodes.items + at->first_node, at->node_count};
}

static int line_after(const neap_context *context, node_list list, const char *file, int line) {
  int next = INT_MAX;
  for (uint32_t i = 0; i < list.count; i++) {
    const site *at = site_at(&context->sites, node_in(list, i)->site);
    if (at->line > line && at->line < next && at->file && strcmp(at->file, file) == 0)
      next = at->line;
  }
  return next;
}

/* As in "heat.lua:3-5,9: ", for the file of the last node. A host may name no lines at all. */
static void add_lines(text *out, const neap_context *context, node_list list) {
  const char *file = site_at(&context->sites, node_in(list, list.count - 1)->site)->file;
  text_add(out, "%s", file ? file : "");
  if (!file) return;
  int line = line_after(context, list, file, INT_MIN);
  for (int listed = 0; listed < MOST_LISTED_LINES && line != INT_MAX; listed++) {
    int first = line, last;
    do last = line;
    while ((line = line_after(context, list, file, last)) == last + 1);
    text_add(out, "%c%d", listed ? ',' : ':', first);
    if (last > first) text_add(out, "-%d", last);
  }
  text_add(out, "%s: ", line == INT_MAX ? "" : ",...");
}

/* The first `period` items of a sequence come `times` times in a row. */
typedef struct repeat {
  size_t period, times;
} repeat;

typedef bool items_alike(const void *sequence, size_t a, size_t b);

/* The one that covers the most of the items from `first` to before `end`. */
static repeat find_repeat(const void *sequence, items_alike *alike, size_t first, size_t end) {
  repeat best = {1, 1};
  for (size_t period = 1; period <= LONGEST_FOLDED_PERIOD && first + 2 * period <= end; period++) {
    size_t at = first + period;
    while (at < end && alike(sequence, at - period, at)) at++;
    size_t times = (at - first) / period;
    if (times > 1 && times * period > best.times * best.period) best = (repeat){period, times};
  }
  return best;
}

static bool names_alike(const void *names, size_t a, size_t b) {
  return ((const char *const *)names)[a] == ((const char *const *)names)[b];
}

/* As in "range, 3 x (multiply, add), sum". An operation may have recorded several nodes. */
static void add_operations(text *out, const neap_context *context, node_list list) {
  const char **names = (const char **)malloc(list.count * sizeof *names);
  out->failed |= !names;
  size_t count = 0;
  for (uint32_t i = 0; names && i < list.count; i++) {
    const char *name = site_at(&context->sites, node_in(list, i)->site)->operation;
    if (!count || name != names[count - 1]) names[count++] = name;
  }
  for (size_t at = 0; at < count;) {
    repeat found = find_repeat((const void *)names, names_alike, at, count);
    if (found.period * found.times < FEWEST_FOLDED_OPERATIONS) found = (repeat){1, 1};
    text_add(out, "%s", at ? ", " : "");
    if (found.times > 1) text_add(out, "%zu x (", found.times);
    for (size_t i = 0; i < found.period; i++) text_add(out, "%s%s", i ? ", " : "", names[at + i]);
    text_add(out, "%s", found.times > 1 ? ")" : "");
    at += found.period * found.times;
  }
  free((void *)names);
}

static bool is_live(node_list list) {
  for (uint32_t i = 0; i < list.count; i++)
    if (node_in(list, i)->live) return true;
  return false;
}

static void add_step(text *out, const neap_context *context, const plan_step *step, node_list list,
                     size_t times) {
  const tape_node *first = node_in(list, 0);
  char shape[SHAPE_TEXT_SIZE];
  text_add(out, "  ");
  add_lines(out, context, list);
  add_operations(out, context, list);
  if (step->program)
    text_add(out, " over %s", shape_text(first->signature.ndim, first->shape, shape));
  text_add(out, " on %s", first->signature.device == NEAP_CUDA ? "cuda" : "cpu");
  if (first->signature.predicated) text_add(out, ", if its condition holds");
  if (times > 1) text_add(out, " (%zu times)", times);
  text_add(out, "\n");
}

typedef struct step_list {
  const plan *plan;
  const tape_range *part;
  bool is_loop;
} step_list;

static bool steps_alike(const void *steps, size_t a, size_t b) {
  const plan *plan = ((const step_list *)steps)->plan;
  const tape_range *part = ((const step_list *)steps)->part;
  node_list first = nodes_of(plan, a, part), second = nodes_of(plan, b, part);
  if (plan->steps.items[a].program != plan->steps.items[b].program || first.count != second.count ||
      is_live(first) != is_live(second))
    return false;
  for (uint32_t i = 0; i < first.count; i++)
    if (node_in(first, i)->site != node_in(second, i)->site) return false;
  return true;
}

/* A loop shows only its first iteration, which says nothing of what the others drop. */
static bool is_dropped(const step_list *steps, size_t at) {
  return !steps->is_loop && !is_live(nodes_of(steps->plan, at, steps->part));
}

/* Steps that follow each other, and end for one reason. */
typedef struct cut_run {
  const char *reason;
  int steps;
} cut_run;

static void end_run(text *out, cut_run *run) {
  if (run->reason && run->steps == 1) text_add(out, "    cut: %s\n", run->reason);
  if (run->reason && run->steps > 1)
    text_add(out, "    cut: %s (each of these %d)\n", run->reason, run->steps);
  *run = (cut_run){0};
}

static void add_steps(text *out, const neap_context *context, const step_list *steps) {
  const plan *plan = steps->plan;
  size_t at = 0, count = plan->steps.count;
  cut_run run = {0};
  for (size_t listed = 0; at < count && listed < MOST_LISTED_STEPS;) {
    repeat found = find_repeat(steps, steps_alike, at, count);
    for (size_t i = at; i < at + found.period; i++) {
      const char *reason = is_dropped(steps, i) ? NULL : cut_reasons[plan->steps.items[i].cut];
      if (reason != run.reason) end_run(out, &run);
      run = (cut_run){reason, run.steps + 1};
      add_step(out, context, &plan->steps.items[i], nodes_of(plan, i, steps->part), found.times);
      if (is_dropped(steps, i)) text_add(out, "    dropped: nothing refers to its result\n");
    }
    listed += found.period;
    at += found.period * found.times;
  }
  end_run(out, &run);
  if (at < count) text_add(out, "  and %zu more\n", count - at);
}

static explain_repetition repetition_of(const plan *plan, const tape_range *part, uint32_t site) {
  explain_repetition found = {site, 0, 0};
  uint32_t first = UINT32_MAX, last = 0;
  for (size_t step = 0; step < plan->steps.count; step++) {
    node_list list = nodes_of(plan, step, part);
    uint32_t i = 0;
    while (i < list.count && node_in(list, i)->site != site) i++;
    if (i == list.count) continue;
    found.steps++;
    first = (uint32_t)lesser(first, list.numbers[i]);
    last = (uint32_t)greater(last, list.numbers[i]);
  }
  if (found.steps > 1) found.nodes_apart = (last - first) / (found.steps - 1);
  return found;
}

/* Without lines, the same operation in two places would pass for one. */
static explain_repetition find_repetition(const neap_context *context, const plan *plan,
                                          const tape_range *part) {
  explain_repetition most = {0};
  for (uint32_t i = 0; i < part->node_count && i < LOOP_LONGEST_BODY; i++) {
    uint32_t site = part->nodes[i].site;
    if (site == most.site || !site_at(&context->sites, site)->file) continue;
    explain_repetition found = repetition_of(plan, part, site);
    if (found.steps > most.steps) most = found;
  }
  return most;
}

static bool describe(neap_context *context, explain_entry *entry, const tape_range *part,
                     bool is_loop) {
  const plan *plan = plan_for(&context->plans, part, !(context->settings.disabled & PASS_FUSE));
  if (!plan) return false;
  add_lines(&entry->place, context, (node_list){part, NULL, part->node_count});
  add_steps(&entry->steps, context, &(step_list){plan, part, is_loop});
  for (uint32_t i = 0; i < part->node_count; i++) {
    entry->has_call |= part->nodes[i].signature.kind == NODE_CALL;
    entry->has_both_devices |= part->nodes[i].signature.device != part->nodes[0].signature.device;
  }
  entry->repeated = find_repetition(context, plan, part);
  return !entry->place.failed && !entry->steps.failed;
}

static explain_entry *entry_for(neap_context *context, explanation *report, const segment *ran) {
  tape_range part = tape_range_of(&context->tape, ran->first, ran->period);
  bool is_loop = ran->iterations > 1;
  uint64_t key = 2 * context->batch.kind + is_loop;
  for (const tape_node *node = part.nodes; node < part.nodes + part.node_count; node++)
    key = XXH3_64bits_withSeed(&node->signature, sizeof node->signature,
                               key + 2ULL * node->site + (is_loop || node->live));
  for (size_t i = 0; i < report->entries.count; i++)
    if (report->entries.items[i].key == key) return &report->entries.items[i];
  if (report->entries.count == MOST_ENTRIES ||
      !VECTOR_PUSH(report->entries, (explain_entry){.key = key, .kind = context->batch.kind})) {
    report->omitted++;
    return NULL;
  }
  explain_entry *added = &report->entries.items[report->entries.count - 1];
  report->failed |= !describe(context, added, &part, is_loop);
  return added;
}

/* The launches of a batch go to its first segment, which the others ride along with. */
void explain_batch(neap_context *context, const segment *first, const segment *end) {
  if (context->cuda) context->cuda->why_separate = 0;
  for (explanation *report = context->explanation; report; report = report->outer) {
    report->before = context->stats;
    report->latest = SIZE_MAX;
    for (const segment *at = first; at < end; at++) {
      explain_entry *entry = entry_for(context, report, at);
      if (!entry) continue;
      entry->times += at->iterations == 1;
      entry->iterations += at->iterations > 1 ? at->iterations : 0;
      entry->leads_batch |= at == first;
      if (at == first) report->latest = entry - report->entries.items;
    }
  }
}

static explain_entry *latest_entry(const explanation *report) {
  return report->latest < report->entries.count ? &report->entries.items[report->latest] : NULL;
}

void explain_outcome(neap_context *context) {
  for (explanation *report = context->explanation; report; report = report->outer) {
    explain_entry *entry = latest_entry(report);
    if (!entry) continue;
    entry->launches += context->stats.launches - report->before.launches;
    entry->copies += context->stats.copies - report->before.copies;
    if (context->cuda) entry->why_separate |= context->cuda->why_separate;
  }
}

void explain_read(neap_context *context) {
  for (explanation *report = context->explanation; report; report = report->outer) {
    explain_entry *entry = latest_entry(report);
    if (!entry) continue;
    entry->reads++;
    entry->read_site = context_site(context, "the read");
  }
}

void explain_free_entry(explain_entry *entry) {
  free(entry->place.characters.items);
  free(entry->steps.characters.items);
}

void explain_pop(neap_context *context) {
  explanation *report = context->explanation;
  for (size_t i = 0; i < report->entries.count; i++) explain_free_entry(&report->entries.items[i]);
  free(report->entries.items);
  loop_report_free(&report->loops);
  free(report->dump.characters.items);
  context->explanation = report->outer;
  if (context->services.dump) context->services.dump = report->outer ? &report->outer->dump : NULL;
  free(report);
}

void explain_close(neap_context *context) {
  while (context->explanation) explain_pop(context);
  free(context->explained);
}
