/* loadtxt: once the layout is known, reads the rows into a matrix. */
#include "base/numeric.h"
#include "io/csv/table.h"
#include "run/interrupt.h"
#include "run/memory.h"

/* Each value is stored as a whole word, whose excess the next overwrites. */
static bool read_row(table *t, table_cursor *cursor, char *out) {
  if (!table_next_whole_row(t, cursor)) return false;
  for (size_t i = 0; i < t->columns.count; i++, out += dtype_size(t->dtype)) {
    uint64_t bits = 0;
    size_t column = t->columns.items[i];
    if (!table_read_number(t, column, table_cell_at(t, column), t->dtype, &bits)) return false;
    memcpy(out, &bits, sizeof bits);
  }
  return true;
}

static bool prepare_row(table *t, size_t bytes) {
  neap_context *context = t->op->context;
  if (interrupt_is_pending(context)) return operation_adopt(t->op, interrupt_take(context));
  return operation_adopt(t->op, MEMORY_RESERVE(context, t->values, bytes + sizeof(uint64_t)));
}

static bool read_rows(table *t) {
  table_cursor cursor = t->data, last = cursor;
  size_t bytes = t->columns.count * dtype_size(t->dtype);
  int64_t most = t->options.max_rows ? *t->options.max_rows : INT64_MAX;
  for (; t->rows < most && prepare_row(t, bytes); t->rows++, t->values.count += bytes) {
    char *out = t->values.items + t->values.count;
    table_cursor start = cursor;
    bool is_plain = t->slots && table_read_plain_row(t, &cursor, t->mark, out);
    if (!is_plain && !read_row(t, &cursor, out)) break;
    last = is_plain ? start : t->row.start;
  }
  return !t->op->status && table_check_last_row(t, last);
}

/* One allocation holds the list and its strings. */
static char **chosen_names(table *t) {
  size_t count = t->columns.count, bytes = (count + 1) * sizeof(char *);
  if (t->op->status || t->names.count == 0) return NULL;
  for (size_t i = 0; i < count; i++) bytes += strlen(t->names.items[t->columns.items[i]]) + 1;
  char **names = malloc(bytes);
  if (!names) {
    table_out_of_memory(t);
    return NULL;
  }
  char *at = (char *)(names + count + 1);
  for (size_t i = 0; i < count; i++) {
    names[i] = at;
    at = stpcpy(at, t->names.items[t->columns.items[i]]) + 1;
  }
  names[count] = NULL;
  return names;
}

/* As in NumPy, an axis of one goes unless ndmin keeps it. */
static neap_array make_array(table *t, neap_device device) {
  bool unpack = t->options.unpack;
  stored_array stored = {.dtype = t->dtype, .ndim = 2, .column_major = unpack};
  stored.bytes = (int64_t)t->values.count;
  stored.shape[unpack] = t->rows;
  stored.shape[!unpack] = greater((int64_t)t->columns.count, 1);
  if (t->options.ndmin < 2 && (stored.shape[0] == 1 || stored.shape[1] == 1)) {
    stored.shape[0] *= stored.shape[1];
    stored.ndim = stored.shape[0] != 1 || t->options.ndmin == 1;
  }
  return table_make_array(t->op, t->values.items, &stored, device);
}

static neap_status load(neap_context *context, table *t, const neap_spec *spec,
                        const neap_loadtxt_options *options, neap_table *out) {
  operation op;
  operation_begin(&op, context, "loadtxt");
  t->op = &op;
  if (options) t->options = *options;
  neap_device device = spec ? spec->device : NEAP_DEVICE_DEFAULT;
  if (table_open(t, spec) && table_plan_plain(t)) read_rows(t);
  table_drop_text(t);
  neap_table result = {.names = chosen_names(t)};
  neap_array x = op.status ? operation_nothing(&op) : make_array(t, device);
  table_close(t);
  t->op = NULL;
  neap_status status = operation_return(&op, &x, &result.values);
  if (status)
    free(result.names);
  else
    *out = result;
  return status;
}

neap_status neap_loadtxt(neap_context *context, const char *path, const neap_spec *spec,
                         const neap_loadtxt_options *options, neap_table *out) {
  return load(context, &(table){.path = path}, spec, options, out);
}

neap_status neap_loadtxt_buffer(neap_context *context, const void *data, size_t bytes,
                                const neap_spec *spec, const neap_loadtxt_options *options,
                                neap_table *out) {
  const char *start = bytes ? data : "";
  return load(context, &(table){.top.at = start, .end = start + bytes}, spec, options, out);
}

void neap_table_release(neap_table *table) {
  neap_release(table->values);
  free(table->names);
  *table = (neap_table){0};
}
