/* The pieces of the binomial sampler: inversion for small means, and above them transformed
   rejection (Hörmann 1993, BTRS). Both count whichever outcome is rarer, so p is at most 1/2.

   The chance of k in n is, but for a constant factor, the Poisson probability of k at rate n p
   times that of n - k at rate n (1 - p). So kernels/random/poisson.h gives the logarithms, in a
   form that does not cancel, and the screen that spares most trials from them. */
#ifndef NEAP_KERNELS_RANDOM_BINOMIAL_H
#define NEAP_KERNELS_RANDOM_BINOMIAL_H

#include "kernels/random/poisson.h"

#define BINOMIAL_TRIALS_MAX 9e15 /* below 2^53, so that every count is a double */

typedef struct binomial_setting {
  double n, p;
} binomial_setting;

SHARED bool binomial_is_valid(double n, double p) {
  return (n >= 0) & (n <= BINOMIAL_TRIALS_MAX) & (n == floor(n)) & (p >= 0) & (p <= 1);
}

/* Parameters that the caller will report become a setting whose count is 0. */
SHARED binomial_setting binomial_of_rarer(double n, double p) {
  bool valid = binomial_is_valid(n, p);
  double rarer = p > 0.5 ? 1 - p : p;
  binomial_setting setting = {valid ? n : 0, valid ? rarer : 0};
  return setting;
}

/* The successes, given the count of the rarer outcome. */
SHARED int64_t binomial_successes(binomial_setting rarer, double p, double count) {
  return (int64_t)(p > 0.5 ? rarer.n - count : count);
}

SHARED bool binomial_by_rejection(binomial_setting at) {
  return at.n * at.p >= POISSON_REJECTION_FROM;
}

/* Inversion is Poisson's search, with a rate that falls at each step. */
SHARED poisson_search binomial_search_start(binomial_setting at, uint64_t bits) {
  /* Rounding moves the sum of the probabilities by under 2^-46: stay below it, and so end. */
  double u = uniform_double(bits) * (1 - 0x1p-45);
  poisson_search search = {fma(u, portable_exp(-at.n * portable_log1p(-at.p)), -1.0), 1};
  return search;
}

SHARED double binomial_odds(binomial_setting at) {
  return at.p / (1 - at.p);
}

SHARED poisson_search binomial_search_step(poisson_search search, double n, double odds, double k) {
  return poisson_search_step(search, (n - (k - 1)) * odds, k);
}

SHARED double binomial_invert(binomial_setting at, uint64_t bits) {
  poisson_search search = binomial_search_start(at, bits);
  double odds = binomial_odds(at), count = 0;
  while (search.excess >= 0) search = binomial_search_step(search, at.n, odds, ++count);
  return count;
}

/* Hörmann's a and b. His alpha goes with probabilities over that of the mode; this scale goes with
   binomial_log_weight, which needs no mode, and a test checks that it covers. */
SHARED poisson_hat binomial_hat_for(binomial_setting at) {
  float root = sqrtf((float)(at.n * at.p * (1 - at.p))), b = fmaf(2.53F, root, 1.15F);
  poisson_hat hat = {fmaf(0.0248F, b, fmaf(0.01F, (float)at.p, -0.0873F)), b,
                     b / (root * fmaf(2.83F, b, 5.1F))};
  return hat;
}

typedef struct binomial_trial {
  double count;   /* may lie outside 0 to n */
  double stretch; /* 1 / (1/2 - |u|) */
  double offset;  /* count - n p, of the exact product */
} binomial_trial;

SHARED binomial_trial binomial_propose(binomial_setting at, poisson_hat hat, uint64_t bits) {
  double u = uniform_centred(bits), stretch = 1 / (0.5 - fabs(u));
  double whole = floor(at.n * at.p), fraction = fma(at.n, at.p, -whole);
  double steps = floor(fma(fma((double)(2 * hat.a), stretch, (double)hat.b), u, fraction + 0.5));
  binomial_trial trial = {whole + steps, stretch, steps - fraction};
  return trial;
}

/* log(P(count) sqrt(2 pi n p (1 - p))), but for a constant of about -1 / (12 n). */
SHARED double binomial_log_weight(binomial_setting at, double count, double offset) {
  double mean = at.n * at.p;
  return poisson_log_weight_at(mean, count, 0.5 + offset) +
         poisson_log_weight_at(at.n - mean, at.n - count, 0.5 - offset);
}

/* The exact test. */
SHARED_RARE bool binomial_accepts(binomial_setting at, uint64_t bits, uint64_t more_bits) {
  poisson_hat hat = binomial_hat_for(at);
  binomial_trial trial = binomial_propose(at, hat, bits);
  return trial.count >= 0 && trial.count <= at.n &&
         poisson_log_height(hat, trial.stretch, bits, more_bits) <=
             binomial_log_weight(at, trial.count, trial.offset);
}

SHARED poisson_estimate binomial_estimate_for(float mean, float rest, float offset) {
  poisson_estimate hits = poisson_estimate_for(mean, offset);
  poisson_estimate misses = poisson_estimate_for(rest, -offset);
  float log_weight = hits.log_weight + misses.log_weight;
  poisson_estimate both = {log_weight > -80 ? log_weight : -80.0F, hits.error + misses.error};
  return both;
}

/* What binomial_accepts would say, unless TRIAL_UNSURE. */
SHARED int32_t binomial_screen(binomial_setting at, poisson_hat hat, binomial_trial trial,
                               uint64_t bits) {
  double mean = at.n * at.p;
  poisson_estimate estimate =
      binomial_estimate_for((float)mean, (float)(at.n - mean), (float)trial.offset);
  return poisson_verdict(hat, (float)trial.stretch, estimate, bits);
}

#endif
