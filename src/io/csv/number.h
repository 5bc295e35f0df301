/* Numbers as tables spell them, to and from binary, whatever the locale. */
#ifndef NEAP_IO_CSV_NUMBER_H
#define NEAP_IO_CSV_NUMBER_H

#include "neap.h"

#define TABLE_MOST_DIGITS 19 /* that a uint64_t always holds */

/* A finite one is `digits` times ten to the `exponent`. */
typedef struct table_number {
  enum { NUMBER_FINITE, NUMBER_INFINITE, NUMBER_NAN } kind;
  bool negative;
  bool is_long; /* `digits` cannot hold them all, so they must be taken from the text */
  bool twofold; /* like 1,234: its mark was taken as decimal, but might part thousands */
  char decimal; /* the mark that it has or implies: '.', ',' or 0 */
  char group;   /* what parts its thousands: '.', ',', ' ', '\'' for any other, or 0 */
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

/* Whether all of the text is a number, in any of the styles. */
bool table_scan_number(const char *text, size_t length, table_number *number);
/* Rounds once, to the nearest value of a float type, and gives its bits. */
uint64_t table_number_as_float(const table_number *number, neap_dtype dtype);
/* False unless the number is whole and the integer type holds it. */
bool table_number_as_integer(const table_number *number, neap_dtype dtype, uint64_t *bits);

#define TABLE_NUMBER_SIZE 32
/* Both write no NUL, and return the length. A float reads back as the same bits, but for a NaN. */
size_t table_print_integer(uint64_t magnitude, bool negative, char text[TABLE_NUMBER_SIZE]);
size_t table_print_float(double value, char text[TABLE_NUMBER_SIZE]);

#endif
