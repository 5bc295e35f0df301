/* Sorts short lines, and searches sorted ones. */
#include "kernels/sort/sort_key.cuh"

/* Where element `at` of a line lies, for an item of a block. Neighbouring threads take neighbours
 * in memory. */
struct few_place {
  unsigned item, at;
  int64_t start;
  bool present;
};

DEVICE few_place place_of(const sort_few_arguments &args, unsigned i) {
  const bool rows = args.inner == 1;
  const unsigned own = rows ? i >> args.row_bits : i & ((1U << args.line_bits) - 1);
  const unsigned at = rows ? i & ((1U << args.row_bits) - 1) : i >> args.line_bits;
  const int64_t line = ((int64_t)blockIdx.x << args.line_bits) + own;
  const int64_t outer = rows ? line : line / args.inner;
  return {(own << args.row_bits) + at, at, line + outer * (args.length - 1) * args.inner,
          line < args.lines && at < args.length};
}

/* Sorts short lines, several to a block. Positions break ties, which makes the network stable. */
extern "C" __global__ void __launch_bounds__(1024) sort_few(const sort_few_arguments args) {
  typedef decltype(key_of(0, 0)) key;
  __shared__ key keys[SORT_FEW];
  __shared__ uint16_t positions[SORT_FEW];
  if (is_skipped(args)) return;
  const word *values = (const word *)args.values;
  const unsigned count = 1U << (args.row_bits + args.line_bits);
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
    const few_place place = place_of(args, i);
    keys[place.item] =
        place.present ? key_of(values[place.start + place.at * args.inner], args.flip) : ~(key)0;
    positions[place.item] = place.at;
  }
  __syncthreads();
  sort_by_network(count, 1U << args.row_bits, [&](unsigned first, unsigned second) {
    const key a = keys[first], b = keys[second];
    const uint16_t at_a = positions[first], at_b = positions[second];
    if (a < b || (a == b && at_a < at_b)) return;
    keys[first] = b, keys[second] = a;
    positions[first] = at_b, positions[second] = at_a;
  });
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
    const few_place place = place_of(args, i);
    if (!place.present) continue;
    const int64_t target = place.start + place.at * args.inner, from = positions[place.item];
    if (args.positions)
      args.positions[target] = from + 1;
    else
      ((word *)args.sorted)[target] = values[place.start + from * args.inner];
  }
}

extern "C" __global__ void search(const search_arguments args) {
  if (is_skipped(args)) return;
  const word *sorted = (const word *)args.sorted;
  for (int64_t i = thread_number(); i < args.count; i += (int64_t)gridDim.x * blockDim.x) {
    const auto sought = key_of(((const word *)args.values)[i], args.flip);
    int64_t before = 0;
    for (int64_t left = args.length; left > 0; left /= 2) {
      const auto middle = key_of(__ldg(sorted + (before + left / 2) * args.stride), args.flip);
      if (middle < sought || (args.right && middle == sought)) before += left - left / 2;
    }
    args.positions[i] = before + 1;
  }
}
