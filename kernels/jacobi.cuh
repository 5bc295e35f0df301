/* The SVD of a small row-major matrix {p, n} with p <= n, by one block: pairs of rows are rotated
 * until all are orthogonal (one-sided Jacobi). A warp takes a pair. The largest entries must be
 * near 1. Unlike cuSOLVER's gesvd, this never makes the host wait. */
#ifndef NEAP_KERNELS_JACOBI_CUH
#define NEAP_KERNELS_JACOBI_CUH

#include "kernels/lstsq.h"

/* Convergence is quadratic, and takes about ten. */
#define JACOBI_MOST_SWEEPS 60
/* A row whose square is below this is left alone, before products of squares underflow. */
#define JACOBI_NEGLIGIBLE 0x1p-480

SHARED double jacobi_dot(const double *a, const double *b, int n) {
  double sum = 0;
  for (int j = threadIdx.x % 32; j < n; j += 32) sum = fma(a[j], b[j], sum);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  return sum;
}

SHARED void jacobi_rotate(double *a, double *b, int n, double cosine, double sine) {
  for (int j = threadIdx.x % 32; j < n; j += 32) {
    const double x = a[j], y = b[j];
    a[j] = fma(cosine, x, -sine * y);
    b[j] = fma(cosine, y, sine * x);
  }
}

/* Returns whether the rows were not yet orthogonal. */
SHARED bool jacobi_pair(double *matrix, double *rotations, int p, int n, int first, int second) {
  double *a = matrix + first * n, *b = matrix + second * n;
  const double aa = jacobi_dot(a, a, n), bb = jacobi_dot(b, b, n), ab = jacobi_dot(a, b, n);
  if (min(aa, bb) < JACOBI_NEGLIGIBLE || ab * ab <= 0x1p-104 * n * aa * bb) return false;
  const double gap = bb - aa;
  const double tangent = 2 * ab / (gap + copysign(sqrt(gap * gap + 4 * ab * ab), gap));
  const double cosine = 1 / sqrt(1 + tangent * tangent);
  jacobi_rotate(a, b, n, cosine, cosine * tangent);
  if (rotations)
    jacobi_rotate(rotations + first * p, rotations + second * p, p, cosine, cosine * tangent);
  return true;
}

/* Every pair meets once, as in a round-robin tournament. */
SHARED bool jacobi_sweep(double *matrix, double *rotations, int p, int n) {
  const int rounds = (p - 1) | 1;
  bool rotated = false;
  for (int round = 0; round < rounds; round++) {
    for (int pair = threadIdx.x / 32; 2 * pair < rounds; pair += blockDim.x / 32) {
      const int first = (round + pair) % rounds;
      const int second = pair == 0 ? rounds : (round + rounds - pair) % rounds;
      if (second < p) rotated |= jacobi_pair(matrix, rotations, p, n, first, second);
    }
    __syncthreads();
  }
  return __syncthreads_or(rotated);
}

/* `rotations` is room for {p, p}, or null if only the values are wanted. */
SHARED void jacobi_svd(const lstsq_svd &svd, double *rotations, int p, int n) {
  __shared__ double lengths[LSTSQ_JACOBI_ROWS];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
  for (int at = threadIdx.x; rotations && at < p * p; at += blockDim.x)
    rotations[at] = at / p == at % p;
  __syncthreads();
  for (int sweep = 0; sweep < JACOBI_MOST_SWEEPS; sweep++)
    if (!jacobi_sweep(svd.matrix, rotations, p, n)) break;

  for (int i = warp; i < p; i += warps) {
    const double square = jacobi_dot(svd.matrix + i * n, svd.matrix + i * n, n);
    if (lane == 0) lengths[i] = square >= JACOBI_NEGLIGIBLE ? sqrt(square) : 0;
  }
  __syncthreads();
  for (int i = warp; i < p; i += warps) {
    const double length = lengths[i];
    int place = 0;
    for (int other = 0; other < p; other++)
      place += lengths[other] > length || (lengths[other] == length && other < i);
    if (lane == 0) svd.values[place] = length;
    if (!rotations) continue;
    for (int j = lane; j < p; j += 32) svd.left[j * p + place] = rotations[i * p + j];
    for (int j = lane; j < n; j += 32)
      svd.right[place * n + j] = length > 0 ? svd.matrix[i * n + j] / length : 0;
  }
}

#endif
