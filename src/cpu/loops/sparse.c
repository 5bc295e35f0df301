/* Rows of a sparse product. */
#include "kernels/linalg/sparse.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/loops/isa.h"
#include "cpu/loops/loops.h"

/* Whether to ask ahead for the elements of x, as can be done until the entries run out. */
static bool prefetch_pays(const sparse_product *of, int64_t element_bytes, int64_t last_entry) {
  return of->width * element_bytes >= SPARSE_LEAST_PREFETCHED_BYTES &&
         last_entry + SPARSE_PREFETCH_DISTANCE < of->entries;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_BY_VECTOR(name, T, I, prefetches)                                                   \
  static inline T name##_term(const T *values, const I *columns, const T *x, int64_t k) {          \
    if (prefetches) __builtin_prefetch(&x[columns[k + SPARSE_PREFETCH_DISTANCE]]);                 \
    return values[k] * x[columns[k]];                                                              \
  }                                                                                                \
                                                                                                   \
  static void name(const sparse_product *of, int64_t first, int64_t end) {                         \
    const T *values = of->values, *x = of->x;                                                      \
    const I *starts = of->starts, *columns = of->columns;                                          \
    T *product = of->product;                                                                      \
    for (int64_t row = first, k = starts[first]; row < end; row++) {                               \
      const int64_t stop = starts[row + 1];                                                        \
      T total = 0;                                                                                 \
      if (stop - k >= SPARSE_LONG_ROW) {                                                           \
        T sums[4] = {0};                                                                           \
        for (; k + 4 <= stop; k += 4)                                                              \
          for (int n = 0; n < 4; n++) sums[n] += name##_term(values, columns, x, k + n);           \
        total = (sums[0] + sums[1]) + (sums[2] + sums[3]);                                         \
      }                                                                                            \
      for (; k < stop; k++) total += name##_term(values, columns, x, k);                           \
      product[row] = total;                                                                        \
    }                                                                                              \
  }

#define DEFINE_BY_MATRIX(name, T, I)                                                               \
  static void name(const sparse_product *of, int64_t first, int64_t end) {                         \
    const I *starts = of->starts, *columns = of->columns;                                          \
    const int64_t count = of->count;                                                               \
    for (int64_t row = first; row < end; row++) {                                                  \
      T *totals = (T *)of->product + row * count;                                                  \
      for (int64_t n = 0; n < count; n++) totals[n] = 0;                                           \
      for (int64_t k = starts[row]; k < starts[row + 1]; k++) {                                    \
        const T value = ((const T *)of->values)[k], *x = (const T *)of->x + columns[k] * count;    \
        INDEPENDENT for (int64_t n = 0; n < count; n++) totals[n] += value * x[n];                 \
      }                                                                                            \
    }                                                                                              \
  }

#define DEFINE_PRODUCT(name, T, I)                                                                 \
  DEFINE_BY_VECTOR(name##_by_vector, T, I, false)                                                  \
  DEFINE_BY_VECTOR(name##_by_far_vector, T, I, true)                                               \
  DEFINE_BY_MATRIX(name##_by_matrix, T, I)                                                         \
  static void name(const sparse_product *of, int64_t first, int64_t end) {                         \
    const I *starts = of->starts;                                                                  \
    if (of->count > 1)                                                                             \
      name##_by_matrix(of, first, end);                                                            \
    else if (prefetch_pays(of, sizeof(T), starts[end]))                                            \
      name##_by_far_vector(of, first, end);                                                        \
    else                                                                                           \
      name##_by_vector(of, first, end);                                                            \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_TYPE(id, T)                                                                         \
  DEFINE_PRODUCT(narrow_##id, T, int32_t) DEFINE_PRODUCT(wide_##id, T, int64_t)
TYPES_OF_PRODUCTS(DEFINE_TYPE)

void ISA_NAME(loops_add_sparse)(cpu_loops *loops) {
#define ADD_TYPE(id, T)                                                                            \
  loops->sparse[NEAP_##id][false] = narrow_##id;                                                   \
  loops->sparse[NEAP_##id][true] = wide_##id;
  TYPES_OF_PRODUCTS(ADD_TYPE)
}
