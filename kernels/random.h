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
  return uniform_float(philox_at(seed, draw, element, 0).low);
}

/* In [0, 1). */
SHARED double draw_unit_double(uint64_t seed, uint64_t draw, int64_t element) {
  return uniform_double(philox_at(seed, draw, element, 0).low);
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

/* From 0 to most, both included. */
SHARED uint64_t draw_up_to(uint64_t seed, uint64_t draw, int64_t element, uint64_t most) {
  for (uint32_t attempt = 0;; attempt++) {
    philox_bits bits = philox_at(seed, draw, element, attempt);
    uint64_t value = 0;
    if (uniform_up_to(bits.low, most, &value) || uniform_up_to(bits.high, most, &value))
      return value;
  }
}

/* Each even attempt makes two trials. The odd one after it holds their further bits. */
#define POISSON_ATTEMPT_STEP 2

SHARED_RARE bool poisson_settle(uint64_t seed, uint64_t draw, int64_t element, uint32_t attempt,
                                double rate, uint64_t bits, bool second) {
  philox_bits more = philox_at(seed, draw, element, attempt + 1);
  return poisson_accepts(rate, bits, second ? more.high : more.low);
}

SHARED int64_t poisson_reject(uint64_t seed, uint64_t draw, int64_t element, double rate) {
  poisson_hat hat = poisson_hat_for((float)rate);
  for (uint32_t attempt = 0;; attempt += POISSON_ATTEMPT_STEP) {
    /* Some lane of a warp nearly always needs the second trial, so overlap it with the first. */
    philox_bits bits = philox_at(seed, draw, element, attempt);
    poisson_trial first = poisson_propose(rate, hat, bits.low);
    poisson_trial second = poisson_propose(rate, hat, bits.high);
    int32_t on_first = poisson_screen(rate, hat, first, bits.low);
    int32_t on_second = poisson_screen(rate, hat, second, bits.high);
    if (on_first == POISSON_ACCEPTED ||
        (on_first == POISSON_UNSURE &&
         poisson_settle(seed, draw, element, attempt, rate, bits.low, false)))
      return portable_to_integer(first.count);
    if (on_second == POISSON_ACCEPTED ||
        (on_second == POISSON_UNSURE &&
         poisson_settle(seed, draw, element, attempt, rate, bits.high, true)))
      return portable_to_integer(second.count);
  }
}

/* Gives 0 for a rate that is negative, NaN or above POISSON_RATE_MAX: the caller reports those. */
SHARED int64_t draw_poisson(uint64_t seed, uint64_t draw, int64_t element, double rate) {
  if (poisson_by_rejection(rate)) return poisson_reject(seed, draw, element, rate);
  if (!poisson_by_inversion(rate)) return 0;
  return poisson_invert(rate, philox_at(seed, draw, element, 0).low);
}

#endif
