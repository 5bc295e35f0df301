// What NVRTC gives every source, in host C++. Standard headers would triple the time to compile.
#include "abi.h"

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
// A module's thread-local block is thus its shared memory, which the driver swaps between blocks.
#define __shared__ thread_local

using size_t = decltype(sizeof 0);
using standin_u64 = unsigned long long;

#pragma GCC visibility push(default)
extern "C" {
standin_thread_state standin_state;
thread_local char standin_shared_anchor;
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
int printf(const char *, ...);
}
#pragma GCC visibility pop

template <class Arguments> constexpr unsigned standin_argument_bytes(void (*)(const Arguments &)) {
  return sizeof(Arguments);
}
constexpr unsigned standin_launch_bounds(unsigned threads = 1024, unsigned = 0) {
  return threads;
}

#ifdef STANDIN_REPORTS_MISALIGNMENT
// The call that -fsanitize=alignment makes, taken here so that no sanitizer runtime is needed.
struct standin_source_location {
  const char *file;
  unsigned line;
};
extern "C" void __ubsan_handle_type_mismatch_v1_abort(void *where, void *) {
  const auto *location = static_cast<const standin_source_location *>(where);
  standin_state.services.misaligned(location->file, location->line);
}
#endif

// ---- Threads ----

#define threadIdx (static_cast<const standin_dim &>(standin_state.thread_index))
#define blockIdx (static_cast<const standin_dim &>(standin_state.block_index))
#define blockDim (static_cast<const standin_dim &>(standin_state.block_size))
#define gridDim (static_cast<const standin_dim &>(standin_state.grid_size))
constexpr int warpSize = 32;

#define __syncthreads_count(predicate) standin_state.services.barrier((predicate) != 0)
#define __syncthreads_or(predicate) int(__syncthreads_count(predicate) != 0)
#define __syncthreads_and(predicate) int(__syncthreads_count(!(predicate)) == 0)
#define __syncthreads() void(__syncthreads_count(0))
#define __nanosleep(nanoseconds) (void(nanoseconds), standin_state.services.sleep())
#define __threadfence_block() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define __threadfence() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define __threadfence_system() __atomic_thread_fence(__ATOMIC_SEQ_CST)

template <class To, class From> inline To standin_bit_cast(From from) {
  To to = 0;
  __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

// ---- Warps ----

inline void __syncwarp(unsigned mask = ~0u) {
  standin_state.services.warp(STANDIN_BALLOT, mask, 0, 0);
}
inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return standin_state.services.warp(STANDIN_BALLOT, mask, predicate != 0, 0);
}
inline int __any_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
inline int __all_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}
template <class T> unsigned __match_any_sync(unsigned mask, T value) {
  return standin_state.services.warp(STANDIN_MATCH, mask, standin_bit_cast<standin_u64>(value), 0);
}

inline unsigned standin_lane() {
  return threadIdx.x % warpSize;
}
template <class T> auto standin_shuffle(unsigned mask, T value, unsigned lane) {
  const auto bits = standin_bit_cast<standin_u64>(+value);
  return standin_bit_cast<decltype(+value)>(
      standin_state.services.warp(STANDIN_SHUFFLE, mask, bits, lane));
}
template <class T> auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return standin_shuffle(mask, value, (standin_lane() & -width) | (source & (width - 1)));
}
template <class T> auto __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  const unsigned lane = standin_lane(), source = lane ^ bits;
  return standin_shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}
template <class T> auto __shfl_up_sync(unsigned mask, T value, unsigned by, int width = warpSize) {
  const unsigned lane = standin_lane();
  return standin_shuffle(mask, value, lane % width >= by ? lane - by : lane);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned by, int width = warpSize) {
  const unsigned lane = standin_lane();
  return standin_shuffle(mask, value, lane % width + by < width ? lane + by : lane);
}

// ---- Memory ----

#define STANDIN_VECTORS(name, T)                                                                   \
  struct alignas(2 * sizeof(T)) name##2 {                                                          \
    T x, y;                                                                                        \
  };                                                                                               \
  struct alignas(16) name##4 {                                                                     \
    T x, y, z, w;                                                                                  \
  };
STANDIN_VECTORS(int, int)
STANDIN_VECTORS(uint, unsigned)
STANDIN_VECTORS(float, float)
STANDIN_VECTORS(double, double)
STANDIN_VECTORS(longlong, long long)
STANDIN_VECTORS(ulonglong, standin_u64)
#define make_uint2(x, y) (uint2{unsigned(x), unsigned(y)})
#define make_uint4(x, y, z, w) (uint4{unsigned(x), unsigned(y), unsigned(z), unsigned(w)})

template <class T> struct standin_same { using type = T; };
template <class T> inline T __ldg(const T *address) {
  return *address;
}
template <class T> inline void __stwb(T *address, typename standin_same<T>::type value) {
  *address = value;
}
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __ldcv __ldg
#define __stcg __stwb
#define __stcs __stwb
#define __stwt __stwb

// Threads switch only where they wait, so a plain update is atomic.
#define STANDIN_ATOMIC(name, update)                                                               \
  template <class T> T name(T *address, typename standin_same<T>::type value) {                    \
    const T old = *address;                                                                        \
    *address = (update);                                                                           \
    return old;                                                                                    \
  }
STANDIN_ATOMIC(atomicAdd, old + value)
STANDIN_ATOMIC(atomicSub, old - value)
STANDIN_ATOMIC(atomicMin, value < old ? value : old)
STANDIN_ATOMIC(atomicMax, value > old ? value : old)
STANDIN_ATOMIC(atomicExch, value)
STANDIN_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
STANDIN_ATOMIC(atomicAnd, (old & value))
STANDIN_ATOMIC(atomicOr, old | value)
template <class T>
T atomicCAS(T *address, typename standin_same<T>::type expected,
            typename standin_same<T>::type value) {
  return *address == expected ? atomicExch(address, value) : *address;
}

// ---- Bits ----

#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
inline int __clz(int x) {
  return x ? __builtin_clz(x) : 32;
}
inline int __clzll(long long x) {
  return x ? __builtin_clzll(x) : 64;
}
inline unsigned __umulhi(unsigned a, unsigned b) {
  return standin_u64(a) * b >> 32;
}
inline standin_u64 __umul64hi(standin_u64 a, standin_u64 b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}
#define __int_as_float standin_bit_cast<float, int>
#define __uint_as_float standin_bit_cast<float, unsigned>
#define __float_as_int standin_bit_cast<int, float>
#define __float_as_uint standin_bit_cast<unsigned, float>
#define __longlong_as_double standin_bit_cast<double, long long>
#define __double_as_longlong standin_bit_cast<long long, double>

// ---- Mathematics ----

// Templates cost almost nothing until they are used. An integer argument counts as a double.
#define STANDIN_MATH(name, doubles, floats)                                                        \
  extern "C" __attribute__((visibility("default"))) double name doubles;                           \
  extern "C" __attribute__((visibility("default"))) float name##f floats;                          \
  template <class... T, class = standin_all_floats<T...>> inline float name(T... x) {              \
    return name##f(x...);                                                                          \
  }
#define STANDIN_MATH1(name) STANDIN_MATH(name, (double), (float))
#define STANDIN_MATH2(name) STANDIN_MATH(name, (double, double), (float, float))
template <bool> struct standin_require {};
template <> struct standin_require<true> { using type = void; };
template <class... T>
using standin_all_floats = typename standin_require<(__is_same(T, float) && ...)>::type;

// clang-format off
STANDIN_MATH1(fabs) STANDIN_MATH1(sqrt) STANDIN_MATH1(cbrt) STANDIN_MATH1(exp) STANDIN_MATH1(exp2)
STANDIN_MATH1(exp10) STANDIN_MATH1(expm1) STANDIN_MATH1(log) STANDIN_MATH1(log2)
STANDIN_MATH1(log10) STANDIN_MATH1(log1p) STANDIN_MATH1(sin) STANDIN_MATH1(cos) STANDIN_MATH1(tan)
STANDIN_MATH1(asin) STANDIN_MATH1(acos) STANDIN_MATH1(atan) STANDIN_MATH1(sinh) STANDIN_MATH1(cosh)
STANDIN_MATH1(tanh) STANDIN_MATH1(asinh) STANDIN_MATH1(acosh) STANDIN_MATH1(atanh)
STANDIN_MATH1(erf) STANDIN_MATH1(erfc) STANDIN_MATH1(lgamma) STANDIN_MATH1(tgamma)
STANDIN_MATH1(floor) STANDIN_MATH1(ceil) STANDIN_MATH1(trunc) STANDIN_MATH1(rint)
STANDIN_MATH1(round) STANDIN_MATH1(nearbyint)
STANDIN_MATH2(pow) STANDIN_MATH2(atan2) STANDIN_MATH2(hypot) STANDIN_MATH2(fmod)
STANDIN_MATH2(remainder) STANDIN_MATH2(fmin) STANDIN_MATH2(fmax) STANDIN_MATH2(copysign)
STANDIN_MATH2(nextafter)
STANDIN_MATH(fma, (double, double, double), (float, float, float))
// clang-format on

#define isnan __builtin_isnan
#define isinf(x) bool(__builtin_isinf(x))
#define isfinite __builtin_isfinite
#define signbit(x) bool(__builtin_signbit(x))
#define ldexp __builtin_ldexp
#define ldexpf __builtin_ldexpf
#define scalbn __builtin_scalbn
#define frexp __builtin_frexp
#define ilogb __builtin_ilogb
#define llabs __builtin_llabs
#define rsqrtf(x) (1 / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))

                                                        template <class T>
                                                        inline T abs(T x) {
  return x <= 0 ? 0 - x : x;
}
// As CUDA's do, these prefer a number to NaN.
template <class A, class B> inline auto min(A a, B b) {
  return b < a || a != a ? b : a;
}
template <class A, class B> inline auto max(A a, B b) {
  return b > a || a != a ? b : a;
}
