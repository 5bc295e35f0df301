/* What the hand-written kernels share. */
#pragma once
#include "kernels/pack.cuh"
#include "kernels/scalar.h"

#define ALL_LANES 0xffffffffU

/* Narrow floats that convert as the other types do. */
#define DEFINE_NARROW(id, name, Bits, ...)                                                         \
  struct name {                                                                                    \
    Bits bits;                                                                                     \
    name() = default;                                                                              \
    DEVICE explicit name(double a) : bits(name##_from_float(narrow_to_odd(a))) {}                  \
    DEVICE operator float() const {                                                                \
      return name##_to_float(bits);                                                                \
    }                                                                                              \
  };
DTYPE_NARROW_FLOATS(DEFINE_NARROW, )

template <class Arguments> DEVICE bool is_skipped(const Arguments &args) {
  return args.predicate && !*args.predicate;
}

DEVICE int64_t thread_number() {
  return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* Calls visit(value) for each value, in no fixed order, in one of `threads` threads. There must be
 * at least 16, for the ragged ends. */
template <class T, class Visit>
DEVICE void visit_all(const T *values, int64_t length, int64_t thread, int64_t threads,
                      Visit visit) {
  constexpr int RUN = 16 / sizeof(T), DEPTH = RUN > 4 ? 1 : 2;
  const int64_t head = min(length, (int64_t)((0 - (uint64_t)values) % 16 / sizeof(T)));
  const int64_t runs = (length - head) / RUN, tail = head + runs * RUN;
  for (int64_t run = thread; run < runs; run += DEPTH * threads) {
    Pack<T, RUN> loaded[DEPTH];
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      if (run + d * threads < runs)
        loaded[d] = load_aligned<RUN>(values + head + (run + d * threads) * RUN);
    }
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      if (run + d * threads < runs) EACH(RUN) visit(loaded[d][k]);
    }
  }
  if (thread < head) visit(values[thread]);
  if (tail + thread < length) visit(values[tail + thread]);
}

/* A bitonic network, by which a block sorts each `row` of `count` items in shared memory. Both are
 * powers of two. order(i, j) must leave the lesser of those two items at i. */
template <class Order> DEVICE void sort_by_network(unsigned count, unsigned row, Order order) {
  for (unsigned merged = 2; merged <= row; merged *= 2) {
    for (unsigned distance = merged / 2; distance > 0; distance /= 2) {
      for (unsigned pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
        const unsigned low = 2 * pair - (pair & (distance - 1));
        const unsigned first = low & merged & (row - 1) ? low + distance : low;
        order(first, first ^ distance);
      }
      /* Up to a distance of 32, each warp keeps to its own items. */
      if (distance > 32 || (distance == 1 && (merged > 32 || merged == row)))
        __syncthreads();
      else
        __syncwarp();
    }
  }
}
