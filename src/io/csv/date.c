/* strptime would need a format for each spelling, and knows neither fractions of a second nor which
 * orders of day and month a cell allows. */
#include "io/csv/date.h"
#include "base/numeric.h"
#include "io/csv/table.h"
#include <math.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static const char *const months[] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};

/* ---- The calendar ---- */

typedef struct calendar_day {
  int year, month, day;
} calendar_day;

static inline calendar_day in_order(const table_date *date, unsigned order) {
  const int *f = date->fields;
  if (!date->is_open || order == ORDER_YMD) return (calendar_day){f[0], f[1], f[2]};
  return order == ORDER_DMY ? (calendar_day){f[2], f[1], f[0]} : (calendar_day){f[2], f[0], f[1]};
}

static inline bool exists(calendar_day d) {
  static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  bool is_leap = d.year % 4 == 0 && (d.year % 100 != 0 || d.year % 400 == 0);
  return d.month >= 1 && d.month <= 12 && d.day >= 1 &&
         d.day <= lengths[d.month - 1] + (d.month == 2 && is_leap);
}

/* Years are counted from March, which puts each leap day at the end of one. */
static inline int64_t days_since_1970(calendar_day d) {
  const int64_t year = d.year - (d.month < 3), month = (d.month + 9) % 12, before_1970 = 719469;
  return 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + d.day -
         before_1970;
}

int table_date_year(const table_date *date, unsigned order, int first_year) {
  int year = in_order(date, order).year;
  if (!date->is_short) return year;
  if (first_year) return first_year + (year + 100 - first_year % 100) % 100;
  return year < 30 ? 2000 + year : year < 69 ? 0 : 1900 + year;
}

/* Digits beyond 63 bits are dropped, which leaves more than a float64 has. */
static double add_fraction(int64_t whole, const char *at, const char *end) {
  table_number number = {0};
  for (; at < end && magnitude(whole) < INT64_MAX / 10; at++, number.exponent--)
    whole = whole * 10 + (*at - '0');
  number.negative = whole < 0;
  number.digits = (uint64_t)magnitude(whole);
  uint64_t bits = table_number_as_float(&number, NEAP_FLOAT64);
  return neap_decode(NEAP_FLOAT64, &bits, 0).real;
}

double table_date_seconds(const table_date *date, unsigned order, int year) {
  calendar_day day = in_order(date, order);
  day.year = year;
  if (date->orders && !exists(day)) return NAN;
  int64_t whole = (date->orders ? days_since_1970(day) * DAY : 0) + date->seconds;
  return date->fraction ? add_fraction(whole, date->fraction, date->fraction_end) : (double)whole;
}

/* ---- Reading. The functions named take_ move on only if they find what they look for. ---- */

typedef struct scanner {
  const char *at, *end;
} scanner;

/* A number, or the name of a month, which has no digits. */
typedef struct field {
  int value, digits;
} field;

static inline bool take(scanner *s, char c) {
  bool found = s->at < s->end && *s->at == c;
  s->at += found;
  return found;
}

static inline bool is_at_digit(const scanner *s) {
  return s->at < s->end && table_is_digit(*s->at);
}

static inline field take_digits(scanner *s, int most) {
  field f = {0};
  for (; f.digits < most && is_at_digit(s); f.digits++) f.value = f.value * 10 + (*s->at++ - '0');
  return f;
}

static inline table_cell next_word(const scanner *s) {
  const char *at = s->at;
  while (at < s->end && table_is_letter(*at)) at++;
  return (table_cell){s->at, at - s->at, false};
}

static bool take_word(scanner *s, const char *word) {
  table_cell next = next_word(s);
  bool found = table_spells(next, word);
  if (found) s->at += next.length;
  return found;
}

/* The position, from 1, of the name that is there with three of its letters or more; or 0. */
static int take_name(scanner *s, const char *const *names, int count) {
  table_cell word = next_word(s);
  for (int i = 0; i < count && word.length >= 3; i++) {
    size_t same = 0;
    while (same < word.length && table_lower(word.text[same]) == names[i][same]) same++;
    if (same < word.length) continue;
    s->at += same;
    return i + 1;
  }
  return 0;
}

/* Some programs put a narrow no-break space before AM. */
static inline void take_spaces(scanner *s) {
  while (take(s, ' ')) {
  }
  s->at += table_prefix(s->at, s->end, "\u202f");
}

static inline bool scan_field(scanner *s, field *f) {
  *f = take_digits(s, 8);
  if (!f->digits) f->value = take_name(s, months, COUNT_OF(months));
  return f->digits || f->value;
}

/* A point or a comma may have a space after it. */
static inline char take_separator(scanner *s) {
  char c = (char)(s->at < s->end ? *s->at : 0);
  if (c != '-' && c != '/' && c != '.' && c != ',' && c != ' ') return 0;
  s->at++;
  if (c == '.' || c == ',') take(s, ' ');
  return c;
}

static bool set_day(table_date *date, int year, int month, int day) {
  memcpy(date->fields, (int[]){year, month, day}, sizeof date->fields);
  date->orders = ANY_ORDER;
  return (year > 0 || date->is_short) && exists((calendar_day){year, month, day});
}

static bool set_open_day(table_date *date, field a, field b, field c) {
  memcpy(date->fields, (int[]){a.value, b.value, c.value}, sizeof date->fields);
  date->is_open = true;
  unsigned last = date->is_short && a.digits == 2 ? ORDER_YMD : ORDER_MDY;
  for (unsigned order = 1; order <= last; order *= 2)
    if (exists(in_order(date, order))) date->orders |= order;
  return date->orders && (c.value >= 1000 || date->is_short);
}

/* 2024-01 and Jan 2024 stand for the first of the month. */
static bool set_month(table_date *date, field a, char mark, field b) {
  if (a.digits == 0) return b.digits == 4 && set_day(date, b.value, a.value, 1);
  return a.digits == 4 && (b.digits == 0 || (b.digits == 2 && mark == '-')) &&
         set_day(date, a.value, b.value, 1);
}

static bool scan_day(scanner *s, unsigned order, table_date *date) {
  field a, b, c;
  if (!is_at_digit(s) && take_name(s, weekdays, COUNT_OF(weekdays))) take_separator(s);
  if (!scan_field(s, &a)) return false;
  date->is_number = s->at == s->end;
  if (a.digits == 8) return set_day(date, a.value / 10000, a.value / 100 % 100, a.value % 100);
  if (a.digits == 4 && date->is_number) return set_day(date, a.value, 1, 1);
  char mark = take_separator(s);
  if (!scan_field(s, &b)) return false;
  if (s->at == s->end) return set_month(date, a, mark, b);
  char second_mark = take_separator(s);
  c = take_digits(s, 8);
  bool is_named = !a.digits || !b.digits;
  if (!is_named && (mark != second_mark || mark == ' ' || mark == ',')) return false;
  if (b.digits > 2 || a.digits + b.digits == 0) return false;
  if (a.digits == 4) return c.digits <= 2 && set_day(date, a.value, b.value, c.value);
  if (a.digits > 2 || (c.digits != 2 && c.digits != 4)) return false;
  date->is_short = c.digits == 2;
  if (!is_named) return set_open_day(date, a, b, c);
  if (a.digits == 0) return set_day(date, c.value, a.value, b.value);
  if (date->is_short && order == ORDER_YMD) return set_day(date, a.value, b.value, c.value);
  return set_day(date, c.value, b.value, a.value);
}

/* Two digits after a colon, or with none if `is_compact`. Gives 0 if they are not there, and -1 if
 * they are faulty. */
static inline int take_sixtieths(scanner *s, bool is_compact, int *parts) {
  if (!take(s, ':') && !(is_compact && is_at_digit(s))) return 0;
  field f = take_digits(s, 2);
  ++*parts;
  return f.digits == 2 ? f.value : -1;
}

/* After a T, ISO 8601 needs neither colons nor minutes. It also allows 24:00 and a leap second. */
static bool scan_time(scanner *s, bool after_t, table_date *date) {
  field hour = take_digits(s, 2);
  int parts = 1, minute = take_sixtieths(s, after_t, &parts);
  int second = take_sixtieths(s, after_t, &parts);
  if (!hour.digits || minute < 0 || minute > 59 || second < 0 || second > 60) return false;
  if (parts == 3 && (take(s, '.') || take(s, ','))) {
    for (date->fraction = s->at; is_at_digit(s);) date->fraction_end = ++s->at;
    if (!date->fraction_end) return false;
  }
  take_spaces(s);
  bool is_pm = s->at < s->end && take_word(s, "pm");
  if (is_pm || (s->at < s->end && take_word(s, "am"))) {
    if (hour.value > 12) return false;
    hour.value = hour.value % 12 + 12 * is_pm;
  } else if (parts == 1 && !after_t) {
    return false;
  }
  date->seconds = hour.value * HOUR + minute * MINUTE + second;
  return date->seconds <= DAY;
}

static bool scan_zone(scanner *s, table_date *date) {
  take_spaces(s);
  if (s->at == s->end) return true;
  date->has_zone = take_word(s, "z") || take_word(s, "utc") || take_word(s, "gmt");
  size_t letters = next_word(s).length;
  date->has_zone_name = letters >= 3 && letters <= 4 && s->at + letters == s->end;
  if (s->at == s->end || date->has_zone_name) return true;
  int sign = take(s, '+') ? 1 : -take(s, '-'), parts = 1;
  field hours = take_digits(s, 2);
  int minutes = take_sixtieths(s, true, &parts);
  date->has_zone = true;
  date->seconds -= sign * (hours.value * HOUR + minutes * MINUTE);
  return sign && hours.digits && hours.value < 24 && minutes >= 0 && minutes < 60 &&
         s->at == s->end;
}

bool table_scan_date(const char *text, size_t length, unsigned order, table_date *date) {
  if (length < strlen("9 AM")) return false;
  scanner s = {text, text + length};
  *date = (table_date){0};
  if (!scan_day(&s, order, date)) {
    s.at = text;
    *date = (table_date){0};
    return scan_time(&s, false, date) && s.at == s.end;
  }
  if (s.at == s.end) return true;
  bool after_t = take(&s, 'T') || take(&s, 't');
  if (!after_t) take(&s, ',');
  take_spaces(&s);
  return scan_time(&s, after_t, date) && scan_zone(&s, date);
}

size_t table_month_length(const char *at, const char *end) {
  scanner s = {at, end};
  take_name(&s, months, COUNT_OF(months));
  return s.at - at;
}
