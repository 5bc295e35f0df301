/* A loop for each row of kernels/ops.def and kernels/faults.def, and each type that it takes. */
#include "cpu/loops/exp_float.h"
#include "cpu/loops/loops.h"
#include "cpu/loops/sleef_variants.h"
#include "ir/dtype.h"
#include "kernels/scalar.h"
#include <tgmath.h>

/* One expression serves all types, so it holds comparisons that some of them make constant. */
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-local-typedefs"
#pragma GCC diagnostic ignored "-Wunused-variable"

/* Which types a rule lets an operation compute in. */
#define ON_BITS_ONLY(X, id, arity, rule, integer, real) DTYPE_INTEGERS(X, id, arity, rule, integer)
#define ON_REALS(X, id, arity, rule, integer, real) DTYPE_NATIVE_FLOATS(X, id, arity, rule, real)
#define ON_LOGIC(X, id, arity, rule, integer, real)                                                \
  DTYPE_MASKS(X, id, arity, rule, integer) DTYPE_INTEGERS(X, id, arity, rule, integer)
#define TYPES_ANY(...) ON_LOGIC(__VA_ARGS__) ON_REALS(__VA_ARGS__)
#define TYPES_SIGNS(...) ON_BITS_ONLY(__VA_ARGS__) ON_REALS(__VA_ARGS__)
#define TYPES_NUMBERS TYPES_SIGNS
#define TYPES_QUOTIENT ON_REALS
#define TYPES_REAL ON_REALS
#define TYPES_LOGIC ON_LOGIC
#define TYPES_SHIFT ON_BITS_ONLY
#define TYPES_COMPARE TYPES_ANY
#define TYPES_CHOICE TYPES_ANY

/* NOLINTBEGIN(bugprone-*,misc-redundant-expression,clang-analyzer-deadcode.*,cert-str34-c) */
#define TYPE_IF(condition, A, B) __typeof__(__builtin_choose_expr(condition, (A)0, (B)0))

#define MAP_LANES(lanes, arity, expression)                                                        \
  INDEPENDENT for (int k = 0; k < (lanes); k++) {                                                  \
    First a = as[k];                                                                               \
    T b = (arity) > 1 ? bs[k] : 0, c = (arity) > 2 ? cs[k] : 0;                                    \
    Result value = (Result)(expression);                                                           \
    results[k] = BITS == 1 ? (Result)(value != 0) : value;                                         \
  }

#define DEFINE_MAP(type, name, Element, kind, digits, formats, id, arity, rule, expression)        \
  static void map_##id##_##type(void *out, const void *const *in, unsigned moving, int count) {    \
    typedef Element T;                                                                             \
    typedef TYPE_IF(sizeof(T) == 8, uint64_t, uint32_t) U;                                         \
    typedef TYPE_IF(RULE_##rule == RULE_CHOICE, uint8_t, T) First;                                 \
    typedef TYPE_IF(RULE_##rule == RULE_COMPARE, uint8_t, T) Result;                               \
    enum {                                                                                         \
      BITS = KIND_##kind == KIND_BOOL ? 1 : 8 * (int)sizeof(T),                                    \
      SIGNED = DTYPE_HAS_SIGN(kind)                                                                \
    };                                                                                             \
    const First *as = in[0];                                                                       \
    const T *bs = in[1], *cs = in[2];                                                              \
    Result *results = out;                                                                         \
    for (; count >= LANES; count -= LANES, results += LANES) {                                     \
      MAP_LANES(LANES, arity, expression)                                                          \
      as += moving & 1 ? LANES : 0;                                                                \
      if ((arity) > 1) bs += moving & 2 ? LANES : 0;                                               \
      if ((arity) > 2) cs += moving & 4 ? LANES : 0;                                               \
    }                                                                                              \
    MAP_LANES(count &(LANES - 1), arity, expression)                                               \
  }

/* The tail also goes through the vector form, whose last bit may differ from the scalar one's.
 * SLEEF overflows early, and loses digits of lgamma near its zeros: there, libm is asked. */
#define NEEDS_LIBM(id, a, result)                                                                  \
  (((result) == INFINITY) | ((result) == -INFINITY) | (-(OP_##id == OP_LGAMMA) & ((a) < 0)))
#undef lgamma
#define lgamma(a) lgammal_r(a, &(int){0}) /* the plain one writes a global */
#define DEFINE_MATH(type, T, Vector, id, arity, sleef, libm)                                       \
  static inline Vector math_##id##_##type(Vector a, Vector b) {                                    \
    Vector result = CALL_##arity(sleef, a, b);                                                     \
    if (!ANY_LANE(NEEDS_LIBM(id, a, result))) return result;                                       \
    T as[sizeof a / sizeof(T)], bs[sizeof a / sizeof(T)], results[sizeof a / sizeof(T)];           \
    memcpy(as, &a, sizeof a);                                                                      \
    memcpy(bs, &b, sizeof b);                                                                      \
    memcpy(results, &result, sizeof result);                                                       \
    for (size_t k = 0; k < sizeof a / sizeof(T); k++)                                              \
      if (NEEDS_LIBM(id, as[k], results[k])) results[k] = CALL_##arity(libm, as[k], bs[k]);        \
    memcpy(&result, results, sizeof result);                                                       \
    return result;                                                                                 \
  }                                                                                                \
  static void map_##id##_##type(void *out, const void *const *in, unsigned moving, int count) {    \
    enum { WIDTH = sizeof(Vector) / sizeof(T) };                                                   \
    const T *as = in[0], *bs = in[(arity)-1];                                                      \
    int step_a = moving & 1 ? WIDTH : 0, step_b = moving >> ((arity)-1) & 1 ? WIDTH : 0;           \
    T *results = out;                                                                              \
    Vector a, b, result;                                                                           \
    for (; count >= WIDTH; count -= WIDTH, results += WIDTH, as += step_a, bs += step_b) {         \
      memcpy(&a, as, sizeof a);                                                                    \
      memcpy(&b, bs, sizeof b);                                                                    \
      result = math_##id##_##type(a, b);                                                           \
      memcpy(results, &result, sizeof result);                                                     \
    }                                                                                              \
    if (!count) return;                                                                            \
    a = b = (Vector){0} + 1;                                                                       \
    memcpy(&a, as, count * sizeof(T));                                                             \
    memcpy(&b, bs, count * sizeof(T));                                                             \
    result = math_##id##_##type(a, b);                                                             \
    memcpy(results, &result, count * sizeof(T));                                                   \
  }
#define ANY_LANE(mask)                                                                             \
  __extension__({                                                                                  \
    __auto_type lanes = (mask);                                                                    \
    uint64_t words[(sizeof lanes + 7) / 8] = {0}, any = 0;                                         \
    memcpy(words, &lanes, sizeof lanes);                                                           \
    for (size_t word = 0; word < sizeof words / 8; word++) any |= words[word];                     \
    any != 0;                                                                                      \
  })
#define CALL_1(function, a, b) function(a)
#define CALL_2(function, a, b) function(a, b)

#define OP(id, name, arity, rule, cost, traits, integer, real, ...)                                \
  TYPES_##rule(DEFINE_MAP, id, arity, rule, integer, real)
#define MATH(id, name, arity, rule, cost, function, accuracy, ...)                                 \
  DEFINE_MATH(FLOAT32, float, float_vector, id, arity, SLEEF_FLOATS(function, accuracy), function) \
  DEFINE_MATH(FLOAT64, double, double_vector, id, arity, SLEEF_DOUBLES(function, accuracy),        \
              function)
#include "kernels/ops.def"

#ifdef __FMA__
DEFINE_MAP(FLOAT32, , float, FLOAT, , , INLINE_EXP, 1, REAL, exp_float(a))
#endif

typedef int64_t INT64_element;
typedef double FLOAT64_element;
#define FAULT(id, type, condition, message)                                                        \
  static bool check_##id(const void *as, const void *bs, int count) {                              \
    int64_t found = 0;                                                                             \
    for (int k = 0; k < count; k++) {                                                              \
      type##_element a = ((const type##_element *)as)[k], b = ((const type##_element *)bs)[k];     \
      found |= (condition);                                                                        \
    }                                                                                              \
    return found;                                                                                  \
  }
#include "kernels/faults.def"
/* NOLINTEND(bugprone-*,misc-redundant-expression,clang-analyzer-deadcode.*,cert-str34-c) */

#define ADD_MAP(type, name, T, kind, digits, formats, id, ...)                                     \
  loops->map[OP_##id][NEAP_##type] = map_##id##_##type;

void ISA_NAME(loops_add_maps)(cpu_loops *loops) {
#define OP(id, name, arity, rule, ...) TYPES_##rule(ADD_MAP, id, arity, rule, , )
#define MATH(id, ...) DTYPE_NATIVE_FLOATS(ADD_MAP, id, )
#include "kernels/ops.def"
#define FAULT(id, ...) loops->check[FAULT_##id] = check_##id;
#include "kernels/faults.def"
#define SAMPLER(id, name, ...) loops->draw[SAMPLER_##id] = ISA_NAME(draw_##name##_block);
#include "kernels/samplers.def"
#ifdef __FMA__
  loops->map[OP_EXP][NEAP_FLOAT32] = map_INLINE_EXP_FLOAT32;
#endif
  /* A choice only moves bits. */
  for (neap_dtype dtype = 0; dtype < NEAP_DTYPE_COUNT; dtype++)
    if (dtype_is_narrow(dtype))
      loops->map[OP_WHERE][dtype] = loops->map[OP_WHERE][dtype_as_bits(dtype)];
}
