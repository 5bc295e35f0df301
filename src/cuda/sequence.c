#include "cuda/sequence.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "ir/cost.h"

#define KERNEL_NAME "neap_sequence"
#define MOST_THREADS 1024

typedef struct sequence_kernel {
  gpu_step *kinds[SEQUENCE_MOST_KINDS];
  int kind_count, inline_words;
  CUfunction function;
} sequence_kernel;

typedef struct sequence_arguments {
  sequence_head head;
  uint64_t page[SEQUENCE_MANY_INLINE_WORDS];
} sequence_arguments;

typedef struct sequence_launch {
  CUfunction kernel;
  int blocks, threads, inline_words;
  sequence_arguments arguments;
} sequence_launch;

static double cost_of(const launch *launch) {
  return cost_of_compute(launch->program, launch_positions(launch));
}

static bool is_long(const launch *launch) {
  return launch_positions(launch) >= LONG_STEP_POSITIONS || cost_of(launch) >= LONG_STEP_COST;
}

static bool goes_before(const gpu_step *a, const gpu_step *b) {
  if (a->program->hash != b->program->hash) return a->program->hash < b->program->hash;
  return memcmp(&a->variant, &b->variant, offsetof(step_variant, accesses)) < 0;
}

/* False if the kernel would grow too large. */
static bool add_kind(sequence *run, gpu_step *step) {
  for (int i = 0; i < run->kind_count; i++)
    if (run->kinds[i] == step) return true;
  int totals = step->variant.reduced ? step_totals(step->program) : 0;
  int code_size =
      run->code_size + cost_code_size_in_sequence(step->program, step->variant.rank, totals);
  if (run->kind_count == SEQUENCE_MOST_KINDS ||
      (run->kind_count && code_size > SEQUENCE_MOST_CODE_SIZE))
    return false;
  run->code_size = code_size;
  int place = run->kind_count++;
  for (; place && goes_before(step, run->kinds[place - 1]); place--)
    run->kinds[place] = run->kinds[place - 1];
  run->kinds[place] = step;
  return true;
}

/* A block to each iteration pays if there are many, or if each is small. */
static bool can_run_apart(const gpu *gpu, const sequence *run, bool one_block_each) {
  int iterations = 0, words = 0;
  for (const launch *at = run->launches; at < run->launches + run->count; at++) {
    iterations += at->starts_iteration;
    words = step_param_words(at->program, at->rank) + (at->starts_iteration ? 0 : words);
    if (words >= PAGE_WORDS || at->program->reaches_host) return false;
  }
  return one_block_each || 2 * iterations >= gpu->multiprocessors;
}

static void shape_grid(const gpu *gpu, sequence *run) {
  int64_t widest = 1;
  bool one_block = true;
  for (const launch *at = run->launches; at < run->launches + run->count; at++) {
    widest = greater(widest, launch_positions(at));
    /* A reduction's rounds cost less than a map's, as they store nothing. */
    one_block &=
        launch_positions(at) <= GPU_BLOCK || cost_of(at) <= ONE_BLOCK_COST * (at->reduced ? 2 : 1);
  }
  run->independent = run->independent && can_run_apart(gpu, run, one_block);
  if (one_block || run->independent) {
    int most = run->independent ? GPU_BLOCK : MOST_THREADS;
    run->threads = (int)lesser(greater(power_of_two_above(widest), 32), most);
    run->blocks = 1;
    return;
  }
  int64_t threads = power_of_two_above(divide_up(widest, gpu->multiprocessors));
  run->threads = (int)lesser(greater(threads, SEQUENCE_FEWEST_THREADS), MOST_THREADS);
  run->blocks = (int)lesser(divide_up(widest, run->threads), gpu->multiprocessors);
}

static neap_status find_kernel(gpu *gpu, const sequence *run, int inline_words, CUfunction *out) {
  struct gpu_sequences *state = gpu->sequences;
  size_t kind_bytes = run->kind_count * sizeof(gpu_step *);
  for (size_t i = state->kernels.count; i-- > 0;) {
    const sequence_kernel *known = &state->kernels.items[i];
    if (known->kind_count != run->kind_count || known->inline_words != inline_words ||
        memcmp(known->kinds, run->kinds, kind_bytes) != 0)
      continue;
    gpu->backend.services->stats->cache_hits++;
    *out = known->function;
    return NEAP_OK;
  }
  text source = {0};
  generate_sequence(&source, run->kinds, run->kind_count, inline_words, KERNEL_NAME);
  neap_status status = gpu_kernel_from_text(gpu, &source, KERNEL_NAME, out);
  if (status) return status;
  sequence_kernel made = {
      .kind_count = run->kind_count, .inline_words = inline_words, .function = *out};
  memcpy(made.kinds, run->kinds, kind_bytes);
  return VECTOR_PUSH(state->kernels, made) ? NEAP_OK
                                           : services_out_of_memory(gpu->backend.services);
}

/* The table has memory of its own: a block from the pool might be one that its steps still use. */
static neap_status send_table(gpu *gpu, sequence_launch *next, const uint64_t *words,
                              size_t count) {
  struct gpu_sequences *state = gpu->sequences;
  size_t bytes = count * sizeof *words;
  next->arguments.head.table = NULL;
  if (count <= (size_t)next->inline_words) {
    memcpy(next->arguments.page, words, bytes);
    return NEAP_OK;
  }
  if (!state->device_table) {
    neap_status status =
        GPU_CALL(gpu, cuMemAlloc, &state->device_table, sizeof(uint64_t[TABLE_WORDS]));
    if (status) return status;
  }
  next->arguments.head.table = (const uint64_t *)(uintptr_t)state->device_table;
  gpu->backend.services->stats->copies += !state->table.uploads;
  return gpu_upload(gpu, state->device_table, words, bytes);
}

static neap_status land_downloads(gpu *gpu, bool polled) {
  const sequence_table *table = &gpu->sequences->table;
  if (!table->downloads.count) return NEAP_OK;
  neap_status status = polled ? gpu_await_finished(gpu) : gpu_wait(gpu);
  for (size_t i = 0; i < table->downloads.count && !status; i++) {
    const download *landed = &table->downloads.items[i];
    memcpy(landed->target, (const char *)gpu->mail->data + landed->offset, landed->bytes);
  }
  return status;
}

/* A kernel that only moves an array between devices counts as the copy that it is. */
static void count_run(gpu *gpu, const sequence *run, int launches) {
  neap_stats *stats = gpu->backend.services->stats;
  const sequence_table *table = &gpu->sequences->table;
  bool computes = false;
  for (int i = 0; i < run->kind_count; i++)
    computes |= !run->kinds[i]->program->reaches_host || run->kinds[i]->program->length > 2;
  stats->launches += computes ? launches : 0;
  stats->copies += (table->uploads > 0) + (table->downloads.count > 0);
}

/* Leaves `launches` at 0 if the driver refuses. */
static neap_status launch_whole(gpu *gpu, sequence_launch *next, bool together, int *launches) {
  struct gpu_sequences *state = gpu->sequences;
  neap_status status = send_table(gpu, next, state->table.words.items, state->table.words.count);
  if (!status)
    status =
        together
            ? gpu_launch_together(gpu, next->kernel, next->blocks, next->threads, &next->arguments)
            : gpu_launch(gpu, next->kernel, next->blocks, next->threads, &next->arguments);
  if (status || (together && next->blocks > gpu->cooperative_blocks)) return status;
  state->arrived += state->table.arrivals;
  state->released += state->table.releases;
  *launches = 1;
  return NEAP_OK;
}

static entry_control control_of(const uint64_t *params) {
  entry_control control;
  memcpy(&control, params + PARAM_CONTROL, sizeof control);
  return control;
}

/* Makes a page of the launches from `first` up to the next one at which blocks wait for each other.
 * Returns their words, which leave out the page's last 0. */
static int copy_segment(const uint64_t *first, uint64_t page[PAGE_WORDS]) {
  entry_control control = control_of(first);
  int words = control.words;
  for (entry_control next; (next = control_of(first + words)).words; words += next.words)
    if (next.before != BEFORE_NOTHING && next.before != BEFORE_BLOCK_BARRIER) break;
  memcpy(page, first, words * sizeof *page);
  page[words] = 0;
  control.before = BEFORE_NOTHING;
  memcpy(page + PARAM_CONTROL, &control, sizeof control);
  return words;
}

/* For blocks that cannot all be resident, as under MPS: the end of a launch stands in for each wait
 * between them. The kernel, the grid and the parameters are the same, and so are the bits of each
 * sum. */
static neap_status launch_segments(gpu *gpu, sequence_launch *next, int *launches) {
  const sequence_table *table = &gpu->sequences->table;
  uint64_t page[PAGE_WORDS];
  next->arguments.head.page_count = 1;
  for (size_t start = 0; start < table->words.count; start += table->page_words) {
    for (const uint64_t *params = table->words.items + start; control_of(params).words;
         ++*launches) {
      int words = copy_segment(params, page);
      next->arguments.head.page_words = words + 1;
      neap_status status = send_table(gpu, next, page, words + 1);
      if (!status)
        status = gpu_launch(gpu, next->kernel, next->blocks, next->threads, &next->arguments);
      if (status) return status;
      params += words;
    }
  }
  return NEAP_OK;
}

static neap_status launch_table(gpu *gpu, const sequence *run) {
  struct gpu_sequences *state = gpu->sequences;
  const sequence_table *table = &state->table;
  bool roomy = table->uploads && table->words.count > SEQUENCE_FEW_INLINE_WORDS &&
               table->words.count <= SEQUENCE_MANY_INLINE_WORDS && gpu->takes_long_arguments;
  sequence_launch next;
  next.blocks = run->independent ? table->page_count : run->blocks;
  next.threads = run->threads;
  next.inline_words = roomy ? SEQUENCE_MANY_INLINE_WORDS : SEQUENCE_FEW_INLINE_WORDS;
  neap_status status = find_kernel(gpu, run, next.inline_words, &next.kernel);
  if (status) return status;
  bool together = run->blocks > 1, polled = table->downloads.count && !together;
  next.arguments.head = (sequence_head){.launch = gpu_launch_head(gpu, polled),
                                        .page_count = table->page_count,
                                        .page_words = table->page_words,
                                        .arrived = state->arrived,
                                        .released = state->released,
                                        .independent = run->independent};
  int launches = 0;
  if (!together || run->blocks <= gpu->cooperative_blocks)
    status = launch_whole(gpu, &next, together, &launches);
  if (!status && !launches) status = launch_segments(gpu, &next, &launches);
  if (status) return status;
  count_run(gpu, run, launches);
  return land_downloads(gpu, polled);
}

static bool has_every_kind(const sequence_kernel *known, const sequence *run) {
  int found = 0;
  for (int i = 0; i < known->kind_count && found < run->kind_count; i++)
    found += known->kinds[i] == run->kinds[found];
  return found == run->kind_count;
}

/* A kernel with steps to spare serves as well as a new one. */
static bool borrow_kinds(const gpu *gpu, sequence *run) {
  for (size_t i = 0; i < gpu->sequences->kernels.count; i++) {
    const sequence_kernel *known = &gpu->sequences->kernels.items[i];
    if (known->inline_words != SEQUENCE_FEW_INLINE_WORDS || !has_every_kind(known, run)) continue;
    run->kind_count = known->kind_count;
    memcpy(run->kinds, known->kinds, sizeof run->kinds);
    return true;
  }
  return false;
}

static neap_status run_sequence(gpu *gpu, sequence *run) {
  shape_grid(gpu, run);
  while (run->count) {
    int taken = table_lay_out(gpu, run, &gpu->sequences->table);
    neap_status status =
        taken ? launch_table(gpu, run) : services_out_of_memory(gpu->backend.services);
    if (status) return status;
    run->launches += taken;
    run->steps += taken;
    run->count -= taken;
  }
  return NEAP_OK;
}

/* Finds the launches' steps. They make no sequence if those are too many for one kernel. */
static neap_status find_steps(gpu *gpu, sequence *run, bool *fits) {
  if (!gpu->sequences) gpu->sequences = calloc(1, sizeof *gpu->sequences);
  if (!gpu->sequences || !VECTOR_RESERVE(gpu->sequences->steps, (size_t)run->count))
    return services_out_of_memory(gpu->backend.services);
  run->steps = gpu->sequences->steps.items;
  *fits = true;
  for (int i = 0; i < run->count && *fits; i++) {
    run->steps[i] = step_for(gpu, &run->launches[i], true);
    if (!run->steps[i]) return services_out_of_memory(gpu->backend.services);
    *fits = add_kind(run, run->steps[i]);
  }
  return NEAP_OK;
}

/* Of the kernels, only a sequence can carry host data. */
static neap_status run_alone(gpu *gpu, const launch *launch) {
  if (gpu_is_move(launch)) return gpu_move(gpu, launch);
  if (!launch->program->reaches_host) return gpu_run_single(gpu, launch);
  sequence run = {.launches = launch, .count = 1};
  bool fits = false;
  neap_status status = find_steps(gpu, &run, &fits);
  return status ? status : run_sequence(gpu, &run);
}

/* Each set of steps is a kernel to compile, where steps by themselves are shared by all scripts. So
 * it must repeat them, or be a round trip, in which the launches are all of the cost. */
static bool is_worth_a_kernel(const sequence *run, batch_kind kind) {
  for (int i = 0; i < run->kind_count; i++)
    if (run->kinds[i]->program->downloads) return true;
  return run->count >= (kind == BATCH_STRAIGHT ? 8 : 2) * run->kind_count;
}

static neap_status run_short(gpu *gpu, const launch *launches, int count, batch_kind kind) {
  if (count == 1) return run_alone(gpu, launches);
  sequence run = {.launches = launches, .count = count, .independent = kind == BATCH_INDEPENDENT};
  bool fits = false;
  neap_status status = find_steps(gpu, &run, &fits);
  if (status) return status;
  if (!fits)
    gpu->backend.why_separate |= SEPARATE_LARGE_CODE;
  else if ((kind != BATCH_STRAIGHT && borrow_kinds(gpu, &run)) || is_worth_a_kernel(&run, kind))
    return run_sequence(gpu, &run);
  for (int i = 0; i < count && !status; i++) status = run_alone(gpu, &launches[i]);
  return status;
}

neap_status gpu_run_batch(gpu *gpu, const launch *launches, int count, batch_kind kind) {
  neap_status status = NEAP_OK;
  for (int first = 0, end; first < count && !status; first = end) {
    end = first + 1;
    if (is_long(&launches[first]))
      gpu->backend.why_separate |= SEPARATE_LONG_STEPS;
    else
      while (end < count && !is_long(&launches[end])) end++;
    status = run_short(gpu, launches + first, end - first, kind);
  }
  return status;
}

void gpu_sequences_forget(gpu *gpu) {
  if (gpu->sequences) gpu->sequences->kernels.count = 0;
}

void gpu_sequences_close(gpu *gpu) {
  struct gpu_sequences *state = gpu->sequences;
  if (!state) return;
  if (state->device_table) (void)gpu->driver.cuMemFree(state->device_table);
  free(state->steps.items);
  free(state->kernels.items);
  free(state->table.words.items);
  free(state->table.downloads.items);
  free(state);
}
