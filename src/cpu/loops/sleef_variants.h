/* SLEEF's functions, for the instruction set being compiled. */
#ifndef NEAP_CPU_LOOPS_SLEEF_VARIANTS_H
#define NEAP_CPU_LOOPS_SLEEF_VARIANTS_H

#include <sleef.h>

#if defined(__AVX512F__)
typedef __m512 float_vector;
typedef __m512d double_vector;
#define SLEEF_FLOATS(name, accuracy) Sleef_##name##f16_##accuracy##avx512f
#define SLEEF_DOUBLES(name, accuracy) Sleef_##name##d8_##accuracy##avx512f
#elif defined(__AVX2__)
typedef __m256 float_vector;
typedef __m256d double_vector;
#define SLEEF_FLOATS(name, accuracy) Sleef_##name##f8_##accuracy##avx2
#define SLEEF_DOUBLES(name, accuracy) Sleef_##name##d4_##accuracy##avx2
#elif defined(__SSE2__)
typedef __m128 float_vector;
typedef __m128d double_vector;
#define SLEEF_FLOATS(name, accuracy) Sleef_##name##f4_##accuracy##sse2
#define SLEEF_DOUBLES(name, accuracy) Sleef_##name##d2_##accuracy##sse2
#elif defined(__aarch64__)
typedef float32x4_t float_vector;
typedef float64x2_t double_vector;
#define SLEEF_FLOATS(name, accuracy) Sleef_##name##f4_##accuracy##advsimd
#define SLEEF_DOUBLES(name, accuracy) Sleef_##name##d2_##accuracy##advsimd
#else
typedef float float_vector;
typedef double double_vector;
#define SLEEF_FLOATS(name, accuracy) Sleef_##name##f_##accuracy
#define SLEEF_DOUBLES(name, accuracy) Sleef_##name##_##accuracy
#endif

#endif
