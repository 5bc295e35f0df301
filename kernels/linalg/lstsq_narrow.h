/* Least squares in one pass, for tall systems of few columns: what the two devices share.
 *
 * The rows of [A b] are dealt out to parts. Each part keeps the triangle R of the QR factors of the
 * rows that it has seen, and absorbs a tile X of new rows by Householder reflections of [R; X]. As
 * R is triangular, the reflection that clears column j of X touches only row j of R, and needs only
 * the products of that column with the later ones. In the end the triangles are absorbed, as rows,
 * into one. See Demmel, Grigori, Hoemmen and Langou, "Communication-optimal parallel and sequential
 * QR and LU factorizations" (2012).
 *
 * A part holds each column divided by a power of two near its peak so far, and divides again when
 * the peak rises. That is exact, but for entries far below the column's rounding errors. */
#ifndef NEAP_KERNELS_LINALG_LSTSQ_NARROW_H
#define NEAP_KERNELS_LINALG_LSTSQ_NARROW_H

#include "kernels/linalg/lstsq_solve.h"

#define LSTSQ_NARROW 64
/* A tile's column whose square is below this is dropped, before underflow can spoil a reflection.
 */
#define LSTSQ_NEGLIGIBLE 0x1p-900

SHARED bool lstsq_is_narrow(int64_t m, int64_t n, int64_t k) {
  return m >= n && n > 0 && n + k <= LSTSQ_NARROW;
}

/* `width` rows of a triangle, with zeros below the diagonal; then a row of the columns' peaks, as
 * in lstsq_problem, or lesser values with their exponents. It starts as all zeros. */
typedef struct lstsq_part {
  double *rows;
  int width, pitch;
} lstsq_part;

SHARED int64_t lstsq_part_words(int64_t width, int64_t pitch) {
  return (width + 1) * pitch;
}

SHARED uint64_t *lstsq_part_peaks(lstsq_part part) {
  return (uint64_t *)(part.rows + (int64_t)part.width * part.pitch);
}

/* ---- Reflections ---- */

typedef struct lstsq_reflection {
  double growth;   /* of the diagonal entry, which is never negative */
  double per_norm; /* 1 over its new value */
  double per_sum;  /* 1 over the sum of its old and new values */
} lstsq_reflection;

/* `square` is that of the tile's column. If that is negligible, the reflection does nothing. */
SHARED lstsq_reflection lstsq_reflection_for(double diagonal, double square) {
  double total = diagonal * diagonal + square, per_norm = lstsq_per_root(total);
  double per_sum = lstsq_per(diagonal + total * per_norm);
  lstsq_reflection reflection = {square * per_sum, per_norm, per_sum}, none = {0, 0, 0};
  return square >= LSTSQ_NEGLIGIBLE ? reflection : none;
}

/* Updates an entry in the triangle's row, given the product of the tile's column below it with the
 * one being cleared. Returns the multiple of the latter to take from the former. Adding the change
 * alone keeps the rounding errors of many tiles small. */
SHARED double lstsq_reflect(lstsq_reflection reflection, double *entry, double product) {
  double old = *entry;
  *entry = old + (product - reflection.growth * old) * reflection.per_norm;
  return (old + *entry) * reflection.per_sum;
}

/* ---- Solving a system of full rank ----
 *
 * In order: lstsq_adopt; the values alone of the `full` SVD; lstsq_substitute. If either returns
 * false, kernels/linalg/lstsq_solve.h takes over from its start. */

SHARED int lstsq_top_exponent(const lstsq_problem *s) {
  int top = -1022;
  SERIAL (int j = 0; j < s->n; j++) top = lstsq_exponent(s, j) > top ? lstsq_exponent(s, j) : top;
  return top;
}

/* Takes over the last part, and fills the SVD's matrix. Returns whether the input was finite. */
SHARED bool lstsq_adopt(const lstsq_problem *s, lstsq_part part) {
  int n = (int)s->n, width = part.width;
  IN_PARALLEL (at, (width + 1) * width) {
    int i = at / width, j = at % width;
    if (i < width)
      s->triangle[j * width + i] = part.rows[i * part.pitch + j];
    else
      s->peaks[j] = lstsq_part_peaks(part)[j];
  }
  BARRIER();
  bool finite = true;
  SERIAL (int j = 0; j < width; j++) finite &= s->peaks[j] < double_bits(INFINITY);
  int top = lstsq_top_exponent(s);
  IN_PARALLEL (at, n * n) {
    int i = at / n, j = at % n;
    s->full.matrix[at] = s->triangle[j * width + i] * lstsq_power(lstsq_exponent(s, j) - top);
  }
  ONCE s->choices->top_exponent = top;
  BARRIER();
  return finite;
}

/* Making columns equal raises the condition number by a factor of at most the root of n (van der
 * Sluis, 1969), so with that margin the rank is full however it is judged. */
SHARED bool lstsq_is_surely_full(const lstsq_problem *s) {
  double margin = s->rcond < 0 ? sqrt((double)s->n) : 1;
  return s->full.values[s->n - 1] > margin * lstsq_tolerance(s) * s->full.values[0];
}

/* Back substitution in the scaled variables, a column of the triangle at a time. It leaves each
 * variable multiplied by its diagonal entry. */
SHARED void lstsq_sweep_back(const lstsq_problem *s) {
  int n = (int)s->n, k = (int)s->k, width = n + k;
  const double *triangle = s->triangle;
  double *x = s->solution;
  IN_PARALLEL (at, n * k) x[at] = triangle[(n + at % k) * width + at / k];
  SERIAL (int j = n - 1; j > 0; j--) {
    const double *column = &triangle[j * width];
    double per_diagonal = lstsq_per(column[j]);
    BARRIER();
    IN_PARALLEL (at, j * k) x[at] -= column[at / k] * (x[j * k + at % k] * per_diagonal);
  }
  BARRIER();
}

/* Gives all the results and returns true, unless the rank may not be full. */
SHARED bool lstsq_substitute(const lstsq_problem *s) {
  int n = (int)s->n, k = (int)s->k;
  if (!lstsq_is_surely_full(s)) return false;
  lstsq_sweep_back(s);
  IN_PARALLEL (at, n * k) {
    int j = at / k, exponent = lstsq_exponent(s, n + at % k) - lstsq_exponent(s, j);
    s->solution[at] = lstsq_shift(s->solution[at] / s->triangle[j * (n + k) + j], exponent);
  }
  IN_PARALLEL (c, k)
    s->residuals[c] = lstsq_shift(lstsq_squares(s, n, n + c), 2 * lstsq_exponent(s, n + c));
  IN_PARALLEL (i, n)
    s->singular_values[i] = s->full.values[i] * lstsq_power(s->choices->top_exponent);
  ONCE {
    *s->rank = n;
    *s->flaw = 0;
  }
  return true;
}

#endif
