// A thread's values of one instruction, and how they move to and from memory.
#pragma once
#include "kernels/prelude.h"

#define DEVICE __device__ __forceinline__
#define EACH(lanes) _Pragma("unroll") for (int k = 0; k < (lanes); k++)

// A pack of one stands for a value that is the same in every lane.
template <class T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T lanes[N];
  DEVICE T &operator[](int k) {
    return lanes[N == 1 ? 0 : k];
  }
  DEVICE const T &operator[](int k) const {
    return lanes[N == 1 ? 0 : k];
  }
};

// To assume __isGlobal gives the same code, but is slow to compile.
template <class T> DEVICE T *global(uint64_t address) {
  T *pointer = (T *)address;
#ifdef __CUDA_ARCH__
  pointer = (T *)__cvta_global_to_generic(__cvta_generic_to_global(pointer));
#endif
  return pointer;
}

template <class T> DEVICE Pack<T, 1> scalar(uint64_t bits) {
  Pack<T, 1> value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T> DEVICE uint64_t bits_of(T value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}

// The one instruction that moves so many bytes.
template <int BYTES> struct Word { typedef uint4 type; };
template <> struct Word<8> { typedef uint2 type; };
template <> struct Word<4> { typedef uint32_t type; };
template <> struct Word<2> { typedef uint16_t type; };
template <> struct Word<1> { typedef uint8_t type; };

template <int N, class T> DEVICE Pack<T, N> load_aligned(const T *source) {
  typedef typename Word<sizeof(T) * N>::type W;
  W words[sizeof(T) * N / sizeof(W)];
  EACH(int(sizeof words / sizeof(W))) words[k] = ((const W *)source)[k];
  Pack<T, N> values;
  memcpy(&values, words, sizeof values);
  return values;
}

template <int N, class T, class Offset>
DEVICE Pack<T, N> load_strided(const T *source, Offset stride) {
  Pack<T, N> values;
  EACH(N) values[k] = source[k * stride];
  return values;
}

// Streamed stores are the first to leave the cache, which keeps it for what is read again.
template <int N, bool STREAMED, class T, int M>
DEVICE void store_aligned(T *target, const Pack<T, M> &given) {
  typedef typename Word<sizeof(T) * N>::type W;
  Pack<T, N> values;
  EACH(N) values[k] = given[k];
  W words[sizeof(T) * N / sizeof(W)];
  memcpy(words, &values, sizeof words);
  EACH(int(sizeof words / sizeof(W))) {
    if constexpr (STREAMED)
      __stcs((W *)target + k, words[k]);
    else
      ((W *)target)[k] = words[k];
  }
}

template <int N, class T, class Offset, int M>
DEVICE void store_strided(T *target, Offset stride, const Pack<T, M> &values) {
  EACH(N) target[k * stride] = values[k];
}

// Takes the last axis's index off `position`. The word holds the extent, and above it the
// multiplier that divides by it (Granlund and Montgomery, 1994) for positions below 2^31.
DEVICE int32_t split_off(uint32_t &position, uint64_t word) {
  uint32_t extent = (uint32_t)word, whole = position;
  position = (__umulhi(whole, (uint32_t)(word >> 32)) + whole) >> (32 - __clz(extent - 1));
  return whole - position * extent;
}

DEVICE int64_t split_off(uint64_t &position, uint64_t extent) {
  uint64_t whole = position;
  position /= extent;
  return whole - position * extent;
}
