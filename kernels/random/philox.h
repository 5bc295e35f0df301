/* Philox4x32-10 (Salmon et al. 2011), bit for bit cuRAND's, and where a draw sits in its stream. */
#ifndef NEAP_KERNELS_RANDOM_PHILOX_H
#define NEAP_KERNELS_RANDOM_PHILOX_H

#include "kernels/prelude.h"

#define PHILOX_ROUNDS 10
#define PHILOX_MULTIPLIER_0 0xD2511F53U
#define PHILOX_MULTIPLIER_1 0xCD9E8D57U
#define PHILOX_KEY_STEP_0 0x9E3779B9U
#define PHILOX_KEY_STEP_1 0xBB67AE85U
#define PHILOX_INDEX_BITS 48

/* Four 32-bit words, the first in the low bits of `low`. */
typedef struct philox_bits {
  uint64_t low, high;
} philox_bits;

SHARED uint32_t philox_multiply_high(uint32_t a, uint32_t b) {
#ifdef __CUDACC_RTC__
  return __umulhi(a, b); /* or NVRTC widens every round to 64 bits */
#else
  return (uint32_t)((uint64_t)a * b >> 32);
#endif
}

SHARED philox_bits philox_encrypt(uint64_t key, philox_bits counter) {
  uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
  uint32_t word0 = (uint32_t)counter.low, word1 = (uint32_t)(counter.low >> 32);
  uint32_t word2 = (uint32_t)counter.high, word3 = (uint32_t)(counter.high >> 32);
  for (int i = 0; i < PHILOX_ROUNDS; i++) {
    uint32_t next0 = philox_multiply_high(word2, PHILOX_MULTIPLIER_1) ^ word1 ^ key0;
    uint32_t next2 = philox_multiply_high(word0, PHILOX_MULTIPLIER_0) ^ word3 ^ key1;
    word1 = word2 * PHILOX_MULTIPLIER_1;
    word3 = word0 * PHILOX_MULTIPLIER_0;
    word0 = next0;
    word2 = next2;
    key0 += PHILOX_KEY_STEP_0;
    key1 += PHILOX_KEY_STEP_1;
  }
  philox_bits bits = {word0 | (uint64_t)word1 << 32, word2 | (uint64_t)word3 << 32};
  return bits;
}

/* From its low end, the counter holds an index (48 bits), the attempt (16) and the draw (64).
   Attempt 0 is thus curand4() after curand_init(seed, draw, 4 * index). */
SHARED philox_bits philox_counter(uint64_t draw, int64_t index, uint32_t attempt) {
  philox_bits counter = {(uint64_t)index ^ (uint64_t)attempt << PHILOX_INDEX_BITS, draw};
  return counter;
}

SHARED philox_bits philox_at(uint64_t seed, uint64_t draw, int64_t index, uint32_t attempt) {
  return philox_encrypt(seed, philox_counter(draw, index, attempt));
}

/* An element's first 64 bits, which are all that most need: two neighbours share an output. Its
   further bits come from attempts 1 and up, with the element itself as the index. */
SHARED uint64_t philox_first(uint64_t seed, uint64_t draw, int64_t element) {
  philox_bits bits = philox_at(seed, draw, element >> 1, 0);
  return element & 1 ? bits.high : bits.low;
}

#endif
