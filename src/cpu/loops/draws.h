/* The samplers of kernels/random.h for a block of elements: the same bits, vectorised. */
#ifndef NEAP_CPU_LOOPS_DRAWS_H
#define NEAP_CPU_LOOPS_DRAWS_H

#include "cpu/isa.h"
#include <stdint.h>

#define DRAW_BLOCK_MAX 1024

typedef struct draw_block {
  uint64_t seed, draw;
  const int64_t *elements; /* each value's position in the drawn array */
  const void *parameters;  /* one for each value, if the sampler takes any */
  void *out;               /* overlaps neither input */
  int count;               /* 1 to DRAW_BLOCK_MAX */
} draw_block;

void ISA_NAME(draw_unit_float_block)(const draw_block *block);  /* to float */
void ISA_NAME(draw_unit_double_block)(const draw_block *block); /* to double */
void ISA_NAME(draw_normal_block)(const draw_block *block);      /* to double */
void ISA_NAME(draw_up_to_block)(const draw_block *block);       /* uint64_t to uint64_t */
void ISA_NAME(draw_poisson_block)(const draw_block *block);     /* double to int64_t */

#endif
