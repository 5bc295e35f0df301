/* write_csv: named columns, spelled so that read_csv finds the same types and values again. */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "io/atomic.h"
#include "io/csv/table.h"
#include "io/stream.h"
#include "ir/dtype.h"
#include "record/when.h"
#include <math.h>
#include <time.h>

enum { DAY = 86400, MOST_PLACES = 18 };
#define YEAR_1 (-62135596800.0) /* in seconds since 1970 */
#define YEAR_10000 253402300800.0

/* Gives a column's values one at a time. */
typedef struct source {
  const neap_csv_column *column;
  array_stream stream;
  const char *piece;
  size_t bytes;  /* left in it */
  bool has_time; /* any of its dates */
  int places;    /* that their seconds need */
  bool has_text; /* so far */
} source;

typedef struct writer {
  operation *op;
  const neap_csv *csv;
  neap_write_csv_options options; /* with the defaults filled in */
  source *sources;
  text_guard guard; /* of the cells */
  text out;
  atomic_file file;
} writer;

/* ---- Checks ---- */

static bool check_options(writer *w, const char *path) {
  neap_write_csv_options *o = &w->options;
  if (!o->decimal) o->decimal = ".";
  if (!o->newline) o->newline = "\n";
  if (!o->delimiter)
    o->delimiter = has_suffix(path, ".tsv") ? "\t" : *o->decimal == ',' ? ";" : ",";
  if (!table_is_one_of(*o->decimal, ".,") || o->decimal[1])
    return operation_refuse(w->op, "decimal must be \".\" or \",\", not \"%.40s\"", o->decimal);
  if (!table_is_one_of(*o->delimiter, ",;\t|") || o->delimiter[1] || *o->delimiter == *o->decimal)
    return operation_refuse(w->op,
                            "delimiter must be a comma, a semicolon, a tab or |, and not the "
                            "decimal mark, not \"%.40s\"",
                            o->delimiter);
  if (strcmp(o->newline, "\n") != 0 && strcmp(o->newline, "\r\n") != 0)
    return operation_refuse(w->op, "newline must be \"\\n\" or \"\\r\\n\"");
  return w->csv->count > 0 || operation_refuse(w->op, "there are no columns");
}

static bool refuse_column(const writer *w, const neap_csv_column *column, const char *reason) {
  return operation_refuse(w->op, "column '%s' %s", table_quote(table_cell_of(column->name)).text,
                          reason);
}

static bool check_column(const writer *w, const neap_csv_column *column) {
  const neap_array *x = column->values;
  if (!*column->name) return refuse_column(w, column, "needs a name");
  if (!table_is_text(table_cell_of(column->name)))
    return refuse_column(w, column, "has a name that is not UTF-8");
  if (column->kind == NEAP_CSV_TEXT) return true;
  if (x->ndim != 1 || x->shape[0] != w->csv->rows)
    return refuse_column(w, column, "must be a vector with an element for each row");
  if (dtype_is_complex(x->dtype))
    return refuse_column(w, column, "is complex; write z.real and z.imag as two");
  return true;
}

static const neap_array *values_of(const void *columns, size_t i) {
  const neap_csv_column *column = (const neap_csv_column *)columns + i;
  return column->kind == NEAP_CSV_TEXT ? NULL : column->values;
}

static bool wait_for_columns(const writer *w) {
  for (size_t i = 0; i < w->csv->count; i++)
    if (!check_column(w, &w->csv->columns[i])) return false;
  return stream_wait_for(w->op, w->csv->columns, w->csv->count, values_of);
}

/* ---- Values ---- */

static void rewind_source(source *s) {
  stream_close(&s->stream);
  s->stream = stream_out(s->column->values);
  s->bytes = 0;
}

static bool next_value(const writer *w, source *s, neap_value *value) {
  neap_dtype dtype = s->column->values->dtype;
  if (!s->bytes && !operation_adopt(w->op, stream_next(&s->stream, &s->piece, &s->bytes)))
    return false;
  *value = dtype_decode(dtype, s->piece, 0);
  s->piece += dtype_size(dtype);
  s->bytes -= dtype_size(dtype);
  return true;
}

/* Whole seconds, rounded down, and what is left as `places` decimals. */
typedef struct split_seconds {
  int64_t whole, fraction;
  int places;
} split_seconds;

/* By the fewest digits that give the value back. Only within a hundredth of a second of zero can
 * they take more than MOST_PLACES, and then the rest are dropped. */
static split_seconds split(double seconds) {
  if (seconds == floor(seconds)) return (split_seconds){.whole = (int64_t)seconds};
  table_number number = table_short_decimal(fabs(seconds));
  for (; number.exponent < -MOST_PLACES; number.exponent++) number.digits /= 10;
  int64_t unit = 1, digits = seconds < 0 ? -(int64_t)number.digits : (int64_t)number.digits;
  for (int64_t i = number.exponent; i < 0; i++) unit *= 10;
  int64_t whole = digits / unit - (digits % unit < 0);
  return (split_seconds){whole, digits - whole * unit, (int)-number.exponent};
}

/* All of a column's dates are spelled alike, since other readers go by the first. */
static bool choose_date_style(const writer *w, source *s) {
  neap_value value;
  for (int64_t row = 0; row < w->csv->rows && next_value(w, s, &value); row++) {
    double seconds = number_as_real(value);
    if (isnan(seconds)) continue;
    if (seconds < YEAR_1 || seconds >= YEAR_10000)
      return operation_refuse(
          w->op, "row %ld of column '%s' has %g, which as seconds is outside the years 1 to 9999",
          (long)row + 1, table_quote(table_cell_of(s->column->name)).text, seconds);
    s->has_time |= fmod(seconds, DAY) != 0;
    s->places = (int)greater(s->places, split(seconds).places);
  }
  rewind_source(s);
  return !w->op->status;
}

static bool open_source(const writer *w, source *s, const neap_csv_column *column) {
  s->column = column;
  if (column->kind == NEAP_CSV_TEXT) return true;
  rewind_source(s);
  return column->kind != NEAP_CSV_DATES || choose_date_style(w, s);
}

/* ---- Cells ---- */

/* Away from commas, 1.234 could be a thousand and more, which 1.2340 cannot. Alone on its line, 1,5
 * needs quotes, or it would read as two columns. */
static void add_float(writer *w, double value) {
  char cell[TABLE_NUMBER_SIZE + 1], decimal = *w->options.decimal;
  size_t length = table_print_float(value, cell);
  table_number number;
  bool may_be_grouped = decimal == ',' || *w->options.delimiter == ';';
  if (may_be_grouped && table_scan_number(cell, length, &number) && number.twofold)
    cell[length++] = '0';
  char *point = memchr(cell, '.', length);
  if (point) *point = decimal;
  bool is_quoted = decimal == ',' && w->csv->count == 1;
  text_append(&w->out, "\"", is_quoted);
  text_append(&w->out, cell, length);
  text_append(&w->out, "\"", is_quoted);
}

static void add_string(writer *w, const char *string) {
  text_append(&w->out, string, strlen(string));
}

static void add_date(writer *w, const source *s, double seconds) {
  split_seconds parts = split(seconds);
  struct tm at = {0};
  gmtime_r(&(time_t){parts.whole}, &at);
  for (; parts.places < s->places; parts.places++) parts.fraction *= 10;
  text_add(&w->out, "%04d-%02d-%02d", at.tm_year + 1900, at.tm_mon + 1, at.tm_mday);
  if (s->has_time) text_add(&w->out, " %02d:%02d:%02d", at.tm_hour, at.tm_min, at.tm_sec);
  if (s->places) text_add(&w->out, ".%0*ld", s->places, (long)parts.fraction);
}

static void add_value(writer *w, const source *s, neap_value value) {
  char cell[TABLE_NUMBER_SIZE];
  if (value.kind == NEAP_REAL && isnan(value.real)) return;
  if (s->column->kind == NEAP_CSV_DATES) {
    add_date(w, s, number_as_real(value));
  } else if (value.kind == NEAP_REAL) {
    add_float(w, value.real);
  } else if (value.kind == NEAP_BOOLEAN) {
    add_string(w, value.boolean ? "TRUE" : "FALSE");
  } else {
    bool negative = dtype_table[s->column->values->dtype].kind == KIND_SIGNED && value.integer < 0;
    uint64_t whole = negative ? 0 - (uint64_t)value.integer : (uint64_t)value.integer;
    text_append(&w->out, cell, table_print_integer(whole, negative, cell));
  }
}

/* No spreadsheet changes an empty cell or NA. So these get an apostrophe only in the last row of a
 * column that has nothing else, to show that it is text. */
static bool add_text(writer *w, source *s, int64_t row) {
  const char *string = s->column->strings[row];
  if (!table_is_text(table_cell_of(string)))
    return operation_refuse(w->op, "row %ld of column '%s' is not UTF-8: '%s'", (long)row + 1,
                            table_quote(table_cell_of(s->column->name)).text,
                            table_quote(table_cell_of(string)).text);
  bool is_missing = *string != '#' && table_is_usual_missing(table_cell_of(string));
  s->has_text |= !is_missing;
  bool is_bare = is_missing && (s->has_text || row + 1 < w->csv->rows);
  table_add_text(&w->out, string, is_bare ? NO_GUARD : w->guard, w->options.delimiter);
  return true;
}

/* A row of empty cells would be left out as blank, so its last is spelled out. */
static bool add_row(writer *w, int64_t row) {
  size_t count = w->csv->count, start = w->out.characters.count;
  for (size_t i = 0; i < count; i++) {
    source *s = &w->sources[i];
    neap_value value;
    bool is_text = s->column->kind == NEAP_CSV_TEXT;
    if (is_text ? !add_text(w, s, row) : !next_value(w, s, &value)) return false;
    if (!is_text) add_value(w, s, value);
    if (i + 1 == count && w->out.characters.count == start + i)
      add_string(w, !is_text ? "NA" : count == 1 || w->options.verbatim ? "\"\"" : "\"'\"");
    add_string(w, i + 1 < count ? w->options.delimiter : w->options.newline);
  }
  return true;
}

/* Beside a word, a name such as 2nd passes for one. */
static void add_names(writer *w) {
  const neap_csv_column *columns = w->csv->columns;
  size_t count = w->csv->count;
  bool has_word = false;
  for (size_t i = 0; i < count; i++)
    has_word |= table_kind_of(NULL, table_cell_of(columns[i].name)) == CELL_WORD;
  for (size_t i = 0; i < count; i++) {
    text_guard guard = {!has_word || !table_is_digit(*columns[i].name), true, TABLE_SPLITTERS};
    table_add_text(&w->out, columns[i].name, w->options.verbatim ? NO_GUARD : guard,
                   w->options.delimiter);
    add_string(w, i + 1 < count ? w->options.delimiter : w->options.newline);
  }
}

static void write_rows(writer *w) {
  w->guard =
      w->options.verbatim ? NO_GUARD : table_cell_guard(*w->options.delimiter, w->csv->count);
  if (w->options.bom) add_string(w, "\ufeff");
  add_names(w);
  for (int64_t row = 0; row < w->csv->rows && !w->op->status && add_row(w, row); row++)
    if (w->out.failed || w->out.characters.count >= TEXT_FLUSH_BYTES)
      table_flush(w->op, &w->out, &w->file);
  if (!w->op->status) table_flush(w->op, &w->out, &w->file);
}

static void write_file(writer *w, const char *path) {
  operation *op = w->op;
  size_t count = w->csv->count;
  w->sources = calloc(count, sizeof *w->sources);
  if (!w->sources) {
    operation_adopt(op, context_out_of_memory(op->context));
    return;
  }
  for (size_t i = 0; i < count && open_source(w, &w->sources[i], &w->csv->columns[i]);) i++;
  if (!op->status && operation_adopt(op, atomic_open(op->context, op->name, path, &w->file))) {
    write_rows(w);
    operation_adopt(op, atomic_finish(&w->file, op->status));
  }
  for (size_t i = 0; i < count; i++) stream_close(&w->sources[i].stream);
  free(w->sources);
  free(w->out.characters.items);
}

neap_status neap_write_csv(neap_context *context, const char *path, const neap_csv *csv,
                           const neap_write_csv_options *options) {
  operation op;
  operation_begin(&op, context, "write_csv");
  writer w = {&op, csv, .options = options ? *options : (neap_write_csv_options){0}};
  if (when_allows_read(&op) && check_options(&w, path) && wait_for_columns(&w))
    write_file(&w, path);
  return operation_end(&op);
}
