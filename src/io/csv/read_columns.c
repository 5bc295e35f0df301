/* read_csv: surveys the rows, reads again those that need the types, and makes the columns. */
#include "base/numeric.h"
#include "io/csv/survey.h"
#include "kernels/scalar.h"
#include "run/memory.h"

/* ---- Cells ---- */

static bool fail_order(table *t, size_t column, unsigned orders) {
  char choices[32] = "", *at = choices;
  for (int i = 0; i < COUNT_OF(table_order_names); i++)
    if (orders >> i & 1)
      at = stpcpy(stpcpy(stpcpy(at, at > choices ? " or \"" : "\""), table_order_names[i]), "\"");
  return table_fail(t, t->row.start.line, column + 1,
                    "'%s' could be more than one date, and no row settles which; give "
                    "date_order = %s",
                    table_quote(table_cell_at(t, column)).text, choices);
}

static bool fail_date(table *t, size_t column, const char *doubt, const char *option) {
  return table_fail(t, t->row.start.line, column + 1, "'%s' %s %s",
                    table_quote(table_cell_at(t, column)).text, doubt,
                    option ? option : table_dtype_option(t, column, "text").text);
}

/* It must be the same day in each order that the column still allows. */
static bool settle_date(table *t, size_t column, unsigned allowed, const table_date *date,
                        double *seconds) {
  if (date->has_zone_name)
    return fail_date(t, column, "names a zone, which does not tell its offset; give", NULL);
  unsigned orders = date->is_open ? date->orders & allowed : ORDER_YMD;
  for (unsigned order = 1; order <= orders; order *= 2) {
    if (!(orders & order)) continue;
    int year = table_date_year(date, order, t->first_year);
    if (!year && orders != order) return fail_order(t, column, orders);
    if (!year)
      return fail_date(t, column, "could be in either century; give the first that it may mean,",
                       "as in first_year = 1930");
    double value = table_date_seconds(date, order, year);
    if (orders % order && value != *seconds) return fail_order(t, column, orders);
    *seconds = value;
  }
  return !isnan(*seconds) ||
         fail_date(t, column,
                   t->order || orders
                       ? "is no date in that order and century; correct it, or give"
                       : "is no date in the order of other rows; correct it, or give",
                   NULL);
}

static bool read_date(table *t, const table_column *c, table_cursor rest, double *seconds) {
  size_t column = c->index;
  table_cell cell = table_trim(table_cell_at(t, column));
  bool wants_day = c->kind == NEAP_CSV_DATES;
  table_date date;
  table_number number;
  *seconds = NAN;
  if (table_is_listed_missing(t, cell)) return true;
  if (table_scan_date(cell.text, cell.length, t->order, &date) && wants_day == (date.orders != 0)) {
    if (wants_day) return settle_date(t, column, c->orders, &date, seconds);
    *seconds = table_date_seconds(&date, 0, 0);
    return true;
  }
  return table_is_usual_missing(cell) ||
         (table_scan_number(cell.text, cell.length, &number) && number.kind == NUMBER_NAN) ||
         table_fail_cell(t, column, rest, wants_day ? "a date" : "a time of day");
}

static bool read_cell(table *t, table_column *c, table_cursor rest, uint64_t *word) {
  if (c->kind == NEAP_CSV_NUMBERS) return table_read_number(t, c->index, c->dtype, rest, word);
  if (t->rows >= c->stale_rows) return true;
  if (c->kind == NEAP_CSV_TEXT)
    return table_check_text(t, c->index) &&
           table_add_string(t, c, table_cell_at(t, c->index), word);
  double seconds;
  if (!read_date(t, c, rest, &seconds)) return false;
  *word = double_bits(seconds);
  return true;
}

/* All the numbers of a row are read again, since any may set the decimal mark. If that is not the
 * one of the drafts, all of them are stale. */
static bool read_stale_rows(table *t, char drafted_mark) {
  int64_t rows = t->rows, stale = 0;
  for (size_t i = 0; i < t->columns.count; i++) stale = greater(stale, t->mixed[i].stale_rows);
  table_cursor cursor = t->data;
  for (t->rows = 0; t->rows < stale && table_next_whole_row(t, &cursor); t->rows++) {
    for (table_column *c = t->mixed; c < t->mixed + t->columns.count; c++)
      if (!read_cell(t, c, cursor, &c->words.items[t->rows])) return false;
    if (t->mark && t->mark != drafted_mark) stale = rows;
  }
  t->rows = rows;
  return !t->op->status;
}

static bool read_columns(table *t, const neap_read_csv_options *o) {
  char mark;
  for (size_t i = 0; i < t->columns.count; i++)
    t->mixed[i] = (table_column){t->columns.items[i], .orders = t->order ? t->order : ANY_ORDER};
  for (size_t i = 0; i < o->types_count; i++)
    if (!table_give_type(t, &o->types[i])) return false;
  if (!table_survey(t, &mark)) return false;
  for (size_t i = 0; i < t->columns.count; i++)
    if (!table_decide_type(t, &t->mixed[i])) return false;
  return read_stale_rows(t, mark);
}

/* ---- The result ---- */

/* The words become pointers to the strings, which go after them. */
static bool give_strings(table *t, table_column *c, neap_csv_column *out) {
  size_t room = c->characters.count / sizeof(uint64_t) + 1;
  if (!operation_adopt(t->op, MEMORY_RESERVE(t->op->context, c->words, room))) return false;
  char *characters = (char *)(c->words.items + t->rows), *list = (char *)c->words.items;
  if (c->characters.count) memcpy(characters, c->characters.items, c->characters.count);
  for (int64_t row = 0; row < t->rows; row++)
    memcpy(list + row * sizeof(char *), &(char *){characters + c->words.items[row]},
           sizeof(char *));
  out->strings = (const char *const *)list;
  c->words.items = NULL;
  return true;
}

/* Each array has an operation of its own, since one can hold only so many. */
static bool give_array(table *t, table_column *c, neap_device device, neap_csv_column *out) {
  size_t size = dtype_size(c->dtype);
  char *elements = (char *)c->words.items;
  for (int64_t row = 1; row < t->rows && size < sizeof(uint64_t); row++)
    memcpy(elements + row * size, &c->words.items[row], size);
  operation op;
  operation_begin(&op, t->op->context, t->op->name);
  stored_array stored = {c->dtype, 1, {t->rows}, .bytes = t->rows * (int64_t)size};
  neap_array x = table_make_array(&op, elements, &stored, device);
  return operation_adopt(t->op, operation_return(&op, &x, &out->values));
}

static bool give_column(table *t, table_column *c, neap_device device, neap_csv_column *out) {
  *out = (neap_csv_column){strdup(t->names.items[c->index]), .kind = c->kind};
  if (!out->name) return table_out_of_memory(t);
  return c->kind == NEAP_CSV_TEXT ? give_strings(t, c, out) : give_array(t, c, device, out);
}

static bool make_columns(table *t, const neap_read_csv_options *o, neap_device device,
                         neap_csv *out) {
  neap_context *context = t->op->context;
  size_t count = t->columns.count;
  VECTOR(table_column) columns = {0};
  out->columns = calloc(count + 1, sizeof *out->columns);
  if (!out->columns) return table_out_of_memory(t);
  if (!operation_adopt(t->op, MEMORY_RESERVE(context, columns, count + 1))) return false;
  t->mixed = columns.items;
  read_columns(t, o);
  table_drop_text(t);
  out->rows = t->rows;
  for (table_column *c = t->mixed; c < t->mixed + count; c++) {
    if (!t->op->status) give_column(t, c, device, &out->columns[out->count++]);
    MEMORY_FREE(context, c->words);
    MEMORY_FREE(context, c->characters);
  }
  MEMORY_FREE(context, columns);
  return !t->op->status;
}

static neap_status read_csv(neap_context *context, table *t, const neap_spec *spec,
                            const neap_read_csv_options *options, neap_csv *out) {
  const neap_read_csv_options o = options ? *options : (neap_read_csv_options){0};
  operation op;
  operation_begin(&op, context, "read_csv");
  t->op = &op;
  t->options = o.table;
  t->is_mixed = true;
  neap_csv result = {0};
  if (table_check_mixed_options(t, &o) && table_open(t, spec))
    make_columns(t, &o, spec ? spec->device : NEAP_DEVICE_DEFAULT, &result);
  table_close(t);
  t->op = NULL;
  neap_status status = operation_end(&op);
  if (status)
    neap_csv_release(&result);
  else
    *out = result;
  return status;
}

neap_status neap_read_csv(neap_context *context, const char *path, const neap_spec *spec,
                          const neap_read_csv_options *options, neap_csv *out) {
  return read_csv(context, &(table){.path = path}, spec, options, out);
}

neap_status neap_read_csv_buffer(neap_context *context, const void *data, size_t bytes,
                                 const neap_spec *spec, const neap_read_csv_options *options,
                                 neap_csv *out) {
  const char *start = bytes ? data : "";
  return read_csv(context, &(table){.top.at = start, .end = start + bytes}, spec, options, out);
}

void neap_csv_release(neap_csv *csv) {
  for (size_t i = 0; i < csv->count; i++) {
    free((void *)csv->columns[i].name);
    free((void *)csv->columns[i].strings);
    neap_release(csv->columns[i].values);
  }
  free(csv->columns);
  *csv = (neap_csv){0};
}
