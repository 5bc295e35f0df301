/* The samplers of kernels/random/random.h for a block of elements: the same bits, vectorised. */
#ifndef NEAP_CPU_LOOPS_DRAWS_H
#define NEAP_CPU_LOOPS_DRAWS_H

#include "cpu/loops/isa.h"
#include "ir/samplers.h"
#include <stdint.h>

#define DRAW_BLOCK_MAX 1024

typedef struct draw_block {
  uint64_t seed, draw;
  const int64_t *elements;                        /* each value's position in the drawn array */
  const void *parameters[SAMPLER_MAX_PARAMETERS]; /* those that it takes, for each value */
  void *out;                                      /* overlaps no input */
  int count;                                      /* 1 to DRAW_BLOCK_MAX */
} draw_block;

#define SAMPLER(id, name, ...) void ISA_NAME(draw_##name##_block)(const draw_block *block);
#include "kernels/samplers.def"

#endif
