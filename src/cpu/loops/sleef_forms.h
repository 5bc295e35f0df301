/* SLEEF's functions, accurate to 1 ULP, for the instruction set being compiled. */
#ifndef NEAP_CPU_LOOPS_SLEEF_FORMS_H
#define NEAP_CPU_LOOPS_SLEEF_FORMS_H

#include <sleef.h>

#if defined(__AVX512F__)
typedef __m512 float_vector;
typedef __m512d double_vector;
#define SLEEF_FLOATS(name) Sleef_##name##f16_u10avx512f
#define SLEEF_DOUBLES(name) Sleef_##name##d8_u10avx512f
#elif defined(__AVX2__)
typedef __m256 float_vector;
typedef __m256d double_vector;
#define SLEEF_FLOATS(name) Sleef_##name##f8_u10avx2
#define SLEEF_DOUBLES(name) Sleef_##name##d4_u10avx2
#elif defined(__SSE2__)
typedef __m128 float_vector;
typedef __m128d double_vector;
#define SLEEF_FLOATS(name) Sleef_##name##f4_u10sse2
#define SLEEF_DOUBLES(name) Sleef_##name##d2_u10sse2
#elif defined(__aarch64__)
typedef float32x4_t float_vector;
typedef float64x2_t double_vector;
#define SLEEF_FLOATS(name) Sleef_##name##f4_u10advsimd
#define SLEEF_DOUBLES(name) Sleef_##name##d2_u10advsimd
#else
typedef float float_vector;
typedef double double_vector;
#define SLEEF_FLOATS(name) Sleef_##name##f_u10
#define SLEEF_DOUBLES(name) Sleef_##name##_u10
#endif

#endif
