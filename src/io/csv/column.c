/* Reads a column of read_csv, with the type that all of its rows allow. */
#include "io/csv/column.h"
#include "kernels/scalar.h"
#include "run/memory.h"
#include <xxhash.h>

#define LEAST_CODE_DIGITS 3 /* 01 is more likely a month or an hour */
#define MOST_SPELLINGS 3    /* of values, that those of text must outnumber */
#define RECENT_TEXTS 2048   /* more than the labels of most columns, and within a core's cache */

/* ---- Text ---- */

typedef enum trait {
  TRAIT_MISSING,
  TRAIT_NUMBER,
  TRAIT_TRUTH,
  TRAIT_DATE,
  TRAIT_TEXT,
  TRAIT_REMARK, /* text that stands for a number, such as <0.5 or #DIV/0! */
  TRAIT_COUNT
} trait;

static trait trait_of(const table *t, table_cell cell) {
  table_number number;
  table_date date;
  if (table_is_listed_missing(t, cell) || table_is_usual_missing(cell)) return TRAIT_MISSING;
  if (table_scan_number(cell.text, cell.length, &number))
    return number.kind == NUMBER_NAN ? TRAIT_MISSING : number.is_truth ? TRAIT_TRUTH : TRAIT_NUMBER;
  if (table_scan_date(cell.text, cell.length, t->order, &date) && date.orders) return TRAIT_DATE;
  return *cell.text == '<' || *cell.text == '>' || *cell.text == '#' ? TRAIT_REMARK : TRAIT_TEXT;
}

static bool is_value(trait what) {
  return what > TRAIT_MISSING && what < TRAIT_TEXT;
}

/* Labels repeat, and then need no second look and no second copy. */
static bool read_text(table_column *c, bool *has_value) {
  table *t = c->t;
  size_t rows = c->cells.count, recent_rows[RECENT_TEXTS] = {0};
  size_t bytes = (rows + 1) * (sizeof(char *) + 1);
  for (size_t row = 0; row < rows; row++) bytes += c->cells.items[row].length;
  if (!operation_adopt(t->op, MEMORY_RESERVE(t->op->context, c->strings, bytes))) return false;
  char **list = (char **)c->strings.items, *next = (char *)(list + rows);
  text_guard guard = t->quotes_all_text ? NO_GUARD : table_cell_guard(t->delimiter, t->width);
  c->kind = NEAP_CSV_TEXT;
  for (size_t row = 0; row < rows; row++) {
    table_cell cell = column_cell(c, row);
    size_t *recent = &recent_rows[XXH3_64bits(cell.text, cell.length) % RECENT_TEXTS];
    if (*recent < row && column_cells_are_same(column_cell(c, *recent), cell)) {
      list[row] = list[*recent];
      continue;
    }
    if (!table_check_text(t, c->index, cell)) return false;
    *has_value = *has_value || is_value(trait_of(t, table_trim(cell)));
    if (table_is_listed_missing(t, cell)) cell.length = 0;
    list[ *recent = row] = next;
    next += table_read_text(cell, t->quote, guard, next) + 1;
  }
  return true;
}

typedef struct spellings {
  table_cell cells[MOST_SPELLINGS + 1];
  int count;
} spellings;

static void add_spelling(spellings *known, table_cell cell, int most) {
  for (int i = 0; i < known->count; i++)
    if (column_cells_are_same(known->cells[i], cell)) return;
  if (known->count < most) known->cells[known->count++] = cell;
}

/* Titles may have a 1984 among them. But numbers with a mark for no value, however many of those,
 * are still numbers. So text must be most of the cells, and be more varied than the rest. */
static bool check_mixture(table_column *c) {
  static const char *const wanted[] = {
      [TRAIT_NUMBER] = "a number", [TRAIT_TRUTH] = "true or false", [TRAIT_DATE] = "a date"};
  size_t counts[TRAIT_COUNT] = {0}, value_count = 0;
  spellings texts = {0}, values = {0};
  trait commonest = TRAIT_NUMBER;
  for (size_t row = 0; row < c->cells.count; row++) {
    table_cell cell = table_trim(column_cell(c, row));
    trait what = trait_of(c->t, cell);
    counts[what]++;
    if (what == TRAIT_TEXT) add_spelling(&texts, cell, MOST_SPELLINGS + 1);
    if (!is_value(what)) continue;
    add_spelling(&values, cell, MOST_SPELLINGS);
    value_count++;
    if (counts[what] > counts[commonest]) commonest = what;
  }
  if (counts[TRAIT_TEXT] > value_count && texts.count > values.count) return true;
  for (size_t row = 0; row < c->cells.count; row++) {
    trait what = trait_of(c->t, table_trim(column_cell(c, row)));
    if (what != TRAIT_MISSING && what != commonest)
      return table_fail_cell(c->t, c->index, column_cell(c, row), wanted[commonest]);
  }
  return column_read_dates(c, false); /* which says what is doubtful in them */
}

/* ---- Numbers ---- */

/* Each cell is the first of its kind, or has no text. */
typedef struct number_survey {
  size_t numbers, truths;
  bool has_fraction, has_sign, has_lengths; /* the last two are about integers */
  bool has_twofold[2];                      /* with a point, and with a comma */
  bool has_other_marks;                     /* than `mark`, or any between thousands */
  char mark;                                /* that of `marked` */
  size_t length;                            /* of the last integer */
  table_cell marked, padded, inexact, huge;
} number_survey;

static void note_first(table_cell *first, table_cell cell) {
  if (!first->text) *first = cell;
}

static inline void note_integer(number_survey *s, table_cell cell) {
  s->has_sign |= !table_is_digit(*cell.text);
  s->has_lengths |= s->length && s->length != cell.length;
  s->length = cell.length;
  if (*cell.text == '0' && cell.length >= LEAST_CODE_DIGITS) note_first(&s->padded, cell);
}

static inline bool is_exact(const table_number *number) {
  return !number->is_long && number->digits <= 1ULL << DBL_MANT_DIG;
}

static void note_number(number_survey *s, table_cell cell, const table_number *number) {
  s->numbers++;
  if (!s->mark && number->decimal) s->mark = number->decimal, s->marked = cell;
  s->has_other_marks |= number->group || (number->decimal && number->decimal != s->mark);
  s->has_twofold[number->decimal == ','] |= number->twofold;
  s->has_fraction |= !number->is_integer && !number->twofold;
  if (number->is_integer) note_integer(s, cell);
  if (!number->is_integer || is_exact(number)) return;
  note_first(&s->inexact, cell);
  if (!table_number_as_integer(number, NEAP_INT64, &(uint64_t){0})) note_first(&s->huge, cell);
}

/* The short cut for most numbers. Once a column has shown its mark, there is no more to note. */
static inline bool take_plain_number(number_survey *s, table_cell cell, double *draft) {
  const char *end = cell.text + cell.length, mark = (char)(s->has_other_marks ? 0 : s->mark);
  table_number number = {0};
  double value;
  if (table_scan_plain(cell.text, end, mark, &number) != end ||
      !(mark || (number.is_integer && is_exact(&number))))
    return false;
  if (!table_scale_exactly(number.digits, number.exponent, &value))
    value = double_from_bits(table_number_as_float(
        &(table_number){.digits = number.digits, .exponent = number.exponent}, NEAP_FLOAT64));
  if (!mark) note_integer(s, cell);
  s->numbers++;
  *draft = double_from_bits(double_bits(value) | (uint64_t)number.negative << 63);
  return true;
}

/* Whether the cells are all numbers, or all true or false, but for missing ones. Leaves a draft of
 * them as float64, which for most columns saves reading them again. */
static bool survey_numbers(const table_column *c, number_survey *s) {
  double *draft = (double *)c->t->values.items;
  for (size_t row = 0; row < c->cells.count; row++) {
    table_cell cell = column_cell(c, row);
    table_number number;
    draft[row] = NAN;
    if (table_is_listed_missing(c->t, cell) || take_plain_number(s, cell, &draft[row])) continue;
    cell = table_trim(cell);
    if (!table_scan_number(cell.text, cell.length, &number)) {
      if (table_is_usual_missing(cell)) continue;
      return false;
    }
    draft[row] = double_from_bits(table_number_as_float(&number, NEAP_FLOAT64));
    s->truths += number.is_truth;
    if (!number.is_truth && number.kind != NUMBER_NAN) note_number(s, cell, &number);
  }
  return !s->numbers || !s->truths;
}

/* Each value is stored as a whole word, whose excess the next overwrites. */
static bool read_numbers(const table_column *c) {
  for (size_t row = 0; row < c->cells.count; row++) {
    uint64_t bits = 0;
    if (!table_read_number(c->t, c->index, column_cell(c, row), c->dtype, &bits)) return false;
    memcpy(c->t->values.items + row * dtype_size(c->dtype), &bits, sizeof bits);
  }
  return true;
}

static bool fail_doubt(const table_column *c, table_cell cell, const char *doubt,
                       const char *type) {
  return table_fail_value(c->t, c->index, cell, "%s; give %s, or \"text\" instead", doubt,
                          table_dtype_option(c->t, c->index, type).text);
}

static bool decide_integers(table_column *c, const number_survey *s, bool has_gaps) {
  if (s->padded.text && !s->has_sign)
    return s->has_lengths ? fail_doubt(c, s->padded, "could be a number or a code",
                                       has_gaps ? "float64" : "int64")
                          : read_text(c, &(bool){true});
  if (s->huge.text) return fail_doubt(c, s->huge, "does not fit int64", "float64");
  if (!has_gaps) c->dtype = NEAP_INT64;
  return !has_gaps || !s->inexact.text ||
         fail_doubt(c, s->inexact, "could lose digits as a float, which the missing values need",
                    "float64");
}

/* The column's first number with a mark settles the table's, and so whether 1,234 is an integer. */
static bool finish_numbers(table_column *c, const number_survey *s) {
  table *t = c->t;
  bool has_gaps = s->numbers + s->truths < c->cells.count;
  if (s->mark && !table_read_number(t, c->index, s->marked, NEAP_FLOAT64, &(uint64_t){0}))
    return false;
  bool is_whole = s->numbers && !s->has_fraction && !s->has_twofold[t->mark == ','];
  if (s->truths)
    c->dtype = has_gaps ? NEAP_FLOAT64 : NEAP_BOOL;
  else if (t->dtype_given)
    c->dtype = t->dtype;
  else if (is_whole && !decide_integers(c, s, has_gaps))
    return false;
  if (c->kind == NEAP_CSV_TEXT) return true;
  if (s->has_other_marks || (s->mark && s->mark != t->mark) ||
      (has_gaps && t->options.filling_values))
    return read_numbers(c);
  if (c->dtype == NEAP_FLOAT64) return true;
  if (c->dtype != NEAP_INT64 || t->dtype_given || s->inexact.text) return read_numbers(c);
  for (double *at = (double *)t->values.items, *end = at + c->cells.count; at < end; at++)
    memcpy(at, &(int64_t){(int64_t)*at}, sizeof *at);
  return true;
}

bool column_read(table_column *c) {
  bool has_value = c->is_given;
  number_survey survey = {0};
  if (c->is_given)
    return c->kind == NEAP_CSV_NUMBERS ? read_numbers(c)
           : c->kind == NEAP_CSV_TEXT  ? read_text(c, &has_value)
                                       : column_read_dates(c, false);
  if (survey_numbers(c, &survey)) return finish_numbers(c, &survey);
  return column_read_dates(c, true) ||
         (read_text(c, &has_value) && (!has_value || check_mixture(c)));
}
