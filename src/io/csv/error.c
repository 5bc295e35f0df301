/* Messages that say where a table is at fault, and which option would help. */
#include "io/csv/table.h"
#include <stdarg.h>
#include <stdio.h>

#define MOST_BYTES_QUOTED 40

/* The length of the UTF-8 character at `at`; 0 for a control character or a stray byte. */
static size_t printable_length(const unsigned char *at, size_t left) {
  size_t length = table_character_length((const char *)at, left);
  return *at < ' ' || *at == 0x7f || (length && *at == 0xc2 && at[1] < 0xa0) ? 0 : length;
}

table_quotation table_quote(table_cell cell) {
  table_quotation result;
  const unsigned char *bytes = (const unsigned char *)cell.text;
  char *out = result.text;
  size_t i = 0;
  while (i < cell.length && i < MOST_BYTES_QUOTED) {
    size_t length = printable_length(bytes + i, cell.length - i);
    out = length ? mempcpy(out, bytes + i, length) : out + sprintf(out, "\\x%02x", bytes[i]);
    i += length ? length : 1;
  }
  stpcpy(out, i < cell.length ? "..." : "");
  return result;
}

bool table_out_of_memory(table *t) {
  if (!t->op->status) operation_adopt(t->op, context_out_of_memory(t->op->context));
  return false;
}

static table_quotation quote_name(const table *t, size_t column) {
  return table_quote(table_cell_of(column < t->names.count ? t->names.items[column] : ""));
}

table_quotation table_dtype_option(const table *t, size_t column, const char *type) {
  table_quotation name = quote_name(t, column), option;
  if (*name.text && strcmp(name.text, t->names.items[column]) == 0 && !strpbrk(name.text, "\\\""))
    (void)snprintf(option.text, sizeof option.text, "dtype = {[\"%.50s\"] = \"%s\"}", name.text,
                   type);
  else
    (void)snprintf(option.text, sizeof option.text, "dtype = {[%zu] = \"%s\"}", column + 1, type);
  return option;
}

bool table_fail(table *t, int64_t line, size_t column, const char *format, ...) {
  if (t->op->status) return false;
  char reason[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  text place = {0};
  text_add(&place, t->path ? "'%.300s'" : "%s", t->path ? t->path : "the text");
  if (line) text_add(&place, ", line %ld", (long)line);
  if (column) text_add(&place, ", column %zu", column);
  table_quotation name = quote_name(t, column - 1);
  if (*name.text) text_add(&place, " (%s)", name.text);
  if (place.failed)
    table_out_of_memory(t);
  else
    operation_adopt(t->op, context_fail(t->op->context, NEAP_ERROR_FILE, "%s: %s: %s", t->op->name,
                                        place.characters.items, reason));
  free(place.characters.items);
  return false;
}

bool table_fail_value(table *t, size_t column, table_cell cell, const char *format, ...) {
  char reason[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  int64_t line = t->top.line;
  for (const char *at = t->top.at; at < cell.text; at++)
    line += table_is_line_end(*at) && !table_prefix(at, t->end, "\r\n");
  return table_fail(t, line, column + 1, "'%s' %s", table_quote(cell).text, reason);
}

bool table_fail_quote(table *t) {
  return table_fail(t, t->row.start.line, t->row.bad_quote,
                    "the quote that opens this cell does "
                    "not close it; if it is plain text, give quotechar = false");
}

bool table_check_text(table *t, size_t column, table_cell cell) {
  return table_is_text(cell) ||
         table_fail_value(t, column, cell, "%s",
                          memchr(cell.text, 0, cell.length)
                              ? "has a NUL byte, which no text has; correct it"
                              : "is not UTF-8; give its encoding, such as encoding = \"cp1252\"");
}

/* ---- Advice. Each function adds its own if it applies, and says whether it did. ---- */

static bool advise_skiprows(const table *t, text *advice) {
  if (t->row.start.line >= t->shape.line || table_is_spreadsheet_error(t->row.start.at, t->row.end))
    return false;
  text_add(advice, "; if the table starts at line %ld, give skiprows = %ld", (long)t->shape.line,
           (long)t->shape.line - 1);
  return true;
}

/* Splits later rows into t->row. */
static bool advise_footer(table *t, table_cursor rest, text *advice) {
  bool is_like_data = table_count_cells(t).numbers || t->width == 1;
  if (t->rows == 0 || (is_like_data && table_kind_of(t, table_cell_at(t, 0)) != CELL_WORD))
    return false;
  int64_t lines = 1;
  for (; table_next_row(t, &rest); lines++)
    if (table_fits(t) && (table_count_cells(t).numbers || (t->is_mixed && t->row.used > 1)))
      return false;
  text_add(advice, "; if the table ends above this line, give skip_footer = %ld", (long)lines);
  return true;
}

static bool advise_comments(const table *t, text *advice) {
  const char *at = t->row.start.at;
  bool marked =
      table_is_one_of(*at, "%!/*") && table_kind_of(t, table_cell_at(t, 0)) != CELL_NUMBER;
  const char *mark = marked ? at : memchr(at, '#', t->row.end - at);
  if (t->options.comments || !mark || table_is_spreadsheet_error(mark, t->row.end)) return false;
  text_add(advice, "; if %c starts a comment, give comments = \"%c\"", *mark, *mark);
  return true;
}

/* In a mixed table, a row of units may have passed for one of text and missing values. */
static bool advise_header(const table *t, text *advice) {
  if (t->rows > (t->is_mixed && table_count_cells(t).words > 1) || table_count_cells(t).numbers ||
      !t->shape.width || table_is_spreadsheet_error(t->row.start.at, t->row.end))
    return false;
  text_add(advice, "; if this line %s the header, give header = %ld",
           t->header.at ? "goes with" : "is",
           (long)(t->header.at ? t->header.line : t->row.start.line));
  if (t->is_mixed && t->header.at)
    text_add(advice, ", skiprows = %ld; if it is the header, give header = %ld",
             (long)t->row.start.line, (long)t->row.start.line);
  return true;
}

/* For a column that has no number in the first row or the next. */
static bool advise_read_csv(table *t, size_t column, table_cursor rest, text *advice) {
  if (t->rows || t->is_mixed ||
      (table_next_row(t, &rest) && table_kind_of(t, table_cell_at(t, column)) == CELL_NUMBER))
    return false;
  text_add(advice, "; np.read_csv reads columns of text and dates, and usecols leaves them out");
  return true;
}

static bool advise_delimiter(const table *t, table_cell cell, text *advice) {
  if (t->rows || t->shape.width) return false;
  for (size_t i = 0; i < cell.length; i++) {
    if (!table_is_one_of(cell.text[i], "|,;") || cell.text[i] == t->delimiter) continue;
    text_add(advice, "; if %c parts the cells, give delimiter = \"%c\"", cell.text[i],
             cell.text[i]);
    return true;
  }
  return false;
}

/* As in 2.5-101, which could also be a range. */
static bool advise_exponent(table_cell cell, text *advice) {
  table_number number;
  for (size_t i = 1; i < cell.length; i++) {
    if (!table_is_one_of(cell.text[i], "+-") || !table_scan_number(cell.text, i, &number) ||
        !number.decimal || !table_scan_number(cell.text + i, cell.length - i, &number))
      continue;
    text_add(advice, "; if Fortran left the E out of an exponent, or two columns touch, write the "
                     "file again with a wider format, such as ES25.16E3");
    return true;
  }
  return false;
}

static bool fail_with(table *t, int64_t line, size_t column, text *message) {
  if (message->failed) table_out_of_memory(t);
  table_fail(t, line, column, "%s", message->failed ? "" : message->characters.items);
  free(message->characters.items);
  return false;
}

bool table_fail_cell(table *t, size_t column, table_cell cell, const char *wanted) {
  table_cursor rest = t->data;
  for (t->rows = 0; table_next_row(t, &rest) && t->row.end < cell.text;) t->rows++;
  int64_t line = t->row.start.line;
  table_quotation quoted = table_quote(cell);
  text message = {0};
  text_add(&message, "'%s' is not %s", quoted.text, wanted);
  bool advised = advise_exponent(cell, &message) || advise_header(t, &message) ||
                 advise_skiprows(t, &message) || advise_delimiter(t, cell, &message) ||
                 advise_comments(t, &message) || advise_footer(t, rest, &message);
  advised |= advise_read_csv(t, column, rest, &message);
  if (strstr(quoted.text, "\\x") && !t->options.encoding)
    text_add(&message, "; if the text is not UTF-8, give encoding");
  else if (t->is_mixed)
    text_add(&message, "; %s missing_values = \"%s\" or %s",
             advised ? "else give" : "correct it, or give", quoted.text,
             table_dtype_option(t, column, "text").text);
  else if (!advised)
    text_add(&message, "; correct it, or give missing_values = \"%s\"; np.read_csv reads text",
             quoted.text);
  return fail_with(t, line, column + 1, &message);
}

static bool advise_marks(const table *t, text *advice) {
  table_cell whole = table_whole_line(t);
  if (t->delimiter != ',' || t->delimiter_given || t->width > 2 ||
      !table_scan_number(whole.text, whole.length, &(table_number){0}))
    return false;
  text_add(advice, "; if each line is one number, give decimal = \",\" or thousands = \",\"");
  return true;
}

bool table_fail_width(table *t, table_cursor rest) {
  int64_t line = t->row.start.line;
  size_t count = t->row.cells.count, column = (count < t->width ? count : t->width) + 1;
  text message = {0};
  text_add(&message, "the row has %zu cell%s, not %zu", count, count == 1 ? "" : "s", t->width);
  for (size_t i = 0; i < count && count < t->width; i++)
    if (advise_exponent(table_cell_at(t, i), &message)) return fail_with(t, line, i + 1, &message);
  bool has_numbers = table_count_cells(t).numbers > 0;
  bool settled = (t->rows == 0 || !t->header.at) && advise_skiprows(t, &message);
  settled |= advise_marks(t, &message) || advise_comments(t, &message) ||
             (!settled && advise_footer(t, rest, &message));
  if (t->is_mixed && !t->delimiter_given && (t->width == 1 || t->delimiter == TABLE_BLANKS))
    text_add(&message, "; if each line is one cell, give delimiter = \"\\t\"");
  if (has_numbers || !settled) text_add(&message, "; if rows may differ, give ragged = true");
  return fail_with(t, line, column, &message);
}
