/* The generic loops for the rows of kernels/samplers.def, and the tuned ones of the samplers that
   seldom or never retry. Those are a few passes over the block, which the compiler vectorises. */
#include "cpu/loops/draws.h"
#include "cpu/loops/draws_philox.h"
#include "kernels/random/random.h"

/* A mask is stored as bytes. */
#define STORED(Sample) __typeof__(_Generic((Sample)0, bool : (uint8_t)0, default : (Sample)0))

#define POINT_AT(name, ...) const double *each_##name = *parameters++;
#define ELEMENT_OF(name, ...) , each_##name[i]
#define DECLARE_BLOCK(result, ...)                                                                 \
  __attribute__((unused)) const void *const *parameters = block->parameters;                       \
  EACH_PARAMETER(POINT_AT, __VA_ARGS__)                                                            \
  STORED(result##_sample) *restrict out = block->out;                                              \
  int count = block->count;

#define DEFINE_BLOCK_BITS(name, result, ...)                                                       \
  void ISA_NAME(draw_##name##_block)(const draw_block *block) {                                    \
    _Alignas(64) uint64_t bits[DRAW_SCRATCH];                                                      \
    DECLARE_BLOCK(result, __VA_ARGS__)                                                             \
    philox_fill_first(block->seed, block->draw, block->elements, count, bits);                     \
    for (int i = 0; i < count; i++)                                                                \
      out[i] = name##_of_bits(bits[i] EACH_PARAMETER(ELEMENT_OF, __VA_ARGS__));                    \
  }
#define DEFINE_BLOCK_STREAM(name, result, ...)                                                     \
  void ISA_NAME(draw_##name##_block)(const draw_block *block) {                                    \
    DECLARE_BLOCK(result, __VA_ARGS__)                                                             \
    for (int i = 0; i < count; i++)                                                                \
      out[i] = draw_##name(block->seed, block->draw,                                               \
                           block->elements[i] EACH_PARAMETER(ELEMENT_OF, __VA_ARGS__));            \
  }
#define DEFINE_BLOCK_TUNED(...)
#define SAMPLER(id, name, parameter, result, cost, places, method, ...)                            \
  DEFINE_BLOCK_##method(name, result, __VA_ARGS__)
#include "kernels/samplers.def"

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
