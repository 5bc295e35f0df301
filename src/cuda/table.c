/* Lays out a sequence's launches in pages, and says what each must wait for.
 *
 * A step that one block covers runs on the first block alone, after a block barrier. The others
 * run on every block, after a grid barrier only if they touch what another thread may have. Going
 * from one sort to the other, the blocks that have work wait for those that had it. */
#include "base/numeric.h"
#include "cuda/hazard.h"
#include "cuda/sequence.h"

typedef struct layout {
  const gpu *gpu;
  const sequence *given;
  sequence_table *table;
  size_t page_start, download_bytes;
  bool started, was_alone;
  hazards since_barrier;
} layout;

static size_t host_bytes(const launch *launch, const instruction *at) {
  region_span span = step_access_span(launch, at->slot);
  return (span.high - span.low + 1) * dtype_size(at->dtype);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_HOST_ACCESS(at, launch)                                                           \
  for (const instruction *at = (launch)->program->code;                                            \
       (launch)->program->reaches_host &&                                                          \
       at < (launch)->program->code + (launch)->program->length;                                   \
       at++)                                                                                       \
    if (instruction_reaches_host(at) && (launch)->bases[at->slot])
/* NOLINTEND(bugprone-macro-parentheses) */

static int row_words(const launch *launch) {
  int words = step_param_words(launch->program, launch->rank);
  FOR_EACH_HOST_ACCESS(at, launch) {
    if (at->code == CODE_LOAD) words += (int)divide_up((int64_t)host_bytes(launch, at), 8);
  }
  return words;
}

static void end_page(layout *lay) {
  sequence_table *table = lay->table;
  size_t end = lay->page_start + table->page_words;
  memset(table->words.items + table->words.count, 0, (end - table->words.count) * sizeof(uint64_t));
  lay->page_start = table->words.count = end;
}

/* Each page keeps a last word of 0, to end it. */
static uint64_t *take_params(layout *lay, int words) {
  sequence_table *table = lay->table;
  if (table->words.count + words >= lay->page_start + table->page_words) end_page(lay);
  table->words.count += words;
  return table->words.items + table->words.count - words;
}

/* Small inputs travel behind the parameters, and small results go to the mailbox. */
static void redirect_host_accesses(layout *lay, const launch *launch, uint64_t *params) {
  uint64_t *bases = params + PARAM_HEAD + launch->rank;
  size_t behind = step_param_words(launch->program, launch->rank) * sizeof *params;
  FOR_EACH_HOST_ACCESS(at, launch) {
    size_t bytes = host_bytes(launch, at), padded = 8 * divide_up((int64_t)bytes, 8);
    int64_t lowest = step_access_span(launch, at->slot).low * dtype_size(at->dtype);
    char *host = (char *)(uintptr_t)launch->bases[at->slot] + lowest;
    if (at->code == CODE_LOAD) {
      params[(behind + padded) / 8 - 1] = 0;
      memcpy((char *)params + behind, host, bytes);
      bases[at->slot] = behind - lowest;
      behind += padded;
      lay->table->uploads++;
    } else {
      lay->table->downloads.items[lay->table->downloads.count++] =
          (download){host, lay->download_bytes, bytes};
      bases[at->slot] = (uintptr_t)lay->gpu->mapped_mail->data + lay->download_bytes - lowest;
      lay->download_bytes += padded;
    }
  }
}

static uint8_t wait_before(layout *lay, const launch *launch, bool alone, bool by_position) {
  bool first = !lay->started, was_alone = lay->was_alone;
  lay->started = true;
  lay->was_alone = alone;
  if (alone) {
    lay->since_barrier.count = 0;
    if (first || was_alone) return first ? BEFORE_NOTHING : BEFORE_BLOCK_BARRIER;
    lay->table->arrivals += lay->given->blocks;
    return BEFORE_GATHER;
  }
  if (hazards_add(&lay->since_barrier, launch, by_position)) {
    lay->table->arrivals += lay->given->blocks;
    return BEFORE_GRID_BARRIER;
  }
  lay->table->releases += was_alone;
  return was_alone ? BEFORE_BROADCAST : BEFORE_NOTHING;
}

/* A split reduction of everything gives out positions as a map does, if it has a block for each
 * run of them or uses the whole grid. */
static work_split split_work(const sequence *given, const gpu_step *step, const launch *launch,
                             bool alone, bool *by_position) {
  work_split split = step_split_work(step, launch, given->threads, alone ? 1 : given->blocks);
  *by_position = !launch->reduced;
  if (alone || launch->reduced != (1U << launch->rank) - 1) return split;
  *by_position = true;
  int64_t blocks = divide_up(launch_positions(launch), given->threads);
  return (work_split){given->threads, lesser(blocks, given->blocks), 1};
}

static void add_rows(layout *lay, int number) {
  const sequence *given = lay->given;
  const launch *launch = &given->launches[number];
  const gpu_step *step = given->steps[number];
  bool alone =
      given->independent || given->blocks == 1 || launch_positions(launch) <= given->threads;
  bool by_position;
  work_split split = split_work(given, step, launch, alone, &by_position);
  entry_control control = {.words = row_words(launch), .alone = alone};
  while (given->kinds[control.kind] != step) control.kind++;
  control.before = wait_before(lay, launch, alone, by_position);
  uint64_t *params = take_params(lay, control.words);
  step_fill_params(step, launch, split, params);
  redirect_host_accesses(lay, launch, params);
  memcpy(params, &control, sizeof control);
  if (split.splits == 1) return;
  control.words = step_param_words(launch->program, launch->rank);
  control.alone = control.finishing = true;
  control.before = wait_before(lay, launch, true, false);
  params = take_params(lay, control.words);
  step_fill_params(step, launch, split, params);
  memcpy(params, &control, sizeof control);
}

/* An upload is copied now, so it cannot follow a download, which lands only after the kernel. */
static bool can_add(const layout *lay, const launch *launch) {
  size_t download_bytes = lay->download_bytes;
  FOR_EACH_HOST_ACCESS(at, launch) {
    if (at->code == CODE_LOAD && lay->download_bytes) return false;
    if (at->code == CODE_STORE) download_bytes += 8 * divide_up((int64_t)host_bytes(launch, at), 8);
  }
  return download_bytes <= MAILBOX_BYTES && lay->page_start + 3 * (size_t)PAGE_WORDS <= TABLE_WORDS;
}

/* An independent page is one iteration, so the pages are as long as the longest of those. */
static int longest_iteration(const sequence *given) {
  int longest = 0, words = 0;
  for (const launch *at = given->launches; at < given->launches + given->count; at++) {
    words = row_words(at) + (at->starts_iteration ? 0 : words);
    longest = (int)greater(longest, words);
  }
  return longest;
}

int table_lay_out(const gpu *gpu, const sequence *given, sequence_table *table) {

  layout lay = {.gpu = gpu, .given = given, .table = table};
  table->words.count = table->downloads.count = 0;
  table->arrivals = table->releases = table->uploads = 0;
  table->page_words = given->independent ? longest_iteration(given) + 1 : PAGE_WORDS;
  if (!VECTOR_RESERVE(table->words, TABLE_WORDS)) return 0;
  int count = 0;
  for (; count < given->count && can_add(&lay, &given->launches[count]); count++) {
    if (!VECTOR_RESERVE(table->downloads, (size_t)given->launches[count].program->access_count))
      return 0;
    if (given->independent && count && given->launches[count].starts_iteration) {
      end_page(&lay);
      lay.started = false;
    }
    add_rows(&lay, count);
  }
  if (lay.page_start == 0) table->page_words = (int)table->words.count + 1;
  end_page(&lay);
  table->page_count = (int)(table->words.count / table->page_words);
  return count;
}
