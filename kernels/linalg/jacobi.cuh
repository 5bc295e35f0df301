/* The SVD of a small row-major matrix {p, n} with p <= n, by one block: pairs of rows are rotated
 * until all are orthogonal (one-sided Jacobi). A few lanes take a pair. The largest entries must
 * be near 1. Unlike cuSOLVER's gesvd, this never makes the host wait. */
#ifndef NEAP_KERNELS_LINALG_JACOBI_CUH
#define NEAP_KERNELS_LINALG_JACOBI_CUH

#include "kernels/linalg/lstsq_solve.h"

/* Convergence is quadratic, and takes about ten. */
#define JACOBI_MOST_SWEEPS 60
/* A row whose square is below this is left alone, before products of squares underflow. */
#define JACOBI_NEGLIGIBLE 0x1p-480

#define JACOBI_LANES 4
/* If no cosine between rows and no sine of a rotation has a square above this, a sweep leaves only
 * their products, which are as small as rounding errors. */
#define JACOBI_SLIGHT 0x1p-56

SHARED double jacobi_total(double sum) {
  UNROLLED (int distance = JACOBI_LANES / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(~0U, sum, distance);
  return sum;
}

struct jacobi_turn {
  double cosine, sine;
  bool needed, large; /* the rows are not yet orthogonal; and the turn is more than slight */
};

/* From each lane's share of the products of two rows a and b. */
SHARED jacobi_turn jacobi_turn_for(double aa, double bb, double ab, int n) {
  aa = jacobi_total(aa), bb = jacobi_total(bb), ab = jacobi_total(ab);
  const double gap = bb - aa, per_radius = lstsq_per_root(fma(gap, gap, 4 * ab * ab));
  const double square = fma(0.5 * fabs(gap), per_radius, 0.5), secant = lstsq_per_root(square);
  const double sine = ab * copysign(per_radius, gap) * secant;
  const bool needed =
      (aa >= JACOBI_NEGLIGIBLE) & (bb >= JACOBI_NEGLIGIBLE) & (ab * ab > 0x1p-104 * n * aa * bb);
  const bool large = (ab * ab > JACOBI_SLIGHT * aa * bb) | (sine * sine > JACOBI_SLIGHT);
  return {square * secant, sine, needed, needed && large};
}

SHARED void jacobi_apply(jacobi_turn turn, double a, double b, double *to_a, double *to_b) {
  *to_a = fma(turn.cosine, a, -turn.sine * b);
  *to_b = fma(turn.cosine, b, turn.sine * a);
}

SHARED void jacobi_rotate(jacobi_turn turn, double *a, double *b, int n) {
  SERIAL (int j = threadIdx.x % JACOBI_LANES; j < n; j += JACOBI_LANES)
    jacobi_apply(turn, a[j], b[j], &a[j], &b[j]);
}

/* Returns whether the turn was large. Lanes with no pair come too, with n = 0. */
SHARED bool jacobi_pair(double *matrix, double *rotations, int p, int n, int first, int second) {
  double *a = matrix + first * n, *b = matrix + second * n, aa = 0, bb = 0, ab = 0;
  SERIAL (int j = threadIdx.x % JACOBI_LANES; j < n; j += JACOBI_LANES)
    aa = fma(a[j], a[j], aa), bb = fma(b[j], b[j], bb), ab = fma(a[j], b[j], ab);
  const jacobi_turn turn = jacobi_turn_for(aa, bb, ab, n);
  if (!turn.needed) return false;
  jacobi_rotate(turn, a, b, n);
  if (rotations) jacobi_rotate(turn, rotations + first * p, rotations + second * p, p);
  return turn.large;
}

/* The same without `rotations`, for rows so short that each lane can hold its HELD entries. */
template <int HELD> SHARED bool jacobi_short_pair(double *matrix, int n, int first, int second) {
  const int lane = threadIdx.x % JACOBI_LANES;
  double *a = matrix + first * n + lane, *b = matrix + second * n + lane;
  double x[HELD], y[HELD], aa = 0, bb = 0, ab = 0;
  UNROLLED (int i = 0; i < HELD; i++) {
    const int j = i * JACOBI_LANES;
    x[i] = j < n - lane ? a[j] : 0, y[i] = j < n - lane ? b[j] : 0;
    aa = fma(x[i], x[i], aa), bb = fma(y[i], y[i], bb), ab = fma(x[i], y[i], ab);
  }
  const jacobi_turn turn = jacobi_turn_for(aa, bb, ab, n);
  const int end = turn.needed ? n - lane : 0;
  UNROLLED (int i = 0; i < HELD; i++) {
    const int j = i * JACOBI_LANES;
    jacobi_apply(turn, x[i], y[i], &x[i], &y[i]);
    if (j < end) a[j] = x[i], b[j] = y[i];
  }
  return turn.large;
}

/* Every pair meets once, as in a round-robin tournament. */
template <int HELD> SHARED bool jacobi_sweep(double *matrix, double *rotations, int p, int n) {
  const int rounds = (p - 1) | 1, warp_start = threadIdx.x / 32 * (32 / JACOBI_LANES);
  bool rotated = false;
  SERIAL (int round = 0; round < rounds; round++) {
    SERIAL (int start = warp_start; 2 * start < rounds; start += blockDim.x / JACOBI_LANES) {
      const int pair = start + threadIdx.x % 32 / JACOBI_LANES;
      const int first = round + pair - (round + pair < rounds ? 0 : rounds);
      const int second = pair == 0 ? rounds : round - pair + (round < pair ? rounds : 0);
      const int length = 2 * pair < rounds && second < p ? n : 0;
      if constexpr (HELD > 0)
        rotated |= jacobi_short_pair<HELD>(matrix, length, first, second);
      else
        rotated |= jacobi_pair(matrix, rotations, p, length, first, second);
    }
    __syncthreads();
  }
  return __syncthreads_or(rotated);
}

/* `rotations` is room for {p, p}, or null if only the values are wanted. In that case, a
 * known bound on n makes it faster. */
template <int MOST_COLUMNS = 0>
SHARED void jacobi_svd(const lstsq_svd &svd, double *rotations, int p, int n) {
  __shared__ double lengths[LSTSQ_JACOBI_ROWS];
  double *const matrix = svd.matrix;
  if (rotations)
    IN_PARALLEL (at, p * p) rotations[at] = at == lstsq_row_of(at, p) * (p + 1);
  __syncthreads();
  SERIAL (int sweep = 0; sweep < JACOBI_MOST_SWEEPS; sweep++)
    if (!jacobi_sweep<(MOST_COLUMNS + JACOBI_LANES - 1) / JACOBI_LANES>(matrix, rotations, p, n))
      break;

  IN_PARALLEL (i, p) {
    const double square = lstsq_dot(matrix + i * n, matrix + i * n, n);
    lengths[i] = square >= JACOBI_NEGLIGIBLE ? sqrt(square) : 0;
  }
  __syncthreads();
  IN_PARALLEL (i, p) {
    const double length = lengths[i];
    int place = 0;
    SERIAL (int other = 0; other < p; other++)
      place += lengths[other] > length || (lengths[other] == length && other < i);
    svd.values[place] = length;
    if (!rotations) continue;
    SERIAL (int j = 0; j < p; j++) svd.left[j * p + place] = rotations[i * p + j];
    SERIAL (int j = 0; j < n; j++)
      svd.right[place * n + j] = length > 0 ? lstsq_divide(matrix[i * n + j], length) : 0;
  }
  __syncthreads();
}

#endif
