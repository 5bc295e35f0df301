/* Prefix sums across a block of SCAN_BLOCK threads. */
#ifndef NEAP_KERNELS_SCAN_CUH
#define NEAP_KERNELS_SCAN_CUH

#include "kernels/scan.h"

template <class T> struct scanned { T before, total; };

/* Every thread of the block must call this. */
template <class T> SHARED scanned<T> scan_block(T value) {
  __shared__ T warp_totals[SCAN_WARPS];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  T through = value;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const T earlier = __shfl_up_sync(~0U, through, distance);
    if (lane >= distance) through += earlier;
  }
  if (lane == 31) warp_totals[warp] = through;
  __syncthreads();
  scanned<T> sums = {through - value, 0};
  for (unsigned other = 0; other < SCAN_WARPS; other++) {
    if (other < warp) sums.before += warp_totals[other];
    sums.total += warp_totals[other];
  }
  __syncthreads();
  return sums;
}

#endif
