/* Each sampler is a few short passes over the block, which the compiler vectorises. */
#include "cpu/loops/draws.h"
#include "cpu/loops/draws_philox.h"
#include "kernels/random.h"

typedef struct block_bits {
  _Alignas(64) uint64_t low[PHILOX_CAPACITY], high[PHILOX_CAPACITY];
} block_bits;

static void first_attempt(const draw_block *block, block_bits *bits) {
  int whole = block->count / PHILOX_GROUP * PHILOX_GROUP;
  philox_fill(block->seed, block->draw, block->elements, 0, whole, bits->low, bits->high);
  for (int i = whole; i < block->count; i++) {
    philox_bits last = philox_at(block->seed, block->draw, block->elements[i], 0);
    bits->low[i] = last.low;
    bits->high[i] = last.high;
  }
}

void ISA_NAME(draw_unit_float_block)(const draw_block *block) {
  block_bits bits;
  first_attempt(block, &bits);
  float *out = block->out;
  for (int i = 0, count = block->count; i < count; i++) out[i] = uniform_float(bits.low[i]);
}

void ISA_NAME(draw_unit_double_block)(const draw_block *block) {
  block_bits bits;
  first_attempt(block, &bits);
  double *out = block->out;
  for (int i = 0, count = block->count; i < count; i++) out[i] = uniform_double(bits.low[i]);
}

void ISA_NAME(draw_normal_block)(const draw_block *block) {
  block_bits bits;
  first_attempt(block, &bits);
  double *out = block->out;
  int count = block->count;
  for (int i = 0; i < count; i++) out[i] = normal_radius(bits.low[i]);
  for (int i = 0; i < count; i++) out[i] *= normal_direction(bits.high[i]);
}

void ISA_NAME(draw_up_to_block)(const draw_block *block) {
  block_bits bits;
  first_attempt(block, &bits);
  const uint64_t *most = block->parameters;
  uint64_t *restrict out = block->out;
  for (int i = 0, count = block->count; i < count; i++)
    if (!uniform_up_to(bits.low[i], most[i], &out[i]))
      out[i] = draw_up_to(block->seed, block->draw, block->elements[i], most[i]);
}
