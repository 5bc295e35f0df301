/* Uniform numbers from 64 random bits. The leading bits count most. */
#ifndef NEAP_KERNELS_UNIFORM_H
#define NEAP_KERNELS_UNIFORM_H

#include "kernels/portable_math.h"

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

/* The leading word of bits * range: below range, and all but uniform. */
SHARED uint64_t uniform_scale(uint64_t bits, uint64_t range) {
#ifdef __SIZEOF_INT128__
  return (uint64_t)((__uint128_t)bits * range >> 64);
#else
  uint64_t bits0 = (uint32_t)bits, bits1 = bits >> 32;
  uint64_t range0 = (uint32_t)range, range1 = range >> 32;
  uint64_t middle = bits1 * range0 + (bits0 * range0 >> 32);
  return bits1 * range1 + (middle >> 32) + ((bits0 * range1 + (uint32_t)middle) >> 32);
#endif
}

/* Lemire's method (2019): sets *value to an integer from 0 to most, and says whether to keep it.
   Those kept are exactly uniform. */
SHARED bool uniform_up_to(uint64_t bits, uint64_t most, uint64_t *value) {
  uint64_t range = most + 1, fraction = bits * range;
  *value = range == 0 ? bits : uniform_scale(bits, range);
  return fraction >= range || fraction >= (0 - range) % range;
}

#endif
