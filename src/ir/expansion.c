/* Complex arithmetic and comparisons, as NumPy has them. */
#include "ir/expansion_writer.h"
#include <math.h>

/* Whole exponents under this are done by multiplying, which is exact where it can be. */
#define LEAST_POWER_BY_LOGARITHM 100

real expansion_add(expansion *e, expansion_step step) {
  e->steps[e->count] = step;
  return e->count++;
}

static pair add(expansion *e, pair a, pair b) {
  return (pair){PLUS(a.x, b.x), PLUS(a.y, b.y)};
}

static pair multiply(expansion *e, pair a, pair b) {
  return (pair){MINUS(TIMES(a.x, b.x), TIMES(a.y, b.y)), PLUS(TIMES(a.x, b.y), TIMES(a.y, b.x))};
}

/* By the ratio of the divisor's parts (Smith, 1962), so that nothing is squared. Halving keeps the
 * sums of the largest numbers in range. */
static pair divide(expansion *e, pair a, pair b) {
  real is_wide = REAL(GE, REAL(ABS, b.x), REAL(ABS, b.y));
  pair top = pair_where(e, is_wide, a, (pair){a.y, a.x});
  pair bottom = pair_where(e, is_wide, b, (pair){b.y, b.x});
  real ratio = OVER(bottom.y, bottom.x), is_zero = MASK(AND, is_wide, IS_ZERO(bottom.x));
  real is_huge = EXCEEDS(REAL(FMAX, pair_size(e, a), REAL(ABS, bottom.x)),
                         e->working == NEAP_FLOAT32 ? 0x1p126 : 0x1p1022);
  real scale = WHERE(is_huge, NUMBER(0.5), NUMBER(1));
  top = pair_scale(e, top, scale);
  bottom = pair_scale(e, bottom, scale);
  real divisor = WHERE(is_zero, NUMBER(0), PLUS(bottom.x, TIMES(bottom.y, ratio)));
  real turned = TIMES(top.x, ratio);
  pair dividend = {PLUS(top.x, TIMES(top.y, ratio)),
                   WHERE(is_wide, MINUS(top.y, turned), MINUS(turned, top.y))};
  dividend = pair_where(e, is_zero, a, dividend);
  return (pair){OVER(dividend.x, divisor), OVER(dividend.y, divisor)};
}

/* The same with a ratio of zero, which still decides the signs of zeros. */
static pair divide_by_real(expansion *e, pair a, real b) {
  real divisor = PLUS(b, NUMBER(0)), ratio = REAL(COPYSIGN, NUMBER(0), divisor);
  return (pair){OVER(PLUS(a.x, TIMES(a.y, ratio)), divisor),
                OVER(MINUS(a.y, TIMES(a.x, ratio)), divisor)};
}

/* To within an ulp. hypot is closer, but takes several times as long, and cannot be inlined. */
static real quick_magnitude(expansion *e, pair z) {
  bool is_single = e->working == NEAP_FLOAT32;
  double large = is_single ? 0x1p50 : 0x1p500, far = is_single ? 0x1p90 : 0x1p600;
  real size = pair_size(e, z);
  real scale = WHERE(EXCEEDS(size, large), NUMBER(1 / far),
                     WHERE(IS_UNDER(size, 1 / large), NUMBER(far), NUMBER(1)));
  z = pair_scale(e, z, scale);
  real root = REAL(SQRT, PLUS(TIMES(z.x, z.x), TIMES(z.y, z.y)));
  return WHERE(REAL(ISINF, size), size, OVER(root, scale));
}

static pair one(expansion *e) {
  return (pair){NUMBER(1), NUMBER(0)};
}

static pair whole_power(expansion *e, pair z, int exponent) {
  if (exponent < 0) return divide(e, one(e), whole_power(e, z, -exponent));
  if (exponent <= 1) return exponent ? z : one(e);
  pair even = whole_power(e, multiply(e, z, z), exponent / 2);
  return exponent % 2 ? multiply(e, z, even) : even;
}

static real is_nonzero(expansion *e, pair z) {
  return REAL(LOGICAL_OR, z.x, z.y);
}

/* Both this and whole_power multiply the squares from the largest down. */
static pair varying_whole_power(expansion *e, pair z, real exponent) {
  enum { BITS = 7 };
  _Static_assert(LEAST_POWER_BY_LOGARITHM <= 1 << BITS, "an exponent has more bits");
  pair squares[BITS] = {z}, product = one(e);
  for (int bit = 1; bit < BITS; bit++)
    squares[bit] = multiply(e, squares[bit - 1], squares[bit - 1]);
  real size = REAL(ABS, exponent), rest = size;
  for (int bit = BITS - 1; bit >= 0; bit--) {
    real weight = NUMBER(1 << bit), is_set = REAL(GE, rest, weight);
    pair more =
        pair_where(e, IS_UNDER(size, 2 << bit), squares[bit], multiply(e, squares[bit], product));
    product = pair_where(e, is_set, more, product);
    rest = WHERE(is_set, MINUS(rest, weight), rest);
  }
  return pair_where(e, IS_UNDER(exponent, 0), divide(e, one(e), product), product);
}

static pair power_by_logarithm(expansion *e, pair z, pair w) {
  pair general = pair_exp(e, multiply(e, w, pair_log(e, z)));
  real of_zero = WHERE(EXCEEDS(w.x, 0), NUMBER(0), NUMBER(NAN));
  general = pair_where(e, is_nonzero(e, z), general, (pair){of_zero, of_zero});
  return pair_where(e, is_nonzero(e, w), general, one(e));
}

static pair varying_power(expansion *e, pair z, pair w) {
  pair whole = varying_whole_power(e, z, w.x);
  e->working = NEAP_FLOAT64;
  real is_whole = MASK(AND, REAL(EQ, w.x, REAL(TRUNC, w.x)),
                       IS_UNDER(REAL(ABS, w.x), LEAST_POWER_BY_LOGARITHM));
  pair other =
      pair_where(e, REAL(EQ, w.x, NUMBER(0.5)), pair_sqrt(e, z), power_by_logarithm(e, z, w));
  return pair_where(e, is_whole, whole, other);
}

static pair power(expansion *e, pair z, pair w, expansion_hint hint) {
  if (hint.varies) return varying_power(e, z, w);
  if (hint.is_number && hint.number == trunc(hint.number) &&
      fabs(hint.number) < LEAST_POWER_BY_LOGARITHM)
    return whole_power(e, z, (int)hint.number);
  e->working = NEAP_FLOAT64;
  return hint.is_number && hint.number == 0.5 ? pair_sqrt(e, z) : power_by_logarithm(e, z, w);
}

static pair alone(real value) {
  return (pair){value, EXPANSION_NONE};
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wswitch-enum" /* a new operation is refused until it is here */
static pair expand(expansion *e, op_id op, pair a, pair b, pair c, expansion_hint hint) {
  switch (op) {
  case OP_COPY:
  case OP_POSITIVE: return a;
  case OP_NEGATIVE: return (pair){REAL(NEGATIVE, a.x), REAL(NEGATIVE, a.y)};
  case OP_CONJUGATE: return (pair){a.x, REAL(NEGATIVE, a.y)};
  case OP_RINT: return (pair){REAL(RINT, a.x), REAL(RINT, a.y)};
  case OP_ADD: return add(e, a, b);
  case OP_SUBTRACT: return (pair){MINUS(a.x, b.x), MINUS(a.y, b.y)};
  case OP_MULTIPLY: return multiply(e, a, b);
  case OP_SQUARE: return multiply(e, a, a);
  case OP_AFFINE: return add(e, multiply(e, a, b), c);
  case OP_DIVIDE: return hint.is_real ? divide_by_real(e, a, b.x) : divide(e, a, b);
  case OP_RECIPROCAL: return divide(e, one(e), a);
  case OP_POWER: return power(e, a, b, hint);
  case OP_EXP: return pair_exp(e, a);
  case OP_WHERE: return pair_where(e, a.x, b, c);
  case OP_ABS: return alone(quick_magnitude(e, a));
  case OP_EQ: return alone(MASK(AND, REAL(EQ, a.x, b.x), REAL(EQ, a.y, b.y)));
  case OP_NE: return alone(MASK(OR, REAL(NE, a.x, b.x), REAL(NE, a.y, b.y)));
  case OP_ISNAN: return alone(MASK(OR, REAL(ISNAN, a.x), REAL(ISNAN, a.y)));
  case OP_ISINF: return alone(MASK(OR, REAL(ISINF, a.x), REAL(ISINF, a.y)));
  case OP_ISFINITE: return alone(MASK(AND, REAL(ISFINITE, a.x), REAL(ISFINITE, a.y)));
  case OP_LOGICAL_NOT: return alone(MASK(INVERT, is_nonzero(e, a)));
  case OP_LOGICAL_AND: return alone(MASK(AND, is_nonzero(e, a), is_nonzero(e, b)));
  case OP_LOGICAL_OR: return alone(MASK(OR, is_nonzero(e, a), is_nonzero(e, b)));
  case OP_LOGICAL_XOR: return alone(MASK(XOR, is_nonzero(e, a), is_nonzero(e, b)));
  default: return alone(EXPANSION_NONE);
  }
}
#pragma GCC diagnostic pop

static pair_function *const functions[OP_COUNT] = {
    [OP_SIGN] = pair_sign,     [OP_SQRT] = pair_sqrt,    [OP_EXP2] = pair_exp2,
    [OP_EXPM1] = pair_expm1,   [OP_LOG] = pair_log,      [OP_LOG2] = pair_log2,
    [OP_LOG10] = pair_log10,   [OP_LOG1P] = pair_log1p,  [OP_SIN] = pair_sin,
    [OP_COS] = pair_cos,       [OP_TAN] = pair_tan,      [OP_SINH] = pair_sinh,
    [OP_COSH] = pair_cosh,     [OP_TANH] = pair_tanh,    [OP_ARCSIN] = pair_asin,
    [OP_ARCCOS] = pair_acos,   [OP_ARCTAN] = pair_atan,  [OP_ARCSINH] = pair_asinh,
    [OP_ARCCOSH] = pair_acosh, [OP_ARCTANH] = pair_atanh};

bool expansion_make(expansion *out, op_id op, neap_dtype type, expansion_hint second) {
  out->count = EXPANSION_INPUTS;
  out->working = functions[op] ? NEAP_FLOAT64 : dtype_of_parts(type);
  pair a = {0, 1}, b = {2, 3}, c = {4, 5};
  pair result = functions[op] ? functions[op](out, a) : expand(out, op, a, b, c, second);
  out->results[REAL_PART] = result.x;
  out->results[IMAGINARY_PART] = result.y;
  return result.x != EXPANSION_NONE;
}
