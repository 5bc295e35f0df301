/* Batches that do the same things on the same lines share one entry, so a loop that was cut by
 * flushes, or by a read in each iteration, is told of once. */
#include "run/explain.h"
#include "core/mirror.h"
#include "core/numeric.h"
#include "core/text.h"
#include "run/flush.h"
#include <inttypes.h>
#include <xxhash.h>

#define MOST_ENTRIES 1000
#define MOST_LISTED_STEPS 24

typedef struct entry {
  uint64_t key;
  text place, steps;
  batch_kind kind;
  bool has_call;
  uint64_t times, iterations, launches, copies, reads;
  uint32_t read_site, repeated_site, repeats;
} entry;

typedef struct explanation {
  struct explanation *outer;
  VECTOR(entry) entries;
  size_t latest; /* past the end if the latest batch has no entry */
  uint64_t untold;
  neap_stats before;
  bool failed;
} explanation;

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

static const site *site_of(const neap_context *context, uint32_t id) {
  static const site nowhere = {"?", NULL, 0, 0};
  return id ? &context->sites.sites.items[id - 1] : &nowhere;
}

/* `numbers` lists nodes of the stretch; NULL means all. Lines in other files are left out. */
static void add_lines(text *out, const neap_context *context, const stretch *part,
                      const uint32_t *numbers, uint32_t count) {
  const site *last = site_of(context, part->nodes[numbers ? numbers[count - 1] : count - 1].site);
  int low = last->line, high = last->line;
  for (uint32_t i = 0; i < count && last->file; i++) {
    const site *at = site_of(context, part->nodes[numbers ? numbers[i] : i].site);
    if (!at->file || strcmp(at->file, last->file) != 0) continue;
    low = (int)lesser(low, at->line);
    high = (int)greater(high, at->line);
  }
  text_add(out, "%s:%d", last->file ? last->file : "?", low);
  if (high > low) text_add(out, "-%d", high);
}

static void add_step(text *out, const neap_context *context, const plan *plan, const plan_step *step,
                     const stretch *part) {
  const uint32_t *numbers = plan->nodes.items + step->first_node;
  const tape_node *first = &part->nodes[numbers[0]];
  text_add(out, "  ");
  add_lines(out, context, part, numbers, step->node_count);
  const char *previous = NULL;
  for (uint32_t i = 0; i < step->node_count; i++) {
    const char *name = site_of(context, part->nodes[numbers[i]].site)->operation;
    if (name != previous) text_add(out, "%s %s", previous ? "," : ":", name);
    previous = name;
  }
  if (step->program) text_add(out, " over %s", shape_text(first->form.ndim, first->shape, (char[SHAPE_TEXT_SIZE]){0}));
  text_add(out, " on %s%s\n", first->form.device == NEAP_CUDA ? "cuda" : "cpu",
           first->form.predicated ? ", if its condition holds" : "");
  if (cut_reasons[step->cut]) text_add(out, "    cut: %s\n", cut_reasons[step->cut]);
}

/* A line that straight code runs many times over is a loop that was not rolled. */
static void find_repeated_line(entry *told, const stretch *part) {
  for (uint32_t i = 0; i < part->node_count && i < LOOP_LONGEST_BODY; i++) {
    uint32_t repeats = 0;
    for (uint32_t k = i; k < part->node_count; k++) repeats += part->nodes[k].site == part->nodes[i].site;
    if (repeats <= told->repeats) continue;
    told->repeats = repeats;
    told->repeated_site = part->nodes[i].site;
  }
}

static bool describe(neap_context *context, entry *told, const stretch *part) {
  const plan *plan = plan_for(&context->plans, part, !(context->disabled & PASS_FUSE));
  if (!plan) return false;
  add_lines(&told->place, context, part, NULL, part->node_count);
  for (size_t i = 0; i < plan->steps.count; i++) {
    told->has_call |= !plan->steps.items[i].program;
    if (i < MOST_LISTED_STEPS) add_step(&told->steps, context, plan, &plan->steps.items[i], part);
  }
  if (plan->steps.count > MOST_LISTED_STEPS)
    text_add(&told->steps, "  and %zu more steps\n", plan->steps.count - MOST_LISTED_STEPS);
  if (told->kind == BATCH_STRAIGHT && plan->steps.count > 1) find_repeated_line(told, part);
  return !told->place.failed && !told->steps.failed;
}

static entry *entry_for(neap_context *context, const segment *told) {
  explanation *account = context->explanation;
  stretch part = stretch_of(&context->tape, told->first, told->period);
  uint64_t key = context->batch.kind;
  for (uint32_t i = 0; i < part.node_count; i++)
    key = XXH3_64bits_withSeed(&part.nodes[i].form, sizeof(node_form), key + part.nodes[i].site);
  for (size_t i = 0; i < account->entries.count; i++)
    if (account->entries.items[i].key == key) return &account->entries.items[i];
  if (account->entries.count == MOST_ENTRIES ||
      !VECTOR_PUSH(account->entries, (entry){.key = key, .kind = context->batch.kind})) {
    account->untold++;
    return NULL;
  }
  entry *added = &account->entries.items[account->entries.count - 1];
  account->failed |= !describe(context, added, &part);
  return added;
}

/* The launches of a batch go to its first segment, which the others ride along with. */
void explain_batch(neap_context *context, const segment *first, const segment *end) {
  explanation *account = context->explanation;
  account->before = context->stats;
  account->latest = SIZE_MAX;
  for (const segment *at = first; at < end; at++) {
    entry *told = entry_for(context, at);
    if (!told) continue;
    told->times += at->iterations == 1;
    told->iterations += at->iterations > 1 ? at->iterations : 0;
    if (at == first) account->latest = told - account->entries.items;
  }
}

static entry *latest_entry(const explanation *account) {
  return account->latest < account->entries.count ? &account->entries.items[account->latest] : NULL;
}

void explain_outcome(neap_context *context) {
  entry *told = latest_entry(context->explanation);
  if (!told) return;
  told->launches += context->stats.launches - context->explanation->before.launches;
  told->copies += context->stats.copies - context->explanation->before.copies;
}

void explain_read(neap_context *context) {
  entry *told = latest_entry(context->explanation);
  if (!told) return;
  told->reads++;
  told->read_site = context_site(context, "read");
}

static void add_count(text *out, const char *before, uint64_t count, const char *one, const char *many) {
  text_add(out, "%s%" PRIu64 " %s", before, count, count == 1 ? one : many);
}

static void add_hindrance(text *out, const neap_context *context, const entry *told) {
  const site *read = site_of(context, told->read_site), *repeated = site_of(context, told->repeated_site);
  if (told->reads > 1)
    text_add(out, "  not rolled: the read at %s:%d waits for it each time; branch with np.when, or "
                  "read after the loop\n", read->file ? read->file : "?", read->line);
  else if (told->times > 1 && context->eager)
    text_add(out, "  not rolled: each operation runs at once in eager mode\n");
  else if (told->repeats > 2)
    text_add(out, "  not rolled: line %d ran %" PRIu32 " times, but %s\n", repeated->line, told->repeats,
             context->disabled & PASS_ROLL ? "rolling is switched off"
             : told->repeats < LOOP_FEWEST_NODES
                 ? "so short a loop does not pay"
                 : "its iterations differ, or its body is too long");
  else if (told->iterations && told->launches + told->copies >= told->iterations)
    text_add(out, "  launched step by step: %s\n",
             told->has_call ? "a library call or a copy between devices is launched by itself"
                            : "its steps hide their launches, or use both devices, or are too many for one kernel");
}

static void add_entry(text *out, const neap_context *context, const entry *told) {
  text_add(out, "%s: ", told->place.characters.items);
  if (told->iterations)
    text_add(out, "a loop of %" PRIu64 "%s iterations", told->iterations,
             told->kind == BATCH_INDEPENDENT ? " independent" : "");
  else
    add_count(out, told->kind == BATCH_STRAIGHT ? "run " : "run inside a loop ", told->times, "time", "times");
  if (told->iterations || told->kind == BATCH_STRAIGHT)
    add_count(out, ", in ", told->launches, "launch", "launches");
  if (told->copies) add_count(out, " and ", told->copies, "copy", "copies");
  text_add(out, "\n%s", told->steps.characters.items);
  add_hindrance(out, context, told);
}

static void pop_explanation(neap_context *context) {
  explanation *account = context->explanation;
  for (size_t i = 0; i < account->entries.count; i++) {
    free(account->entries.items[i].place.characters.items);
    free(account->entries.items[i].steps.characters.items);
  }
  free(account->entries.items);
  context->explanation = account->outer;
  free(account);
}

/* Starts what is queued, so that it falls on the right side of the account's edge. */
static bool start_queued(operation *op) {
  if (op->context->branch) operation_refuse(op, "cannot be used inside np.when");
  if (!op->status && operation_adopt(op, mirror_commit_all(op->context))) run_queued(op->context);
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
  return NEAP_OK;
}

neap_status neap_explain_end(neap_context *context, const char **out) {
  operation op;
  operation_begin(&op, context, "explain");
  if (!context->explanation) operation_refuse(&op, "no explanation has begun");
  if (op.status) return op.status;
  start_queued(&op);
  const explanation *account = context->explanation;
  text all = {.failed = account->failed};
  text_add(&all, "%s", account->entries.count ? "" : "nothing ran\n");
  for (size_t i = 0; i < account->entries.count && !all.failed; i++)
    add_entry(&all, context, &account->entries.items[i]);
  if (account->untold) add_count(&all, "and ", account->untold, "more stretch\n", "more stretches\n");
  pop_explanation(context);
  free(context->explained);
  context->explained = all.characters.items;
  if (all.failed) operation_adopt(&op, context_out_of_memory(context));
  if (!op.status) *out = context->explained;
  return op.status;
}

void explain_close(neap_context *context) {
  while (context->explanation) pop_explanation(context);
  free(context->explained);
}
