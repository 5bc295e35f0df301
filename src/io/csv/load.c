/* From a file or a buffer to text, through the steps of table.h, to an array. */
#include "base/numeric.h"
#include "io/csv/table.h"
#include "io/stream.h"
#include "run/interrupt.h"
#include "run/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEAST_ROOM 64      /* for a read, or for any character once it is converted */
#define SIGNATURE_BYTES 10 /* UTF-16 and the usual binary formats have a NUL among these */

typedef VECTOR(char) byte_vector;

/* ---- Bytes to text ---- */

static bool reserve(table *t, byte_vector *bytes, size_t more) {
  return operation_adopt(t->op, MEMORY_RESERVE(t->op->context, *bytes, more + LEAST_ROOM));
}

static bool read_to_end(table *t, int descriptor, byte_vector *bytes) {
  struct stat about;
  size_t expected = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : 0;
  if (!reserve(t, bytes, expected)) return false;
  for (ssize_t count = 1; count;) {
    if (!reserve(t, bytes, 0)) return false;
    count = read(descriptor, bytes->items + bytes->count, bytes->capacity - bytes->count);
    if (count < 0 && errno != EINTR) return table_fail(t, 0, 0, "%s", strerror(errno));
    if (count > 0) bytes->count += count;
    if (!operation_adopt(t->op, interrupt_take(t->op->context))) return false;
  }
  return true;
}

static bool read_file(table *t, byte_vector *bytes) {
  int descriptor = open(t->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
  if (descriptor < 0) return table_fail(t, 0, 0, "%s", strerror(errno));
  bool ok = read_to_end(t, descriptor, bytes);
  (void)close(descriptor);
  t->top.at = bytes->items;
  t->end = ok ? bytes->items + bytes->count : bytes->items;
  return ok;
}

static bool convert(table *t, const char *encoding, byte_vector *converted) {
  /* To iconv, no name means the locale's, and a slash can ask it to drop what it cannot read. */
  iconv_t converter = iconv_open("UTF-8", *encoding && !strchr(encoding, '/') ? encoding : "?");
  if (converter == (iconv_t)-1)
    return operation_refuse(t->op, "unknown encoding '%.40s'", encoding);
  char *in = (char *)t->top.at;
  for (size_t left = t->end - in; !t->op->status;) {
    if (!reserve(t, converted, left) || left == 0) break;
    char *out = converted->items + converted->count;
    size_t room = converted->capacity - converted->count;
    if (iconv(converter, &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG)
      table_fail(t, 0, 0, "byte %td is not %.40s; check the encoding", in - t->top.at + 1,
                 encoding);
    converted->count = out - converted->items;
  }
  iconv_close(converter);
  if (t->op->status) return false;
  t->top.at = converted->items;
  t->end = converted->items + converted->count;
  return true;
}

static bool decode(table *t, byte_vector *converted) {
  const char *encoding = t->options.encoding, *at = t->top.at;
  size_t size = t->end - at;
  if (table_prefix(at, t->end, "\ufeff"))
    encoding = NULL;
  else if (size >= 4 && (!memcmp(at, "\xff\xfe\0\0", 4) || !memcmp(at, "\0\0\xfe\xff", 4)))
    encoding = "UTF-32";
  else if (table_prefix(at, t->end, "\xff\xfe") || table_prefix(at, t->end, "\xfe\xff"))
    encoding = "UTF-16";
  if (encoding && !convert(t, encoding, converted)) return false;
  t->top.at += table_prefix(t->top.at, t->end, "\ufeff");
  if (!memchr(t->top.at, 0, lesser(t->end - t->top.at, SIGNATURE_BYTES))) return true;
  return table_fail(t, 0, 0,
                    "this is not text, unless it needs an option such as encoding = "
                    "\"utf-16le\"");
}

/* Blank lines and comments at the end do not count. */
static void cut_footer(table *t, int64_t lines) {
  while (lines > 0 && t->end > t->top.at) {
    const char *end = t->end--;
    while (t->end > t->top.at && !table_is_line_end(t->end[-1])) t->end--;
    const char *at = t->end;
    while (at < end && table_is_one_of(*at, " \t\r\n")) at++;
    if (table_prefix(at, end, t->comment) && !table_is_spreadsheet_error(at, end)) continue;
    while (at < end && (table_is_one_of(*at, " \t\r\n,;") || *at == t->delimiter)) at++;
    lines -= at < end && !table_is_fence(at, end);
  }
}

static void cut_ends(table *t) {
  int64_t first = t->options.header > 0 ? t->options.header - 1 : t->options.skiprows;
  while (t->top.line <= first && t->top.at < t->end) table_skip_line(t, &t->top);
  if (t->options.skip_footer) cut_footer(t, *t->options.skip_footer);
}

/* ---- The result ---- */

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

typedef struct memory_source {
  byte_source source;
  const char *next;
} memory_source;

static neap_status read_memory(byte_source *source, void *data, size_t bytes) {
  memory_source *self = (memory_source *)source;
  memcpy(data, self->next, bytes);
  self->next += bytes;
  return NEAP_OK;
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
  memory_source values = {{read_memory}, t->values.items};
  return stream_in(t->op, &values.source, &stored, device);
}

static void parse(table *t) {
  byte_vector bytes = {0}, converted = {0};
  if (table_check_options(t) && (!t->path || read_file(t, &bytes)) && decode(t, &converted)) {
    cut_ends(t);
    if (table_find_delimiter(t) && table_find_header(t) && table_choose_columns(t))
      table_read_values(t);
  }
  MEMORY_FREE(t->op->context, bytes);
  MEMORY_FREE(t->op->context, converted);
  MEMORY_FREE(t->op->context, t->row.cells);
}

static neap_status load(neap_context *context, table *t, const neap_spec *spec,
                        const neap_loadtxt_options *options, neap_table *out) {
  operation op;
  operation_begin(&op, context, "loadtxt");
  t->op = &op;
  t->top.line = 1;
  t->dtype = spec && spec->dtype != NEAP_DTYPE_DEFAULT ? spec->dtype : NEAP_FLOAT64;
  if (options) t->options = *options;
  neap_device device = spec ? spec->device : NEAP_DEVICE_DEFAULT;
  parse(t);
  neap_table result = {.names = chosen_names(t)};
  neap_array x = op.status ? operation_nothing(&op) : make_array(t, device);
  for (size_t i = 0; i < t->names.count; i++) free(t->names.items[i]);
  free(t->names.items);
  MEMORY_FREE(context, t->columns);
  free(t->slots);
  MEMORY_FREE(context, t->values);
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
