/* The spellings of a number. Which of them a given table may use is for its reader to judge. */
#include "io/csv/table.h"

#define EXPONENT_LIMIT ((int64_t)1 << 56) /* more than any text has digits to make up for */

static inline const char *scan_sign(const char *at, const char *end, bool *negative) {
  size_t minus = *at == '-' ? 1 : table_prefix(at, end, "\u2212");
  *negative = minus > 0;
  return at + minus + (*at == '+');
}

/* Fortran writes a D. */
static bool scan_exponent(const char *at, const char *end, table_number *number) {
  char letter = table_lower(*at++);
  if ((letter != 'e' && letter != 'd') || at == end) return false;
  bool negative;
  at = scan_sign(at, end, &negative);
  if (at == end) return false;
  int64_t exponent = 0;
  for (; at < end && table_is_digit(*at); at++)
    if (exponent < EXPONENT_LIMIT) exponent = exponent * 10 + (*at - '0');
  number->exponent += negative ? -exponent : exponent;
  return at == end;
}

static bool has_many_digits(const table_number *number) {
  size_t count = 0;
  for (const char *at = number->first; at < number->end; at++)
    count += table_is_digit(*at) && (count > 0 || *at != '0');
  return count > TABLE_MOST_DIGITS;
}

/* Goes on from `at`, after the `whole` digits of the integer part. */
static inline bool scan_fraction(const char *at, const char *end, size_t whole,
                                 table_number *number) {
  size_t places = 0;
  number->is_integer = at == end;
  if (at < end && (*at == '.' || *at == ',')) {
    const char *fraction = at + 1;
    number->decimal = *at;
    at = table_add_digits(fraction, end, &number->digits);
    places = at - fraction;
    /* A comma at either end is more likely a delimiter. */
    if (number->decimal == ',' && (!whole || !places)) return false;
    number->twofold = places == 3 && at == end && whole >= 1 && whole <= 3 && *number->first != '0';
  }
  number->end = at;
  number->exponent = -(int64_t)places;
  number->is_long = whole + places > TABLE_MOST_DIGITS && has_many_digits(number);
  return whole + places > 0 && (at == end || scan_exponent(at, end, number));
}

static const char *group_mark_at(const char *at, const char *end) {
  static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
  for (int i = 0; i < COUNT_OF(marks); i++)
    if (table_prefix(at, end, marks[i])) return marks[i];
  return NULL;
}

static bool scan_grouped(const char *at, const char *end, table_number *number) {
  *number = (table_number){.negative = number->negative, .first = at};
  at = table_add_digits(at, end, &number->digits);
  size_t whole = at - number->first;
  const char *mark = group_mark_at(at, end);
  if (!mark || whole < 1 || whole > 3 || *number->first == '0') return false;
  for (size_t length; (length = table_prefix(at, end, mark)); whole += 3) {
    const char *group = at + length;
    at = table_add_digits(group, end, &number->digits);
    if (at - group != 3) return false;
  }
  number->group = (char)(mark[1] ? '\'' : mark[0]);
  number->decimal = table_other_mark(number->group);
  return scan_fraction(at, end, whole, number);
}

/* C lets a NaN have a tag, as in Microsoft's -nan(ind). */
static bool is_tagged_nan(table_cell word) {
  size_t i = strlen("nan(");
  if (word.length <= i || !table_spells((table_cell){word.text, i, false}, "nan(")) return false;
  while (i < word.length && (table_is_letter(word.text[i]) || table_is_digit(word.text[i]))) i++;
  return i + 1 == word.length && word.text[i] == ')';
}

static bool scan_word(table_cell word, bool is_signed, table_number *number) {
  if (table_spells(word, "inf") || table_spells(word, "infinity"))
    number->kind = NUMBER_INFINITE;
  else if (table_spells(word, "nan") || is_tagged_nan(word))
    number->kind = NUMBER_NAN;
  else if (!is_signed)
    number->is_truth = table_spells(word, "true") || table_spells(word, "false");
  number->digits = number->is_truth && word.length == strlen("true");
  return number->kind != NUMBER_FINITE || number->is_truth;
}

bool table_scan_number(const char *text, size_t length, table_number *number) {
  if (length == 0) return false;
  const char *end = text + length;
  *number = (table_number){0};
  const char *first = number->first = scan_sign(text, end, &number->negative);
  const char *at = table_add_digits(first, end, &number->digits);
  if (at == first && at < end && *at != '.')
    return scan_word((table_cell){at, end - at, false}, at > text, number);
  return scan_fraction(at, end, at - first, number) || scan_grouped(first, end, number);
}
