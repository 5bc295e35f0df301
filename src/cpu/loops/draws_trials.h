/* Rejection for many values at once. A trial is a few passes over the values that are still open,
   each short enough for the processor to overlap its iterations. */
#ifndef NEAP_CPU_LOOPS_DRAWS_TRIALS_H
#define NEAP_CPU_LOOPS_DRAWS_TRIALS_H

#include "cpu/loops/draws_philox.h"
#include "kernels/random/uniform.h"

#define MASK_BITS 64
#define SEARCH_GROUP 16 /* values that inversion steps together */

/* A bit for each of the next MASK_BITS verdicts that is not TRIAL_ACCEPTED. */
SHARED uint64_t open_mask(const int32_t *verdicts) {
  uint32_t low = 0, high = 0;
  for (int i = 0; i < 32; i++) {
    low |= (uint32_t)(verdicts[i] != TRIAL_ACCEPTED) << i;
    high |= (uint32_t)(verdicts[i + 32] != TRIAL_ACCEPTED) << i;
  }
  return low | (uint64_t)high << 32;
}

/* For the samplers whose trials take one whole attempt each. */
typedef struct trials {
  _Alignas(64) int64_t elements[DRAW_SCRATCH];
  double parameters[2][DRAW_SCRATCH];
  uint64_t low[DRAW_SCRATCH], high[DRAW_SCRATCH];
  double values[DRAW_SCRATCH];
  int32_t slots[DRAW_SCRATCH]; /* each value's index in the block */
  int32_t verdicts[DRAW_SCRATCH];
  int count;
  uint32_t attempt;
} trials;

/* Opens all of a block's values. Their parameters are for the caller to fill. */
SHARED void trials_open(trials *restrict work, const draw_block *block, uint32_t attempt) {
  int count = work->count = block->count;
  work->attempt = attempt;
  memcpy(work->elements, block->elements, (size_t)count * sizeof *work->elements);
  for (int i = 0; i < count; i++) work->slots[i] = i;
}

SHARED void trials_move(trials *work, int to, int from) {
  work->elements[to] = work->elements[from];
  work->parameters[0][to] = work->parameters[0][from];
  work->parameters[1][to] = work->parameters[1][from];
  work->slots[to] = work->slots[from];
}

SHARED void trials_randomise(trials *work, const draw_block *block) {
  memset(work->elements + work->count, 0, PHILOX_GROUP * sizeof *work->elements);
  philox_fill(block->seed, block->draw, work->elements, work->attempt, work->count, work->low,
              work->high);
}

SHARED void trials_store(const trials *work, const draw_block *block, double *restrict out) {
  if (work->count == block->count)
    memcpy(out, work->values, (size_t)work->count * sizeof *out);
  else
    for (int i = 0; i < work->count; i++) out[work->slots[i]] = work->values[i];
}

/* `propose` fills the values and the verdicts, and `accepts` settles one that is TRIAL_UNSURE. */
SHARED void trials_run(trials *work, const draw_block *block, void propose(trials *),
                       bool accepts(const trials *, const draw_block *, int), double *out) {
  for (; work->count > 0; work->attempt++) {
    trials_randomise(work, block);
    propose(work);
    trials_store(work, block, out);
    int count = work->count, kept = 0;
    for (int i = 0; i < MASK_BITS; i++) work->verdicts[count + i] = TRIAL_ACCEPTED;
    for (int first = 0; first < count; first += MASK_BITS)
      for (uint64_t open = open_mask(&work->verdicts[first]); open; open &= open - 1) {
        int i = first + __builtin_ctzll(open);
        if (work->verdicts[i] == TRIAL_REJECTED || !accepts(work, block, i))
          trials_move(work, kept++, i);
      }
    work->count = kept;
  }
}

#endif
