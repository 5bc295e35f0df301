/* The pieces of the gamma sampler (Marsaglia and Tsang, 2000), and of those built on it.

   With d = shape - 1/3, a trial turns a normal into t = normal / (3 sqrt d), proposes d (1 + t)^3,
   and accepts that with probability exp(3 d rest(t)), where
     rest(t) = log(1 + t) - t + t^2/2 - t^3/3.
   The published form of that test subtracts terms of size d, and so is noise at large shapes.

   A shape below 1 draws for shape + 1 instead, and multiplies by exp(-e / shape), where the `fall`
   e is exponential. That factor underflows at small shapes, so the two parts are kept apart until
   the last step. */
#ifndef NEAP_KERNELS_RANDOM_GAMMA_H
#define NEAP_KERNELS_RANDOM_GAMMA_H

#include "kernels/random/normal.h"

/* The attempts of an element's first and second gamma start at these. The first attempt gives the
   fall, and those after it a trial each. Bits that settle a trial lie GAMMA_SETTLING further on. */
#define GAMMA_FIRST 0x4000U
#define GAMMA_SECOND 0x8000U
#define GAMMA_SETTLING 0x2000U

SHARED bool gamma_has_fall(double shape) {
  return shape < 1;
}

/* d, or a harmless one for a shape that the caller will report. */
SHARED double gamma_centre(double shape) {
  return !is_positive_finite(shape) ? 1 : shape + (gamma_has_fall(shape) ? 2.0 / 3 : -1.0 / 3);
}

SHARED double gamma_step(double d, double normal) {
  return normal / (3 * sqrt(d));
}

/* At large shapes, 1 + t would round away most of t. */
SHARED double gamma_propose(double d, double t) {
  double root = 1 + t;
  return t > -0.25 ? fma(d * t, fma(t, t + 3, 3.0), d) : d * root * root * root;
}

/* 3 d rest(t), for t > -1. Near 0 its first two orders cancel by algebra, in s = t / (2 + t). */
SHARED double gamma_log_chance(double d, double t) {
  double s = t / (2 + t), square = t * t;
  double rest = fabs(s) <= PORTABLE_ATANH_LIMIT
                    ? fma(square, s / 2 - t / 3, 2 * portable_atanh_tail(s))
                    : fma(square, 0.5 - t / 3, portable_log(1 + t) - t);
  return d * rest * 3;
}

/* The exact test, for the uniform that starts with the spare ones of `bits`. */
SHARED bool gamma_accepts(double d, double t, uint64_t bits, uint64_t more_bits) {
  return t > -1 && portable_log(uniform_from_level(bits, more_bits)) <= gamma_log_chance(d, t);
}

/* Whether gamma_accepts would, whatever the further bits. As -rest(t) is the integral of
   y^3 / (1 + y) from 0 to t, it is at most t^4 / (4 min(1, 1 + t)); and exp(-x) >= 1 - x. */
SHARED bool gamma_plainly_accepts(double d, double t, uint64_t bits) {
  double square = t * t, room = (UNIFORM_LEVELS - 1 - uniform_level(bits)) * (1.0 / UNIFORM_LEVELS);
  return 0.75 * (d * square) * square < room * (t < 0 ? 1 + t : 1);
}

SHARED double gamma_after_fall(double shape, double value, double fall) {
  return value * portable_exp_anywhere(-fall / shape);
}

SHARED double gamma_scaled(double shape, double scale, double value) {
  return ((int)is_positive_finite(shape) & is_positive_finite(scale)) ? value * scale : 0;
}

/* A beta is x / (x + y), for gammas of shapes a and b. Only the ratio of their falls matters. */
typedef struct beta_pair {
  double x, y;
} beta_pair;

SHARED beta_pair beta_after_falls(double a, double b, beta_pair values, beta_pair falls) {
  double least = a < b ? a : b; /* either quotient alone may overflow */
  double lean = (falls.y * (least / b) - falls.x * (least / a)) / least;
  double factor = portable_exp_anywhere(-fabs(lean));
  beta_pair fallen = {values.x * (lean < 0 ? factor : 1), values.y * (lean < 0 ? 1 : factor)};
  return fallen;
}

/* From the lesser share, so that results near 1 round once and no sum overflows. */
SHARED double beta_share(double a, double b, beta_pair values) {
  bool most = values.x > values.y;
  double ratio = (most ? values.y : values.x) / (most ? values.x : values.y);
  double lesser = ratio / (1 + ratio), share = most ? 1 - lesser : lesser;
  return ((int)is_positive_finite(a) & is_positive_finite(b)) ? share : 0;
}

/* Student's t, from a normal and the parts of a gamma whose shape is half the `freedom`. */
SHARED double student_from(double freedom, double normal, double value, double fall) {
  double t = normal * sqrt(freedom) * sqrt(0.5 / value) * portable_exp_anywhere(fall / freedom);
  return is_positive_finite(freedom) ? t : 0;
}

#endif
