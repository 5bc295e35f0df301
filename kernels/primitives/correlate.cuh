/* A correlation whose sums have a fixed order, for the type `element`. */
#include "kernels/primitives/correlate.h"

extern "C" __global__ void correlate(const correlate_arguments arguments) {
  const correlation &of = arguments.of;
  const element *signal = (const element *)of.signal, *taps = (const element *)of.taps;
  const int lanes = 1 << arguments.lane_bits, lane = (int)(thread_number() & (lanes - 1));
  const int64_t result = thread_number() >> arguments.lane_bits;
  const int64_t end = result < of.count ? correlation_end_tap(&of, result) : 0;
  element sum = 0;
  for (int64_t j = correlation_first_tap(&of, result) + lane; j < end; j += lanes)
    sum += taps[j] * signal[result + j - of.lead];
  for (int apart = 1; apart < lanes; apart *= 2) sum += __shfl_xor_sync(ALL_LANES, sum, apart);
  if (result < of.count && lane == 0) ((element *)of.results)[result] = sum;
}
