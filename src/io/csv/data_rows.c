/* Goes through the rows of data, and refuses those that may be something else. */
#include "io/csv/table.h"
#include "run/interrupt.h"

static bool fits_width(const table *t) {
  return t->row.cells.count >= t->width && t->row.used <= t->width;
}

/* A line like #1,2.5 may be a row whose first cell starts with #. */
bool table_check_comment(table *t) {
  if (t->options.comments || t->delimiter == TABLE_BLANKS || t->row.start.at == t->header.at)
    return true;
  table_cursor line = t->row.start;
  table_cell whole = table_whole_line(t);
  if (whole.length < 2 || table_is_one_of(whole.text[1], " \t")) return true;
  /* A quote in a comment must not reach into the lines below. */
  const char *end = t->end;
  t->end = t->row.end;
  bool split = table_split(t, &line);
  t->end = end;
  bool fits = t->width ? fits_width(t) : !t->is_mixed || table_fits(t);
  if (!split || !fits || !(t->is_mixed || table_count_cells(t).numbers)) return split;
  return table_fail(t, t->row.start.line, 1,
                    "'%s' could start a comment or a row; give "
                    "comments = \"#\" or comments = false",
                    table_quote(table_cell_at(t, 0)).text);
}

bool table_next_whole_row(table *t, table_cursor *cursor) {
  neap_context *context = t->op->context;
  if (t->options.max_rows && t->rows >= *t->options.max_rows) return false;
  if (interrupt_is_pending(context) && !operation_adopt(t->op, interrupt_take(context)))
    return false;
  while (table_next_line(t, cursor)) {
    if (t->row.bad_quote) return table_fail_quote(t);
    if (!t->row.is_comment)
      return fits_width(t) || t->options.ragged || table_fail_width(t, *cursor);
    if (!table_check_comment(t)) break;
  }
  return false;
}

static bool is_chosen(const table *t, size_t column) {
  for (size_t i = 0; i < t->columns.count; i++)
    if (t->columns.items[i] == column) return true;
  return false;
}

static bool fail_summary(table *t, size_t column, table_cell label) {
  return table_fail_value(t, column, label,
                          "looks like the label of a summary; give skip_footer = 1 to leave the "
                          "row out, or skip_footer = 0");
}

/* A row of totals reads as data if its label is in a column of text. Where that column is read, the
 * label is in plain sight, so quotes around it, or another like it above, are enough to keep it. */
bool table_check_last_row(table *t, table_cursor last) {
  if (t->rows < 2 || t->options.skip_footer || t->options.max_rows) return true;
  if (!table_split(t, &last)) return false;
  size_t column = 0;
  while (column < t->row.used && table_kind_of(t, table_cell_at(t, column)) != CELL_WORD) column++;
  if (column == t->row.used) return true;
  table_cell label = table_cell_at(t, column);
  bool is_read = t->is_mixed && is_chosen(t, column), is_total = table_names_a_total(label);
  if (is_total && !is_read) return fail_summary(t, column, label);
  bool stands_out = is_read ? is_total && !label.quoted : column == 0;
  table_cursor cursor = t->data;
  for (int64_t row = 1; row < t->rows && stands_out && table_next_row(t, &cursor); row++)
    stands_out = is_read ? !table_names_a_total(table_cell_at(t, column))
                         : table_kind_of(t, table_cell_at(t, 0)) == CELL_NUMBER;
  return stands_out ? fail_summary(t, column, label) : !t->op->status;
}
