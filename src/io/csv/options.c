/* Checks the options of loadtxt and read_csv, before any text is read. */
#include "io/csv/table.h"
#include "ir/dtype.h"
#include <math.h>

/* `otherwise` for NULL. */
static char read_character(table *t, const char *what, const char *given, const char *choices,
                           char otherwise) {
  if (!given) return otherwise;
  if (table_is_one_of(*given, choices) && !given[1]) return *given;
  operation_refuse(t->op, "%s must be one of the characters [%s], not \"%.40s\"", what, choices,
                   given);
  return otherwise;
}

/* Blanks around a delimiter, as in ", ", are passed over anyway. */
static char read_delimiter(table *t, const char *given) {
  table_cell mark = table_trim((table_cell){given, strlen(given), false});
  if (mark.length == 0 && *given) return strcmp(given, "\t") == 0 ? '\t' : TABLE_BLANKS;
  char c = *mark.text;
  if (mark.length != 1 || table_is_letter(c) || table_is_digit(c) || table_is_one_of(c, "\r\n.+-"))
    operation_refuse(t->op,
                     "delimiter must be one character that no number has, or \" \" for "
                     "blanks, not \"%.40s\"",
                     given);
  return c;
}

static void read_dialect(table *t) {
  const neap_loadtxt_options *o = &t->options;
  t->delimiter_given = o->delimiter;
  if (o->delimiter) t->delimiter = read_delimiter(t, o->delimiter);
  t->thousands = read_character(t, "thousands", o->thousands, ",. '", 0);
  t->decimal = read_character(t, "decimal", o->decimal, ".,", table_other_mark(t->thousands));
  t->mark = t->decimal;
  if (!o->quotechar || *o->quotechar)
    t->quote = read_character(t, "quotechar", o->quotechar, "\"'`|", '"');
  t->comment = o->comments ? o->comments : t->delimiter == '#' ? "" : "#";
  if (t->decimal && t->decimal == t->thousands)
    operation_refuse(t->op, "decimal and thousands are both \"%c\"", t->decimal);
  if (t->quote && t->quote == t->delimiter)
    operation_refuse(t->op, "delimiter and quotechar are both \"%c\"", t->quote);
  char first = *t->comment;
  if (first && (table_is_one_of(first, " \t\r\n") || first == t->delimiter || first == t->quote))
    operation_refuse(t->op, "comments cannot start with a blank, the delimiter or the quotechar");
}

static void check_count(table *t, const char *what, const int64_t *count) {
  if (count && *count < 0) operation_refuse(t->op, "%s is negative: %ld", what, (long)*count);
}

bool table_check_dtype(table *t, neap_dtype dtype) {
  const neap_value *filling = t->options.filling_values;
  char number[NUMBER_TEXT_SIZE];
  if (!operation_check_dtype(t->op, dtype)) return false;
  if (dtype_is_complex(dtype))
    return operation_refuse(t->op, "reads real numbers; join two columns with np.complex");
  if (!filling) return true;
  if (filling->kind == NEAP_ARRAY)
    return operation_refuse(t->op, "filling_values must be a number");
  bool is_whole = number_as_real(*filling) == trunc(number_as_real(*filling));
  return (dtype_encode(dtype, *filling, &(uint64_t){0}) && (is_whole || dtype_is_float(dtype))) ||
         operation_refuse(t->op, "filling_values %s does not fit %s", number_text(*filling, number),
                          neap_dtype_name(dtype));
}

bool table_check_mixed_options(table *t, const neap_read_csv_options *o) {
  for (int i = 0; i < COUNT_OF(table_order_names) && o->date_order; i++)
    if (strcmp(o->date_order, table_order_names[i]) == 0) t->order = 1U << i;
  if (o->date_order && !t->order)
    return operation_refuse(t->op, "date_order must be \"dmy\", \"mdy\" or \"ymd\", not \"%.40s\"",
                            o->date_order);
  if (o->first_year && (o->first_year < 1000 || o->first_year > 9900))
    return operation_refuse(t->op, "first_year must be from 1000 to 9900, not %ld",
                            (long)o->first_year);
  t->first_year = (int)o->first_year;
  return !(o->table.unpack || o->table.ndmin) ||
         operation_refuse(t->op, "unpack and ndmin are for the matrix that np.loadtxt gives");
}

bool table_check_options(table *t) {
  const neap_loadtxt_options *o = &t->options;
  if (!table_check_dtype(t, t->dtype)) return false;
  read_dialect(t);
  check_count(t, "skiprows", &o->skiprows);
  check_count(t, "max_rows", o->max_rows);
  check_count(t, "skip_footer", o->skip_footer);
  if (o->ndmin < 0 || o->ndmin > 2)
    operation_refuse(t->op, "ndmin must be 0, 1 or 2, not %ld", (long)o->ndmin);
  bool is_skipped = t->is_mixed ? o->header == o->skiprows : o->header <= o->skiprows;
  if (o->header < NEAP_HEADER_PRESENT || (o->header > 0 && is_skipped))
    operation_refuse(t->op, "header must be a line after the %ld of skiprows, not %ld",
                     (long)o->skiprows, (long)o->header);
  if (o->usecols && o->usecols_count == 0) operation_refuse(t->op, "usecols is empty");
  if (!o->usecols) t->options.usecols_count = 0;
  for (size_t i = 0; i < o->usecols_count; i++)
    if (!o->usecols[i].name && o->usecols[i].position == 0)
      operation_refuse(t->op, "usecols has 0, but columns count from 1");
  return !t->op->status;
}
