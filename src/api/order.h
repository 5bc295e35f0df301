/* Running totals, sorting, searching and counting. */
#ifndef NEAP_API_ORDER_H
#define NEAP_API_ORDER_H

#include "neap.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Running totals ---- */

/* NULL `axis` runs over all the elements in row-major order, and gives a vector. The default type
 * is that of a sum. With `include_initial`, the result starts with the total of nothing. */
NEAP_API neap_status neap_cumsum(const neap_array *x, const int64_t *axis, neap_dtype dtype,
                                 bool include_initial, neap_array **out);
NEAP_API neap_status neap_cumprod(const neap_array *x, const int64_t *axis, neap_dtype dtype,
                                  bool include_initial, neap_array **out);

/* ---- Sorting and searching ---- */

/* Both are stable. NaN comes last in either direction, and -0 equals 0. */
NEAP_API neap_status neap_sort(const neap_array *x, int64_t axis, bool descending,
                               neap_array **out);
NEAP_API neap_status neap_argsort(const neap_array *x, int64_t axis, bool descending,
                                  neap_array **out);
/* The position at which each value would enter an ascending vector: before its equals, or with
 * `right` after them. `sorter` is NULL, or the positions that put the vector in order. */
NEAP_API neap_status neap_searchsorted(const neap_array *sorted, const neap_array *values,
                                       bool right, const neap_array *sorter, neap_array **out);
/* Waits. Gives the indices of the non-zero elements, in one vector for each axis of `x`. */
NEAP_API neap_status neap_nonzero(const neap_array *x, neap_array **out);

typedef enum neap_requirement {
  NEAP_REQUIRE_ASCENDING, /* a vector that never falls, and holds no NaN */
  NEAP_REQUIRE_FRACTIONS  /* from 0 to 1 */
} neap_requirement;
/* Queues a check of the values, whose failure is a NEAP_ERROR_DATA when the work runs. The message
 * starts with `operation_name`, which must outlive the context. */
NEAP_API neap_status neap_require(const neap_array *x, neap_requirement requirement,
                                  const char *operation_name);

/* ---- Counting ---- */

/* Element k of the result counts the value k, or sums its weights if those are not NULL. A value
 * outside 1 to `length` is a NEAP_ERROR_DATA when the work runs, and is counted nowhere. */
NEAP_API neap_status neap_bincount(const neap_array *x, const neap_array *weights, int64_t length,
                                   neap_array **out);

typedef struct neap_bins {
  const neap_array *edges; /* or NULL, for `count` equal bins */
  int64_t count;
  const double *range; /* the first and the last edge; or NULL, for the extremes of the data */
} neap_bins;
/* Gives the counts and the edges. A bin holds its lower edge, and the last its upper edge too.
 * `weights` may be NULL. */
NEAP_API neap_status neap_histogram(const neap_array *x, const neap_bins *bins,
                                    const neap_array *weights, bool density, neap_array *out[2]);
/* The edges alone. */
NEAP_API neap_status neap_histogram_bin_edges(const neap_array *x, const neap_bins *bins,
                                              neap_array **out);

#ifdef __cplusplus
}
#endif
#endif
