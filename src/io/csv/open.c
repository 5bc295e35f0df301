/* From a file or a buffer to text, and through the steps of table.h that find its layout. */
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

/* ---- The table ---- */

bool table_open(table *t, const neap_spec *spec) {
  t->top.line = 1;
  t->dtype_given = spec && spec->dtype != NEAP_DTYPE_DEFAULT;
  t->dtype = t->dtype_given ? spec->dtype : NEAP_FLOAT64;
  if (!table_check_options(t) || (t->path && !read_file(t, &t->bytes)) || !decode(t, &t->converted))
    return false;
  cut_ends(t);
  return table_find_delimiter(t) && table_find_header(t) && table_choose_columns(t);
}

void table_drop_text(table *t) {
  MEMORY_FREE(t->op->context, t->bytes);
  MEMORY_FREE(t->op->context, t->converted);
  MEMORY_FREE(t->op->context, t->row.cells);
}

void table_close(table *t) {
  table_drop_text(t);
  for (size_t i = 0; i < t->names.count; i++) free(t->names.items[i]);
  free(t->names.items);
  free(t->slots);
  free(t->marks);
  MEMORY_FREE(t->op->context, t->columns);
  MEMORY_FREE(t->op->context, t->values);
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

neap_array table_make_array(operation *op, const char *elements, const stored_array *stored,
                            neap_device device) {
  memory_source values = {{read_memory}, elements};
  return stream_in(op, &values.source, stored, device);
}
