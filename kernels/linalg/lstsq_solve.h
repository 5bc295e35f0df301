/* Solves a least-squares problem from its triangle. One CPU thread runs this, or one GPU block.
 * In order: lstsq_prepare; both SVDs; projections = transpose(left) sides; lstsq_weigh;
 * solution = transpose(right) projections; lstsq_finish; lstsq_deliver. */
#ifndef NEAP_KERNELS_LINALG_LSTSQ_SOLVE_H
#define NEAP_KERNELS_LINALG_LSTSQ_SOLVE_H

#include "kernels/linalg/lstsq.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __CUDACC_RTC__
/* Every count fits in 32 bits. Unrolling where it is not asked for would slow the compiler. */
#define SERIAL _Pragma("unroll 1") for
#define UNROLLED _Pragma("unroll") for
#define IN_PARALLEL(i, count) SERIAL (int i = threadIdx.x; i < (int)(count); i += blockDim.x)
#define BARRIER() __syncthreads()
#else
#define SERIAL for
#define IN_PARALLEL(i, count) for (int i = 0; i < (int)(count); i++)
#define BARRIER() ((void)0)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
#define ONCE IN_PARALLEL (once, 1)

#define LSTSQ_EPSILON 0x1p-52
/* Columns whose lengths are within this ratio gain little from being made equal. */
#define LSTSQ_SIMILAR 8

/* On a GPU each of these is dozens of instructions. One copy compiles much quicker than a dozen. */
SHARED_RARE double lstsq_shift(double x, int exponent) {
  return ldexp(x, exponent);
}

SHARED_OUTLINED double lstsq_divide(double x, double y) {
  return x / y;
}

/* The row of an element in a row-major matrix. */
SHARED_OUTLINED int lstsq_row_of(int at, int columns) {
  return (int)((unsigned)at / (unsigned)columns);
}

/* x times the scale of one column, over that of another. */
SHARED_OUTLINED double lstsq_rescale(const lstsq_problem *s, double x, int times, int over) {
  return lstsq_shift(x, lstsq_exponent(s, times) - lstsq_exponent(s, over));
}

SHARED double lstsq_entry(const lstsq_problem *s, int64_t row, int64_t column) {
  return s->m > s->n && row > column ? 0 : s->triangle[column * s->pitch + row];
}

/* The sum of squares in a column of the triangle, from row `first` down. */
SHARED_OUTLINED double lstsq_squares(const lstsq_problem *s, int first, int column) {
  double sum = 0;
  SERIAL (int i = first; i < s->height; i++)
    sum += lstsq_entry(s, i, column) * lstsq_entry(s, i, column);
  return sum;
}

SHARED_RARE lstsq_choices lstsq_choose(const lstsq_problem *s) {
  lstsq_choices choices = {-1022, false};
  double shortest = INFINITY, longest = 0;
  SERIAL (int j = 0; j < s->n; j++)
    if (lstsq_exponent(s, j) > choices.top_exponent) choices.top_exponent = lstsq_exponent(s, j);
  SERIAL (int j = 0; j < s->n; j++) {
    if (s->peaks[j] == 0) continue;
    double length = lstsq_shift(s->lengths[j], lstsq_exponent(s, j) - choices.top_exponent);
    shortest = fmin(shortest, length);
    longest = fmax(longest, length);
  }
  choices.equalised = s->rcond < 0 && longest > LSTSQ_SIMILAR * shortest;
  return choices;
}

/* Fills the matrices of both SVDs, and the right sides. After a flaw they are all zeros. */
SHARED void lstsq_prepare(const lstsq_problem *s) {
  int n = (int)s->n, k = (int)s->k;
  ONCE *s->flaw = 0;
  IN_PARALLEL (j, s->n) s->lengths[j] = s->peaks[j] ? sqrt(lstsq_squares(s, 0, j)) : 1;
  BARRIER();
  ONCE {
    /* Should a library's QR break down, an error is better than a rank of 0. */
    SERIAL (int j = 0; j < s->n; j++)
      if (!lstsq_is_finite(s->lengths[j])) *s->flaw = NAN;
    SERIAL (int j = (int)(s->n + s->k); j-- > 0;)
      if (lstsq_scale(s, j) == 0) *s->flaw = double_from_bits(s->peaks[j]);
    *s->choices = lstsq_choose(s);
  }
  BARRIER();
  bool sound = *s->flaw == 0;
  double *equal = s->choices->equalised ? s->full.matrix : s->values_only.matrix;
  double *plain = s->choices->equalised ? s->values_only.matrix : s->full.matrix;
  IN_PARALLEL (at, s->p * s->n) {
    int i = lstsq_row_of(at, n), j = at - i * n;
    double entry = lstsq_entry(s, i, j);
    equal[at] = sound ? lstsq_divide(entry, s->lengths[j]) : 0;
    plain[at] = sound ? lstsq_shift(entry, lstsq_exponent(s, j) - s->choices->top_exponent) : 0;
  }
  IN_PARALLEL (at, s->p * s->k) {
    int i = lstsq_row_of(at, k);
    s->sides[at] = sound ? lstsq_entry(s, i, n + (at - i * k)) : 0;
  }
}

/* Singular values up to this fraction of the largest count as zero. */
SHARED double lstsq_tolerance(const lstsq_problem *s) {
  return s->rcond >= 0 ? s->rcond : LSTSQ_EPSILON * (double)(s->m > s->n ? s->m : s->n);
}

SHARED int64_t lstsq_judge_rank(const lstsq_problem *s) {
  bool by_full = s->rcond >= 0 || s->choices->equalised;
  const double *values = by_full ? s->full.values : s->values_only.values;
  int64_t rank = 0;
  while (rank < s->p && values[rank] > lstsq_tolerance(s) * values[0] && s->full.values[rank] > 0)
    rank++;
  return rank;
}

/* ---- The shortest solution, where the columns have been made equal ----
 *
 * The SVD then gives the solution that is shortest in the scaled variables, which is not the one
 * wanted. It also gives `rank` equations that every solution meets: the rows of `right`, with the
 * projections as their right sides. These are solved for the variables of the longest columns,
 * turned into the caller's variables, and made orthogonal. On the way, entries as small as rounding
 * errors are set to zero, or the error in a long column would outweigh the whole of a short one.
 * The idea is from Hough and Vavasis, "Complete orthogonal decomposition for weighted least
 * squares" (1997). */

SHARED bool lstsq_needs_shortening(const lstsq_problem *s) {
  return s->choices->equalised && *s->rank < s->n;
}

/* Subtracts factors[i] times equation `from` from each equation i. */
SHARED_RARE void lstsq_subtract(const lstsq_problem *s, int from) {
  int n = (int)s->n, k = (int)s->k, rank = (int)*s->rank;
  double *rows = s->full.right, *sides = s->projections;
  BARRIER();
  SERIAL (int i = 0; i < rank; i++) {
    double factor = s->factors[i];
    if (factor == 0) continue;
    IN_PARALLEL (j, n) rows[i * n + j] -= factor * rows[from * n + j];
    IN_PARALLEL (c, k) sides[i * k + c] -= factor * sides[from * k + c];
  }
  BARRIER();
}

/* Zeroes the noise in the equations not yet solved. Gives the column of their largest entry in the
 * caller's variables, or -1 if nothing is left. */
SHARED_RARE int lstsq_pivot_column(const lstsq_problem *s) {
  double noise = fmax(lstsq_tolerance(s), 16 * LSTSQ_EPSILON) * s->full.values[0];
  IN_PARALLEL (j, s->n) s->scores[j] = 0;
  SERIAL (int i = 0; i < *s->rank; i++) {
    if (s->pivots[i] >= 0) continue;
    double *row = s->full.right + i * s->n;
    IN_PARALLEL (j, s->n) {
      if (fabs(row[j]) <= noise) row[j] = 0;
      if (fabs(row[j]) > s->scores[j]) s->scores[j] = fabs(row[j]);
    }
  }
  IN_PARALLEL (j, s->n) {
    double size = s->scores[j] * s->lengths[j];
    s->scores[j] = size > 0 ? log2(size) + lstsq_exponent(s, j) : -INFINITY;
  }
  BARRIER();
  int best = 0;
  SERIAL (int j = 1; j < s->n; j++)
    if (s->scores[j] > s->scores[best]) best = j;
  return s->scores[best] > -INFINITY ? best : -1;
}

SHARED int lstsq_pivot_row(const lstsq_problem *s, int column) {
  const double *entries = s->full.right + column;
  int best = -1;
  SERIAL (int i = 0; i < *s->rank; i++)
    if (s->pivots[i] < 0 && (best < 0 || fabs(entries[i * s->n]) > fabs(entries[best * s->n])))
      best = i;
  return best;
}

/* Gauss-Jordan elimination, on equations scaled so that all carry the same noise. */
SHARED void lstsq_eliminate(const lstsq_problem *s) {
  int n = (int)s->n, rank = (int)*s->rank;
  double *rows = s->full.right;
  IN_PARALLEL (at, rank * n) rows[at] *= s->full.values[lstsq_row_of(at, n)];
  IN_PARALLEL (i, rank) s->pivots[i] = -1;
  BARRIER();
  SERIAL (int step = 0; step < rank; step++) {
    int column = lstsq_pivot_column(s);
    if (column < 0) break;
    int row = lstsq_pivot_row(s, column);
    IN_PARALLEL (i, rank) {
      s->factors[i] = i == row ? 0 : lstsq_divide(rows[i * n + column], rows[row * n + column]);
    }
    lstsq_subtract(s, row);
    IN_PARALLEL (i, rank)
      if (i != row) rows[i * n + column] = 0;
    ONCE s->pivots[row] = column;
    BARRIER();
  }
}

/* Turns the equations into the caller's variables, with pivots of 1. The scaled ones, which cannot
 * underflow, are kept in `matrix` and `sides`. */
SHARED void lstsq_unscale_equations(const lstsq_problem *s) {
  int n = (int)s->n, k = (int)s->k;
  double *rows = s->full.right, *scaled = s->full.matrix;
  IN_PARALLEL (at, *s->rank * n) scaled[at] = rows[at];
  IN_PARALLEL (at, *s->rank * k) s->sides[at] = s->projections[at];
  BARRIER();
  SERIAL (int i = 0; i < *s->rank; i++) {
    bool solved = s->pivots[i] >= 0;
    int pivot = solved ? (int)s->pivots[i] : 0;
    double unit = solved ? lstsq_divide(1, scaled[i * n + pivot] * s->lengths[pivot]) : 0;
    IN_PARALLEL (j, n)
      rows[i * n + j] = lstsq_rescale(s, scaled[i * n + j] * s->lengths[j] * unit, j, pivot);
    IN_PARALLEL (c, k)
      s->projections[i * k + c] = lstsq_rescale(s, s->sides[i * k + c] * unit, n + c, pivot);
  }
  BARRIER();
}

SHARED double lstsq_dot(const double *a, const double *b, int64_t count) {
  double sum = 0;
  SERIAL (int i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

/* Gram-Schmidt, which is enough: the pivots make these rows well conditioned. Each right side
 * becomes its row's weight in the shortest solution. */
SHARED void lstsq_orthogonalise(const lstsq_problem *s) {
  int n = (int)s->n, k = (int)s->k, rank = (int)*s->rank;
  double *rows = s->full.right, *sides = s->projections;
  SERIAL (int from = 0; from < rank; from++) {
    if (s->pivots[from] < 0) continue;
    const double *row = &rows[from * n];
    double square = lstsq_dot(row, row, n);
    IN_PARALLEL (i, rank) {
      s->factors[i] = i > from ? lstsq_divide(lstsq_dot(&rows[i * n], row, n), square) : 0;
    }
    lstsq_subtract(s, from);
    IN_PARALLEL (c, k) sides[from * k + c] = lstsq_divide(sides[from * k + c], square);
  }
}

/* Finds each pivot's variable again from the others, so that the scaled equations hold. */
SHARED void lstsq_settle_pivots(const lstsq_problem *s) {
  int n = (int)s->n, k = (int)s->k;
  IN_PARALLEL (at, *s->rank * k) {
    int i = lstsq_row_of(at, k), c = at - i * k, pivot = (int)s->pivots[i];
    if (pivot < 0) continue;
    const double *row = &s->full.matrix[i * n];
    double rest = s->sides[at];
    SERIAL (int j = 0; j < n; j++) {
      if (j == pivot || row[j] == 0) continue;
      rest -= row[j] * s->lengths[j] * lstsq_rescale(s, s->solution[j * k + c], j, n + c);
    }
    s->solution[pivot * k + c] =
        lstsq_rescale(s, lstsq_divide(rest, row[pivot] * s->lengths[pivot]), n + c, pivot);
  }
}

/* ---- The results ---- */

SHARED void lstsq_report(const lstsq_problem *s, int64_t rank) {
  const double *values = s->choices->equalised ? s->values_only.values : s->full.values;
  ONCE *s->rank = rank;
  IN_PARALLEL (i, s->p)
    s->singular_values[i] = lstsq_shift(fabs(values[i]), s->choices->top_exponent);
  IN_PARALLEL (c, s->k) {
    double sum = lstsq_squares(s, (int)s->p, (int)s->n + c);
    SERIAL (int i = (int)rank; i < s->p; i++)
      sum += s->projections[i * s->k + c] * s->projections[i * s->k + c];
    s->residuals[c] = *s->flaw == 0 ? lstsq_shift(sum, 2 * lstsq_exponent(s, s->n + c)) : 0;
  }
}

/* Gives every result but the solution, and turns the projections into weights for `right`. */
SHARED void lstsq_weigh(const lstsq_problem *s) {
  int64_t rank = lstsq_judge_rank(s);
  lstsq_report(s, rank);
  BARRIER();
  IN_PARALLEL (at, s->p * s->k) {
    int i = lstsq_row_of(at, (int)s->k);
    if (i >= rank)
      s->projections[at] = 0;
    else if (!lstsq_needs_shortening(s))
      s->projections[at] = lstsq_divide(s->projections[at], s->full.values[i]);
  }
  if (!lstsq_needs_shortening(s)) return;
  lstsq_eliminate(s);
  lstsq_unscale_equations(s);
  lstsq_orthogonalise(s);
}

SHARED void lstsq_finish(const lstsq_problem *s) {
  if (lstsq_needs_shortening(s)) {
    lstsq_settle_pivots(s);
    return;
  }
  bool equalised = s->choices->equalised;
  IN_PARALLEL (at, s->n * s->k) {
    int j = lstsq_row_of(at, (int)s->k), c = at - j * (int)s->k;
    int exponent =
        lstsq_exponent(s, s->n + c) - (equalised ? lstsq_exponent(s, j) : s->choices->top_exponent);
    bool counts = *s->rank > 0 && s->peaks[j] != 0;
    double scaled = lstsq_divide(s->solution[at], equalised ? s->lengths[j] : 1);
    s->solution[at] = counts ? lstsq_shift(scaled, exponent) : 0;
  }
}

SHARED void lstsq_store(void *target, bool single, int64_t system, const double *values,
                        int64_t count) {
  IN_PARALLEL (i, count) {
    if (single)
      ((float *)target)[system * count + i] = (float)values[i];
    else
      ((double *)target)[system * count + i] = values[i];
  }
}

SHARED void lstsq_deliver(const lstsq_problem *s, int64_t system) {
  BARRIER();
  lstsq_store(s->out.solution, s->out.single, system, s->solution, s->n * s->k);
  lstsq_store(s->out.residuals, s->out.single, system, s->residuals, s->k);
  lstsq_store(s->out.singular_values, s->out.single, system, s->singular_values, s->p);
  ONCE s->out.rank[system] = *s->rank;
}

#endif
