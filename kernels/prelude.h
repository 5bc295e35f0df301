/* What lets one source serve as C on the host and as CUDA under NVRTC, which has no headers. */
#ifndef NEAP_KERNELS_PRELUDE_H
#define NEAP_KERNELS_PRELUDE_H

#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long long uint64_t;
#define INT64_MAX 0x7fffffffffffffffLL
#define INT64_MIN (-INT64_MAX - 1)
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define SHARED static __device__ __forceinline__
#define SHARED_RARE static __device__ __noinline__
#define SHARED_OUTLINED SHARED_RARE /* a copy for each use would be slow to compile */
#define SHARED_TABLE static __device__ const
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#define SHARED static inline __attribute__((always_inline, unused))
#define SHARED_RARE static __attribute__((noinline, unused))
#define SHARED_OUTLINED SHARED
#define SHARED_TABLE static const __attribute__((unused))
#endif

#define DEFINE_BIT_CAST(name, To, From)                                                            \
  SHARED To name(From from) {                                                                      \
    To to;                                                                                         \
    memcpy(&to, &from, sizeof to);                                                                 \
    return to;                                                                                     \
  }
DEFINE_BIT_CAST(float_bits, uint32_t, float)
DEFINE_BIT_CAST(double_bits, uint64_t, double)
DEFINE_BIT_CAST(float_from_bits, float, uint32_t)
DEFINE_BIT_CAST(double_from_bits, double, uint64_t)

#endif
