/* Counts the values in each bin. The source that includes this defines `element`, `edge`, `real`,
 * and COUNT_BY_EDGES: 0 where each value is its own bin. */
#include "kernels/primitives/count.h"

#if COUNT_BY_EDGES
DEFINE_BINNING(binning, edge, real)
#else
struct binning {
  int64_t bins;
};
DEVICE binning binning_of(const edge *, int64_t bins) {
  return {bins};
}
DEVICE int64_t binning_bin(const binning *by, edge value) {
  return value >= 1 && value <= by->bins ? value - 1 : -1;
}
#endif

template <class Add>
DEVICE void count_all(const count_arguments &args, const edge *edges, Add add) {
  const binning by = binning_of(edges, args.bins);
  visit_all((const element *)args.values, args.length, thread_number(),
            (int64_t)gridDim.x * COUNT_BLOCK, [&](element value) {
              const auto bin = binning_bin(&by, (edge)value);
              if (bin >= 0) add(bin);
            });
}

/* Each block counts by itself. Lanes use different copies of a count, so as not to collide. */
extern "C" __global__ void __launch_bounds__(COUNT_BLOCK, 4) count_few(const count_arguments args) {
  __shared__ uint32_t counts[COUNT_FEW_BINS];
  __shared__ edge edges[COUNT_BY_EDGES ? COUNT_FEW_BINS + 1 : 1];
  if (is_skipped(args)) return;
  const unsigned bins = (unsigned)args.bins, copies = 1U << args.copy_bits;
  for (unsigned i = threadIdx.x; i < bins * copies; i += COUNT_BLOCK) counts[i] = 0;
  for (unsigned i = threadIdx.x; COUNT_BY_EDGES && i <= bins; i += COUNT_BLOCK)
    edges[i] = ((const edge *)args.edges)[i];
  __syncthreads();
  uint32_t *own = counts + (threadIdx.x & (copies - 1));
  count_all(args, edges, [&](unsigned bin) { atomicAdd(own + bin * copies, 1U); });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins; bin += COUNT_BLOCK) {
    uint64_t count = 0;
    for (unsigned i = 0; i < copies; i++)
      count += counts[bin * copies + ((bin + i) & (copies - 1))];
    if (gridDim.x == 1)
      args.counts[bin] = count;
    else if (count)
      atomicAdd(&args.counts[bin], count);
  }
}

extern "C" __global__ void __launch_bounds__(COUNT_BLOCK) count_many(const count_arguments args) {
  if (is_skipped(args)) return;
  count_all(args, (const edge *)args.edges,
            [&](int64_t bin) { atomicAdd(&args.counts[bin], (uint64_t)1); });
}
