/* Cuts text into rows, and rows into cells. Quotes are as in RFC 4180. */
#include "io/csv/table.h"
#include "run/interrupt.h"
#include "run/memory.h"

void table_set_delimiter(table *t, char delimiter) {
  t->delimiter = delimiter;
  memset(t->stops, 0, sizeof t->stops);
  t->stops['\n'] = t->stops['\r'] = t->stops[(unsigned char)delimiter] = true;
  if (delimiter == TABLE_BLANKS) t->stops['\t'] = true;
  if (*t->comment) t->stops[(unsigned char)*t->comment] = true;
}

static inline bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

static inline bool is_padding(const table *t, char c) {
  return c == ' ' || (c == '\t' && t->delimiter != '\t');
}

static inline const char *skip_padding(const table *t, const char *at) {
  while (at < t->end && is_padding(t, *at)) at++;
  return at;
}

static const char *line_end(const table *t, const char *at) {
  while (at < t->end && !table_is_line_end(*at)) at++;
  return at;
}

void table_skip_line(const table *t, table_cursor *cursor) {
  const char *at = line_end(t, cursor->at);
  cursor->at = at + (table_prefix(at, t->end, "\r\n") ? 2 : at < t->end);
  cursor->line++;
}

static bool opens_comment(const table *t, const char *at) {
  return at < t->end && *at == *t->comment && table_prefix(at, t->end, t->comment) &&
         (t->options.comments || !table_is_spreadsheet_error(at, t->end));
}

/* Unless it was asked for, # must stand apart to end a row, as cells like "Flat #3" are common. Nor
 * does it cut short text that is to be read. */
static bool comment_ends_row(const table *t, const char *cell, const char *at) {
  if (!opens_comment(t, at)) return false;
  if (t->options.comments) return true;
  if (at == t->row.start.at || !is_padding(t, at[-1])) return false;
  if (t->delimiter == TABLE_BLANKS) return true;
  return table_prefix(at + 1, t->end, " ") &&
         (!t->is_mixed || table_kind_of(t, (table_cell){cell, at - cell, false}) <= CELL_NUMBER);
}

static inline const char *cell_end(const table *t, const char *cell) {
  for (const char *at = cell, *end = t->end;; at++) {
    while (at < end && !t->stops[(unsigned char)*at]) at++;
    if (at == end || *at != *t->comment || comment_ends_row(t, cell, at)) return at;
  }
}

/* The quote that closes the one at `at`, or the text's end. Counts the lines on the way. */
static const char *closing_quote(const table *t, const char *at, int64_t *line) {
  for (at++; at < t->end; at++) {
    if (*at == t->quote && (at + 1 == t->end || at[1] != t->quote)) break;
    if (*at == t->quote)
      at++;
    else
      *line += table_is_line_end(*at) && !table_prefix(at, t->end, "\r\n");
  }
  return at;
}

/* With more after its closing quote, a cell is plain text. But if it spans lines too, a stray quote
 * has most likely swallowed rows. */
static const char *split_quoted(table *t, const char *open, int64_t *line, table_cell *cell) {
  int64_t first_line = *line;
  const char *close = closing_quote(t, open, line);
  const char *end = close < t->end ? cell_end(t, close + 1) : close;
  if (close < t->end && skip_padding(t, close + 1) >= end) {
    *cell = (table_cell){open + 1, close - open - 1, true};
    return end;
  }
  *cell = (table_cell){open, end - open, false};
  if (close == t->end || *line > first_line) t->row.bad_quote = t->row.cells.count;
  return end;
}

static inline const char *split_plain(const table *t, const char *at, table_cell *cell) {
  const char *end = cell_end(t, at), *last = end;
  while (last > at && is_padding(t, last[-1])) last--;
  *cell = (table_cell){at, last - at, false};
  return end;
}

static void start_row(table_row *row, table_cursor start) {
  row->start = start;
  row->cells.count = row->used = row->bad_quote = 0;
  row->is_comment = false;
}

static void end_row(table *t, table_cursor *cursor, const char *at) {
  t->row.end = cursor->at = line_end(t, at);
  table_skip_line(t, cursor);
}

typedef char chunk __attribute__((vector_size(16)));

/* The first byte that is one of t->stops, where blanks are not the delimiter. */
static inline const char *next_stop(const table *t, const char *at, chunk delimiter,
                                    chunk comment) {
  for (chunk bytes; t->end - at >= (ptrdiff_t)sizeof bytes; at += sizeof bytes) {
    uint64_t found[2];
    memcpy(&bytes, at, sizeof bytes);
    bytes = (bytes == delimiter) | (bytes == comment) | (bytes == '\n') | (bytes == '\r');
    memcpy(found, &bytes, sizeof found);
    if (found[0]) return at + __builtin_ctzll(found[0]) / 8;
    if (found[1]) return at + 8 + __builtin_ctzll(found[1]) / 8;
  }
  while (at < t->end && !t->stops[(unsigned char)*at]) at++;
  return at;
}

/* The short cut for most rows, which have no blanks around their cells, no comment and no quote
 * inside a cell. At anything else it gives false. */
static inline bool split_plainly(table *t, table_cursor *cursor) {
  const char *at = cursor->at, *end = t->end, delimiter = t->delimiter, quote = t->quote;
  const chunk delimiters = (chunk){0} + delimiter, comments = (chunk){0} + *t->comment;
  table_cell *cells = t->row.cells.items;
  size_t count = 0, used = 0;
  for (size_t room = t->row.cells.capacity; count < room && at < end; at++) {
    bool quoted = *at == quote && quote;
    const char *first = at += quoted;
    if (!quoted) at = next_stop(t, at, delimiters, comments);
    while (quoted && at < end && *at != quote && !table_is_line_end(*at)) at++;
    size_t length = at - first;
    if (quoted ? at == end || *at++ != quote : length && (is_blank(*first) || is_blank(at[-1])))
      return false;
    cells[count++] = (table_cell){first, length, quoted};
    if (length) used = count;
    if (at == end || (*at != delimiter && !table_is_line_end(*at))) return false;
    if (*at == delimiter) continue;
    t->row.cells.count = count;
    t->row.used = used;
    t->row.end = at;
    cursor->at = at + 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
    cursor->line++;
    return true;
  }
  return false;
}

static bool split_fully(table *t, table_cursor *cursor) {
  table_row *row = &t->row;
  bool by_blanks = t->delimiter == TABLE_BLANKS;
  const char *at = cursor->at;
  for (;; at++) {
    at = skip_padding(t, at);
    neap_status status = MEMORY_RESERVE(t->op->context, row->cells, 1);
    if (status) return operation_adopt(t->op, status);
    table_cell *cell = &row->cells.items[row->cells.count++];
    bool quoted = at < t->end && *at == t->quote && t->quote;
    at = quoted ? split_quoted(t, at, &cursor->line, cell) : split_plain(t, at, cell);
    if (cell->length)
      row->used = row->cells.count;
    else if (by_blanks && !quoted)
      row->cells.count--;
    if (at == t->end || !(*at == t->delimiter || (by_blanks && *at == '\t'))) break;
  }
  end_row(t, cursor, at);
  return true;
}

bool table_split(table *t, table_cursor *cursor) {
  start_row(&t->row, *cursor);
  return (t->delimiter != TABLE_BLANKS && split_plainly(t, cursor)) || split_fully(t, cursor);
}

bool table_split_uncommented(table *t, table_cursor line) {
  const char *at = skip_padding(t, line.at);
  if (opens_comment(t, at)) line.at = at + strlen(t->comment);
  return table_split(t, &line);
}

/* In a table of one column, "" is how an empty cell differs from a blank line. */
static bool is_empty(const table_row *row) {
  return row->used == 0 && !(row->cells.count == 1 && row->cells.items[0].quoted);
}

bool table_next_line(table *t, table_cursor *cursor) {
  for (t->row.after_blank = false; cursor->at < t->end; t->row.after_blank = true) {
    if (opens_comment(t, skip_padding(t, cursor->at))) {
      start_row(&t->row, *cursor);
      end_row(t, cursor, cursor->at);
      return t->row.is_comment = true;
    }
    if (!table_split(t, cursor)) return false;
    if (!is_empty(&t->row) && !table_is_fence(t->row.start.at, t->row.end)) return true;
  }
  return false;
}

bool table_next_row(table *t, table_cursor *cursor) {
  while (table_next_line(t, cursor))
    if (!t->row.is_comment) return true;
  return false;
}

bool table_next_data(table *t, table_cursor *cursor, int64_t *rows) {
  const int64_t *most = t->options.max_rows;
  if ((most && *rows >= *most) || !table_next_row(t, cursor)) return false;
  ++*rows;
  return true;
}

table_cell table_whole_line(const table *t) {
  return table_trim((table_cell){t->row.start.at, t->row.end - t->row.start.at, false});
}

/* ---- The rows that are read ---- */

static bool fits_width(const table *t) {
  return t->row.cells.count >= t->width && t->row.used <= t->width;
}

/* A line like #1,2.5 may be a row whose first cell starts with #. */
bool table_check_comment(table *t) {
  if (t->options.comments || t->delimiter == TABLE_BLANKS) return true;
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

static bool fail_summary(table *t, int64_t line, size_t column, table_cell label) {
  return table_fail(t, line, column + 1,
                    "'%s' looks like the label of a summary; give skip_footer "
                    "= 1 to leave the row out, or skip_footer = 0",
                    table_quote(label).text);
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
  int64_t line = t->row.start.line;
  bool is_read = t->is_mixed && is_chosen(t, column), is_total = table_names_a_total(label);
  if (is_total && !is_read) return fail_summary(t, line, column, label);
  bool stands_out = is_read ? is_total && !label.quoted : column == 0;
  table_cursor cursor = t->data;
  for (int64_t row = 1; row < t->rows && stands_out && table_next_row(t, &cursor); row++)
    stands_out = is_read ? !table_names_a_total(table_cell_at(t, column))
                         : table_kind_of(t, table_cell_at(t, 0)) == CELL_NUMBER;
  return stands_out ? fail_summary(t, line, column, label) : !t->op->status;
}
