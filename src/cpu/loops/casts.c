/* Conversions between types. */
#include "cpu/loops/loops.h"
#include "ir/dtype.h"
#include "kernels/scalar.h"
#ifdef __F16C__
#include <immintrin.h>
#endif

#define DEFINE_CAST(from, From, to, To, expression)                                                \
  static void cast_##from##_##to(void *out, const void *in, int count) {                           \
    INDEPENDENT for (int k = 0; k < count; k++) {                                                  \
      From a = ((const From *)in)[k];                                                              \
      ((To *)out)[k] = (To)(expression);                                                           \
    }                                                                                              \
  }

#define FROM_EACH(X)                                                                               \
  X(BOOL, uint8_t, PLAIN)                                                                          \
  X(INT8, int8_t, PLAIN)                                                                           \
  X(INT16, int16_t, PLAIN)                                                                         \
  X(INT32, int32_t, PLAIN)                                                                         \
  X(INT64, int64_t, PLAIN)                                                                         \
  X(UINT8, uint8_t, PLAIN)                                                                         \
  X(UINT16, uint16_t, PLAIN)                                                                       \
  X(UINT32, uint32_t, PLAIN)                                                                       \
  X(UINT64, uint64_t, PLAIN)                                                                       \
  X(FLOAT32, float, SATURATE)                                                                      \
  X(FLOAT64, double, SATURATE)
#define PLAIN(To, From, lowest, highest, a) a

#define DEFINE_TO_INTEGER(to, To, U, lowest, highest, from, From, CONVERT)                         \
  DEFINE_CAST(from, From, to, To, CONVERT(To, From, lowest, highest, a))
#define DEFINE_FROM(from, From, CONVERT)                                                           \
  DEFINE_CAST(from, From, BOOL, uint8_t, a != 0)                                                   \
  DTYPE_INTEGERS(DEFINE_TO_INTEGER, from, From, CONVERT)                                           \
  DEFINE_CAST(from, From, FLOAT32, float, a)                                                       \
  DEFINE_CAST(from, From, FLOAT64, double, a)

/* NOLINTBEGIN(bugprone-signed-char-misuse,cert-str34-c) */
FROM_EACH(DEFINE_FROM)
/* NOLINTEND(bugprone-signed-char-misuse,cert-str34-c) */
DEFINE_CAST(BFLOAT16, uint16_t, FLOAT32, float, bfloat16_to_float(a))
DEFINE_CAST(FLOAT32, float, BFLOAT16, uint16_t, bfloat16_from_float(a))
DEFINE_CAST(FLOAT64, double, BFLOAT16, uint16_t, bfloat16_from_float(narrow_to_odd(a)))
DEFINE_CAST(FLOAT64, double, FLOAT16, uint16_t, float16_from_float(narrow_to_odd(a)))

#ifdef __F16C__
static void cast_FLOAT16_FLOAT32(void *out, const void *in, int count) {
  const uint16_t *narrow = in;
  float *wide = out;
  int k = 0;
  for (; k + 8 <= count; k += 8)
    _mm256_storeu_ps(wide + k, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(narrow + k))));
  for (; k < count; k++) wide[k] = _cvtsh_ss(narrow[k]);
}

static void cast_FLOAT32_FLOAT16(void *out, const void *in, int count) {
  const float *wide = in;
  uint16_t *narrow = out;
  int k = 0;
  for (; k + 8 <= count; k += 8)
    _mm_storeu_si128((__m128i *)(narrow + k),
                     _mm256_cvtps_ph(_mm256_loadu_ps(wide + k), _MM_FROUND_TO_NEAREST_INT));
  for (; k < count; k++) narrow[k] = _cvtss_sh(wide[k], _MM_FROUND_TO_NEAREST_INT);
}
#else
DEFINE_CAST(FLOAT16, uint16_t, FLOAT32, float, float16_to_float(a))
DEFINE_CAST(FLOAT32, float, FLOAT16, uint16_t, float16_from_float(a))
#endif

#define ADD(from, to) loops->cast[NEAP_##from][NEAP_##to] = cast_##from##_##to;
#define ADD_TO_INTEGER(to, To, U, lowest, highest, from) ADD(from, to)
#define ADD_FROM(from, ...)                                                                        \
  ADD(from, BOOL) DTYPE_INTEGERS(ADD_TO_INTEGER, from) ADD(from, FLOAT32) ADD(from, FLOAT64)

void ISA_NAME(loops_add_casts)(cpu_loops *loops) {
  FROM_EACH(ADD_FROM)
  ADD(FLOAT16, FLOAT32)
  ADD(FLOAT32, FLOAT16)
  ADD(FLOAT64, FLOAT16)
  ADD(BFLOAT16, FLOAT32)
  ADD(FLOAT32, BFLOAT16)
  ADD(FLOAT64, BFLOAT16)
}
