/* The stages of kernels/linalg/decompose.h and kernels/linalg/eliminate.h, over a whole stack. */
#include "kernels/linalg/eliminate.h"

#define FOR_EACH(at, count)                                                                        \
  for (int64_t at = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; at < (count);                  \
       at += (int64_t)gridDim.x * blockDim.x)

extern "C" __global__ void decompose_measure_all(const decompose_problem p) {
  FOR_EACH(at, p.count * p.m * p.n) {
    const int64_t row = at / p.n, matrix = row / p.m;
    const uint64_t bits = decompose_magnitude(&p, matrix, row % p.m, at % p.n);
    if (bits > *(volatile uint64_t *)&p.peaks[matrix]) atomicMax(&p.peaks[matrix], bits);
  }
}

extern "C" __global__ void decompose_pack_all(const decompose_problem p) {
  const int64_t columns = p.n + p.width;
  FOR_EACH(at, p.count * p.m * columns) {
    const int64_t column = at / p.m;
    decompose_pack(&p, column / columns, at % p.m, column % columns);
  }
}

extern "C" __global__ void eliminate_factor_all(const decompose_problem p) {
  FOR_EACH(matrix, p.count) eliminate_factor(&p, matrix);
}

extern "C" __global__ void eliminate_substitute_all(const decompose_problem p) {
  FOR_EACH(at, p.count * p.width) eliminate_substitute(&p, at / p.width, at % p.width);
}

extern "C" __global__ void decompose_unpack_all(const decompose_problem p) {
  FOR_EACH(matrix, p.count) decompose_report(&p, matrix);
  for (int result = 0; result < DECOMPOSE_RESULTS; result++) {
    const int64_t rows = p.results[result].rows, columns = p.results[result].columns;
    FOR_EACH(at, p.count * rows * columns) {
      const int64_t row = at / columns;
      decompose_unpack(&p, row / rows, result, row % rows, at % columns);
    }
  }
}
