/* Cuts text into rows, and rows into cells. Quotes are as in RFC 4180. */
#include "io/csv/table.h"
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

static inline bool opens_comment(const table *t, const char *at) {
  return at < t->end && *at == *t->comment && table_prefix(at, t->end, t->comment) &&
         (t->options.comments || !table_is_spreadsheet_error(at, t->end));
}

/* Unless it was asked for, # must stand apart to end a row, as cells like "Flat #3" are common. Nor
 * does it cut short what may be text to be read. */
static bool comment_ends_row(const table *t, const char *at) {
  if (!opens_comment(t, at)) return false;
  if (t->options.comments) return true;
  if (at == t->row.start.at || !is_padding(t, at[-1])) return false;
  return t->delimiter == TABLE_BLANKS || (!t->is_mixed && table_prefix(at + 1, t->end, " "));
}

static inline const char *cell_end(const table *t, const char *cell) {
  for (const char *at = cell, *end = t->end;; at++) {
    while (at < end && !t->stops[(unsigned char)*at]) at++;
    if (at == end || *at != *t->comment || comment_ends_row(t, at)) return at;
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
