/* Reading a table. Its first rows tell the delimiter, and then where the header and the data are;
 * the rest must agree. Whatever could be read in two ways is refused. docs/tables.md has the rules.
 *
 * A function that returns a bool gives false on failure, whose reason is in the operation. */
#ifndef NEAP_IO_CSV_TABLE_H
#define NEAP_IO_CSV_TABLE_H

#include "base/text.h"
#include "io/csv/number.h"
#include "record/operation.h"

#define TABLE_BLANKS ' ' /* as a delimiter: any run of spaces and tabs */

/* Without the blanks and quotes around it. A quote inside is still doubled. */
typedef struct table_cell {
  const char *text;
  size_t length;
  bool quoted;
} table_cell;

typedef struct table_cursor {
  const char *at;
  int64_t line;
} table_cursor;

typedef struct table_row {
  table_cursor start;
  const char *end; /* before the line's end */
  VECTOR(table_cell) cells;
  size_t used;      /* up to the last cell that is not empty */
  size_t bad_quote; /* the column, from 1, of a quote that does not close as it should; or 0 */
  bool is_comment;  /* then it has no cells */
  bool after_blank;
} table_row;

/* What the longest run of like rows, among the first, says of the table. */
typedef struct table_shape {
  size_t width, used; /* a row's cells, and the most that one uses; 0 if no row has a number */
  int64_t line;       /* of the run's first row, or of a header just above it */
} table_shape;

typedef struct table {
  operation *op;
  const char *path; /* NULL for a buffer */
  neap_loadtxt_options options;
  neap_dtype dtype;

  table_cursor top; /* after the lines to skip */
  const char *end;  /* before the footer */
  char delimiter, quote;
  bool delimiter_given;
  char decimal, thousands; /* as given, or 0 */
  const char *comment;
  bool stops[256]; /* the bytes that may end a cell */
  table_row row;   /* the last that was split */

  table_shape shape;
  table_cursor header; /* at NULL if there is none */
  table_cursor data;
  size_t width;
  VECTOR(char *) names;   /* of all the columns, if there is a header */
  VECTOR(size_t) columns; /* those to read, from 0 */

  size_t *slots; /* for each column, its place from 1 among those, or 0; NULL if no row is plain */

  VECTOR(char) values;
  int64_t rows;
} table;

/* ---- Text ---- */

static inline char table_lower(char c) {
  return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Any byte beyond ASCII counts as one. */
static inline bool table_is_letter(char c) {
  return (table_lower(c) >= 'a' && table_lower(c) <= 'z') || (unsigned char)c >= 0x80;
}

static inline bool table_is_line_end(char c) {
  return c == '\n' || c == '\r';
}

static inline bool table_is_one_of(char c, const char *set) {
  return c && strchr(set, c);
}

/* The length of `prefix`, if the text starts with it; else 0. */
static inline size_t table_prefix(const char *at, const char *end, const char *prefix) {
  size_t length = strlen(prefix);
  return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0 ? length : 0;
}

/* Whether a line is one of those that Markdown puts around pasted text. */
static inline bool table_is_fence(const char *at, const char *end) {
  if (!table_prefix(at, end, "```")) return false;
  for (at += 3; at < end && table_is_letter(*at);) at++;
  return at == end || table_is_line_end(*at);
}

/* A comma for a point, a point for a comma, and else 0. */
static inline char table_other_mark(char mark) {
  return (char)(mark == '.' ? ',' : mark == ',' ? '.' : 0);
}

/* ---- table_rows.c ---- */

void table_set_delimiter(table *t, char delimiter);
void table_skip_line(const table *t, table_cursor *cursor);
/* Splits one row into t->row, even if it is blank or starts as a comment does. */
bool table_split(table *t, table_cursor *cursor);
/* Splits the row at `line`, less the mark of a comment. */
bool table_split_uncommented(table *t, table_cursor line);
/* Both pass over blank rows, and the second over comments. They are also false at the end. */
bool table_next_line(table *t, table_cursor *cursor);
bool table_next_row(table *t, table_cursor *cursor);
/* The same, but counts the row in `rows`, and ends after max_rows. */
bool table_next_data(table *t, table_cursor *cursor, int64_t *rows);
/* An empty cell if the row ends before that column. */
static inline table_cell table_cell_at(const table *t, size_t column) {
  return column < t->row.cells.count ? t->row.cells.items[column] : (table_cell){"", 0, false};
}

/* ---- table_cell.c ---- */

typedef enum cell_kind {
  CELL_MISSING,
  CELL_NUMBER,
  CELL_WORD, /* could name a column */
  CELL_OTHER /* such as a date, or a number with a unit */
} cell_kind;

typedef struct cell_counts {
  size_t filled, numbers, words, others;
} cell_counts;

/* Also without the blanks inside its quotes, and no-break spaces. */
table_cell table_trim(table_cell cell);
/* Whether it is `word`, but for the case of ASCII letters. */
bool table_spells(table_cell cell, const char *word);
bool table_is_listed_missing(const table *t, table_cell cell);
/* Whether the text starts with something like #DIV/0!. */
bool table_is_spreadsheet_error(const char *at, const char *end);
/* `t` may be NULL. */
cell_kind table_kind_of(const table *t, table_cell cell);
cell_counts table_count_cells(const table *t);
/* Whether the line of t->row holds nothing but numbers, whatever parts them. */
bool table_is_line_of_numbers(const table *t);

/* ---- table_name.c: names that a spreadsheet takes as text ---- */

/* Adds free text, with an apostrophe wherever a cell might otherwise start a formula. */
void table_add_guarded(text *out, const char *line, size_t length, const char *delimiter);
/* Adds a cell that table_read_name turns into `name` again. */
void table_add_name(text *out, const char *name, const char *delimiter);
/* A new string, or NULL if memory has run out. */
char *table_read_name(table_cell cell, char quote);

/* ---- The steps, in order ---- */

/* Sets what the options say of delimiters, marks, quotes and comments. */
bool table_check_options(table *t);
/* Sets the delimiter and the shape. */
bool table_find_delimiter(table *t);
/* Sets where the header and the data are. */
bool table_find_header(table *t);
/* Sets the width, the names and the columns. */
bool table_choose_columns(table *t);
bool table_read_values(table *t);

/* Whether t->row has as many cells as the shape says. */
bool table_fits(const table *t);
/* Whether the row at `cursor`, after `rows` others, is still among those that tell the shape. */
bool table_in_sample(const table *t, table_cursor cursor, int64_t rows);

/* ---- table_plain.c ---- */

/* Sets the slots, unless the options rule the short cut out. */
bool table_plan_plain(table *t);
/* False, with the cursor where it was, if the row is not plain. `decimal` is 0 if not yet known. */
bool table_read_plain_row(const table *t, table_cursor *cursor, char decimal, char *row);

/* ---- table_error.c: these return false ---- */

typedef struct table_quotation {
  char text[192];
} table_quotation;
/* A cell for a message: cut short, and with escapes for what would not print. */
table_quotation table_quote(table_cell cell);

bool table_out_of_memory(table *t);
/* `line` and `column` count from 1, and are 0 where they do not apply. */
bool table_fail(table *t, int64_t line, size_t column, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* These are about t->row, after which `rest` points. They find the option that would help. */
bool table_fail_cell(table *t, size_t column, table_cursor rest);
bool table_fail_width(table *t, table_cursor rest);
bool table_fail_quote(table *t);

#endif
