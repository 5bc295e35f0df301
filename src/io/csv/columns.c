/* How many columns there are, what they are called, and which to read. */
#include "io/csv/table.h"
#include "run/memory.h"
#include <search.h>
#include <stdio.h>

#define MOST_NAMES_SHOWN 12

static bool measure_header(table *t) {
  if (!table_split_uncommented(t, t->header)) return false;
  if (t->row.bad_quote) return table_fail_quote(t);
  t->width = t->row.used;
  return true;
}

/* Empty cells at the end of every row make no column. Usually the first row settles that.
 * A row of "" alone still has one. */
static void widen_to_data(table *t) {
  size_t most = t->options.ragged || !t->shape.width ? SIZE_MAX : t->shape.width;
  table_cursor cursor = t->data, first = cursor;
  if (t->width == 0) t->width = table_next_row(t, &first);
  if (t->header.at && most == SIZE_MAX) return;
  for (int64_t rows = 0; t->width < most && table_next_data(t, &cursor, &rows);)
    if (t->row.used > t->width) t->width = t->row.used < most ? t->row.used : most;
  if (t->width < t->shape.used) t->width = t->shape.used;
}

static bool keep_names(table *t) {
  if (!table_split_uncommented(t, t->header)) return false;
  if (t->row.cells.count < t->width)
    return table_fail(t, t->header.line, 0,
                      "the header has %zu cells, but the rows have %zu; give "
                      "skiprows = %ld to leave it out",
                      t->row.cells.count, t->width, (long)t->header.line);
  if (!VECTOR_RESERVE(t->names, t->width)) return table_out_of_memory(t);
  while (t->names.count < t->width) {
    table_cell cell = table_cell_at(t, t->names.count);
    if (t->is_mixed && !table_check_text(t, t->names.count, cell)) return false;
    char *name = malloc(cell.length + 1);
    if (!name) return table_out_of_memory(t);
    table_read_text(cell, t->quote, (text_guard){true, t->is_mixed, TABLE_SPLITTERS}, name);
    t->quotes_all_text |= cell.quoted && *cell.text != '\'' && !table_needs_quotes(name, "");
    t->names.items[t->names.count++] = name;
  }
  return true;
}

/* ---- Names that tell all the columns of a mixed table apart ---- */

static int by_name(const void *left, const void *right) {
  return strcmp(left, right);
}

static void keep(void *name) {
  (void)name;
}

/* A repeated name gets its column's number after it, and so does "column" for a missing one. */
static bool make_names_distinct(table *t) {
  if (!VECTOR_RESERVE(t->names, t->width - t->names.count)) return table_out_of_memory(t);
  while (t->names.count < t->width) t->names.items[t->names.count++] = NULL;
  void *seen = NULL;
  for (size_t i = 0; i < t->width && !t->op->status;) {
    char *name = t->names.items[i], *numbered;
    bool has_name = name && *name;
    if (has_name && !tfind(name, &seen, by_name)) {
      if (!tsearch(t->names.items[i++], &seen, by_name)) table_out_of_memory(t);
    } else if (asprintf(&numbered, "%s%s%zu", has_name ? name : "column", has_name ? "_" : "",
                        i + 1) < 0) {
      table_out_of_memory(t);
    } else {
      free(name);
      t->names.items[i] = numbered;
    }
  }
  tdestroy(seen, keep);
  return !t->op->status;
}

/* ---- Ambiguities in a delimiter that was not given ---- */

/* Lines such as 1,234 or 1,05 under one title may each be one number. Plain 1,2 is two. */
static bool check_split_numbers(table *t) {
  bool by_commas = t->delimiter == ',', all_grouped = by_commas, has_leading_zero = false;
  if (t->header.at || t->width < 2 || !(by_commas || t->delimiter == TABLE_BLANKS)) return true;
  table_cursor cursor = t->data;
  table_cell first = {0};
  int64_t rows = 0;
  while (table_in_sample(t, cursor, rows) && table_next_data(t, &cursor, &rows)) {
    table_cell whole = table_whole_line(t);
    table_cell second = table_cell_at(t, 1);
    table_number number;
    if (!table_scan_number(whole.text, whole.length, &number)) return true;
    all_grouped &= (number.twofold || number.group) && !memchr(whole.text, '.', whole.length);
    has_leading_zero |= second.length > 1 && *second.text == '0' && table_is_digit(second.text[1]);
    if (rows == 1) first = whole;
  }
  if (!rows || !(all_grouped || has_leading_zero || t->data.at > t->top.at)) return true;
  return table_fail_value(t, 0, first, "could be one number or several; give %s",
                          by_commas ? "delimiter = \",\", decimal = \",\" or thousands = \",\""
                                    : "delimiter = \" \" or thousands = \" \"");
}

/* Tabs are also used to line cells up, which shows as a column with nothing in it at all. */
static bool check_aligning_tabs(table *t) {
  table_cursor cursor = t->data;
  int64_t rows = 0;
  if (t->delimiter != '\t' || !table_next_data(t, &cursor, &rows)) return true;
  int64_t line = t->row.start.line;
  size_t column = 0;
  while (column < t->width &&
         (table_cell_at(t, column).length || (t->names.count && *t->names.items[column])))
    column++;
  if (column == t->width) return true;
  while (table_next_data(t, &cursor, &rows))
    if (table_cell_at(t, column).length) return true;
  return table_fail(t, line, column + 1,
                    "this column is empty, unless the tabs only line cells "
                    "up; give delimiter = \"\\t\" to keep it, or delimiter = \" \"");
}

/* ---- Columns that an option names ---- */

static bool fail_unknown_name(table *t, const char *option, const char *name) {
  if (t->width == 0)
    return table_fail(t, 0, 0, "%s names '%s', but there are no rows", option,
                      table_quote(table_cell_of(name)).text);
  if (!t->header.at)
    return table_fail(t, t->data.line, 0,
                      "%s names '%s', but no header was found; give its "
                      "line, as in header = %ld",
                      option, table_quote(table_cell_of(name)).text,
                      (long)(t->shape.line ? t->shape.line : t->data.line));
  text known = {0};
  for (size_t i = 0; i < t->width && i < MOST_NAMES_SHOWN; i++)
    text_add(&known, "%s'%s'", i ? ", " : "", table_quote(table_cell_of(t->names.items[i])).text);
  text_add(&known, "%s", t->width > MOST_NAMES_SHOWN ? " and more" : "");
  table_fail(t, t->header.line, 0, "%s names '%s', but the header has %s", option,
             table_quote(table_cell_of(name)).text,
             known.failed ? "others" : known.characters.items);
  free(known.characters.items);
  return false;
}

/* The very name if there is one, and else one that differs in case or in blanks around it. */
static bool find_name(table *t, const char *option, const char *name, size_t *column) {
  for (int exact = 1; exact >= 0; exact--) {
    size_t found = 0;
    for (size_t i = 0; i < t->names.count; i++) {
      const char *own = t->names.items[i];
      if (exact ? strcmp(own, name) != 0 : !table_spells(table_trim(table_cell_of(own)), name))
        continue;
      if (found)
        return table_fail(t, t->header.line, i + 1,
                          "column %zu is also called '%s'; give %s the number of one", found,
                          table_quote(table_cell_of(name)).text, option);
      found = i + 1;
    }
    *column = found - 1;
    if (found) return true;
  }
  return fail_unknown_name(t, option, name);
}

bool table_find_column(table *t, const char *option, neap_column asked, size_t *column) {
  if (asked.name) return find_name(t, option, asked.name, column);
  *column = (size_t)asked.position + (asked.position < 0 ? t->width : SIZE_MAX);
  if (*column < t->width || (t->width == 0 && !t->is_mixed)) return true;
  return table_fail(t, t->shape.line, 0, "%s has %ld, but the table has %zu column%s", option,
                    (long)asked.position, t->width, t->width == 1 ? "" : "s");
}

bool table_choose_columns(table *t) {
  if (t->header.at && !measure_header(t)) return false;
  widen_to_data(t);
  if (t->header.at && !keep_names(t)) return false;
  if (!t->delimiter_given && !(check_split_numbers(t) && check_aligning_tabs(t))) return false;
  if (t->is_mixed && !make_names_distinct(t)) return false;
  t->marks = calloc(t->width + 1, 1);
  if (!t->marks) return table_out_of_memory(t);
  const neap_column *asked = t->options.usecols;
  size_t count = asked ? t->options.usecols_count : t->width;
  for (size_t i = 0; i < count; i++) {
    size_t column = i;
    if (asked && !table_find_column(t, "usecols", asked[i], &column)) return false;
    if (!operation_adopt(t->op, MEMORY_RESERVE(t->op->context, t->columns, 1))) return false;
    t->columns.items[t->columns.count++] = column;
  }
  return !t->op->status;
}
