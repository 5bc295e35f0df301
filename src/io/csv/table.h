/* Reading a table. Its first rows tell the delimiter, and then where the header and the data are;
 * the rest must agree. Then loadtxt reads a matrix, and read_csv finds a type for each column and
 * reads that. Whatever could be read in two ways is refused. docs/tables.md has the rules.
 *
 * A function that returns a bool gives false on failure, whose reason is in the operation. */
#ifndef NEAP_IO_CSV_TABLE_H
#define NEAP_IO_CSV_TABLE_H

#include "base/text.h"
#include "io/atomic.h"
#include "io/csv/date.h"
#include "io/csv/number.h"
#include "io/stored.h"
#include "record/operation.h"

#define TABLE_BLANKS ' '     /* as a delimiter: any run of spaces and tabs */
#define TABLE_NO_NUMBERS 'x' /* as the mark of a column that has text or dates */

/* Without the blanks and quotes around it. A quote inside is still doubled. */
typedef struct table_cell {
  const char *text;
  size_t length : 63; /* so a cell is passed in two registers, not through memory */
  size_t quoted : 1;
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
  size_t width, used; /* a row's cells, and the most that one uses; 0 if no row is like data */
  int64_t line;       /* of the run's first row, or of a header just above it */
} table_shape;

typedef VECTOR(char) byte_vector;

typedef struct table {
  operation *op;
  const char *path; /* NULL for a buffer */
  neap_loadtxt_options options;
  neap_dtype dtype;
  bool dtype_given;
  bool is_mixed;  /* for read_csv: a column may hold text or dates */
  unsigned order; /* of dates, as given, or 0 */
  int first_year; /* the same */

  byte_vector bytes, converted;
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
  bool quotes_all_text;   /* as R does, to go by the names; then write_csv did not write it */
  VECTOR(size_t) columns; /* those to read, from 0 */

  size_t *slots; /* for each column, its place from 1 among those, or 0; NULL if no row is plain */

  char mark;   /* the decimal one; 0 until it is known */
  char *marks; /* the first sure one of each column, once `knows_marks` */
  bool knows_marks;
  byte_vector values;
  int64_t rows;
} table;

/* ---- Text ---- */

static inline table_cell table_cell_of(const char *string) {
  return (table_cell){string, strlen(string), false};
}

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

/* ---- rows.c ---- */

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
  return column < t->row.cells.count ? t->row.cells.items[column]
                                     : (table_cell){t->row.end, 0, false};
}

/* All of t->row, as if it had no delimiter. */
table_cell table_whole_line(const table *t);

/* ---- data_rows.c ---- */

/* As table_next_data, with t->rows for the count, which the caller raises. A faulty row fails. */
bool table_next_whole_row(table *t, table_cursor *cursor);
/* Fails if t->row, a comment, could be a row instead. */
bool table_check_comment(table *t);
/* Fails if the row at `last` seems to sum up the others. */
bool table_check_last_row(table *t, table_cursor last);

/* ---- cell.c ---- */

typedef enum cell_kind {
  CELL_MISSING,
  CELL_NUMBER, /* or, in a mixed table, a date or a time that is no word */
  CELL_WORD,   /* could name a column */
  CELL_OTHER   /* such as a number with a unit */
} cell_kind;

typedef struct cell_counts {
  size_t filled, numbers, words, others;
} cell_counts;

table_cell table_trim_blanks(table_cell cell);
/* Also without the blanks inside its quotes, and no-break spaces. */
static inline table_cell table_trim(table_cell cell) {
  bool is_tight = cell.length && (signed char)cell.text[0] > ' ' &&
                  (signed char)cell.text[cell.length - 1] > ' ';
  return is_tight ? cell : table_trim_blanks(cell);
}

/* Whether it is `word`, but for the case of ASCII letters. */
static inline bool table_spells(table_cell cell, const char *word) {
  size_t i = 0;
  while (i < cell.length && word[i] && table_lower(cell.text[i]) == table_lower(word[i])) i++;
  return i == cell.length && !word[i];
}

bool table_is_among(table_cell cell, const char *const *words, size_t count);
static inline bool table_is_listed_missing(const table *t, table_cell cell) {
  size_t count = t->options.missing_values_count;
  return count && table_is_among(table_trim(cell), t->options.missing_values, count);
}

/* Such as NA. The cell must be trimmed. */
bool table_is_usual_missing(table_cell cell);
bool table_names_a_total(table_cell cell);
/* Whether the text starts with something like #DIV/0!. */
bool table_is_spreadsheet_error(const char *at, const char *end);
/* `t` may be NULL. */
cell_kind table_kind_of(const table *t, table_cell cell);
cell_counts table_count_cells(const table *t);
/* Whether the line of t->row holds nothing but numbers, whatever parts them. */
bool table_is_line_of_numbers(const table *t);

/* ---- text.c: text that a spreadsheet takes as text ---- */

#define TABLE_SPLITTERS ",;\t\r\n"

/* Where text gets an apostrophe. */
typedef struct text_guard {
  bool of_name;          /* before all but a plain word, or its row would not pass for a header */
  bool of_cell;          /* before what a spreadsheet would change; only inside quotes */
  const char *splitters; /* before a formula that follows one of these */
} text_guard;
#define NO_GUARD ((text_guard){.splitters = ""})

text_guard table_cell_guard(char delimiter, size_t width);
bool table_needs_quotes(const char *string, const char *delimiter);
/* Adds free text, with an apostrophe wherever a cell might otherwise start a formula. */
void table_add_guarded(text *out, const char *line, size_t length, const char *delimiter);
/* Adds a cell that table_read_text turns into `string` again. */
void table_add_text(text *out, const char *string, text_guard guard, const char *delimiter);
/* `string` needs room for the cell and a NUL. Returns its length. */
size_t table_read_text(table_cell cell, char quote, text_guard guard, char *string);
/* Of the UTF-8 character at `text`; 0 for a NUL or a stray byte. */
size_t table_character_length(const char *text, size_t left);
/* Whether it has only such characters. */
bool table_is_text(table_cell cell);

/* ---- open.c: what loadtxt and read_csv share ---- */

/* Reads the text, and takes the steps below as far as the columns. table_close must follow. */
bool table_open(table *t, const neap_spec *spec);
/* Frees the text early, to make room for the arrays. */
void table_drop_text(table *t);
void table_close(table *t);
neap_array table_make_array(operation *op, const char *elements, const stored_array *stored,
                            neap_device device);

/* ---- save.c ---- */

/* Writes the text, and empties it. */
bool table_flush(operation *op, text *out, atomic_file *file);

/* ---- The steps, in order ---- */

/* Sets what the options say of dates. */
bool table_check_mixed_options(table *t, const neap_read_csv_options *options);
/* Sets what they say of delimiters, marks, quotes and comments. */
bool table_check_options(table *t);
/* Sets the delimiter and the shape. */
bool table_find_delimiter(table *t);
/* Sets where the header and the data are. */
bool table_find_header(table *t);
/* Sets the width, the names and the columns. */
bool table_choose_columns(table *t);

/* ---- Parts of those steps ---- */

/* That it is real, and holds filling_values. */
bool table_check_dtype(table *t, neap_dtype dtype);
/* `option` is the one that asks for it. */
bool table_find_column(table *t, const char *option, neap_column asked, size_t *column);
bool table_read_number(table *t, size_t column, table_cell cell, neap_dtype dtype, uint64_t *bits);
bool table_check_text(table *t, size_t column, table_cell cell);
/* Whether t->row has as many cells as the shape says. */
bool table_fits(const table *t);
/* Whether the row at `cursor`, after `rows` others, is still among those that tell the shape. */
bool table_in_sample(const table *t, table_cursor cursor, int64_t rows);

/* ---- plain.c ---- */

/* Sets the slots, unless the options rule the short cut out. */
bool table_plan_plain(table *t);
/* False, with the cursor where it was, if the row is not plain. `decimal` is 0 if not yet known. */
bool table_read_plain_row(const table *t, table_cursor *cursor, char decimal, char *row);

/* ---- error.c: these return false ---- */

typedef struct table_quotation {
  char text[192];
} table_quotation;
/* A cell for a message: cut short, and with escapes for what would not print. */
table_quotation table_quote(table_cell cell);
/* The option that gives a column a type, as a script would write it. */
table_quotation table_dtype_option(const table *t, size_t column, const char *type);

bool table_out_of_memory(table *t);
/* `line` and `column` count from 1, and are 0 where they do not apply. */
bool table_fail(table *t, int64_t line, size_t column, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* Quotes the cell before the reason. This `column` counts from 0, and so does the next. */
bool table_fail_value(table *t, size_t column, table_cell cell, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* These find the option that would help. The last two are about t->row, which `rest` follows. */
bool table_fail_cell(table *t, size_t column, table_cell cell, const char *wanted);
bool table_fail_width(table *t, table_cursor rest);
bool table_fail_quote(table *t);

#endif
