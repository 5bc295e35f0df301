/* Reads the rows of data. The first number that shows its decimal mark sets it for the table. */
#include "io/csv/table.h"
#include "ir/dtype.h"
#include "run/interrupt.h"
#include "run/memory.h"
#include <math.h>

typedef struct reader {
  table *t;
  table_cursor cursor; /* after t->row */
  char decimal;        /* 0 until it is known */
  bool *shows_decimal; /* for each column, once all have been looked through */
  bool can_fill;
  uint64_t filling;
} reader;

static bool scan_cell(table_cell cell, table_number *number) {
  if (table_scan_number(cell.text, cell.length, number)) return true;
  cell = table_trim(cell);
  return table_scan_number(cell.text, cell.length, number);
}

/* Finds the columns where some number settles the decimal mark. Splits t->row again after. */
static bool look_for_marks(reader *r) {
  table *t = r->t;
  if (r->shows_decimal) return true;
  r->shows_decimal = calloc(t->width, sizeof(bool));
  if (!r->shows_decimal) return table_out_of_memory(t);
  table_cursor row = t->row.start, cursor = t->data;
  for (int64_t rows = 0; table_next_data(t, &cursor, &rows);) {
    for (size_t i = 0; i < t->columns.count; i++) {
      size_t column = t->columns.items[i];
      table_number number;
      if (r->shows_decimal[column] || !scan_cell(table_cell_at(t, column), &number) ||
          !number.decimal || number.twofold || table_is_listed_missing(t, table_cell_at(t, column)))
        continue;
      if (!r->decimal) r->decimal = number.decimal;
      r->shows_decimal[column] = r->decimal == number.decimal;
    }
  }
  return !t->op->status && table_split(t, &row);
}

/* 1.234 is a fraction, as NumPy has it, but for in a table with semicolons, which is what those who
 * write decimal commas use. Only its own column can show that a mark parts thousands. */
static bool settle_twofold(reader *r, size_t column, table_number *number) {
  table *t = r->t;
  char mark = number->decimal;
  if (!r->decimal && mark == '.' && t->delimiter != ';') r->decimal = '.';
  if (r->decimal != mark && t->thousands != mark && !look_for_marks(r)) return false;
  if (r->decimal == mark) return true;
  number->exponent = 0;
  if (t->thousands == mark || (!t->thousands && r->shows_decimal[column])) return true;
  return table_fail(t, t->row.start.line, column + 1,
                    "'%s' could have a decimal mark or a "
                    "separator of thousands; give decimal = \"%c\" or thousands = \"%c\"",
                    table_quote(table_cell_at(t, column)).text, mark, mark);
}

static bool check_group(table *t, size_t column, char group) {
  table_cell cell = table_cell_at(t, column);
  /* A semicolon after the only cell may just end a row of several, as in MATLAB. */
  bool is_parted = t->delimiter == ';' && (t->width > 1 || t->row.cells.count == 1);
  if (group != ' ' || t->thousands == ' ' || is_parted || cell.quoted) return true;
  return table_fail(t, t->row.start.line, column + 1,
                    "'%s' could be one number or several; give "
                    "thousands = \" \" or delimiter = \" \"",
                    table_quote(cell).text);
}

static bool check_marks(reader *r, size_t column, table_number *number) {
  table *t = r->t;
  if (number->twofold) return settle_twofold(r, column, number);
  if (!r->decimal) r->decimal = number->decimal;
  if (!number->decimal || number->decimal == r->decimal)
    return check_group(t, column, number->group);
  table_quotation cell = table_quote(table_cell_at(t, column));
  if (t->decimal)
    return table_fail(t, t->row.start.line, column + 1,
                      "'%s' is not a number with decimal = \"%c\"", cell.text, t->decimal);
  if (number->group == r->decimal)
    return table_fail(t, t->row.start.line, column + 1,
                      "'%s' parts thousands with '%c', which was read as the decimal mark in other "
                      "numbers; if it always parts thousands, give thousands = \"%c\"",
                      cell.text, number->group, number->group);
  return table_fail(t, t->row.start.line, column + 1,
                    "'%s' has the decimal mark '%c', but other "
                    "numbers were read with '%c'; if all have the same, give decimal = \"%c\"",
                    cell.text, number->decimal, r->decimal, number->decimal);
}

static bool fill(reader *r, size_t column, uint64_t *bits) {
  *bits = r->filling;
  return r->can_fill || table_fail(r->t, r->t->row.start.line, column + 1,
                                   "the value is missing, and %s has no "
                                   "NaN; give filling_values or another dtype",
                                   neap_dtype_name(r->t->dtype));
}

static inline bool read_cell(reader *r, size_t column, uint64_t *bits) {
  table *t = r->t;
  table_cell cell = table_cell_at(t, column);
  table_number number;
  if (t->options.missing_values_count && table_is_listed_missing(t, cell))
    return fill(r, column, bits);
  if (!scan_cell(cell, &number))
    return table_kind_of(t, cell) == CELL_MISSING ? fill(r, column, bits)
                                                  : table_fail_cell(t, column, r->cursor);
  bool is_usual = !number.group && (!number.decimal || number.decimal == r->decimal);
  if (!is_usual && !check_marks(r, column, &number)) return false;
  if (dtype_is_float(t->dtype)) {
    *bits = table_number_as_float(&number, t->dtype);
    return true;
  }
  if (table_number_as_integer(&number, t->dtype, bits)) return true;
  if (number.kind == NUMBER_NAN) return fill(r, column, bits);
  return table_fail(t, t->row.start.line, column + 1, "'%s' does not fit %s; give another dtype",
                    table_quote(table_cell_at(t, column)).text, neap_dtype_name(t->dtype));
}

static bool fits_width(const table *t) {
  return t->row.cells.count >= t->width && t->row.used <= t->width;
}

static bool read_row(reader *r, char *out) {
  table *t = r->t;
  if (t->row.bad_quote) return table_fail_quote(t);
  if (!fits_width(t) && !t->options.ragged) return table_fail_width(t, r->cursor);
  for (size_t i = 0; i < t->columns.count; i++, out += dtype_size(t->dtype)) {
    uint64_t bits = 0;
    if (!read_cell(r, t->columns.items[i], &bits)) return false;
    memcpy(out, &bits, sizeof bits);
  }
  return true;
}

/* A line like #1,2.5 may be a row whose first cell starts with #. */
static bool check_comment(table *t) {
  if (t->options.comments || t->delimiter == TABLE_BLANKS) return true;
  table_cursor line = t->row.start;
  table_cell whole = table_trim((table_cell){line.at, t->row.end - line.at, false});
  if (whole.length < 2 || table_is_one_of(whole.text[1], " \t")) return true;
  /* A quote in a comment must not reach into the lines below. */
  const char *end = t->end;
  t->end = t->row.end;
  bool split = table_split(t, &line);
  t->end = end;
  if (!split || (t->width && !fits_width(t)) || !table_count_cells(t).numbers) return split;
  return table_fail(t, t->row.start.line, 1,
                    "'%s' could start a comment or a row; give "
                    "comments = \"#\" or comments = false",
                    table_quote(table_cell_at(t, 0)).text);
}

static bool names_a_total(table_cell cell) {
  static const char *const words[] = {
      "total",  "totals", "grand total", "sum",  "mean",  "average", "summe", "gesamt",
      "totale", "totaal", "somme",       "suma", "summa", "Итого",   "合计",  "合計"};
  cell = table_trim(cell);
  if (cell.length && cell.text[cell.length - 1] == ':') cell.length--;
  for (int i = 0; i < COUNT_OF(words); i++)
    if (table_spells(cell, words[i])) return true;
  return false;
}

/* A row of totals reads as data if its label is in a column that was left out. */
static bool check_last_row(table *t, table_cursor last) {
  if (t->rows < 2 || t->options.skip_footer || t->options.max_rows) return true;
  if (!table_split(t, &last)) return false;
  size_t column = 0;
  while (column < t->row.used && table_kind_of(t, table_cell_at(t, column)) != CELL_WORD) column++;
  if (column == t->row.used) return true;
  table_cell label = table_cell_at(t, column);
  int64_t line = t->row.start.line;
  bool only_numbers_above = column == 0;
  table_cursor cursor = t->data;
  for (int64_t row = 1; row < t->rows && only_numbers_above && table_next_row(t, &cursor); row++)
    only_numbers_above = table_kind_of(t, table_cell_at(t, 0)) == CELL_NUMBER;
  if (!only_numbers_above && !names_a_total(label)) return !t->op->status;
  return table_fail(t, line, column + 1,
                    "'%s' looks like the label of a summary; give skip_footer "
                    "= 1 to leave the row out, or skip_footer = 0",
                    table_quote(label).text);
}

/* read_row stores each value as a whole word, whose excess the next overwrites. */
static bool prepare_row(table *t, size_t bytes) {
  neap_context *context = t->op->context;
  if (interrupt_is_pending(context)) return operation_adopt(t->op, interrupt_take(context));
  return operation_adopt(t->op, MEMORY_RESERVE(context, t->values, bytes + sizeof(uint64_t)));
}

static bool next_uncommented(reader *r) {
  while (table_next_line(r->t, &r->cursor)) {
    if (!r->t->row.is_comment) return true;
    if (!check_comment(r->t)) break;
  }
  return false;
}

static bool read_rows(reader *r) {
  table *t = r->t;
  table_cursor last = t->data;
  size_t bytes = t->columns.count * dtype_size(t->dtype);
  int64_t most = t->options.max_rows ? *t->options.max_rows : INT64_MAX;
  for (; t->rows < most && prepare_row(t, bytes); t->rows++, t->values.count += bytes) {
    char *out = t->values.items + t->values.count;
    table_cursor start = r->cursor;
    bool is_plain = t->slots && table_read_plain_row(t, &r->cursor, r->decimal, out);
    if (!is_plain && !(next_uncommented(r) && read_row(r, out))) break;
    last = is_plain ? start : t->row.start;
  }
  return !t->op->status && check_last_row(t, last);
}

bool table_read_values(table *t) {
  const neap_value *filling = t->options.filling_values;
  reader r = {t, t->data, t->decimal, .can_fill = filling || dtype_is_float(t->dtype)};
  if (r.can_fill) dtype_encode(t->dtype, filling ? *filling : value_real(NAN), &r.filling);
  bool ok = table_plan_plain(t) && read_rows(&r);
  free(r.shows_decimal);
  return ok;
}
