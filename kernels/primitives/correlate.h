/* Taps that slide along a signal, for both devices. */
#ifndef NEAP_KERNELS_PRIMITIVES_CORRELATE_H
#define NEAP_KERNELS_PRIMITIVES_CORRELATE_H

#include "kernels/prelude.h"

/* results[i] is the sum of taps[j] * signal[i + j - lead], over the j at which both exist. Zeros in
 * place of the others would make NaN of an infinite tap. */
typedef struct correlation {
  void *results;
  const void *signal, *taps;
  int64_t count, length, tap_count, lead;
} correlation;

SHARED int64_t correlation_first_tap(const correlation *of, int64_t result) {
  return result < of->lead ? of->lead - result : 0;
}

SHARED int64_t correlation_end_tap(const correlation *of, int64_t result) {
  const int64_t left = of->length + of->lead - result;
  return left < of->tap_count ? left : of->tap_count;
}

typedef struct correlate_arguments {
  correlation of;
  int32_t lane_bits; /* so many threads of a warp share a result, as a power of two */
} correlate_arguments;

#endif
