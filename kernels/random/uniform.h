/* Uniform numbers from 64 random bits. The leading bits count most. */
#ifndef NEAP_KERNELS_RANDOM_UNIFORM_H
#define NEAP_KERNELS_RANDOM_UNIFORM_H

#include "kernels/random/portable_math.h"

/* A multiple of 2^-24 in [0, 1). */
SHARED float uniform_float(uint64_t bits) {
  return (float)(int32_t)(bits >> 40) * 0x1p-24F;
}

/* A multiple of 2^-53 in [0, 1). */
SHARED double uniform_double(uint64_t bits) {
  double leading = double_from_bits(bits >> 12 | double_bits(1.0)) - 1;
  return fma(portable_to_double(bits & 0x800), 0x1p-64, leading);
}

/* (bits + 1/2) / 2^64, rounded: in (0, 1], and fine enough near 0 for a logarithm. */
SHARED double uniform_positive(uint64_t bits) {
  double leading = double_from_bits(bits >> 12 | double_bits(1.0)) - 1;
  return fma(portable_to_double(bits & 0xfff) + 0.5, 0x1p-64, leading);
}

/* An odd multiple of 2^-52 in (-1/2, 1/2), which leaves the last UNIFORM_SPARE_BITS unused. */
#define UNIFORM_SPARE_BITS 13
SHARED double uniform_centred(uint64_t bits) {
  return double_from_bits(bits >> 12 | (double_bits(1.0) | 1)) - 1.5;
}

/* A trial of a rejection method compares a uniform with a threshold. The spare bits, as a level,
   put it between two multiples of 1 / UNIFORM_LEVELS, and that mostly gives the verdict. */
#define UNIFORM_LEVELS (1 << UNIFORM_SPARE_BITS)
enum { TRIAL_ACCEPTED, TRIAL_UNSURE, TRIAL_REJECTED };

SHARED int32_t uniform_level(uint64_t bits) {
  return (int32_t)((uint32_t)bits & (UNIFORM_LEVELS - 1));
}

/* All of that uniform, in (0, 1]. */
SHARED double uniform_from_level(uint64_t bits, uint64_t more_bits) {
  return (uniform_level(bits) + uniform_positive(more_bits)) / UNIFORM_LEVELS;
}

/* The leading word of bits * range: below range, and all but uniform. */
SHARED uint64_t uniform_scale(uint64_t bits, uint64_t range) {
#ifdef __CUDACC_RTC__
  return __umul64hi(bits, range);
#else
  return (uint64_t)((__uint128_t)bits * range >> 64);
#endif
}

/* Lemire's method (2019). The values that uniform_up_to gives are exactly uniform from 0 to most
   among the bits that uniform_is_fair passes. uniform_is_plainly_fair spares it the division. */
SHARED uint64_t uniform_up_to(uint64_t bits, uint64_t most) {
  return most + 1 == 0 ? bits : uniform_scale(bits, most + 1);
}

SHARED bool uniform_is_plainly_fair(uint64_t bits, uint64_t most) {
  return bits * (most + 1) >= most + 1;
}

SHARED bool uniform_is_fair(uint64_t bits, uint64_t most) {
  return uniform_is_plainly_fair(bits, most) || bits * (most + 1) >= ~most % (most + 1);
}

#endif
