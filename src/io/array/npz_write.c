/* libzip pulls each member from one callback, and pushes the archive to another. */
#include "base/numeric.h"
#include "io/array/libzip.h"
#include "io/array/npy.h"
#include "io/array/npz.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* A source answers only the commands of libzip's that it has offered. */
#pragma GCC diagnostic ignored "-Wswitch-enum"

#define BUFFER_BYTES (256 * KIB)    /* libzip writes 8 KiB at a time */
#define DEFLATE_LEVEL 6             /* NumPy's */
#define FIRST_DOS_DATE (1 << 5 | 1) /* 1 January 1980: the time of saving would vary the bytes */

typedef struct writer {
  atomic_file *file;
  libzip library;
  neap_status status; /* the first failure; if it is a callback's, libzip knows no reason */
  int64_t position;   /* in the file, with what is buffered */
  size_t buffered;
  char buffer[BUFFER_BYTES];
  char member_name[UINT16_MAX + 1];
} writer;

typedef struct member {
  writer *writer;
  npy_header header;
  array_stream stream;
  const char *unread; /* what is left of the header, or of a piece */
  size_t unread_bytes;
} member;

static void fail(writer *self, const char *reason) {
  if (!self->status) self->status = atomic_fail(self->file, reason);
}

static zip_int64_t give_error(const writer *self, int code, void *data, zip_uint64_t length) {
  return self->library.zip_error_to_data(&(zip_error_t){.zip_err = code}, data, length);
}

static zip_int64_t read_member(member *self, char *data, zip_uint64_t length) {
  if (!self->unread_bytes && !self->writer->status)
    self->writer->status = stream_next(&self->stream, &self->unread, &self->unread_bytes);
  if (self->writer->status) return -1;
  size_t count = lesser((int64_t)length, (int64_t)self->unread_bytes);
  memcpy(data, self->unread, count);
  self->unread += count;
  self->unread_bytes -= count;
  return (zip_int64_t)count;
}

static zip_int64_t serve_member(void *state, void *data, zip_uint64_t length,
                                zip_source_cmd_t command) {
  member *self = state;
  const neap_array *x = &self->stream.x;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
  case ZIP_SOURCE_STAT:
    ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
    ((zip_stat_t *)data)->size = self->header.length + x->size * dtype_size(x->dtype);
    return sizeof(zip_stat_t);
  case ZIP_SOURCE_OPEN:
    self->stream.given = 0;
    self->unread = self->header.bytes;
    self->unread_bytes = self->header.length;
    return 0;
  case ZIP_SOURCE_READ: return read_member(self, data, length);
  case ZIP_SOURCE_CLOSE:
  case ZIP_SOURCE_FREE: stream_close(&self->stream); return 0;
  case ZIP_SOURCE_ERROR: return give_error(self->writer, ZIP_ER_READ, data, length);
  default: return -1;
  }
}

static bool flush(writer *self) {
  if (!self->status) self->status = atomic_write(self->file, self->buffer, self->buffered);
  self->buffered = 0;
  return !self->status;
}

static zip_int64_t write_archive(writer *self, const char *data, zip_uint64_t length) {
  for (const char *end = data + length; data < end;) {
    if (self->buffered == BUFFER_BYTES && !flush(self)) return -1;
    int64_t count = lesser(end - data, BUFFER_BYTES - (int64_t)self->buffered);
    memcpy(self->buffer + self->buffered, data, count);
    self->buffered += count;
    self->position += count;
    data += count;
  }
  return (zip_int64_t)length;
}

/* libzip goes back to put a member's CRC and sizes before it. */
static zip_int64_t seek_archive(writer *self, const zip_source_args_seek_t *to) {
  if (to->whence != SEEK_SET || !flush(self)) return -1;
  self->position = to->offset;
  if (lseek(self->file->descriptor, to->offset, SEEK_SET) < 0) fail(self, strerror(errno));
  return self->status ? -1 : 0;
}

/* To libzip, it is an empty file. */
static zip_int64_t serve_archive(void *state, void *data, zip_uint64_t length,
                                 zip_source_cmd_t command) {
  writer *self = state;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_WRITE: return write_archive(self, data, length);
  case ZIP_SOURCE_SEEK_WRITE: return seek_archive(self, data);
  case ZIP_SOURCE_TELL_WRITE: return self->position;
  case ZIP_SOURCE_COMMIT_WRITE: return flush(self) ? 0 : -1;
  case ZIP_SOURCE_ERROR: return give_error(self, ZIP_ER_WRITE, data, length);
  default: return 0;
  }
}

static void add_member(writer *self, zip_t *zip, member *member, const npz_contents *contents,
                       size_t i) {
  const libzip *library = &self->library;
  const neap_named_array *named = &contents->arrays[i];
  const neap_array *x = named->array;
  bool compress = contents->compress;
  *member = (struct member){self,
                            i < contents->text_count ? npy_make_text_header(x->ndim, x->shape)
                                                     : npy_make_header(x->dtype, x->ndim, x->shape),
                            .stream = stream_out(x)};
  zip_source_t *source = library->zip_source_function_create(serve_member, member, NULL);
  if (!source) {
    self->status = context_out_of_memory(x->context);
    return;
  }
  snprintf(self->member_name, sizeof self->member_name, "%s" NPZ_MEMBER_SUFFIX, named->name);
  zip_int64_t index = library->zip_file_add(zip, self->member_name, source, ZIP_FL_ENC_UTF_8);
  if (index < 0) library->zip_source_free(source);
  if (index < 0 || library->zip_file_set_dostime(zip, index, 0, FIRST_DOS_DATE, 0) ||
      library->zip_set_file_compression(zip, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                        compress ? DEFLATE_LEVEL : 0))
    fail(self, library->zip_strerror(zip));
}

static neap_status write_members(writer *self, member *members, const npz_contents *contents) {
  const libzip *library = &self->library;
  zip_source_t *sink = library->zip_source_function_create(serve_archive, self, NULL);
  zip_t *zip = sink ? library->zip_open_from_source(sink, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
  if (!zip) {
    library->zip_source_free(sink);
    return context_out_of_memory(self->file->context);
  }
  for (size_t i = 0; i < contents->count && !self->status; i++)
    add_member(self, zip, &members[i], contents, i);
  if (self->status || library->zip_close(zip)) {
    fail(self, library->zip_strerror(zip));
    library->zip_discard(zip);
  }
  return self->status;
}

neap_status npz_write(atomic_file *file, const npz_contents *contents) {
  /* libzip writes no archive without members. Such a one is just the record that ends it. */
  static const char empty[22] = "PK\5\6";
  if (contents->count == 0) return atomic_write(file, empty, sizeof empty);
  if (lseek(file->descriptor, 0, SEEK_CUR) != 0 || fcntl(file->descriptor, F_GETFL) & O_APPEND)
    return atomic_fail(file, "a .npz file cannot be written to a stream");
  writer *self = calloc(1, sizeof *self);
  member *members = calloc(contents->count, sizeof *members);
  neap_status status = self && members ? libzip_open(file->context, "save", &self->library)
                                       : context_out_of_memory(file->context);
  if (!status) {
    self->file = file;
    status = write_members(self, members, contents);
  }
  free(members);
  free(self);
  return status;
}
