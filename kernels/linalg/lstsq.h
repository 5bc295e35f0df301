/* A least-squares problem, and the memory that solving it takes, on either device.
 *
 * The first stage scales each column of [A b] by a power of two, so that no square overflows, and
 * reduces a tall system to a triangle by QR: in one pass if it is narrow
 * (kernels/linalg/lstsq_narrow.h), else by the device's library. The second stage solves from the
 * triangle. It is kernels/linalg/lstsq_solve.h, around SVDs and products by the device. */
#ifndef NEAP_KERNELS_LINALG_LSTSQ_H
#define NEAP_KERNELS_LINALG_LSTSQ_H

#include "kernels/prelude.h"

#define LSTSQ_BLOCK 256
/* The largest problem that kernels/linalg/jacobi.cuh is given. */
#define LSTSQ_JACOBI_ROWS 64
#define LSTSQ_JACOBI_COLUMNS 512

typedef struct lstsq_input {
  const void *data;
  int64_t system_stride, row_stride, column_stride;
  bool single; /* float32, not float64 */
} lstsq_input;

/* The caller's arrays, which are contiguous. */
typedef struct lstsq_output {
  void *solution, *residuals, *singular_values;
  int64_t *rank;
  bool single;
} lstsq_output;

/* matrix {p, n} = left {p, p} diag(values) right {p, n}, with falling values. Finding them
 * destroys the matrix. */
typedef struct lstsq_svd {
  double *matrix, *values, *left, *right;
} lstsq_svd;

/* A is {m, n}, b is {m, k}, and p is the lesser of m and n. All but the triangle is row-major. */
typedef struct lstsq_problem {
  lstsq_input a, b;
  lstsq_output out;
  int64_t systems; /* in the batch */
  int64_t m, n, k, p;
  double rcond;          /* negative to judge rank on columns of equal length */
  int64_t height, pitch; /* of the triangle */

  /* Only pointers into the working memory may follow: lstsq_narrow.cuh moves them as one list. */

  /* The results, until they are delivered. */
  double *solution, *residuals, *singular_values;
  int64_t *rank;
  double *flaw; /* NaN or infinity if the input holds one, else 0 */

  /* The first stage's results. `peaks` has the bits of each column's largest magnitude. The
   * triangle is column-major {height, n + k}, and a tall system's is junk below the diagonal. */
  uint64_t *peaks;
  double *triangle;

  /* The second stage's working memory. */
  lstsq_svd full, values_only;
  double *lengths;     /* {n}: of the triangle's columns */
  double *sides;       /* {p, k}: the triangle's right sides */
  double *projections; /* {p, k}: those, in the basis of the left singular vectors */
  double *rotations;   /* {p, p} */
  double *factors;     /* {p} */
  double *scores;      /* {n} */
  int64_t *pivots;     /* {p}: the column that each row was solved for, or -1 */
  struct lstsq_choices *choices;
} lstsq_problem;

typedef struct lstsq_choices {
  int top_exponent; /* of the largest column */
  bool equalised;   /* the full SVD is of columns of equal length, not of A itself */
} lstsq_choices;

/* Working memory. What fits in `near`, which is faster, goes there. With no `far`, only counts. */
typedef struct lstsq_room {
  char *near, *far;
  int64_t near_left, far_used;
} lstsq_room;

/* Takes `count` words of 8 bytes. */
SHARED void *lstsq_take(lstsq_room *room, int64_t count) {
  if (room->near && count * 8 <= room->near_left) {
    room->near_left -= count * 8;
    room->near += count * 8;
    return room->near - count * 8;
  }
  char *start = room->far ? room->far + room->far_used : room->far;
  room->far_used += (count * 8 + 255) & -256;
  return start;
}

/* Places the working memory for the `pitch` that the caller has set, the busiest first. Returns the
 * far bytes: a multiple of 256. */
SHARED int64_t lstsq_lay_out(lstsq_problem *s, lstsq_room room) {
  int64_t n = s->n, k = s->k, p = s->p;
  s->full.matrix = (double *)lstsq_take(&room, p * n);
  s->full.values = (double *)lstsq_take(&room, p);
  s->choices = (lstsq_choices *)lstsq_take(&room, (sizeof(lstsq_choices) + 7) / 8);
  s->rank = (int64_t *)lstsq_take(&room, 1);
  s->flaw = (double *)lstsq_take(&room, 1);
  s->peaks = (uint64_t *)lstsq_take(&room, n + k);
  s->solution = (double *)lstsq_take(&room, n * k);
  s->residuals = (double *)lstsq_take(&room, k);
  s->singular_values = (double *)lstsq_take(&room, p);
  s->triangle = (double *)lstsq_take(&room, s->pitch * (n + k));
  s->lengths = (double *)lstsq_take(&room, n);
  s->values_only.matrix = (double *)lstsq_take(&room, p * n);
  s->values_only.values = (double *)lstsq_take(&room, p);
  s->rotations = (double *)lstsq_take(&room, p <= LSTSQ_JACOBI_ROWS ? p * p : 0);
  s->full.left = (double *)lstsq_take(&room, p * p);
  s->full.right = (double *)lstsq_take(&room, p * n);
  s->sides = (double *)lstsq_take(&room, p * k);
  s->projections = (double *)lstsq_take(&room, p * k);
  s->factors = (double *)lstsq_take(&room, p);
  s->scores = (double *)lstsq_take(&room, n);
  s->pivots = (int64_t *)lstsq_take(&room, p);
  return room.far_used;
}

/* The same input, from a later system or row on. */
SHARED lstsq_input lstsq_from(lstsq_input x, int64_t system, int64_t row) {
  int64_t offset = system * x.system_stride + row * x.row_stride;
  if (x.data) x.data = (const char *)x.data + offset * (x.single ? 4 : 8);
  return x;
}

SHARED double lstsq_read(const lstsq_input *x, int64_t row, int64_t column) {
  int64_t i = row * x->row_stride + column * x->column_stride;
  return x->single ? ((const float *)x->data)[i] : ((const double *)x->data)[i];
}

SHARED double lstsq_element(const lstsq_problem *s, int64_t row, int64_t column) {
  return column < s->n ? lstsq_read(&s->a, row, column) : lstsq_read(&s->b, row, column - s->n);
}

/* These order magnitudes as numbers do, with NaN above infinity. */
SHARED uint64_t lstsq_magnitude_bits(double x) {
  return double_bits(x) << 1 >> 1;
}

SHARED bool lstsq_is_finite(double x) {
  return lstsq_magnitude_bits(x) < double_bits(INFINITY);
}

/* The triangle holds a column divided by 2 to this power, which is a normal number. */
SHARED int lstsq_peak_exponent(uint64_t peak) {
  int exponent = (int)(peak >> 52) - 1023;
  return exponent < -1022 ? -1022 : exponent > 1022 ? 1022 : exponent;
}

SHARED int lstsq_exponent(const lstsq_problem *s, int64_t column) {
  return lstsq_peak_exponent(s->peaks[column]);
}

/* 2 to a power of at most 1023, or 0 if that is not a normal number. */
SHARED double lstsq_power(int exponent) {
  return exponent < -1022 ? 0 : double_from_bits((uint64_t)(exponent + 1023) << 52);
}

/* 1 / x and 1 / sqrt(x), for normal numbers well within the range. On a GPU they refine the
 * hardware's estimate, without the branches for other cases that would lengthen a chain of them. */
SHARED double lstsq_per(double x) {
#ifdef __CUDA_ARCH__
  double y;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  double error = fma(-x, y, 1.0);
  return fma(y, fma(error, error, error), y);
#else
  return 1 / x;
#endif
}

SHARED double lstsq_per_root(double x) {
#ifdef __CUDA_ARCH__
  double y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  double error = fma(-x, y * y, 1.0);
  return fma(y * error, fma(error, 0.375, 0.5), y);
#else
  return 1 / sqrt(x);
#endif
}

/* What to multiply a column by, or 0 if it is not finite and must be replaced by zeros. */
SHARED double lstsq_scale(const lstsq_problem *s, int64_t column) {
  if (!lstsq_is_finite(double_from_bits(s->peaks[column]))) return 0;
  return lstsq_power(-lstsq_exponent(s, column));
}

#endif
