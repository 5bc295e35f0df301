/* Reads a cell as a number. The first number that shows its decimal mark sets it for the table. */
#include "io/csv/survey.h"
#include "ir/dtype.h"
#include <math.h>

static inline bool scan_cell(table_cell cell, table_number *number) {
  if (table_scan_number(cell.text, cell.length, number)) return true;
  cell = table_trim(cell);
  return table_scan_number(cell.text, cell.length, number);
}

/* Finds the columns where some number settles the decimal mark. Splits t->row again after. */
static bool look_for_marks(table *t) {
  if (t->shows_mark) return true;
  t->shows_mark = calloc(t->width, sizeof(bool));
  if (!t->shows_mark) return table_out_of_memory(t);
  table_cursor row = t->row.start, cursor = t->data;
  for (int64_t rows = 0; table_next_data(t, &cursor, &rows);) {
    for (size_t i = 0; i < t->columns.count; i++) {
      size_t column = t->columns.items[i];
      table_number number;
      if (t->is_mixed && t->mixed[i].kind != NEAP_CSV_NUMBERS) continue;
      if (t->shows_mark[column] || !scan_cell(table_cell_at(t, column), &number) ||
          !number.decimal || number.twofold || table_is_listed_missing(t, table_cell_at(t, column)))
        continue;
      if (!t->mark) t->mark = number.decimal;
      t->shows_mark[column] = t->mark == number.decimal;
    }
  }
  return !t->op->status && table_split(t, &row);
}

/* 1.234 is a fraction, as NumPy has it, but for in a table with semicolons, which is what those who
 * write decimal commas use. Only its own column can show that a mark parts thousands. */
static bool settle_twofold(table *t, size_t column, table_number *number) {
  char mark = number->decimal;
  if (!t->mark && mark == '.' && t->delimiter != ';') t->mark = '.';
  if (t->mark != mark && t->thousands != mark && !look_for_marks(t)) return false;
  if (t->mark == mark) return true;
  number->exponent = 0;
  if (t->thousands == mark || (!t->thousands && t->shows_mark[column])) return true;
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

static bool check_marks(table *t, size_t column, table_number *number) {
  if (number->twofold) return settle_twofold(t, column, number);
  if (!t->mark) t->mark = number->decimal;
  if (!number->decimal || number->decimal == t->mark) return check_group(t, column, number->group);
  table_quotation cell = table_quote(table_cell_at(t, column));
  if (t->decimal)
    return table_fail(t, t->row.start.line, column + 1,
                      "'%s' is not a number with decimal = \"%c\"", cell.text, t->decimal);
  if (number->group == t->mark)
    return table_fail(t, t->row.start.line, column + 1,
                      "'%s' parts thousands with '%c', which was read as the decimal mark in other "
                      "numbers; if it always parts thousands, give thousands = \"%c\"",
                      cell.text, number->group, number->group);
  return table_fail(t, t->row.start.line, column + 1,
                    "'%s' has the decimal mark '%c', but other "
                    "numbers were read with '%c'; if all have the same, give decimal = \"%c\"",
                    cell.text, number->decimal, t->mark, number->decimal);
}

static bool fill(table *t, size_t column, neap_dtype dtype, uint64_t *bits) {
  const neap_value *filling = t->options.filling_values;
  if (filling || dtype_is_float(dtype)) {
    dtype_encode(dtype, filling ? *filling : value_real(NAN), bits);
    return true;
  }
  return table_fail(t, t->row.start.line, column + 1,
                    "the value is missing, and %s has no NaN; give filling_values or another dtype",
                    neap_dtype_name(dtype));
}

bool table_read_number(table *t, size_t column, neap_dtype dtype, table_cursor rest,
                       uint64_t *bits) {
  table_cell cell = table_cell_at(t, column);
  table_number number;
  if (table_is_listed_missing(t, cell)) return fill(t, column, dtype, bits);
  if (!scan_cell(cell, &number))
    return table_is_usual_missing(table_trim(cell)) ? fill(t, column, dtype, bits)
                                                    : table_fail_cell(t, column, rest, "a number");
  bool is_usual = !number.group && (!number.decimal || number.decimal == t->mark);
  if (!is_usual && !check_marks(t, column, &number)) return false;
  if (dtype_is_float(dtype)) {
    *bits = table_number_as_float(&number, dtype);
    return true;
  }
  if (table_number_as_integer(&number, dtype, bits)) return true;
  if (number.kind == NUMBER_NAN) return fill(t, column, dtype, bits);
  return table_fail(t, t->row.start.line, column + 1, "'%s' does not fit %s; give another dtype",
                    table_quote(cell).text, neap_dtype_name(dtype));
}
