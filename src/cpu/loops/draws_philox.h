/* Philox for many elements at once. Compilers do not find the 32 by 32 to 64-bit vector multiply by
   themselves, so this is the one part of the samplers written twice. */
#ifndef NEAP_CPU_LOOPS_DRAWS_PHILOX_H
#define NEAP_CPU_LOOPS_DRAWS_PHILOX_H

#include "cpu/loops/draws.h"
#include "kernels/random/philox.h"

/* Room for a block in a scratch array. The extra keeps neighbouring arrays out of one cache set. */
#define DRAW_SCRATCH (DRAW_BLOCK_MAX + 80)

#ifdef __AVX2__
#include <immintrin.h>

/* Each 64-bit lane holds one word in its low half. The multiply ignores the other half. */
#ifdef __AVX512F__
typedef uint64_t philox_vector __attribute__((vector_size(64)));
#define PHILOX_MULTIPLY(a, b) ((philox_vector)_mm512_mul_epu32((__m512i)(a), (__m512i)(b)))
#else
typedef uint64_t philox_vector __attribute__((vector_size(32)));
#define PHILOX_MULTIPLY(a, b) ((philox_vector)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))
#endif
#define PHILOX_LANES ((int)(sizeof(philox_vector) / sizeof(uint64_t)))
#define PHILOX_CHAINS 2 /* vectors in flight, to hide the multiply's latency */
#define PHILOX_GROUP (PHILOX_CHAINS * PHILOX_LANES)

typedef struct philox_words {
  philox_vector word0, word1, word2, word3;
} philox_words;

SHARED philox_vector philox_splat(uint64_t value) {
  return (philox_vector){0} + value;
}

SHARED philox_words philox_load(philox_bits origin, const int64_t *indices) {
  philox_vector low;
  memcpy(&low, indices, sizeof low);
  low ^= origin.low;
  return (philox_words){low, low >> 32, philox_splat(origin.high), philox_splat(origin.high >> 32)};
}

SHARED philox_words philox_round(philox_words in, const philox_vector key[2]) {
  philox_vector product0 = PHILOX_MULTIPLY(in.word0, philox_splat(PHILOX_MULTIPLIER_0));
  philox_vector product1 = PHILOX_MULTIPLY(in.word2, philox_splat(PHILOX_MULTIPLIER_1));
  return (philox_words){(product1 >> 32) ^ (in.word1 ^ key[0]), product1,
                        (product0 >> 32) ^ (in.word3 ^ key[1]), product0};
}

SHARED void philox_store(uint64_t *to, philox_vector first, philox_vector second) {
  philox_vector joined = (first & UINT32_MAX) | second << 32;
  memcpy(to, &joined, sizeof joined);
}

/* philox_at for `count` indices and on to the end of their last group, which must exist. */
static void philox_fill(uint64_t seed, uint64_t draw, const int64_t *indices, uint32_t attempt,
                        int count, uint64_t *restrict low, uint64_t *restrict high) {
  philox_vector keys[PHILOX_ROUNDS][2];
  keys[0][0] = philox_splat(seed);
  keys[0][1] = philox_splat(seed >> 32);
  for (int round = 1; round < PHILOX_ROUNDS; round++) {
    keys[round][0] = keys[round - 1][0] + PHILOX_KEY_STEP_0;
    keys[round][1] = keys[round - 1][1] + PHILOX_KEY_STEP_1;
  }
  philox_bits origin = philox_counter(draw, 0, attempt);
  for (int i = 0; i < count; i += PHILOX_GROUP) {
    philox_words words[PHILOX_CHAINS];
    for (int j = 0; j < PHILOX_CHAINS; j++)
      words[j] = philox_load(origin, &indices[i + j * PHILOX_LANES]);
#pragma GCC unroll 10
    for (int round = 0; round < PHILOX_ROUNDS; round++)
      for (int j = 0; j < PHILOX_CHAINS; j++) words[j] = philox_round(words[j], keys[round]);
    for (int j = 0; j < PHILOX_CHAINS; j++) {
      philox_store(&low[i + j * PHILOX_LANES], words[j].word0, words[j].word1);
      philox_store(&high[i + j * PHILOX_LANES], words[j].word2, words[j].word3);
    }
  }
}

#else
#define PHILOX_GROUP 4

static void philox_fill(uint64_t seed, uint64_t draw, const int64_t *indices, uint32_t attempt,
                        int count, uint64_t *restrict low, uint64_t *restrict high) {
  for (int i = 0; i < count; i++) {
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): callers fill `count` indices
    philox_bits bits = philox_at(seed, draw, indices[i], attempt);
    low[i] = bits.low;
    high[i] = bits.high;
  }
}
#endif

static bool consecutive(const int64_t *elements, int count) {
  uint64_t first = (uint64_t)elements[0], differences = 0;
  for (int64_t i = 0; i < count; i++) differences |= (uint64_t)elements[i] ^ (first + (uint64_t)i);
  return differences == 0;
}

/* philox_first for `count` elements, at least one, into `bits`, which has room for two more. */
SHARED_RARE void philox_fill_first(uint64_t seed, uint64_t draw, const int64_t *elements, int count,
                                   uint64_t *restrict bits) {
  _Alignas(64) int64_t indices[DRAW_SCRATCH];
  _Alignas(64) uint64_t low[DRAW_SCRATCH], high[DRAW_SCRATCH];
  if (consecutive(elements, count)) {
    int64_t first = elements[0] >> 1, odd = elements[0] & 1, pairs = (count + odd + 1) / 2;
    int64_t filled = 0;
    do indices[filled] = first + filled;
    while (++filled < pairs + PHILOX_GROUP);
    philox_fill(seed, draw, indices, 0, (int)pairs, low, high);
    for (int64_t i = 0; i < pairs; i++) {
      bits[2 * i] = low[i];
      bits[2 * i + 1] = high[i];
    }
    if (odd) memmove(bits, bits + 1, (size_t)count * sizeof *bits);
    return;
  }
  for (int i = 0; i < count; i++) indices[i] = (int64_t)((uint64_t)elements[i] >> 1);
  for (int i = 0; i < PHILOX_GROUP; i++) indices[count + i] = 0;
  philox_fill(seed, draw, indices, 0, count, low, high);
  for (int i = 0; i < count; i++) bits[i] = elements[i] & 1 ? high[i] : low[i];
}

#endif
