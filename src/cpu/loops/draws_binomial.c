/* Binomial draws for a block. The values that one method serves are worked on together. */
#include "cpu/loops/draws_trials.h"
#include "kernels/random/random.h"

SHARED binomial_setting setting_at(const trials *work, int i) {
  return (binomial_setting){work->parameters[0][i], work->parameters[1][i]};
}

/* Opens the values that go by rejection, or the others. */
static void open_values(trials *restrict work, const draw_block *block, bool by_rejection) {
  const double *n = block->parameters[0], *p = block->parameters[1];
  int count = block->count;
  int64_t rejecting = 0;
  trials_open(work, block, 1);
  for (int i = 0; i < count; i++) {
    binomial_setting rarer = binomial_of_rarer(n[i], p[i]);
    work->parameters[0][i] = rarer.n;
    work->parameters[1][i] = rarer.p;
    rejecting += binomial_by_rejection(rarer) ? 1 : 0;
  }
  work->count = (int)(by_rejection ? rejecting : count - rejecting);
  for (int i = 0, kept = 0; work->count < count && kept < work->count; i++) {
    trials_move(work, kept, i);
    kept += binomial_by_rejection(setting_at(work, i)) == by_rejection;
  }
}

static void invert_group(trials *work, int first) {
  double excess[SEARCH_GROUP], power[SEARCH_GROUP], odds[SEARCH_GROUP], counts[SEARCH_GROUP];
  const double *n = &work->parameters[0][first], *p = &work->parameters[1][first];
  const uint64_t *bits = &work->low[first];
  for (int i = 0; i < SEARCH_GROUP; i++) {
    poisson_search search = binomial_search_start((binomial_setting){n[i], p[i]}, bits[i]);
    excess[i] = search.excess;
    power[i] = search.power;
    odds[i] = binomial_odds((binomial_setting){n[i], p[i]});
    counts[i] = 0;
  }
  for (int64_t k = 1, searching = 1; searching; k++) {
    searching = 0;
#pragma GCC unroll 1 /* unrolled first, it is not vectorised */
    for (int i = 0; i < SEARCH_GROUP; i++) {
      counts[i] += excess[i] >= 0 ? 1.0 : 0.0;
      searching |= excess[i] >= 0 ? 1 : 0;
      poisson_search next =
          binomial_search_step((poisson_search){excess[i], power[i]}, n[i], odds[i], (double)k);
      excess[i] = next.excess;
      power[i] = next.power;
    }
  }
  memcpy(&work->values[first], counts, sizeof counts);
}

static void draw_by_inversion(trials *work, const draw_block *block, double *counts) {
  philox_fill_first(block->seed, block->draw, work->elements, work->count, work->low);
  for (int i = work->count; i < work->count + SEARCH_GROUP; i++) {
    work->parameters[0][i] = work->parameters[1][i] = 0;
    work->low[i] = 0;
  }
  for (int first = 0; first < work->count; first += SEARCH_GROUP) invert_group(work, first);
  trials_store(work, block, counts);
}

static void propose(trials *work) {
  _Alignas(64) float a[DRAW_SCRATCH], b[DRAW_SCRATCH], scale[DRAW_SCRATCH];
  _Alignas(64) double stretches[DRAW_SCRATCH], offsets[DRAW_SCRATCH];
  int count = work->count;
  for (int i = 0; i < count; i++) {
    poisson_hat hat = binomial_hat_for(setting_at(work, i));
    a[i] = hat.a;
    b[i] = hat.b;
    scale[i] = hat.scale;
  }
  for (int i = 0; i < count; i++) {
    binomial_trial trial =
        binomial_propose(setting_at(work, i), (poisson_hat){a[i], b[i], 0}, work->low[i]);
    work->values[i] = trial.count;
    stretches[i] = trial.stretch;
    offsets[i] = trial.offset;
  }
  for (int i = 0; i < count; i++)
    work->verdicts[i] =
        binomial_screen(setting_at(work, i), (poisson_hat){a[i], b[i], scale[i]},
                        (binomial_trial){0, stretches[i], offsets[i]}, work->low[i]);
}

static bool accepts(const trials *work, const draw_block *block, int i) {
  (void)block;
  return binomial_accepts(setting_at(work, i), work->low[i], work->high[i]);
}

void ISA_NAME(draw_binomial_block)(const draw_block *block) {
  _Alignas(64) double counts[DRAW_SCRATCH];
  trials work;
  open_values(&work, block, true);
  bool mixed = work.count < block->count;
  trials_run(&work, block, propose, accepts, counts);
  if (mixed) {
    open_values(&work, block, false);
    draw_by_inversion(&work, block, counts);
  }
  const double *n = block->parameters[0], *p = block->parameters[1];
  int64_t *restrict out = block->out;
  for (int i = 0, count = block->count; i < count; i++)
    out[i] = binomial_successes(binomial_of_rarer(n[i], p[i]), p[i], counts[i]);
}
