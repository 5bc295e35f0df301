/* Reads a cell as a number. The first number that shows its decimal mark sets it for the table. */
#include "io/csv/table.h"
#include "ir/dtype.h"
#include <math.h>

/* Finds the first sure mark of each column that has only numbers. Splits t->row again after. */
static bool look_for_marks(table *t) {
  if (t->knows_marks) return true;
  t->knows_marks = true;
  table_cursor row = t->row.start, cursor = t->data;
  for (int64_t rows = 0; table_next_data(t, &cursor, &rows);) {
    for (size_t i = 0; i < t->columns.count; i++) {
      char *mark = &t->marks[t->columns.items[i]];
      table_cell cell = table_trim(table_cell_at(t, t->columns.items[i]));
      table_number number;
      if (table_is_listed_missing(t, cell) || table_is_usual_missing(cell)) continue;
      bool is_number = table_scan_number(cell.text, cell.length, &number);
      if (!is_number && t->is_mixed) *mark = TABLE_NO_NUMBERS;
      if (is_number && !*mark && !number.twofold) *mark = number.decimal;
    }
  }
  for (size_t i = 0; i < t->width && !t->mark; i++)
    if (t->marks[i] != TABLE_NO_NUMBERS) t->mark = t->marks[i];
  return !t->op->status && table_split(t, &row);
}

/* 1.234 is a fraction, as NumPy has it, but for in a table with semicolons, which is what those who
 * write decimal commas use. Only its own column can show that a mark parts thousands. */
static bool settle_twofold(table *t, size_t column, table_cell cell, table_number *number) {
  char mark = number->decimal;
  if (!t->mark && mark == '.' && t->delimiter != ';') t->mark = '.';
  if (t->mark != mark && t->thousands != mark && !look_for_marks(t)) return false;
  if (t->mark == mark) return true;
  number->exponent = 0;
  return t->thousands == mark || (!t->thousands && t->marks[column] == table_other_mark(mark)) ||
         table_fail_value(t, column, cell,
                          "could have a decimal mark or a separator of thousands; give "
                          "decimal = \"%c\" or thousands = \"%c\"",
                          mark, mark);
}

static bool check_group(table *t, size_t column, table_cell cell, char group) {
  /* A semicolon after the only cell may just end a row of several, as in MATLAB. */
  bool is_parted = t->delimiter == ';' && (t->width > 1 || t->shape.width < 2);
  return group != ' ' || t->thousands == ' ' || is_parted || cell.quoted ||
         table_fail_value(
             t, column, cell,
             "could be one number or several; give thousands = \" \" or delimiter = \" \"");
}

static bool check_marks(table *t, size_t column, table_cell cell, table_number *number) {
  if (number->twofold) return settle_twofold(t, column, cell, number);
  if (!t->mark) t->mark = number->decimal;
  if (!number->decimal || number->decimal == t->mark)
    return check_group(t, column, cell, number->group);
  if (t->decimal)
    return table_fail_value(t, column, cell, "is not a number with decimal = \"%c\"", t->decimal);
  if (number->group == t->mark)
    return table_fail_value(
        t, column, cell,
        "parts thousands with '%c', which was read as the decimal mark in other "
        "numbers; if it always parts thousands, give thousands = \"%c\"",
        number->group, number->group);
  return table_fail_value(
      t, column, cell,
      "has the decimal mark '%c', but other numbers were read with '%c'; if all "
      "have the same, give decimal = \"%c\"",
      number->decimal, t->mark, number->decimal);
}

static bool fill(table *t, size_t column, table_cell cell, neap_dtype dtype, uint64_t *bits) {
  const neap_value *filling = t->options.filling_values;
  if (!filling && !dtype_is_float(dtype))
    return table_fail_value(
        t, column, cell,
        "is a missing value, and %s has no NaN; give filling_values or another dtype",
        neap_dtype_name(dtype));
  dtype_encode(dtype, filling ? *filling : value_real(NAN), bits);
  return true;
}

bool table_read_number(table *t, size_t column, table_cell cell, neap_dtype dtype, uint64_t *bits) {
  table_number number;
  cell = table_trim(cell);
  if (table_is_listed_missing(t, cell)) return fill(t, column, cell, dtype, bits);
  if (!table_scan_number(cell.text, cell.length, &number))
    return table_is_usual_missing(cell) ? fill(t, column, cell, dtype, bits)
                                        : table_fail_cell(t, column, cell, "a number");
  bool is_usual = !number.group && (!number.decimal || number.decimal == t->mark);
  if (!is_usual && !check_marks(t, column, cell, &number)) return false;
  if (dtype_is_float(dtype)) {
    *bits = table_number_as_float(&number, dtype);
    return true;
  }
  if (table_number_as_integer(&number, dtype, bits)) return true;
  if (number.kind == NUMBER_NAN) return fill(t, column, cell, dtype, bits);
  return table_fail_value(t, column, cell, "does not fit %s; give another dtype",
                          neap_dtype_name(dtype));
}
