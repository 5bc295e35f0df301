/* The pieces of the Poisson sampler: inversion for small rates, and above them transformed
   rejection (Hörmann 1993, PTRS).

   A trial of the rejection method maps a uniform u to a count, and accepts it if a second uniform v
   lies below the count's probability over the hat. One 64-bit word gives u and the first 13 bits of
   v. In place of Hörmann's squeeze, which leaves a fifth of the trials to the logarithms and so
   some lane of every warp or vector, poisson_screen brackets the threshold in single precision,
   with no branch. Only where that bracket meets v's interval, in about 1 trial of 5,000 at large
   rates, does poisson_accepts take more bits for v and decide in double precision. */
#ifndef NEAP_KERNELS_RANDOM_POISSON_H
#define NEAP_KERNELS_RANDOM_POISSON_H

#include "kernels/random/uniform.h"

#define POISSON_REJECTION_FROM 10.0
#define POISSON_RATE_MAX 1e15

SHARED bool poisson_by_inversion(double rate) {
  return (rate > 0) & (rate < POISSON_REJECTION_FROM);
}

SHARED bool poisson_by_rejection(double rate) {
  return (rate >= POISSON_REJECTION_FROM) & (rate <= POISSON_RATE_MAX);
}

/* Inversion. After step k, `excess` is (u - P(count <= k)) e^rate k!, a scale that needs no
   division. The count is the first k at which it is negative, and it stays negative. */
typedef struct poisson_search {
  double excess, power;
} poisson_search;

SHARED poisson_search poisson_search_start(double rate, uint64_t bits) {
  /* Rounding moves the sum of the probabilities by under 2^-48: stay below it, and so end. */
  double u = uniform_double(bits) * (1 - 0x1p-47);
  poisson_search search = {fma(u, portable_exp(rate), -1.0), 1};
  return search;
}

SHARED poisson_search poisson_search_step(poisson_search search, double rate, double k) {
  search.power *= rate;
  search.excess = fma(search.excess, k, -search.power);
  return search;
}

SHARED int64_t poisson_invert(double rate, uint64_t bits) {
  poisson_search search = poisson_search_start(rate, bits);
  int count = 0;
  while (search.excess >= 0) search = poisson_search_step(search, rate, ++count);
  return count;
}

#define POISSON_STIRLING_FROM 16
SHARED_TABLE double poisson_stirling_series[] = {511.0 / 608256, -127.0 / 215040, 31.0 / 40320,
                                                 -7.0 / 2880, 1.0 / 24};

/* log(P(count) sqrt(2 pi rate)), which is near 0 at the mode. With m = count + 1/2, Stirling's
   series gives it as correction(m) - deviance, where deviance = m log(m / rate) - (m - rate). Near
   the mode those two terms cancel, so there it is a series in s = (m - rate) / (m + rate).
   The `distance` is m - rate, for a caller who knows it better than that subtraction would. */
SHARED double poisson_log_weight_at(double rate, double count, double distance) {
  bool few = count < POISSON_STIRLING_FROM;
  double m = count + 0.5, above = few ? sqrt(2 * PORTABLE_PI * rate) : m, below = few ? 1 : rate;
  while (few && count > 0) {
    above *= rate;
    below *= count--;
  }
  double logarithm = portable_log(above / below); /* one for both cases compiles faster */
  if (few) return logarithm - rate;
  double s = distance / (m + rate), inverse = 1 / m;
  double deviance = fabs(s) <= PORTABLE_ATANH_LIMIT
                        ? fma(distance, s, 2 * m * portable_atanh_tail(s))
                        : fma(m, logarithm, -distance);
  return fma(inverse, PORTABLE_SERIES(inverse * inverse, poisson_stirling_series), -deviance);
}

SHARED double poisson_log_weight(double rate, double count) {
  return poisson_log_weight_at(rate, count, count + 0.5 - rate);
}

/* Hörmann's a and b, and his alpha over sqrt(2 pi rate). Any hat that covers the distribution gives
   exact results, so single precision serves. His own falls short by up to 0.6% at rates below
   2,000; 1.2 in place of his 1.1328 lifts it clear. */
typedef struct poisson_hat {
  float a, b, scale;
} poisson_hat;

SHARED poisson_hat poisson_hat_for(float rate) {
  float root = sqrtf(rate), b = fmaf(2.53F, root, 0.931F), shifted = b - 3.4F;
  float scale = 0.39894228F * shifted / (root * fmaf(1.1239F, shifted, 1.2F));
  poisson_hat hat = {fmaf(0.02483F, b, -0.059F), b, scale};
  return hat;
}

typedef struct poisson_trial {
  double count;   /* may be negative */
  double stretch; /* 1 / (1/2 - |u|) */
  float offset;   /* count - rate */
} poisson_trial;

SHARED poisson_trial poisson_propose(double rate, poisson_hat hat, uint64_t bits) {
  double u = uniform_centred(bits), stretch = 1 / (0.5 - fabs(u));
  /* The whole part is added last: a sum near 1e15 would round to eighths before the floor. */
  double whole = floor(rate);
  double steps = fma(fma((double)(2 * hat.a), stretch, (double)hat.b), u, rate - whole + 0.43);
  double count = whole + floor(steps);
  poisson_trial trial = {count, stretch, (float)(count - rate)};
  return trial;
}

/* The logarithm of v times the hat. `more_bits` continue v. */
SHARED double poisson_log_height(poisson_hat hat, double stretch, uint64_t bits,
                                 uint64_t more_bits) {
  double slope = fma((double)hat.a, stretch * stretch, (double)hat.b);
  return portable_log(uniform_from_level(bits, more_bits) / (slope * hat.scale));
}

/* The exact test. */
SHARED bool poisson_accepts(double rate, uint64_t bits, uint64_t more_bits) {
  poisson_hat hat = poisson_hat_for((float)rate);
  poisson_trial trial = poisson_propose(rate, hat, bits);
  return trial.count >= 0 && poisson_log_height(hat, trial.stretch, bits, more_bits) <=
                                 poisson_log_weight(rate, trial.count);
}

/* An upper bound on poisson_log_weight, and how far above it may be. */
typedef struct poisson_estimate {
  float log_weight, error;
} poisson_estimate;

/* In the terms of poisson_log_weight, and with q = (m - rate) s,
     deviance = q (1 + s/3 + s^2/3 + s^3/5 + s^4/5 + s^5/7 + ...).
   The terms from s^4 on pair up into a positive sum, and correction(m) < 1 / (24 m), so stopping at
   those gives an upper bound. It is too high by less than q s^4 / 2 while s < 0.6. Past that, the
   error given is over 1, which accepts nothing. A weight of e^-80 stands for any smaller one, and
   for a negative count: over the hat it is still below the first level. */
SHARED poisson_estimate poisson_estimate_for(float rate, float offset) {
  float distance = offset + 0.5F, m = rate + distance, s = distance / (m + rate);
  float q = distance * s, square = s * s;
  float series = fmaf(square, fmaf(s, 0.2F, 1.0F / 3), fmaf(s, 1.0F / 3, 1.0F));
  float log_weight = fmaf(-q, series, (1.0F / 24) / m);
  bool tangible = (m > 0) & (log_weight > -80);
  poisson_estimate estimate = {tangible ? log_weight : -80.0F, 0.5F * fabsf(q) * (square * square)};
  return estimate;
}

#define POISSON_MARGIN 0x1p-15F /* covers rounding and portable_rough_exp */
SHARED int32_t poisson_verdict(poisson_hat hat, float stretch, poisson_estimate estimate,
                               uint64_t bits) {
  float slope = fmaf(hat.a * stretch, stretch, hat.b);
  float scale = hat.scale * (UNIFORM_LEVELS * (1 + POISSON_MARGIN));
  float most = portable_rough_exp(estimate.log_weight) * slope * scale;
  float least = most * (1 - 2 * POISSON_MARGIN - estimate.error);
  float level = (float)uniform_level(bits);
  return !(level + 1 <= least) + (level >= most);
}

/* What poisson_accepts would say, unless TRIAL_UNSURE. */
SHARED int32_t poisson_screen(double rate, poisson_hat hat, poisson_trial trial, uint64_t bits) {
  poisson_estimate estimate = poisson_estimate_for((float)rate, trial.offset);
  return poisson_verdict(hat, (float)trial.stretch, estimate, bits);
}

#endif
