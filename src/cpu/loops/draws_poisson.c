/* Poisson draws for a block. The values that still need work form a batch, padded to whole vectors.
   Each trial is a few vectorised passes over the batch, after which it shrinks to those rejected.
 */
#include "cpu/loops/draws.h"
#include "cpu/loops/draws_philox.h"
#include "kernels/random.h"

typedef struct batch {
  _Alignas(64) double rates[PHILOX_CAPACITY];
  uint64_t low[PHILOX_CAPACITY], high[PHILOX_CAPACITY];
  int32_t slots[PHILOX_CAPACITY]; /* each value's index in the block */
  int count;
} batch;

static int padded(int count) {
  return (count + PHILOX_GROUP - 1) & -PHILOX_GROUP;
}

static void batch_pad(batch *work) {
  for (int i = 0; i < PHILOX_GROUP; i++) work->rates[work->count + i] = POISSON_REJECTION_FROM;
}

static void batch_fill(batch *work, const draw_block *block, uint32_t attempt) {
  int64_t elements[PHILOX_CAPACITY];
  for (int i = 0; i < work->count; i++) elements[i] = block->elements[work->slots[i]];
  for (int i = 0; i < PHILOX_GROUP; i++) elements[work->count + i] = 0;
  philox_fill(block->seed, block->draw, elements, attempt, padded(work->count), work->low,
              work->high);
}

static void propose_and_screen(int count, const double *restrict rates,
                               const uint64_t *restrict bits, int64_t *restrict counts,
                               int32_t *restrict verdicts) {
  _Alignas(64) float narrow[PHILOX_CAPACITY], a[PHILOX_CAPACITY], b[PHILOX_CAPACITY],
      scale[PHILOX_CAPACITY], offsets[PHILOX_CAPACITY], stretches[PHILOX_CAPACITY];
  count = padded(count);
  for (int i = 0; i < count; i++) {
    narrow[i] = (float)rates[i];
    poisson_hat hat = poisson_hat_for(narrow[i]);
    a[i] = hat.a;
    b[i] = hat.b;
    scale[i] = hat.scale;
  }
  for (int i = 0; i < count; i++) {
    poisson_trial trial = poisson_propose(rates[i], (poisson_hat){a[i], b[i], scale[i]}, bits[i]);
    counts[i] = portable_to_integer(trial.count);
    offsets[i] = (float)(trial.count - rates[i]);
    stretches[i] = (float)trial.stretch;
  }
  for (int i = 0; i < count; i++) {
    poisson_bracket bracket = poisson_bracket_for(narrow[i], (poisson_hat){a[i], b[i], scale[i]},
                                                  offsets[i], stretches[i]);
    verdicts[i] = poisson_verdict(bracket, poisson_level(bits[i]));
  }
}

static void try_batch(batch *work, const draw_block *block, uint32_t attempt, bool second) {
  _Alignas(64) int64_t counts[PHILOX_CAPACITY];
  _Alignas(64) int32_t verdicts[PHILOX_CAPACITY], open[PHILOX_CAPACITY];
  const uint64_t *bits = second ? work->high : work->low;
  int64_t *restrict out = block->out;
  batch_pad(work);
  propose_and_screen(work->count, work->rates, bits, counts, verdicts);
  int opened = 0, kept = 0;
  for (int i = 0; i < work->count; i++) {
    out[work->slots[i]] = counts[i];
    open[opened] = i;
    opened += verdicts[i] != POISSON_ACCEPTED;
  }
  for (int j = 0; j < opened; j++) {
    int i = open[j];
    if (verdicts[i] == POISSON_UNSURE &&
        poisson_settle(block->seed, block->draw, block->elements[work->slots[i]], attempt,
                       work->rates[i], bits[i], second))
      continue;
    work->rates[kept] = work->rates[i];
    work->high[kept] = work->high[i];
    work->slots[kept++] = work->slots[i];
  }
  work->count = kept;
}

void ISA_NAME(draw_poisson_block)(const draw_block *block) {
  batch work;
  const double *rates = block->parameters;
  int64_t *out = block->out;
  work.count = 0;
  for (int i = 0; i < block->count; i++)
    if (poisson_by_rejection(rates[i])) {
      work.rates[work.count] = rates[i];
      work.slots[work.count++] = i;
    } else
      out[i] = draw_poisson(block->seed, block->draw, block->elements[i], rates[i]);
  for (uint32_t attempt = 0; work.count > 0; attempt += POISSON_ATTEMPT_STEP) {
    batch_fill(&work, block, attempt);
    try_batch(&work, block, attempt, false);
    try_batch(&work, block, attempt, true);
  }
}
