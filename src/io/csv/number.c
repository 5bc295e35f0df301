/* Decimal to binary and back. Up to 19 digits are converted in integer arithmetic, and strtod takes
 * the rest.
 *
 * No packaged parser does as well. With one in its place, loading a million rows of three numbers
 * takes this many times the CPU time (on an AMD EPYC):
 *
 *                            4 digits   17 digits
 *   strtod_l, glibc 2.36     3.3        2.1
 *   double-conversion 3.2    2.3        2.5
 *   fast_float 3.9           1.2        0.9
 *
 * Nor does any of them round to the 16-bit types, so most of this file would stay. */
#include "io/csv/number.h"
#include "base/numeric.h"
#include "ir/dtype.h"
#include "kernels/scalar.h"
#include <fenv.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_POWER 27          /* of five, below 2^63 */
#define MOST_STEPPED_POWER 270 /* of ten, that leaves any 19 digits a normal double */
#define STEP_BITS 62
#define TELLING_DIGITS 800 /* no point halfway between doubles has as many */
#define ROUND_TRIP_DIGITS 17

__extension__ typedef unsigned __int128 wide;

#define SEVEN_POWERS(p) (p), (p)*5, (p)*25, (p)*125, (p)*625, (p)*3125, (p)*15625
static const uint64_t powers_of_five[MOST_POWER + 1] = {SEVEN_POWERS(1ULL), SEVEN_POWERS(78125ULL),
                                                        SEVEN_POWERS(6103515625ULL),
                                                        SEVEN_POWERS(476837158203125ULL)};

static double power_of_two(int64_t exponent) {
  return double_from_bits((uint64_t)(1023 + exponent) << 52);
}

/* Keeps `count` leading bits, and sets the last if any that is lost was set. This rounding to odd
 * lets a later one, to at least two bits fewer, act as if it saw the exact value. */
static inline int64_t leading_bits(wide value, int count, int64_t *exponent) {
  uint64_t high = (uint64_t)(value >> 64);
  int length = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)value);
  if (length <= count) return (int64_t)value;
  int lost = length - count;
  *exponent += lost;
  return (int64_t)(value >> lost) | (value << (128 - lost) != 0);
}

/* `digits` times ten to the `power`, as `count` bits times two to what is added to `exponent`. */
static inline int64_t scale(uint64_t digits, int64_t power, int count, int64_t *exponent) {
  uint64_t factor = powers_of_five[magnitude(power)];
  *exponent += power;
  if (power >= 0) return leading_bits((wide)digits * factor, count, exponent);
  /* This leaves 63 or 64 bits in the quotient. */
  int shift = 63 + __builtin_clzll(digits) - __builtin_clzll(factor);
  wide dividend = (wide)digits << shift;
  uint64_t quotient = (uint64_t)(dividend / factor);
  *exponent -= shift;
  return leading_bits(quotient | (quotient * factor != (uint64_t)dividend), count, exponent);
}

/* Each step errs by less than two units in the last place of the result. That can change how it
 * rounds only next to a tie, and there this gives false. */
static bool scale_in_steps(uint64_t digits, int64_t power, double *value) {
  const int64_t step = power < 0 ? -MOST_POWER : MOST_POWER,
                tie = 1 << (STEP_BITS - DBL_MANT_DIG - 1);
  int64_t exponent = 0, error = 2, bits = scale(digits, power % step, STEP_BITS, &exponent);
  for (int64_t steps = power / step; steps > 0; steps--, error += 2)
    bits = scale(bits, step, STEP_BITS, &exponent);
  *value = (double)bits * power_of_two(exponent);
  return magnitude(bits % (2 * tie) - tie) > error;
}

static double parse_to_odd(const char *text) {
  int mode = fegetround();
  fesetround(FE_DOWNWARD);
  double below = strtod(text, NULL);
  fesetround(FE_UPWARD);
  double above = strtod(text, NULL);
  fesetround(mode);
  return double_bits(below) & 1 ? below : above;
}

/* strtod is given no decimal mark, so that its locale does not matter. */
static double convert_slowly(const table_number *number, bool to_odd) {
  char text[TELLING_DIGITS + 2 * TABLE_NUMBER_SIZE];
  size_t count = number->is_long ? 0 : table_print_integer(number->digits, false, text);
  int64_t exponent = number->exponent;
  for (const char *at = number->first; number->is_long && at < number->end; at++) {
    if (!table_is_digit(*at) || (count == 0 && *at == '0')) continue;
    if (count < TELLING_DIGITS) {
      text[count++] = *at;
      continue;
    }
    exponent++;
    if (*at != '0') text[count - 1] = '1';
  }
  text[count++] = 'e';
  count += table_print_integer(magnitude(exponent), exponent < 0, text + count);
  text[count] = 0;
  return to_odd ? parse_to_odd(text) : strtod(text, NULL);
}

static double convert(const table_number *number, bool to_odd) {
  if (number->kind != NUMBER_FINITE) return number->kind == NUMBER_NAN ? NAN : INFINITY;
  if (number->is_long) return convert_slowly(number, to_odd);
  if (number->digits == 0) return 0;
  int64_t places = magnitude(number->exponent), exponent = 0;
  double value;
  if (places <= MOST_POWER) {
    value = (double)scale(number->digits, number->exponent, to_odd ? DBL_MANT_DIG : STEP_BITS,
                          &exponent);
    return value * power_of_two(exponent);
  }
  bool is_done = !to_odd && places <= MOST_STEPPED_POWER &&
                 scale_in_steps(number->digits, number->exponent, &value);
  return is_done ? value : convert_slowly(number, to_odd);
}

static inline double nearest_double(const table_number *number) {
  double value;
  bool is_done = number->kind == NUMBER_FINITE && !number->is_long &&
                 table_scale_exactly(number->digits, number->exponent, &value);
  return is_done ? value : convert(number, false);
}

/* Whether it might lie halfway between two values of a narrower type. Only then can rounding it
 * again differ from rounding once. */
static bool may_be_tie(double value, neap_dtype dtype) {
  const uint64_t half = 1ULL << (DBL_MANT_DIG - FLT_MANT_DIG - 1), bits = double_bits(value);
  return bits % half == 0 && (dtype != NEAP_FLOAT32 || (bits & half) || value < FLT_MIN);
}

uint64_t table_number_as_float(const table_number *number, neap_dtype dtype) {
  double value = nearest_double(number);
  if (dtype != NEAP_FLOAT64 && may_be_tie(value, dtype)) value = convert(number, true);
  uint64_t bits = double_bits(value) | (uint64_t)number->negative << 63;
  if (dtype == NEAP_FLOAT64) return bits;
  if (dtype == NEAP_FLOAT32) return float_bits((float)double_from_bits(bits));
  dtype_encode(dtype, value_real(double_from_bits(bits)), &bits);
  return bits;
}

static bool append_digit(uint64_t *whole, int digit) {
  return !__builtin_mul_overflow(*whole, 10, whole) &&
         !__builtin_add_overflow(*whole, digit, whole);
}

/* The digits before the point; false if they overflow, or if one after it is not 0. */
static bool long_integer_part(const table_number *number, uint64_t *whole) {
  int64_t wanted = lesser(number->exponent, 0);
  for (const char *at = number->first; at < number->end; at++) wanted += table_is_digit(*at);
  *whole = 0;
  for (const char *at = number->first; at < number->end; at++)
    if (table_is_digit(*at) && !(wanted-- > 0 ? append_digit(whole, *at - '0') : *at == '0'))
      return false;
  return true;
}

bool table_number_as_integer(const table_number *number, neap_dtype dtype, uint64_t *bits) {
  uint64_t whole = number->digits;
  if (number->kind != NUMBER_FINITE) return false;
  if (number->is_long && !long_integer_part(number, &whole)) return false;
  for (int64_t i = number->exponent; i < 0 && whole && !number->is_long; i++, whole /= 10)
    if (whole % 10) return false;
  for (int64_t i = number->exponent; i > 0 && whole; i--)
    if (!append_digit(&whole, 0)) return false;
  const dtype_info *info = &dtype_table[dtype];
  *bits = dtype == NEAP_BOOL ? whole != 0 : number->negative ? 0 - whole : whole;
  return dtype == NEAP_BOOL ||
         whole <= (number->negative ? 0 - (uint64_t)info->lowest : info->highest);
}

size_t table_print_integer(uint64_t magnitude, bool negative, char text[TABLE_NUMBER_SIZE]) {
  char room[TABLE_NUMBER_SIZE], *end = room + sizeof room, *at = end;
  do *--at = (char)('0' + magnitude % 10);
  while (magnitude /= 10);
  if (negative) *--at = '-';
  memcpy(text, at, end - at);
  return end - at;
}

/* Measurements mostly have few decimals, and at most one number of DBL_DIG digits gives a value. */
static bool find_few_decimals(double value, table_number *number) {
  double scaled = value, back;
  for (int64_t places = 0; scaled < 1e15 && places <= DBL_DIG; places++, scaled *= 10) {
    *number = (table_number){.digits = (uint64_t)llrint(scaled), .exponent = -places};
    if (table_scale_exactly(number->digits, -places, &back) && back == value) return true;
  }
  return false;
}

static table_number round_trip_decimal(double value) {
  char text[2 * TABLE_NUMBER_SIZE];
  (void)snprintf(text, sizeof text, "%.*e", ROUND_TRIP_DIGITS - 1, value);
  table_number number = {0};
  const char *at = text;
  for (; *at != 'e'; at++)
    if (table_is_digit(*at)) number.digits = number.digits * 10 + (uint64_t)(*at - '0');
  number.exponent = strtol(at + 1, NULL, 10) - (ROUND_TRIP_DIGITS - 1);
  for (uint64_t dropped = 2, unit = 100; dropped > 0; dropped--, unit /= 10) {
    table_number shorter = {.digits = (number.digits + unit / 2) / unit,
                            .exponent = number.exponent + (int64_t)dropped};
    if (nearest_double(&shorter) != value) continue;
    number = shorter;
    break;
  }
  return number;
}

table_number table_short_decimal(double value) {
  table_number number;
  if (!find_few_decimals(value, &number)) number = round_trip_decimal(value);
  for (; number.digits && number.digits % 10 == 0; number.exponent++) number.digits /= 10;
  return number;
}

/* Writes the digits with a point after the first `point` of them, and a digit on each side of it.
 */
static char *place_point(char *at, const char *digits, int64_t count, int64_t point) {
  for (int64_t i = lesser(point - 1, 0); i < greater(count, point + 1); i++) {
    if (i == point) *at++ = '.';
    *at++ = (char)(i >= 0 && i < count ? digits[i] : '0');
  }
  return at;
}

size_t table_print_float(double value, char text[TABLE_NUMBER_SIZE]) {
  char *at = text, digits[TABLE_NUMBER_SIZE];
  if (signbit(value) && !isnan(value)) *at++ = '-';
  if (!isfinite(value)) return (char *)mempcpy(at, isnan(value) ? "nan" : "inf", 3) - text;
  table_number number = value == 0 ? (table_number){0} : table_short_decimal(fabs(value));
  int64_t count = (int64_t)table_print_integer(number.digits, false, digits);
  int64_t point = count + number.exponent;
  if (point > -4 && point <= 16) return place_point(at, digits, count, point) - text;
  at = place_point(at, digits, count, 1);
  *at++ = 'e';
  return at - text + table_print_integer(magnitude(point - 1), point < 1, at);
}
