/* Results of a correlation. A few taps slide over a block of results that stays in registers. Many
 * taps, and those that stick out, give each result as a dot product. */
#include "kernels/primitives/correlate.h"
#include "base/thresholds.h"
#include "cpu/loops/isa.h"
#include "cpu/loops/loops.h"

static bool can_slide(const correlation *of, int64_t first, int64_t end) {
  return of->tap_count <= CORRELATE_MOST_SLID_TAPS && first + LANES <= end &&
         correlation_first_tap(of, first) == 0 &&
         correlation_end_tap(of, first + LANES - 1) == of->tap_count;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_CORRELATION(id, T)                                                                  \
  static inline T dot_##id(const T *a, const T *b, int64_t count) {                                \
    T total = 0;                                                                                   \
    int64_t j = 0;                                                                                 \
    if (count >= LANES) {                                                                          \
      T sums[LANES] = {0};                                                                         \
      for (; j + LANES <= count; j += LANES)                                                       \
        for (int n = 0; n < LANES; n++) sums[n] += a[j + n] * b[j + n];                            \
      for (int n = 0; n < LANES / 4; n++)                                                          \
        total +=                                                                                   \
            (sums[n] + sums[n + LANES / 2]) + (sums[n + LANES / 4] + sums[n + 3 * LANES / 4]);     \
    }                                                                                              \
    for (; j < count; j++) total += a[j] * b[j];                                                   \
    return total;                                                                                  \
  }                                                                                                \
                                                                                                   \
  static inline void slide_##id(T *results, const T *signal, const T *taps, int64_t count) {       \
    T sums[LANES] = {0};                                                                           \
    for (int64_t j = 0; j < count; j++)                                                            \
      for (int n = 0; n < LANES; n++) sums[n] += taps[j] * signal[j + n];                          \
    for (int n = 0; n < LANES; n++) results[n] = sums[n];                                          \
  }                                                                                                \
                                                                                                   \
  static void correlate_##id(const correlation *of, int64_t first, int64_t end) {                  \
    const T *signal = of->signal, *taps = of->taps;                                                \
    T *results = of->results;                                                                      \
    for (int64_t i = first; i < end;) {                                                            \
      const int64_t tap = correlation_first_tap(of, i);                                            \
      const T *under = signal + (i + tap - of->lead);                                              \
      if (can_slide(of, i, end)) {                                                                 \
        slide_##id(results + i, under, taps, of->tap_count);                                       \
        i += LANES;                                                                                \
      } else {                                                                                     \
        results[i] = dot_##id(taps + tap, under, correlation_end_tap(of, i) - tap);                \
        i++;                                                                                       \
      }                                                                                            \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

TYPES_OF_PRODUCTS(DEFINE_CORRELATION)

void ISA_NAME(loops_add_correlations)(cpu_loops *loops) {
#define ADD_TYPE(id, T) loops->correlate[NEAP_##id] = correlate_##id;
  TYPES_OF_PRODUCTS(ADD_TYPE)
}
