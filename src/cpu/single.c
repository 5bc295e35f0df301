/* The inner loops, on one value. */
#include "cpu/cpu.h"

uint64_t cpu_cast_one(backend *self, neap_dtype from, neap_dtype to, uint64_t bits) {
  if (from == to) return bits;
  cast_loop *cast = ((cpu *)self)->loops.cast[from][to];
  if (!cast) { /* a narrow float converts through a wider one */
    neap_dtype between = dtype_is_narrow(from) ? NEAP_FLOAT32 : NEAP_FLOAT64;
    return cpu_cast_one(self, between, to, cpu_cast_one(self, from, between, bits));
  }
  uint64_t out = 0;
  cast(&out, &bits, 1);
  return out;
}

uint64_t cpu_map_one(backend *self, op_id op, neap_dtype type, const uint64_t *in) {
  uint64_t out = 0;
  ((cpu *)self)->loops.map[op][type](&out, (const void *[]){in, in + 1, in + 2}, ~0U, 1);
  return out;
}

uint64_t cpu_draw_one(backend *self, sampler_id sampler, neap_generator generator,
                      const uint64_t *parameters) {
  uint64_t out = 0;
  draw_block block = {generator.seed, generator.draws, &(int64_t){0}, {parameters, parameters + 1},
                      &out,           .count = 1};
  ((cpu *)self)->loops.draw[sampler](&block);
  return out;
}
