/* The GPU's kernels for least squares, around cuSOLVER's QR. See kernels/linalg/lstsq.h. */
#include "kernels/linalg/lstsq_block.cuh"

/* Needs a thread for each column at least, and `peaks` cleared. */
extern "C" __global__ void lstsq_measure(const lstsq_problem s) {
  const int64_t width = s.n + s.k, thread = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  const int64_t column = thread % width, step = (int64_t)gridDim.x * blockDim.x / width;
  if (thread / width >= step) return;
  uint64_t peak = 0;
  for (int64_t row = thread / width; row < s.m; row += step)
    peak = max(peak, lstsq_magnitude_bits(lstsq_element(&s, row, column)));
  if (peak > __ldcv(s.peaks + column)) atomicMax(s.peaks + column, peak);
}

/* A warp takes 32 rows of a column, and its neighbours the next columns of the same rows. */
extern "C" __global__ void lstsq_pack(const lstsq_batch batch) {
  const lstsq_problem &s = batch.problem;
  const int64_t width = s.n + s.k, height = batch.kept + batch.rows;
  const int64_t warps = (int64_t)gridDim.x * blockDim.x / 32;
  int64_t tile = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) / 32;
  for (; tile < (height + 31) / 32 * width; tile += warps) {
    const int64_t column = tile % width, row = tile / width * 32 + threadIdx.x % 32;
    if (row >= height || (row < batch.kept && row <= column)) continue;
    const double scale = row < batch.kept ? 0 : lstsq_scale(&s, column);
    s.triangle[column * s.pitch + row] =
        scale == 0 ? 0 : scale * lstsq_element(&s, batch.first + row - batch.kept, column);
  }
}

extern "C" __global__ void __launch_bounds__(LSTSQ_BLOCK) lstsq_start(const lstsq_problem s) {
  lstsq_prepare(&s);
}

/* A block for each SVD. */
extern "C" __global__ void __launch_bounds__(LSTSQ_BLOCK) lstsq_decompose(const lstsq_problem s) {
  const bool full = blockIdx.x == 0;
  jacobi_svd(full ? s.full : s.values_only, full ? s.rotations : nullptr, (int)s.p, (int)s.n);
}

extern "C" __global__ void __launch_bounds__(LSTSQ_BLOCK) lstsq_solve(const lstsq_ending ending) {
  lstsq_solve_from_svds(ending.problem);
  lstsq_deliver(&ending.problem, ending.system);
  lstsq_report_flaw(ending.problem, ending.alarm);
}
