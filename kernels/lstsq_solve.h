/* Solves a least-squares problem from its triangle. One CPU thread runs this, or one GPU block.
 * In order: lstsq_prepare; both SVDs; projections = transpose(left) sides; lstsq_weigh;
 * solution = transpose(right) projections; lstsq_finish; lstsq_deliver. */
#ifndef NEAP_KERNELS_LSTSQ_SOLVE_H
#define NEAP_KERNELS_LSTSQ_SOLVE_H

#include "kernels/lstsq.h"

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

/* One copy of ldexp is much quicker to compile than a dozen. */
SHARED_RARE double lstsq_shift(double x, int exponent) {
  return ldexp(x, exponent);
}

SHARED double lstsq_entry(const lstsq_problem *s, int64_t row, int64_t column) {
  return s->m > s->n && row > column ? 0 : s->triangle[column * s->pitch + row];
}

/* The sum of squares in a column of the triangle, from row `first` down. */
SHARED double lstsq_squares(const lstsq_problem *s, int64_t first, int64_t column) {
  double sum = 0;
  SERIAL (int i = (int)first; i < s->height; i++)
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
    int64_t j = at % (int)s->n;
    double entry = lstsq_entry(s, at / (int)s->n, j);
    equal[at] = sound ? entry / s->lengths[j] : 0;
    plain[at] = sound ? lstsq_shift(entry, lstsq_exponent(s, j) - s->choices->top_exponent) : 0;
  }
  IN_PARALLEL (at, s->p * s->k) {
    s->sides[at] = sound ? lstsq_entry(s, at / (int)s->k, s->n + at % (int)s->k) : 0;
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
SHARED_RARE void lstsq_subtract(const lstsq_problem *s, int64_t from) {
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
SHARED_RARE int64_t lstsq_pivot_column(const lstsq_problem *s) {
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
  int64_t best = 0;
  SERIAL (int j = 1; j < s->n; j++)
    if (s->scores[j] > s->scores[best]) best = j;
  return s->scores[best] > -INFINITY ? best : -1;
}

SHARED int64_t lstsq_pivot_row(const lstsq_problem *s, int64_t column) {
  const double *entries = s->full.right + column;
  int64_t best = -1;
  SERIAL (int i = 0; i < *s->rank; i++)
    if (s->pivots[i] < 0 && (best < 0 || fabs(entries[i * s->n]) > fabs(entries[best * s->n])))
      best = i;
  return best;
}

/* Gauss-Jordan elimination, on equations scaled so that all carry the same noise. */
SHARED void lstsq_eliminate(const lstsq_problem *s) {
  int n = (int)s->n, rank = (int)*s->rank;
  double *rows = s->full.right;
  IN_PARALLEL (at, rank * n) rows[at] *= s->full.values[at / n];
  IN_PARALLEL (i, rank) s->pivots[i] = -1;
  BARRIER();
  SERIAL (int step = 0; step < rank; step++) {
    int64_t column = lstsq_pivot_column(s);
    if (column < 0) break;
    int64_t row = lstsq_pivot_row(s, column);
    IN_PARALLEL (i, rank) {
      s->factors[i] = i == row ? 0 : rows[i * n + column] / rows[row * n + column];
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
    int64_t pivot = s->pivots[i];
    double unit = pivot < 0 ? 0 : 1 / (scaled[i * n + pivot] * s->lengths[pivot]);
    int exponent = pivot < 0 ? 0 : lstsq_exponent(s, pivot);
    IN_PARALLEL (j, n) {
      double entry = scaled[i * n + j] * s->lengths[j] * unit;
      rows[i * n + j] = lstsq_shift(entry, lstsq_exponent(s, j) - exponent);
    }
    IN_PARALLEL (c, k) {
      double side = s->sides[i * k + c] * unit;
      s->projections[i * k + c] = lstsq_shift(side, lstsq_exponent(s, n + c) - exponent);
    }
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
  int64_t n = s->n;
  SERIAL (int from = 0; from < *s->rank; from++) {
    if (s->pivots[from] < 0) continue;
    const double *row = s->full.right + from * n;
    double square = lstsq_dot(row, row, n);
    IN_PARALLEL (i, *s->rank) {
      s->factors[i] = i > from ? lstsq_dot(s->full.right + i * n, row, n) / square : 0;
    }
    lstsq_subtract(s, from);
    IN_PARALLEL (c, s->k) s->projections[from * s->k + c] /= square;
  }
}

/* Finds each pivot's variable again from the others, so that the scaled equations hold. */
SHARED void lstsq_settle_pivots(const lstsq_problem *s) {
  int n = (int)s->n, k = (int)s->k;
  IN_PARALLEL (at, *s->rank * k) {
    int64_t c = at % k, pivot = s->pivots[at / k];
    if (pivot < 0) continue;
    const double *row = s->full.matrix + at / k * n;
    int exponent = lstsq_exponent(s, n + c);
    double rest = s->sides[at];
    SERIAL (int j = 0; j < n; j++) {
      if (j == pivot || row[j] == 0) continue;
      rest -= row[j] * s->lengths[j] *
              lstsq_shift(s->solution[j * k + c], lstsq_exponent(s, j) - exponent);
    }
    s->solution[pivot * k + c] =
        lstsq_shift(rest / (row[pivot] * s->lengths[pivot]), exponent - lstsq_exponent(s, pivot));
  }
}

/* ---- The results ---- */

SHARED void lstsq_report(const lstsq_problem *s, int64_t rank) {
  const double *values = s->choices->equalised ? s->values_only.values : s->full.values;
  ONCE *s->rank = rank;
  IN_PARALLEL (i, s->p)
    s->singular_values[i] = lstsq_shift(fabs(values[i]), s->choices->top_exponent);
  IN_PARALLEL (c, s->k) {
    double sum = lstsq_squares(s, s->p, s->n + c);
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
    if (at / (int)s->k >= rank)
      s->projections[at] = 0;
    else if (!lstsq_needs_shortening(s))
      s->projections[at] /= s->full.values[at / (int)s->k];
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
    int64_t j = at / (int)s->k;
    int exponent = lstsq_exponent(s, s->n + at % (int)s->k) -
                   (equalised ? lstsq_exponent(s, j) : s->choices->top_exponent);
    bool counts = *s->rank > 0 && s->peaks[j] != 0;
    s->solution[at] =
        counts ? lstsq_shift(s->solution[at] / (equalised ? s->lengths[j] : 1), exponent) : 0;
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
