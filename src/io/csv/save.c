/* savetxt: writes a matrix, a piece of the array at a time. */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "io/atomic.h"
#include "io/csv/table.h"
#include "io/stream.h"
#include "ir/dtype.h"
#include "record/when.h"
#include "run/flush.h"
#include "run/interrupt.h"
#include <locale.h>
#include <math.h>
#include <stdio.h>

#define MOST_FORMAT_DIGITS 3 /* of a width or a precision */
#define MOST_CELL_BYTES 2048 /* which those allow */

/* A conversion that was checked, and made to take a long double: that holds any element. */
typedef struct format {
  char text[24]; /* empty for the default */
  bool truncates;
} format;

typedef struct writer {
  operation *op;
  const neap_array *x;
  neap_savetxt_options options; /* with the defaults filled in */
  int64_t columns, column;
  VECTOR(format) formats;
  text out;
  atomic_file file;
} writer;

/* ---- Options ---- */

static const char *skip_number(const char *at) {
  return at + lesser((int64_t)strspn(at, "0123456789"), MOST_FORMAT_DIGITS);
}

static format read_format(operation *op, const char *given) {
  format result = {0};
  if (strcmp(given, "%s") == 0) return result;
  const char *flags = given + (*given == '%');
  const char *precision = skip_number(flags + lesser((int64_t)strspn(flags, "-+ 0"), 4));
  const char *letter = *precision == '.' ? skip_number(precision + 1) : precision;
  result.truncates = letter == precision && table_is_one_of(*letter, "diu");
  if (*given != '%' || !(result.truncates || table_is_one_of(*letter, "eEfFgG")) || letter[1])
    operation_refuse(op,
                     "fmt must be one conversion such as \"%%.6g\" or \"%%d\", or a list with "
                     "one for each column, not \"%.40s\"",
                     given);
  else
    (void)snprintf(result.text, sizeof result.text, "%.*s%s%c", (int)(letter - given), given,
                   result.truncates ? ".0L" : "L", result.truncates ? 'f' : *letter);
  return result;
}

static void read_formats(writer *w) {
  size_t count = w->options.fmt ? w->options.fmt_count : 1;
  if (count != 1 && count != (size_t)w->columns)
    operation_refuse(w->op, "fmt has %zu conversions for %ld columns", count, (long)w->columns);
  for (size_t i = 0; i < count && !w->op->status; i++)
    if (!VECTOR_PUSH(w->formats, read_format(w->op, w->options.fmt ? w->options.fmt[i] : "%s")))
      operation_adopt(w->op, context_out_of_memory(w->op->context));
}

static void set_defaults(neap_savetxt_options *o, const char *path) {
  if (!o->decimal) o->decimal = ".";
  if (!o->newline) o->newline = "\n";
  if (!o->comments) o->comments = "# ";
  if (o->delimiter) return;
  const char *comma = *o->decimal == ',' ? ";" : ",";
  o->delimiter = has_suffix(path, ".csv") ? comma : has_suffix(path, ".tsv") ? "\t" : " ";
}

/* Whether it can stand between two numbers, and make neither one number of them nor an empty cell
 * nor a comment. */
static bool parts_numbers(const char *text, size_t length, char decimal) {
  int marks = 0;
  for (size_t i = 0; i < length; i++) {
    if (table_is_one_of(text[i], "0123456789+-.\"'\r\n") || text[i] == decimal ||
        (i && text[i] == '#'))
      return false;
    marks += table_is_one_of(text[i], ",;");
  }
  return marks < 2 && !(length && table_is_letter(*text));
}

/* One column alone may go on one line. */
static void check_newline(const writer *w) {
  const neap_savetxt_options *o = &w->options;
  size_t length = strcspn(o->newline, "\r\n");
  const char *ends = o->newline + length;
  bool hides_commas = w->columns > 1 && strchr(o->delimiter, ',') && strpbrk(o->newline, ";\t");
  if (!*o->newline || hides_commas || ends[strspn(ends, "\r\n")] ||
      !parts_numbers(o->newline, length, *o->decimal))
    operation_refuse(w->op, "newline \"%.40s\" could not be told from the numbers", o->newline);
  else if (!*ends && (w->columns > 1 || o->names || o->header || o->footer))
    operation_refuse(w->op, "newline must end the line, or the rows could not be told apart");
}

static void check_comments(const writer *w) {
  const char *mark = w->options.comments;
  bool starts_row = table_is_digit(*mark) || *mark == *w->options.decimal ||
                    (table_is_one_of(*mark, "+-") && !mark[1]) ||
                    (*mark == *w->options.delimiter && *mark != ' ');
  if (starts_row || strpbrk(mark, "\r\n"))
    operation_refuse(w->op, "comments \"%.40s\" could not be told from a row", mark);
}

/* Whether a line of the header or the footer holds a number for each column, and nothing else. */
static bool reads_as_row(const writer *w, const char *at) {
  const neap_savetxt_options *o = &w->options;
  const char *stops = *o->decimal == ',' ? " \t\";" : " \t\";,";
  if (w->columns == 1 && table_kind_of(NULL, (table_cell){at, strlen(at), false}) == CELL_NUMBER)
    return true;
  int64_t count = 0;
  for (; *at; at += *at != 0) {
    const char *first = at;
    while (*at && !strchr(stops, *at) && !strchr(o->delimiter, *at)) at++;
    if (at == first) continue;
    cell_kind kind = table_kind_of(NULL, (table_cell){first, at - first, false});
    if (kind != CELL_NUMBER && kind != CELL_MISSING) return false;
    count++;
  }
  return count > 0 && count == w->columns;
}

static bool check_options(writer *w) {
  const neap_savetxt_options *o = &w->options;
  operation *op = w->op;
  if (w->x->ndim != 1 && w->x->ndim != 2)
    return operation_refuse(op, "the array must have 1 or 2 axes, not %d", w->x->ndim);
  w->columns = w->x->ndim == 2 ? w->x->shape[1] : 1;
  if (strcmp(o->decimal, ".") != 0 && strcmp(o->decimal, ",") != 0)
    operation_refuse(op, "decimal must be \".\" or \",\", not \"%.40s\"", o->decimal);
  if (!*o->delimiter || !parts_numbers(o->delimiter, strlen(o->delimiter), *o->decimal))
    operation_refuse(op, "delimiter \"%.40s\" could not be told from the numbers", o->delimiter);
  check_newline(w);
  check_comments(w);
  if (o->names && o->names_count != (size_t)w->columns)
    operation_refuse(op, "header has %zu names for %ld columns", o->names_count, (long)w->columns);
  read_formats(w);
  return !op->status;
}

/* ---- Text ---- */

static void add_lines(writer *w, const char *lines) {
  const neap_savetxt_options *o = &w->options;
  for (const char *at = lines; at && *at;) {
    size_t length = strcspn(at, "\r\n"), start = w->out.characters.count;
    text_add(&w->out, "%s", o->comments);
    table_add_guarded(&w->out, at, length, o->delimiter);
    if (!w->out.failed && reads_as_row(w, w->out.characters.items + start))
      operation_refuse(w->op,
                       "'%s' would read back as a row; give comments = \"# \", or a list of names",
                       table_quote((table_cell){at, length, false}).text);
    text_add(&w->out, "%s", o->newline);
    at += length;
    at += strncmp(at, "\r\n", 2) == 0 ? 2 : *at != 0;
  }
}

static void add_names(writer *w) {
  const neap_savetxt_options *o = &w->options;
  for (size_t i = 0; o->names && i < o->names_count; i++) {
    table_add_text(&w->out, o->names[i], (text_guard){true, false, TABLE_SPLITTERS}, o->delimiter);
    text_add(&w->out, "%s", i + 1 < o->names_count ? o->delimiter : o->newline);
  }
}

bool table_flush(operation *op, text *out, atomic_file *file) {
  if (out->failed) return operation_adopt(op, context_out_of_memory(op->context));
  size_t bytes = out->characters.count;
  out->characters.count = 0;
  return operation_adopt(op, interrupt_take(op->context)) &&
         (!bytes || operation_adopt(op, atomic_write(file, out->characters.items, bytes)));
}

/* ---- Numbers ---- */

static size_t print_value(neap_value value, neap_dtype dtype, const format *how, char *cell) {
  bool is_real = value.kind == NEAP_REAL;
  uint64_t whole = value.kind == NEAP_BOOLEAN ? value.boolean : (uint64_t)value.integer;
  bool negative = dtype_table[dtype].kind == KIND_SIGNED && value.integer < 0;
  if (!*how->text && is_real) return table_print_float(value.real, cell);
  if (!*how->text) return table_print_integer(negative ? 0 - whole : whole, negative, cell);
  long double exact = is_real ? value.real : negative ? (long double)value.integer : whole;
  if (how->truncates) exact = truncl(exact) + 0; /* the sum turns -0 into 0 */
  return snprintf(cell, MOST_CELL_BYTES, how->text, isnan(exact) ? (long double)NAN : exact);
}

/* Alone on its line, 1,5 needs quotes, or it would read as two columns. */
static size_t use_decimal_comma(char *cell, size_t length, bool is_alone) {
  char *point = memchr(cell, '.', length);
  if (point) *point = ',';
  if (!point || !is_alone) return length;
  memmove(cell + 1, cell, length);
  cell[0] = cell[length + 1] = '"';
  return length + 2;
}

static bool add_piece(writer *w, const char *piece, size_t count) {
  const neap_savetxt_options *o = &w->options;
  size_t room = MOST_CELL_BYTES + strlen(o->delimiter) + strlen(o->newline) + 1;
  for (size_t i = 0; i < count; i++) {
    w->out.failed |= !VECTOR_RESERVE(w->out.characters, room);
    if ((w->out.failed || w->out.characters.count >= TEXT_FLUSH_BYTES) &&
        !table_flush(w->op, &w->out, &w->file))
      return false;
    char *cell = w->out.characters.items + w->out.characters.count;
    const format *how = &w->formats.items[w->formats.count > 1 ? w->column : 0];
    size_t length = print_value(dtype_decode(w->x->dtype, piece, i), w->x->dtype, how, cell);
    if (*o->decimal == ',') length = use_decimal_comma(cell, length, w->columns == 1);
    if (++w->column == w->columns) w->column = 0;
    w->out.characters.count += stpcpy(cell + length, w->column ? o->delimiter : o->newline) - cell;
  }
  return true;
}

/* With no header, a first row such as 1,234 could be one number, which 1, 234 cannot. */
static bool starts_like_one_number(const writer *w, const char *piece, size_t count) {
  if (w->options.names || w->columns < 2 || dtype_is_float(w->x->dtype)) return false;
  for (size_t i = 0; i < count && i < (size_t)w->columns; i++) {
    double value = number_as_real(neap_decode(w->x->dtype, piece, i));
    if (fabs(value) > 999 || (i == 0 ? value == 0 : value < 100)) return false;
  }
  return true;
}

static void add_rows(writer *w, bool delimiter_given) {
  array_stream stream = stream_out(w->x);
  const char *piece;
  size_t bytes;
  for (bool first = true; operation_adopt(w->op, stream_next(&stream, &piece, &bytes)) && bytes;
       first = false) {
    size_t count = bytes / dtype_size(w->x->dtype);
    if (first && !delimiter_given && *w->options.delimiter == ',' &&
        starts_like_one_number(w, piece, count))
      w->options.delimiter = ", ";
    if (!add_piece(w, piece, count)) break;
  }
  stream_close(&stream);
}

/* The locale is this thread's alone, and is put back. */
static void write_table(writer *w, bool delimiter_given) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) {
    operation_adopt(w->op, context_out_of_memory(w->op->context));
    return;
  }
  locale_t hosts = uselocale(plain);
  add_lines(w, w->options.header);
  add_names(w);
  add_rows(w, delimiter_given);
  add_lines(w, w->options.footer);
  if (!w->op->status) table_flush(w->op, &w->out, &w->file);
  uselocale(hosts);
  freelocale(plain);
}

neap_status neap_savetxt(const char *path, const neap_array *x,
                         const neap_savetxt_options *options) {
  operation op;
  operation_begin(&op, x->context, "savetxt");
  writer w = {&op, x, .options = options ? *options : (neap_savetxt_options){0}};
  bool delimiter_given = w.options.delimiter;
  set_defaults(&w.options, path);
  if (dtype_is_complex(x->dtype))
    operation_refuse(&op, "writes real numbers; put z.real and z.imag in columns, or use np.save");
  /* The wait may lose the array. */
  if (when_allows_read(&op) && operation_use(&op, x) && check_options(&w) &&
      operation_adopt(&op, run_and_wait(op.context)) && operation_admit(&op, x) &&
      operation_adopt(&op, run_check_array(x)) &&
      operation_adopt(&op, atomic_open(op.context, op.name, path, &w.file))) {
    write_table(&w, delimiter_given);
    operation_adopt(&op, atomic_finish(&w.file, op.status));
  }
  free(w.formats.items);
  free(w.out.characters.items);
  return operation_end(&op);
}
