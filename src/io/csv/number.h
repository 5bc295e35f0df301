/* Numbers as tables spell them, to and from binary, whatever the locale. */
#ifndef NEAP_IO_CSV_NUMBER_H
#define NEAP_IO_CSV_NUMBER_H

#include "base/numeric.h"
#include "base/vector.h"
#include "neap.h"
#include <float.h>

#define TABLE_MOST_DIGITS 19         /* that a uint64_t always holds */
#define TABLE_MOST_EXPONENT_DIGITS 3 /* of a plain number */

/* A finite one is `digits` times ten to the `exponent`. */
typedef struct table_number {
  enum { NUMBER_FINITE, NUMBER_INFINITE, NUMBER_NAN } kind;
  bool negative;
  bool is_integer; /* it is written with no fraction and no exponent */
  bool is_truth;   /* true or false */
  bool is_long;    /* `digits` cannot hold them all, so they must be taken from the text */
  bool twofold;    /* like 1,234: its mark was taken as decimal, but might part thousands */
  char decimal;    /* the mark that it has or implies: '.', ',' or 0 */
  char group;      /* what parts its thousands: '.', ',', ' ', '\'' for any other, or 0 */
  uint64_t digits;
  int64_t exponent;
  const char *first, *end; /* the digits and their marks in the text */
} table_number;

static inline bool table_is_digit(char c) {
  return c >= '0' && c <= '9';
}

/* Appends a run of digits, whatever overflows, and returns its end. */
static inline const char *table_add_digits(const char *at, const char *end, uint64_t *digits) {
  uint64_t sum = *digits;
  for (; at < end && table_is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
  *digits = sum;
  return at;
}

static inline const char *table_add_exponent(const char *at, const char *end, int64_t *exponent) {
  bool negative = at < end && *at == '-';
  const char *first = at + (negative || (at < end && *at == '+'));
  uint64_t digits = 0;
  at = table_add_digits(first, end, &digits);
  if (at == first || at - first > TABLE_MOST_EXPONENT_DIGITS) return NULL;
  *exponent += negative ? -(int64_t)digits : (int64_t)digits;
  return at;
}

/* The short cut for a number such as -1.5e3, whose mark is `decimal` unless that is 0. Gives where
 * it ends, or NULL. It sets only the value and is_integer. */
static inline const char *table_scan_plain(const char *at, const char *end, char decimal,
                                           table_number *number) {
  bool negative = at < end && *at == '-';
  const char *first = at + negative;
  uint64_t digits = 0;
  const char *whole_end = at = table_add_digits(first, end, &digits);
  if (at == first) return NULL;
  int64_t count = digits || at - first > 1 ? at - first : 0, exponent = 0;
  if (at < end && *at == decimal && decimal) {
    const char *fraction = ++at;
    while (count == 0 && at < end && *at == '0') at++;
    const char *significant = at;
    at = table_add_digits(at, end, &digits);
    if (at == fraction) return NULL;
    count += at - significant;
    exponent = fraction - at;
  }
  if (at < end && (*at == 'e' || *at == 'E')) at = table_add_exponent(at + 1, end, &exponent);
  *number = (table_number){
      .negative = negative, .is_integer = at == whole_end, .digits = digits, .exponent = exponent};
  return count > TABLE_MOST_DIGITS ? NULL : at;
}

/* Whether all of the text is a number, in any of the styles. */
bool table_scan_number(const char *text, size_t length, table_number *number);
/* Rounds once, to the nearest value of a float type, and gives its bits. */
uint64_t table_number_as_float(const table_number *number, neap_dtype dtype);

/* With few digits and a small exponent both operands are exact, so there is one rounding. */
static inline bool table_scale_exactly(uint64_t digits, int64_t exponent, double *value) {
  static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (digits > 1ULL << DBL_MANT_DIG || magnitude(exponent) >= COUNT_OF(powers)) return false;
  double whole = (double)(int64_t)digits;
  *value = exponent < 0 ? whole / powers[-exponent] : whole * powers[exponent];
  return true;
}

/* False unless the number is whole and the integer type holds it. */
bool table_number_as_integer(const table_number *number, neap_dtype dtype, uint64_t *bits);

/* Of a positive finite value: the first of 15, 16 and 17 digits that gives it back, less any zeros
 * at its end. */
table_number table_short_decimal(double value);

#define TABLE_NUMBER_SIZE 32
/* Both write no NUL, and return the length. A float reads back as the same bits, but for a NaN. */
size_t table_print_integer(uint64_t magnitude, bool negative, char text[TABLE_NUMBER_SIZE]);
size_t table_print_float(double value, char text[TABLE_NUMBER_SIZE]);

#endif
