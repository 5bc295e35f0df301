/* read_csv: once the layout is known, sorts the cells into columns, and makes each a result. */
#include "io/csv/column.h"
#include "run/interrupt.h"
#include "run/memory.h"

static bool give_type(table *t, table_column *columns, const neap_csv_type *given) {
  bool is_for_all = !given->column.name && !given->column.position;
  bool is_numbers = given->kind == NEAP_CSV_NUMBERS;
  size_t index = 0;
  if (given->kind > NEAP_CSV_TIMES) return operation_refuse(t->op, "unknown kind of column");
  if (is_numbers && !table_check_dtype(t, given->dtype)) return false;
  if (!is_for_all && !table_find_column(t, "dtype", given->column, &index)) return false;
  for (table_column *c = columns; c < columns + t->columns.count; c++) {
    if (!is_for_all && c->index != index) continue;
    if (c->is_given) return table_fail(t, 0, c->index + 1, "dtype gives it twice");
    c->is_given = true;
    c->kind = given->kind;
    if (is_numbers)
      c->dtype = given->dtype;
    else
      t->marks[c->index] = TABLE_NO_NUMBERS;
  }
  return true;
}

static bool add_row(table *t, table_column *columns) {
  for (table_column *c = columns, *end = c + t->columns.count; c < end; c++) {
    table_cell cell = table_cell_at(t, c->index);
    size_t offset = cell.text - t->data.at, length = cell.length;
    if (offset >> OFFSET_BITS || length >> LENGTH_BITS)
      return table_fail_value(t, c->index, cell, "has 32 MiB or more, or is beyond 256 GiB");
    neap_status status = MEMORY_RESERVE(t->op->context, c->cells, 1);
    if (status) return operation_adopt(t->op, status);
    c->cells.items[c->cells.count++] = (packed_cell){offset, length, cell.quoted};
  }
  return true;
}

static bool add_rows(table *t, table_column *columns) {
  table_cursor cursor = t->data, last = cursor;
  for (; table_next_whole_row(t, &cursor) && add_row(t, columns); t->rows++) last = t->row.start;
  size_t bytes = (t->rows + 1) * sizeof(uint64_t);
  return !t->op->status && table_check_last_row(t, last) &&
         operation_adopt(t->op, MEMORY_RESERVE(t->op->context, t->values, bytes));
}

/* Each array has an operation of its own, since one can hold only so many. */
static bool give_column(table *t, table_column *c, neap_device device, neap_csv_column *out) {
  if (!operation_adopt(t->op, interrupt_take(t->op->context)) || !column_read(c)) return false;
  MEMORY_FREE(t->op->context, c->cells);
  *out = (neap_csv_column){strdup(t->names.items[c->index]), .kind = c->kind};
  if (!out->name) return table_out_of_memory(t);
  if (c->kind == NEAP_CSV_TEXT) {
    out->strings = (const char *const *)c->strings.items;
    c->strings.items = NULL;
    return true;
  }
  operation op;
  operation_begin(&op, t->op->context, t->op->name);
  stored_array stored = {c->dtype, 1, {t->rows}, .bytes = t->rows * dtype_size(c->dtype)};
  neap_array x = table_make_array(&op, t->values.items, &stored, device);
  return operation_adopt(t->op, operation_return(&op, &x, &out->values));
}

static bool make_columns(table *t, const neap_read_csv_options *o, neap_device device,
                         neap_csv *out) {
  neap_context *context = t->op->context;
  size_t count = t->columns.count;
  VECTOR(table_column) columns = {0};
  out->columns = calloc(count + 1, sizeof *out->columns);
  if (!out->columns) return table_out_of_memory(t);
  if (!operation_adopt(t->op, MEMORY_RESERVE(context, columns, count + 1))) return false;
  for (size_t i = 0; i < count; i++)
    columns.items[i] = (table_column){t, t->columns.items[i], .dtype = NEAP_FLOAT64};
  for (size_t i = 0; i < o->types_count && !t->op->status; i++)
    give_type(t, columns.items, &o->types[i]);
  if (!t->op->status) add_rows(t, columns.items);
  out->rows = t->rows;
  for (; out->count < count && !t->op->status; out->count++)
    give_column(t, &columns.items[out->count], device, &out->columns[out->count]);
  for (size_t i = 0; i < count; i++) {
    MEMORY_FREE(context, columns.items[i].cells);
    MEMORY_FREE(context, columns.items[i].strings);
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
