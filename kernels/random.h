/* The samplers. A value depends only on the seed, the draw, the element (below 2^48) and its
   parameter, and has the same bits on every device, provided that the compiler contracts nothing
   into an FMA by itself. */
#ifndef NEAP_KERNELS_RANDOM_H
#define NEAP_KERNELS_RANDOM_H

#include "kernels/philox.h"
#include "kernels/poisson.h"
#include "kernels/portable_math.h"
#include "kernels/uniform.h"

/* In [0, 1). */
SHARED float draw_unit_float(uint64_t seed, uint64_t draw, int64_t element) {
  return uniform_float(philox_first(seed, draw, element));
}

/* In [0, 1). */
SHARED double draw_unit_double(uint64_t seed, uint64_t draw, int64_t element) {
  return uniform_double(philox_first(seed, draw, element));
}

/* Box and Muller's method, in two factors. The radius reaches 9.49, beyond which a normal has 2e-21
   of its mass. The sine of half a turn is distributed as that of a whole one. */
SHARED double normal_radius(uint64_t bits) {
  return sqrt(-2 * portable_log(uniform_positive(bits)));
}

SHARED double normal_direction(uint64_t bits) {
  return portable_sin(PORTABLE_PI * uniform_centred(bits));
}

/* Mean 0, variance 1. */
SHARED double draw_normal(uint64_t seed, uint64_t draw, int64_t element) {
  philox_bits bits = philox_at(seed, draw, element, 0);
  return normal_radius(bits.low) * normal_direction(bits.high);
}

/* The first fair bits of `bits` and the halves of attempts 1 and up. */
SHARED_RARE uint64_t up_to_retry(uint64_t seed, uint64_t draw, int64_t element, uint64_t most,
                                 uint64_t bits) {
  for (uint32_t half = 2; !uniform_is_fair(bits, most); half++) {
    philox_bits next = philox_at(seed, draw, element, half / 2);
    bits = half & 1 ? next.high : next.low;
  }
  return bits;
}

SHARED uint64_t up_to_from(uint64_t seed, uint64_t draw, int64_t element, uint64_t most,
                           uint64_t bits) {
  if (!uniform_is_plainly_fair(bits, most)) bits = up_to_retry(seed, draw, element, most, bits);
  return uniform_up_to(bits, most);
}

/* From 0 to most, both included. */
SHARED uint64_t draw_up_to(uint64_t seed, uint64_t draw, int64_t element, uint64_t most) {
  return up_to_from(seed, draw, element, most, philox_first(seed, draw, element));
}

/* Trial 1 uses the element's first bits, and trials 2 n and 2 n + 1 the halves of attempt n. The
   further bits that settle a trial come from this attempt plus the trial's number. */
#define POISSON_SETTLING_ATTEMPTS 0x8000U

SHARED_RARE bool poisson_settle(uint64_t seed, uint64_t draw, int64_t element, uint32_t number,
                                double rate, uint64_t bits) {
  philox_bits more = philox_at(seed, draw, element, POISSON_SETTLING_ATTEMPTS + number);
  return poisson_accepts(rate, bits, more.low);
}

SHARED int64_t poisson_reject(uint64_t seed, uint64_t draw, int64_t element, double rate,
                              uint64_t bits) {
  poisson_hat hat = poisson_hat_for((float)rate);
  uint64_t spare = 0;
  for (uint32_t number = 1;; number++) {
    poisson_trial trial = poisson_propose(rate, hat, bits);
    int32_t verdict = poisson_screen(rate, hat, trial, bits);
    if (verdict == POISSON_ACCEPTED ||
        (verdict == POISSON_UNSURE && poisson_settle(seed, draw, element, number, rate, bits)))
      return portable_to_integer(trial.count);
    philox_bits next = {spare, 0};
    if (number & 1) next = philox_at(seed, draw, element, number / 2 + 1);
    bits = next.low;
    spare = next.high;
  }
}

/* Gives 0 for a rate that is negative, NaN or above POISSON_RATE_MAX: the caller reports those. */
SHARED int64_t draw_poisson(uint64_t seed, uint64_t draw, int64_t element, double rate) {
  uint64_t bits = philox_first(seed, draw, element);
  if (poisson_by_rejection(rate)) return poisson_reject(seed, draw, element, rate, bits);
  return poisson_by_inversion(rate) ? poisson_invert(rate, bits) : 0;
}

#endif
