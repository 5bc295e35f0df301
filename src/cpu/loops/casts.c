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

/* How each kind becomes an integer. */
#define BOOL_TO_INTEGER(To, From, lowest, highest, a) a
#define UNSIGNED_TO_INTEGER BOOL_TO_INTEGER
#define SIGNED_TO_INTEGER BOOL_TO_INTEGER
#define FLOAT_TO_INTEGER SATURATE

/* Every cast that has a loop, as CAST(from, From, to, To, expression). */
#define TO_INTEGER(to, name, To, kind, digits, formats, CAST, from, From, CONVERT)                 \
  CAST(from, From, to, To,                                                                         \
       CONVERT(To, From, DTYPE_LOWEST(kind, digits), DTYPE_HIGHEST(kind, digits), a))
#define OF_NATIVE(from, name, From, kind, digits, formats, CAST)                                   \
  CAST(from, From, BOOL, uint8_t, a != 0)                                                          \
  DTYPE_INNER(INTEGERS)                                                                            \
  (TO_INTEGER, CAST, from, From, kind##_TO_INTEGER) CAST(from, From, FLOAT32, float, a)            \
      CAST(from, From, FLOAT64, double, a)
#define OF_NARROW(id, name, Bits, kind, digits, formats, CAST)                                     \
  CAST(id, Bits, FLOAT32, float, name##_to_float(a))                                               \
  CAST(FLOAT32, float, id, Bits, name##_from_float(a))                                             \
  CAST(FLOAT64, double, id, Bits, name##_from_float(narrow_to_odd(a)))
#define CASTS(CAST) DTYPE_OUTER(DTYPE_NATIVES(OF_NATIVE, CAST)) DTYPE_NARROW_FLOATS(OF_NARROW, CAST)

/* NOLINTBEGIN(bugprone-signed-char-misuse,cert-str34-c,misc-redundant-expression) */
CASTS(DEFINE_CAST)
/* NOLINTEND(bugprone-signed-char-misuse,cert-str34-c,misc-redundant-expression) */

#ifdef __F16C__
static void widen_by_f16c(void *out, const void *in, int count) {
  const uint16_t *narrow = in;
  float *wide = out;
  int k = 0;
  for (; k + 8 <= count; k += 8)
    _mm256_storeu_ps(wide + k, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(narrow + k))));
  for (; k < count; k++) wide[k] = _cvtsh_ss(narrow[k]);
}

static void narrow_by_f16c(void *out, const void *in, int count) {
  const float *wide = in;
  uint16_t *narrow = out;
  int k = 0;
  for (; k + 8 <= count; k += 8)
    _mm_storeu_si128((__m128i *)(narrow + k),
                     _mm256_cvtps_ph(_mm256_loadu_ps(wide + k), _MM_FROUND_TO_NEAREST_INT));
  for (; k < count; k++) narrow[k] = _cvtss_sh(wide[k], _MM_FROUND_TO_NEAREST_INT);
}
#endif

#define ADD_CAST(from, From, to, ...) loops->cast[NEAP_##from][NEAP_##to] = cast_##from##_##to;

void ISA_NAME(loops_add_casts)(cpu_loops *loops) {
  CASTS(ADD_CAST)
#ifdef __F16C__
  loops->cast[NEAP_FLOAT16][NEAP_FLOAT32] = widen_by_f16c;
  loops->cast[NEAP_FLOAT32][NEAP_FLOAT16] = narrow_by_f16c;
#endif
}
