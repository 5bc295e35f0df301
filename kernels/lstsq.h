/* A least-squares problem, and the memory that solving it takes, on either device.
 *
 * The first stage scales each column of [A b] by a power of two, so that no square overflows, and
 * reduces a tall system to a triangle by QR. Each device has its own. The second stage solves from
 * the triangle. It is kernels/lstsq_solve.h, around two SVDs and two products by the device. */
#ifndef NEAP_KERNELS_LSTSQ_H
#define NEAP_KERNELS_LSTSQ_H

#include "kernels/prelude.h"

#define LSTSQ_BLOCK 256
/* The largest problem that kernels/jacobi.cuh is given. */
#define LSTSQ_JACOBI_ROWS 48
#define LSTSQ_JACOBI_COLUMNS 512

typedef struct lstsq_input {
  const void *data;
  int64_t row_stride, column_stride;
  bool single; /* float32, not float64 */
} lstsq_input;

/* matrix {p, n} = left {p, p} diag(values) right {p, n}, with falling values. Finding them
 * destroys the matrix. */
typedef struct lstsq_svd {
  double *matrix, *values, *left, *right;
} lstsq_svd;

/* A is {m, n}, b is {m, k}, and p is the lesser of m and n. All but the triangle is row-major. */
typedef struct lstsq_problem {
  lstsq_input a, b;
  int64_t m, n, k, p;
  double rcond; /* negative to judge rank on columns of equal length */

  double *solution, *residuals, *singular_values;
  int64_t *rank;
  double *flaw; /* NaN or infinity if the input holds one, else 0 */

  /* The first stage's results. `peaks` has the bits of each column's largest magnitude. The
   * triangle is column-major {height, n + k}, and a tall system's is junk below the diagonal. */
  uint64_t *peaks;
  double *triangle;
  int64_t height, pitch;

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

/* One step of the GPU's first stage: rows of [A b] go below the `kept` rows of the triangle. */
typedef struct lstsq_batch {
  lstsq_problem problem;
  int64_t first, rows, kept;
} lstsq_batch;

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
SHARED int lstsq_exponent(const lstsq_problem *s, int64_t column) {
  int exponent = (int)(s->peaks[column] >> 52) - 1023;
  return exponent < -1022 ? -1022 : exponent > 1022 ? 1022 : exponent;
}

/* What to multiply a column by, or 0 if it is not finite and must be replaced by zeros. */
SHARED double lstsq_scale(const lstsq_problem *s, int64_t column) {
  if (!lstsq_is_finite(double_from_bits(s->peaks[column]))) return 0;
  return double_from_bits((uint64_t)(1023 - lstsq_exponent(s, column)) << 52);
}

#endif
