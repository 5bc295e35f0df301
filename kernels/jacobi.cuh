/* The SVD of a small row-major matrix {p, n} with p <= n, by one block: pairs of rows are rotated
 * until all are orthogonal (one-sided Jacobi). A few lanes take a pair. The largest entries must
 * be near 1. Unlike cuSOLVER's gesvd, this never makes the host wait. */
#ifndef NEAP_KERNELS_JACOBI_CUH
#define NEAP_KERNELS_JACOBI_CUH

#include "kernels/lstsq_solve.h"

/* Convergence is quadratic, and takes about ten. */
#define JACOBI_MOST_SWEEPS 60
/* A row whose square is below this is left alone, before products of squares underflow. */
#define JACOBI_NEGLIGIBLE 0x1p-480

#define JACOBI_LANES 8
/* If no cosine between rows and no sine of a rotation has a square above this, a sweep leaves only
 * their products, which are as small as rounding errors. */
#define JACOBI_SLIGHT 0x1p-56

SHARED double jacobi_total(double sum) {
#pragma unroll
  for (int distance = JACOBI_LANES / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(~0U, sum, distance);
  return sum;
}

SHARED void jacobi_rotate(double *a, double *b, int n, double cosine, double sine) {
#pragma unroll 1
  for (int j = threadIdx.x % JACOBI_LANES; j < n; j += JACOBI_LANES) {
    const double x = a[j], y = b[j];
    a[j] = fma(cosine, x, -sine * y);
    b[j] = fma(cosine, y, sine * x);
  }
}

/* Returns whether the rotation was more than slight. Lanes with no pair come too, with n = 0. */
SHARED bool jacobi_pair(double *matrix, double *rotations, int p, int n, int first, int second) {
  double *a = matrix + first * n, *b = matrix + second * n, aa = 0, bb = 0, ab = 0;
#pragma unroll 1
  for (int j = threadIdx.x % JACOBI_LANES; j < n; j += JACOBI_LANES) {
    aa = fma(a[j], a[j], aa);
    bb = fma(b[j], b[j], bb);
    ab = fma(a[j], b[j], ab);
  }
  aa = jacobi_total(aa), bb = jacobi_total(bb), ab = jacobi_total(ab);
  if (min(aa, bb) < JACOBI_NEGLIGIBLE || ab * ab <= 0x1p-104 * n * aa * bb) return false;
  const double gap = bb - aa, per_radius = rsqrt(fma(gap, gap, 4 * ab * ab));
  const double square = fma(0.5 * fabs(gap), per_radius, 0.5), secant = rsqrt(square);
  const double cosine = square * secant, sine = ab * copysign(per_radius, gap) * secant;
  jacobi_rotate(a, b, n, cosine, sine);
  if (rotations) jacobi_rotate(rotations + first * p, rotations + second * p, p, cosine, sine);
  return ab * ab > JACOBI_SLIGHT * aa * bb || sine * sine > JACOBI_SLIGHT;
}

/* Every pair meets once, as in a round-robin tournament. */
SHARED bool jacobi_sweep(double *matrix, double *rotations, int p, int n) {
  const int rounds = (p - 1) | 1, warp_start = threadIdx.x / 32 * (32 / JACOBI_LANES);
  bool rotated = false;
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
#pragma unroll 1
    for (int start = warp_start; 2 * start < rounds; start += blockDim.x / JACOBI_LANES) {
      const int pair = start + threadIdx.x % 32 / JACOBI_LANES;
      const int first = round + pair - (round + pair < rounds ? 0 : rounds);
      const int second = pair == 0 ? rounds : round - pair + (round < pair ? rounds : 0);
      const bool exists = 2 * pair < rounds && second < p;
      rotated |= jacobi_pair(matrix, rotations, p, exists ? n : 0, first, second);
    }
    __syncthreads();
  }
  return __syncthreads_or(rotated);
}

/* `rotations` is room for {p, p}, or null if only the values are wanted. */
SHARED void jacobi_svd(const lstsq_svd &svd, double *rotations, int p, int n) {
  __shared__ double lengths[LSTSQ_JACOBI_ROWS];
  double *const matrix = svd.matrix;
  if (rotations) IN_PARALLEL(at, p * p) rotations[at] = at / p == at % p;
  __syncthreads();
  SERIAL (int sweep = 0; sweep < JACOBI_MOST_SWEEPS; sweep++)
    if (!jacobi_sweep(matrix, rotations, p, n)) break;

  IN_PARALLEL(i, p) {
    const double square = lstsq_dot(matrix + i * n, matrix + i * n, n);
    lengths[i] = square >= JACOBI_NEGLIGIBLE ? sqrt(square) : 0;
  }
  __syncthreads();
  IN_PARALLEL(i, p) {
    const double length = lengths[i];
    int place = 0;
    SERIAL (int other = 0; other < p; other++)
      place += lengths[other] > length || (lengths[other] == length && other < i);
    svd.values[place] = length;
    if (!rotations) continue;
    SERIAL (int j = 0; j < p; j++) svd.left[j * p + place] = rotations[i * p + j];
    SERIAL (int j = 0; j < n; j++)
      svd.right[place * n + j] = length > 0 ? matrix[i * n + j] / length : 0;
  }
  __syncthreads();
}

#endif
