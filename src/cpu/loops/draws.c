/* The samplers that seldom or never retry. Each is a few passes over the block, which the compiler
   vectorises. */
#include "cpu/loops/draws.h"
#include "cpu/loops/draws_philox.h"
#include "kernels/random/random.h"

void ISA_NAME(draw_unit_float_block)(const draw_block *block) {
  _Alignas(64) uint64_t bits[DRAW_SCRATCH];
  float *out = block->out;
  int count = block->count;
  philox_fill_first(block->seed, block->draw, block->elements, count, bits);
  for (int i = 0; i < count; i++) out[i] = uniform_float(bits[i]);
}

void ISA_NAME(draw_unit_double_block)(const draw_block *block) {
  _Alignas(64) uint64_t bits[DRAW_SCRATCH];
  double *out = block->out;
  int count = block->count;
  philox_fill_first(block->seed, block->draw, block->elements, count, bits);
  for (int i = 0; i < count; i++) out[i] = uniform_double(bits[i]);
}

void ISA_NAME(draw_normal_block)(const draw_block *block) {
  _Alignas(64) int64_t elements[DRAW_SCRATCH];
  _Alignas(64) uint64_t low[DRAW_SCRATCH], high[DRAW_SCRATCH];
  double *out = block->out;
  int count = block->count;
  memcpy(elements, block->elements, (size_t)count * sizeof *elements);
  memset(elements + count, 0, PHILOX_GROUP * sizeof *elements);
  philox_fill(block->seed, block->draw, elements, 0, count, low, high);
  for (int i = 0; i < count; i++) out[i] = normal_radius(low[i]);
  for (int i = 0; i < count; i++) out[i] *= normal_direction(high[i]);
}

void ISA_NAME(draw_lognormal_block)(const draw_block *block) {
  const double *means = block->parameters[0], *deviations = block->parameters[1];
  ISA_NAME(draw_normal_block)(block);
  double *out = block->out;
  for (int i = 0, count = block->count; i < count; i++)
    out[i] = lognormal_from(out[i], means[i], deviations[i]);
}

void ISA_NAME(draw_exponential_block)(const draw_block *block) {
  _Alignas(64) uint64_t bits[DRAW_SCRATCH];
  const double *scales = block->parameters[0];
  double *restrict out = block->out;
  int count = block->count;
  philox_fill_first(block->seed, block->draw, block->elements, count, bits);
  for (int i = 0; i < count; i++) out[i] = exponential_scaled(bits[i], scales[i]);
}

void ISA_NAME(draw_bernoulli_block)(const draw_block *block) {
  _Alignas(64) uint64_t bits[DRAW_SCRATCH];
  const double *p = block->parameters[0];
  uint8_t *restrict out = block->out;
  int count = block->count;
  philox_fill_first(block->seed, block->draw, block->elements, count, bits);
  for (int i = 0; i < count; i++) out[i] = bernoulli_from(bits[i], p[i]);
}

void ISA_NAME(draw_geometric_block)(const draw_block *block) {
  _Alignas(64) uint64_t bits[DRAW_SCRATCH];
  _Alignas(64) double waits[DRAW_SCRATCH];
  const double *p = block->parameters[0];
  int64_t *out = block->out;
  int count = block->count;
  philox_fill_first(block->seed, block->draw, block->elements, count, bits);
  for (int i = 0; i < count; i++) waits[i] = geometric_wait(bits[i], p[i]);
  for (int i = 0; i < count; i++) out[i] = geometric_count(waits[i]);
}

void ISA_NAME(draw_up_to_block)(const draw_block *block) {
  _Alignas(64) uint64_t bits[DRAW_SCRATCH];
  const uint64_t *most = block->parameters[0];
  uint64_t *out = block->out;
  int count = block->count;
  philox_fill_first(block->seed, block->draw, block->elements, count, bits);
  for (int i = 0; i < count; i++)
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `count` bits were just filled
    out[i] = up_to_from(block->seed, block->draw, block->elements[i], most[i], bits[i]);
}
