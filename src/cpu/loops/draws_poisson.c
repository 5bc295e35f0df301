/* Poisson draws for a block. The values that one method serves form a batch, padded to whole
   vectors. A trial of the rejection method is a few passes over the batch, each short enough for
   the processor to overlap its iterations; then the batch shrinks to the values it rejected. */
#include "cpu/loops/draws_trials.h"
#include "kernels/random/random.h"

typedef struct batch {
  _Alignas(64) double rates[DRAW_SCRATCH];
  uint64_t bits[DRAW_SCRATCH], spare[DRAW_SCRATCH]; /* for this trial and the next */
  int64_t counts[DRAW_SCRATCH];
  int32_t slots[DRAW_SCRATCH]; /* each value's index in the block, ascending */
  int32_t verdicts[DRAW_SCRATCH];
  int count;
} batch;

static int round_up(int count, int group) {
  return (count + group - 1) & -group;
}

/* Takes the block's values whose rate `serves` holds for, with their first bits. */
SHARED void batch_select(batch *restrict work, const draw_block *block, bool serves(double)) {
  const double *rates = block->parameters[0];
  int count = block->count;
  int64_t served = 0;
  for (int i = 0; i < count; i++) {
    served += serves(rates[i]) ? 1 : 0;
    work->rates[i] = rates[i];
    work->slots[i] = i;
  }
  work->count = (int)served;
  if (served == 0) return;
  philox_fill_first(block->seed, block->draw, block->elements, count, work->bits);
  for (int i = 0, kept = 0; served < count && kept < served; i++) {
    work->rates[kept] = rates[i];
    work->bits[kept] = work->bits[i]; // NOLINT(clang-analyzer-core.uninitialized.Assign): i < count
    work->slots[kept] = i;
    kept += serves(rates[i]);
  }
}

static void batch_pad(batch *work, int group, double rate) {
  for (int i = work->count, end = i + group; i < end; i++) {
    work->rates[i] = rate;
    work->bits[i] = 0;
  }
}

static void batch_randomise(batch *work, const draw_block *block, uint32_t attempt) {
  _Alignas(64) int64_t elements[DRAW_SCRATCH];
  for (int i = 0; i < work->count; i++) elements[i] = block->elements[work->slots[i]];
  for (int i = 0; i < PHILOX_GROUP; i++) elements[work->count + i] = 0;
  philox_fill(block->seed, block->draw, elements, attempt, work->count, work->bits, work->spare);
}

static void batch_store(const batch *work, const draw_block *block) {
  int64_t *restrict out = block->out;
  if (work->count == block->count)
    memcpy(out, work->counts, (size_t)work->count * sizeof *out);
  else
    for (int i = 0; i < work->count; i++) out[work->slots[i]] = work->counts[i];
}

static void invert_group(const double *restrict rates, const uint64_t *restrict bits,
                         int64_t *restrict counts) {
  double excess[SEARCH_GROUP], power[SEARCH_GROUP];
  for (int i = 0; i < SEARCH_GROUP; i++) {
    poisson_search search = poisson_search_start(rates[i], bits[i]);
    excess[i] = search.excess;
    power[i] = search.power;
    counts[i] = 0;
  }
  for (int64_t k = 1, searching = 1; searching; k++) {
    searching = 0;
#pragma GCC unroll 1 /* unrolled first, it is not vectorised */
    for (int i = 0; i < SEARCH_GROUP; i++) {
      int64_t further = excess[i] >= 0 ? 1 : 0;
      counts[i] += further;
      searching |= further;
      poisson_search next =
          poisson_search_step((poisson_search){excess[i], power[i]}, rates[i], (double)k);
      excess[i] = next.excess;
      power[i] = next.power;
    }
  }
}

static void draw_by_inversion(batch *work, const draw_block *block) {
  batch_pad(work, SEARCH_GROUP, 0);
  for (int i = 0; i < work->count; i += SEARCH_GROUP)
    invert_group(&work->rates[i], &work->bits[i], &work->counts[i]);
  batch_store(work, block);
}

/* poisson_propose and poisson_screen, into `counts` and `verdicts`. */
static void propose_and_screen(batch *work) {
  _Alignas(64) float rates[DRAW_SCRATCH], a[DRAW_SCRATCH], b[DRAW_SCRATCH], scale[DRAW_SCRATCH];
  _Alignas(64) float offsets[DRAW_SCRATCH], stretches[DRAW_SCRATCH], log_weights[DRAW_SCRATCH],
      errors[DRAW_SCRATCH];
  int count = round_up(work->count, PHILOX_GROUP);
  for (int i = 0; i < count; i++) {
    rates[i] = (float)work->rates[i];
    poisson_hat hat = poisson_hat_for(rates[i]);
    a[i] = hat.a;
    b[i] = hat.b;
    scale[i] = hat.scale;
  }
  for (int i = 0; i < count; i++) {
    poisson_trial trial =
        poisson_propose(work->rates[i], (poisson_hat){a[i], b[i], 0}, work->bits[i]);
    work->counts[i] = portable_to_integer(trial.count);
    offsets[i] = trial.offset;
    stretches[i] = (float)trial.stretch;
  }
  for (int i = 0; i < count; i++) {
    poisson_estimate estimate = poisson_estimate_for(rates[i], offsets[i]);
    log_weights[i] = estimate.log_weight;
    errors[i] = estimate.error;
  }
  for (int i = 0; i < count; i++)
    work->verdicts[i] =
        poisson_verdict((poisson_hat){a[i], b[i], scale[i]}, stretches[i],
                        (poisson_estimate){log_weights[i], errors[i]}, work->bits[i]);
}

static void run_trial(batch *work, const draw_block *block, uint32_t number) {
  propose_and_screen(work);
  batch_store(work, block);
  int count = work->count, kept = 0;
  for (int i = 0; i < MASK_BITS; i++) work->verdicts[count + i] = TRIAL_ACCEPTED;
  for (int first = 0; first < count; first += MASK_BITS)
    for (uint64_t open = open_mask(&work->verdicts[first]); open; open &= open - 1) {
      int i = first + __builtin_ctzll(open);
      if (work->verdicts[i] == TRIAL_UNSURE &&
          poisson_settle(block->seed, block->draw, block->elements[work->slots[i]], number,
                         work->rates[i], work->bits[i]))
        continue;
      work->rates[kept] = work->rates[i];
      if (number % 2 == 0) work->bits[kept] = work->spare[i];
      work->slots[kept++] = work->slots[i];
    }
  work->count = kept;
}

static void draw_by_rejection(batch *work, const draw_block *block) {
  batch_pad(work, PHILOX_GROUP, POISSON_REJECTION_FROM); /* later, old values are the padding */
  for (uint32_t number = 1; work->count > 0; number++) {
    if (number % 2 == 0) batch_randomise(work, block, number / 2);
    run_trial(work, block, number);
  }
}

void ISA_NAME(draw_poisson_block)(const draw_block *block) {
  batch work;
  batch_select(&work, block, poisson_by_rejection);
  bool mixed = work.count < block->count;
  if (mixed) memset(block->out, 0, (size_t)block->count * sizeof(int64_t));
  draw_by_rejection(&work, block);
  if (!mixed) return;
  batch_select(&work, block, poisson_by_inversion);
  draw_by_inversion(&work, block);
}
