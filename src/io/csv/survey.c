/* The one pass of read_csv over all the rows. */
#include "io/csv/survey.h"
#include "kernels/scalar.h"
#include "run/memory.h"
#include <float.h>
#include <xxhash.h>

#define LEAST_CODE_DIGITS 3 /* 01 is more likely a month or an hour */
#define RECENT_TEXTS 2048   /* more than the labels of most tables, and within a core's cache */

/* Labels repeat, and then need no second look and no second copy. */
typedef struct recent_text {
  const table_column *column;
  table_cell cell;
  uint64_t hash, start;
  trait what;
} recent_text;

typedef struct surveyor {
  table *t;
  char mark;
  recent_text *recent;
} surveyor;

/* ---- Notes ---- */

static inline trait note(const table *t, table_column *c, trait what) {
  if (c->seen[what].count++ == 0) c->seen[what] = (sighting){1, t->rows, t->row.start};
  return what;
}

static inline bool are_same(table_cell a, table_cell b) {
  return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static void add_spelling(spellings *known, table_cell cell) {
  for (int i = 0; i < known->count; i++)
    if (are_same(known->cells[i], cell)) return;
  known->cells[known->count++] = cell;
}

static inline void note_cell(const table *t, table_column *c, table_cell cell, trait what) {
  note(t, c, what);
  if (what == TRAIT_TEXT && c->texts.count <= MOST_SPELLINGS) add_spelling(&c->texts, cell);
  if (what > TRAIT_MISSING && what < TRAIT_TEXT && c->values.count < MOST_SPELLINGS)
    add_spelling(&c->values, cell);
}

static inline void note_integer(const table *t, table_column *c, table_cell cell) {
  if (c->integer_length != cell.length)
    c->integer_length = c->integer_length ? SIZE_MAX : cell.length;
  if (!table_is_digit(*cell.text)) note(t, c, TRAIT_SIGNED);
  if (*cell.text == '0' && cell.length >= LEAST_CODE_DIGITS) note(t, c, TRAIT_PADDED);
}

static inline bool is_exact(const table_number *number) {
  return !number->is_long && number->digits <= 1ULL << DBL_MANT_DIG;
}

static void note_number(const table *t, table_column *c, table_cell cell,
                        const table_number *number) {
  c->group_marks |= table_mark_bit(number->group);
  if (number->twofold) {
    c->twofold_marks |= table_mark_bit(number->decimal);
  } else if (!number->is_integer) {
    note(t, c, TRAIT_FRACTION);
  } else {
    note_integer(t, c, cell);
    if (!is_exact(number)) note(t, c, TRAIT_INEXACT);
    if (!table_number_as_integer(number, NEAP_INT64, &(uint64_t){0})) note(t, c, TRAIT_HUGE);
  }
}

/* A row that allows none of the orders left is refused when it is read. Year first is too rare to
 * be taken for a doubtful year, as in 31/01/24, so that settles it too. */
static void note_orders(const table *t, table_column *c, const table_date *date) {
  unsigned orders = date->orders & c->orders;
  if (orders > ORDER_YMD && !table_date_year(date, ORDER_YMD, t->first_year)) orders -= ORDER_YMD;
  if (orders) c->orders = orders;
}

/* ---- The draft. Each function that takes a cell leaves out what may turn out to be wrong. ---- */

static inline void keep(table_column *c, uint64_t word) {
  c->words.items[c->words.count] = word;
}

static void leave_out(table_column *c) {
  keep(c, 0);
  c->stale_rows = (int64_t)c->words.count + 1;
}

void table_draft_floats(table_column *c) {
  for (size_t i = 0; i < c->words.count && c->form == DRAFT_INTEGERS; i++)
    c->words.items[i] = double_bits((double)(int64_t)c->words.items[i]);
  if (c->form == DRAFT_INTEGERS) c->form = DRAFT_FLOATS;
}

static inline void keep_float(table_column *c, uint64_t bits) {
  if (c->form == DRAFT_INTEGERS) table_draft_floats(c);
  keep(c, bits);
}

bool table_add_string(table *t, table_column *c, table_cell cell, uint64_t *start) {
  if (table_is_listed_missing(t, cell)) cell.length = 0;
  neap_status status = MEMORY_RESERVE(t->op->context, c->characters, cell.length + 1);
  if (status) return operation_adopt(t->op, status);
  *start = c->characters.count;
  c->characters.count +=
      table_read_text(cell, t->quote, TEXT_OF_CELL, c->characters.items + *start) + 1;
  return true;
}

/* values.c has the rules for marks. Here the first is taken for all, and checked afterwards. */
static bool has_sure_mark(surveyor *s, table_column *c, const table_number *number) {
  char mark = number->decimal;
  bool is_sure =
      !number->twofold || mark == s->t->decimal || (mark == '.' && s->t->delimiter != ';');
  if (number->group || !mark) return !number->group;
  if (!s->mark && is_sure) s->mark = mark;
  c->shows_mark |= mark == s->mark && is_sure;
  return mark == s->mark && c->shows_mark;
}

/* As an integer, -0 would lose the sign that it has among floats. */
static trait take_number(surveyor *s, table_column *c, table_cell cell,
                         const table_number *number) {
  bool is_nan = number->kind == NUMBER_NAN;
  uint64_t word;
  if (!is_nan && !number->is_truth) note_number(s->t, c, cell, number);
  bool is_whole = c->form == DRAFT_INTEGERS && (number->is_integer || number->is_truth);
  if (is_whole && !number->group && table_number_as_integer(number, NEAP_INT64, &word) &&
      (word || !number->negative))
    keep(c, word);
  else if (!is_whole && has_sure_mark(s, c, number))
    keep_float(c, table_number_as_float(number, NEAP_FLOAT64));
  else
    leave_out(c);
  return is_nan ? TRAIT_MISSING : number->is_truth ? TRAIT_TRUTH : TRAIT_NUMBER;
}

static trait take_date(const table *t, table_column *c, const table_date *date) {
  if (date->orders) note(t, c, date->has_zone ? TRAIT_ZONED : TRAIT_UNZONED);
  if (date->is_open) note_orders(t, c, date);
  unsigned order = date->is_open ? c->orders : ORDER_YMD;
  bool is_settled = !(order & (order - 1)) && (date->orders & order) && !date->has_zone_name;
  int year = is_settled ? table_date_year(date, order, t->first_year) : 0;
  double seconds = year || !date->orders ? table_date_seconds(date, order, year) : NAN;
  keep_float(c, double_bits(seconds));
  if (isnan(seconds)) leave_out(c);
  return date->orders ? TRAIT_DATE : TRAIT_TIME;
}

static trait take_missing(const table *t, table_column *c) {
  keep_float(c, double_bits(NAN));
  if (t->options.filling_values) leave_out(c);
  return TRAIT_MISSING;
}

/* Digits alone are a number, though 2024 can be read as a date. */
static trait take_value(surveyor *s, table_column *c, table_cell cell) {
  const table *t = s->t;
  table_number number;
  table_date date;
  if (table_is_listed_missing(t, cell) || table_is_usual_missing(cell)) return take_missing(t, c);
  size_t digits = 0;
  while (digits < cell.length && table_is_digit(cell.text[digits])) digits++;
  if (digits < cell.length && table_scan_date(cell.text, cell.length, t->order, &date))
    return take_date(t, c, &date);
  if (table_scan_number(cell.text, cell.length, &number)) return take_number(s, c, cell, &number);
  return *cell.text == '<' || *cell.text == '>' || *cell.text == '#' ? TRAIT_REMARK : TRAIT_TEXT;
}

/* The short cut for most numbers. Once a column has shown its mark it is one of floats, and there
 * is no more to note of them. */
static inline bool take_plain_number(const surveyor *s, table_column *c, table_cell cell) {
  const char *end = cell.text + cell.length;
  table_number number = {0};
  if (table_scan_plain(cell.text, end, (char)(c->shows_mark ? s->mark : 0), &number) != end)
    return false;
  if (c->shows_mark) {
    double value;
    if (!table_scale_exactly(number.digits, number.exponent, &value))
      value = double_from_bits(table_number_as_float(
          &(table_number){.digits = number.digits, .exponent = number.exponent}, NEAP_FLOAT64));
    keep(c, double_bits(value) | (uint64_t)number.negative << 63);
    return true;
  }
  if (!number.is_integer || !is_exact(&number) || (number.negative && !number.digits)) return false;
  int64_t whole = number.negative ? -(int64_t)number.digits : (int64_t)number.digits;
  keep(c, c->form == DRAFT_INTEGERS ? (uint64_t)whole : double_bits((double)whole));
  note_integer(s->t, c, cell);
  return true;
}

/* A column with any text is text or is refused, so from the first on only its strings are kept. */
static bool start_text(table *t, table_column *c) {
  uint64_t empty = 0;
  if (!table_add_string(t, c, table_cell_of(""), &empty)) return false;
  for (size_t i = 0; i < c->words.count; i++) c->words.items[i] = empty;
  c->stale_rows = c->empty_cells == c->words.count ? 0 : (int64_t)c->words.count;
  c->form = DRAFT_TEXT;
  return true;
}

static bool take_text(surveyor *s, table_column *c, table_cell cell) {
  uint64_t hash = XXH3_64bits(cell.text, cell.length) + cell.quoted;
  recent_text *recent = &s->recent[(hash + c->index) % RECENT_TEXTS];
  if (recent->hash == hash && recent->column == c && are_same(recent->cell, cell)) {
    c->seen[recent->what].count++;
    keep(c, recent->start);
    return true;
  }
  table_cell trimmed = table_trim(cell);
  trait what = c->is_given ? TRAIT_TEXT : take_value(s, c, trimmed);
  note_cell(s->t, c, trimmed, what);
  *recent = (recent_text){c, cell, hash, .what = what};
  if (!table_add_string(s->t, c, cell, &recent->start)) return false;
  keep(c, recent->start);
  if (!table_is_text(cell)) leave_out(c);
  return true;
}

static inline bool take_cell(surveyor *s, table_column *c, table_cell cell) {
  if (c->form == DRAFT_TEXT) return take_text(s, c, cell);
  if (!c->seen[TRAIT_DATE].count && !table_is_listed_missing(s->t, cell) &&
      take_plain_number(s, c, cell)) {
    note_cell(s->t, c, cell, TRAIT_NUMBER);
    return true;
  }
  c->empty_cells += cell.length == 0;
  trait what = take_value(s, c, table_trim(cell));
  if (what < TRAIT_TEXT) {
    note_cell(s->t, c, table_trim(cell), what);
    return true;
  }
  return start_text(s->t, c) && take_text(s, c, cell);
}

static bool take_row(surveyor *s) {
  table *t = s->t;
  for (table_column *c = t->mixed, *end = c + t->columns.count; c < end; c->words.count++, c++) {
    neap_status status = MEMORY_RESERVE(t->op->context, c->words, 1);
    if (status) return operation_adopt(t->op, status);
    if (!take_cell(s, c, table_cell_at(t, c->index))) return false;
  }
  return true;
}

bool table_survey(table *t, char *mark) {
  surveyor s = {t, t->decimal, calloc(RECENT_TEXTS, sizeof *s.recent)};
  if (!s.recent) return table_out_of_memory(t);
  table_cursor cursor = t->data, last = cursor;
  for (; table_next_whole_row(t, &cursor) && take_row(&s); t->rows++) last = t->row.start;
  free(s.recent);
  *mark = s.mark;
  return !t->op->status && table_check_last_row(t, last);
}
