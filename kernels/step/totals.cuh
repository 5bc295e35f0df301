// Running results of reductions. Merging is commutative, and the order of merges is fixed by the
// launch's shape, so every run gives the same bits.
#pragma once
#include "kernels/pack.cuh"
#include "kernels/scalar.h"

template <class T> DEVICE T shuffled(T value, int distance) {
  return (T)__shfl_xor_sync(~0U, +value, distance);
}

template <class T> DEVICE T highest() {
  if constexpr ((T)0.5 != 0)
    return INFINITY;
  else
    return (T)-1 > 0 ? (T)-1 : (T)(~0ULL >> (65 - 8 * sizeof(T)));
}

template <class T> DEVICE T lowest() {
  if constexpr ((T)0.5 != 0)
    return -INFINITY;
  else
    return (T)~highest<T>();
}

// A Combiner for each fold in the table.
#define LOWEST lowest<T>()
#define HIGHEST highest<T>()
#define NONE(a, b) a
#define COMBINER(id, rule, identity, integer, real)                                                \
  struct Combiner_##id {                                                                           \
    template <class T> static DEVICE T none() {                                                    \
      return identity;                                                                             \
    }                                                                                              \
    template <class T> static DEVICE T combine(T a, T b) {                                         \
      if constexpr ((T)0.5 != 0)                                                                   \
        return real(a, b);                                                                         \
      else                                                                                         \
        return integer(a, b);                                                                      \
    }                                                                                              \
  };
#include "kernels/reductions.def"
#undef LOWEST
#undef HIGHEST
#undef NONE

template <class Combiner, class T> struct Fold {
  T value;
  static DEVICE Fold none() {
    return {Combiner::template none<T>()};
  }
  DEVICE void merge(const Fold &other) {
    value = Combiner::combine(value, other.value);
  }
  DEVICE Fold across(int distance) const {
    return {shuffled(value, distance)};
  }
};

template <class T> struct Mean {
  T sum, scaled_sum;
  static DEVICE Mean none() {
    return {0, 0};
  }
  DEVICE void add(T a) {
    if (fabs(a) > MEAN_BOUND)
      scaled_sum += a * MEAN_SCALE;
    else
      sum += a;
  }
  DEVICE void merge(const Mean &other) {
    sum += other.sum;
    scaled_sum += other.scaled_sum;
  }
  DEVICE Mean across(int distance) const {
    return {shuffled(sum, distance), shuffled(scaled_sum, distance)};
  }
  DEVICE T over(T count) const {
    return mean_of(sum, scaled_sum, count);
  }
};

template <class T> struct Norm {
  squares total;
  static DEVICE Norm none() {
    return {{0, SQUARES_FIRST_SCALE}};
  }
  DEVICE void add(T a) {
    if (fabs(a * total.scale) > SQUARES_BOUND)
      total = squares_rescale(total, squares_scale_for(fabs(a), SQUARES_BOUND));
    T scaled = a * total.scale;
    total.sum += scaled * scaled;
  }
  DEVICE void merge(const Norm &other) {
    total = squares_merge(total, other.total);
  }
  DEVICE Norm across(int distance) const {
    return {{shuffled(total.sum, distance), shuffled(total.scale, distance)}};
  }
  DEVICE T root() const {
    return squares_root(total);
  }
  DEVICE T packed(double count) const {
    return squares_pack(total, count);
  }
};

// NaN beats any number.
template <bool LEAST, class T> DEVICE bool beats(T a, T b) {
  return (LEAST ? a < b : a > b) || (a != a && b == b);
}

template <bool LEAST, class T> struct Extreme {
  T value;
  static DEVICE Extreme none() {
    return {LEAST ? highest<T>() : lowest<T>()};
  }
  DEVICE void merge(const Extreme &other) {
    if (beats<LEAST>(other.value, value)) value = other.value;
  }
  DEVICE Extreme across(int distance) const {
    return {shuffled(value, distance)};
  }
};

template <bool LEAST, class T> struct Search {
  T value;
  int64_t position;
  static DEVICE Search none() {
    return {Extreme<LEAST, T>::none().value, INT64_MAX};
  }
  DEVICE void merge(const Search &other) {
    if (beats<LEAST>(other.value, value) ||
        (!beats<LEAST>(value, other.value) && other.position < position))
      *this = other;
  }
  DEVICE Search across(int distance) const {
    return {shuffled(value, distance), shuffled(position, distance)};
  }
};

// The threads of a block that share an output: `size` of them, `spacing` apart.
struct Group {
  uint32_t size, spacing, member;
  uint64_t *exchange; // shared memory, two words a thread

  // Leaves the group's total with its first member. Every thread of the block must call it.
  template <class Total> DEVICE void combine(Total &total) const {
    uint32_t end = size * spacing, distance = spacing;
    for (; distance < end && distance < 32; distance *= 2) total.merge(total.across(distance));
    if (distance >= end) return;
    Total *totals = (Total *)exchange;
    // Neighbours in one group hold the same total by now, so one for each warp will do.
    uint32_t shift = spacing == 1 ? 5 : 0, place = threadIdx.x >> shift;
    if (threadIdx.x == place << shift) totals[place] = total;
    __syncthreads();
    if (member == 0)
      for (uint32_t at = distance; at < end; at += distance)
        total.merge(totals[place + (at >> shift)]);
    __syncthreads();
  }
};
