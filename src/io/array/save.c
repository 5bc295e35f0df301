/* Checks what is to be saved, waits for it, and only then opens the file. */
#include "io/array/npy.h"
#include "io/array/npz.h"
#include "io/array/safetensors.h"
#include "io/array/text.h"
#include "io/stream.h"
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>

/* A table's suffixes: a file of that name with these bytes would only mislead. */
static bool check_path(operation *op, const char *path) {
  if (has_suffix(path, ".csv") || has_suffix(path, ".tsv") || has_suffix(path, ".txt"))
    return operation_refuse(op, "'%.400s' would not be text; savetxt writes that", path);
  return !op->status;
}

static const neap_array *named_array(const void *list, size_t i) {
  return ((const neap_named_array *)list)[i].array;
}

static bool wait_for(operation *op, const neap_named_array *arrays, size_t count) {
  return stream_wait_for(op, arrays, count, named_array);
}

static neap_status write_elements(atomic_file *file, const neap_array *x) {
  array_stream stream = stream_out(x);
  neap_status status = NEAP_OK;
  for (size_t bytes = 1; bytes && !status;) {
    const char *piece;
    status = stream_next(&stream, &piece, &bytes);
    if (!status && bytes) status = atomic_write(file, piece, bytes);
  }
  stream_close(&stream);
  return status;
}

static void save_after_header(operation *op, const char *path, const char *header, size_t length,
                              const neap_named_array *arrays, size_t count) {
  atomic_file file;
  if (!wait_for(op, arrays, count) ||
      !operation_adopt(op, atomic_open(op->context, op->name, path, &file)))
    return;
  neap_status status = atomic_write(&file, header, length);
  for (size_t i = 0; i < count && !status; i++) status = write_elements(&file, arrays[i].array);
  operation_adopt(op, atomic_finish(&file, status));
}

static bool check_npy_path(operation *op, const char *path) {
  if (has_suffix(path, ".npz") || has_suffix(path, ".safetensors"))
    operation_refuse(op, "'%.400s' takes arrays by name, as in {x = x}, not one alone", path);
  return check_path(op, path);
}

neap_status neap_save(const char *path, const neap_array *x) {
  operation op;
  operation_begin(&op, x->context, "save");
  npy_header header = npy_make_header(x->dtype, x->ndim, x->shape);
  if (check_npy_path(&op, path))
    save_after_header(&op, path, header.bytes, header.length, &(neap_named_array){"", x}, 1);
  return operation_end(&op);
}

neap_status neap_save_bytes(neap_context *context, const char *path, const void *data,
                            size_t bytes) {
  atomic_file file;
  neap_status status = atomic_open(context, "save", path, &file);
  return status ? status : atomic_finish(&file, atomic_write(&file, data, bytes));
}

static void check_utf8(operation *op, const char *what, const char *text) {
  errno = 0;
  json_t *string = json_string(text);
  if (!string && errno == ENOMEM) operation_adopt(op, context_out_of_memory(op->context));
  if (!string) operation_refuse(op, "%s '%.200s' is not valid UTF-8", what, text);
  json_decref(string);
}

static int by_first_text(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A copy of structs that start with a name, in the order of those, which must differ. */
static void *sorted_copy(operation *op, const char *what, const void *items, size_t count,
                         size_t size) {
  char *copy = op->status ? NULL : calloc(count + 1, size);
  if (!copy && !op->status) operation_adopt(op, context_out_of_memory(op->context));
  if (!copy || !count) return copy;
  qsort(memcpy(copy, items, count * size), count, size, by_first_text);
  for (const char *at = copy; at < copy + count * size; at += size) {
    const char *name = *(const char *const *)at;
    check_utf8(op, what, name);
    if (at > copy && by_first_text(at - size, at) == 0)
      operation_refuse(op, "%s '%.200s' is given twice", what, name);
  }
  return copy;
}

static void save_safetensors(operation *op, const char *path, neap_named_array *arrays,
                             size_t count, const neap_save_options *options) {
  if (options->compress) operation_refuse(op, "only a .npz file can be compressed");
  size_t pairs = options->metadata_count, length = 0;
  neap_metadata *metadata =
      sorted_copy(op, "the metadata's key", options->metadata, pairs, sizeof *metadata);
  for (size_t i = 0; metadata && i < pairs; i++) check_utf8(op, "the metadata", metadata[i].value);
  char *header = NULL;
  refusal why;
  if (!op->status &&
      !safetensors_make_header(arrays, count, metadata, pairs, &header, &length, &why))
    operation_refuse(op, "%s", why.text);
  save_after_header(op, path, header, length, arrays, count);
  free(header);
  free(metadata);
}

static void save_npz(operation *op, const char *path, const neap_named_array *arrays, size_t count,
                     size_t text_count, const neap_save_options *options) {
  if (options->metadata_count) operation_refuse(op, "only a .safetensors file holds metadata");
  for (size_t i = 0; i < count; i++)
    if (strlen(arrays[i].name) > NPZ_LONGEST_NAME)
      operation_refuse(op, "the name '%.40s...' is too long for a .npz file", arrays[i].name);
  npz_contents contents = {arrays, count, text_count, options->compress};
  atomic_file file;
  if (wait_for(op, arrays, count) &&
      operation_adopt(op, atomic_open(op->context, op->name, path, &file)))
    operation_adopt(op, atomic_finish(&file, npz_write(&file, &contents)));
}

neap_status neap_save_named(neap_context *context, const char *path, size_t count,
                            const neap_named_array *arrays, const neap_save_options *options) {
  static const neap_save_options defaults;
  operation op;
  operation_begin(&op, context, "save");
  if (has_suffix(path, ".npy"))
    operation_refuse(&op, "'%.400s' takes one array; arrays by name need .npz or .safetensors",
                     path);
  check_path(&op, path);
  neap_named_array *sorted = sorted_copy(&op, "the name", arrays, count, sizeof *arrays);
  if (!options) options = &defaults;
  if (sorted && has_suffix(path, ".safetensors"))
    save_safetensors(&op, path, sorted, count, options);
  else if (sorted)
    save_npz(&op, path, sorted, count, 0, options);
  free(sorted);
  return operation_end(&op);
}

neap_status neap_save_with_text(neap_context *context, const char *path, size_t count,
                                const neap_named_array *arrays, size_t text_count,
                                const neap_save_options *options) {
  operation op;
  operation_begin(&op, context, "save");
  if (check_path(&op, path)) save_npz(&op, path, arrays, count, text_count, options);
  return operation_end(&op);
}

/* ---- By rows ---- */

struct neap_writer {
  atomic_file file;
  bool open;
  neap_spec spec;
  int64_t rows; /* written so far */
  char path[];
};

static bool check_whole(operation *op, const neap_spec *spec) {
  if (!operation_check_dtype(op, spec->dtype) ||
      !operation_check_shape(op, spec->ndim, spec->shape))
    return false;
  return spec->ndim > 0 || operation_refuse(op, "a 0-d array has no rows");
}

neap_status neap_writer_open(neap_context *context, const char *path, const neap_spec *spec,
                             neap_writer **out) {
  operation op;
  operation_begin(&op, context, "save");
  if (!check_whole(&op, spec) || !check_npy_path(&op, path)) return op.status;
  size_t path_size = strlen(path) + 1;
  neap_writer *writer = calloc(1, sizeof *writer + path_size);
  if (!writer) return context_out_of_memory(context);
  writer->spec = *spec;
  npy_header header = npy_make_header(spec->dtype, spec->ndim, spec->shape);
  neap_status status =
      atomic_open(context, op.name, memcpy(writer->path, path, path_size), &writer->file);
  writer->open = !status;
  if (!status) status = atomic_write(&writer->file, header.bytes, header.length);
  if (status)
    neap_writer_close(writer);
  else
    *out = writer;
  return status;
}

static bool begin_writing(operation *op, const neap_writer *writer) {
  operation_begin(op, writer->file.context, "save");
  if (!writer->open) operation_refuse(op, "the writer of '%.400s' has ended", writer->path);
  return !op->status;
}

static bool check_next_rows(operation *op, const neap_writer *writer, const neap_array *rows) {
  const neap_spec *whole = &writer->spec;
  if (rows->dtype == whole->dtype && rows->ndim == whole->ndim &&
      rows->shape[0] <= whole->shape[0] - writer->rows &&
      memcmp(rows->shape + 1, whole->shape + 1, (whole->ndim - 1) * sizeof *whole->shape) == 0)
    return true;
  return operation_refuse(op, "%s %s cannot follow %" PRId64 " rows of %s %s",
                          neap_dtype_name(rows->dtype), SHAPE_TEXT(rows), writer->rows,
                          neap_dtype_name(whole->dtype), SHAPE_TEXT(whole));
}

neap_status neap_writer_append(neap_writer *writer, const neap_array *rows) {
  operation op;
  if (!begin_writing(&op, writer) || !check_next_rows(&op, writer, rows) ||
      !wait_for(&op, &(neap_named_array){"", rows}, 1))
    return operation_end(&op);
  writer->rows += rows->shape[0];
  writer->open = operation_adopt(&op, write_elements(&writer->file, rows));
  if (!writer->open) atomic_abandon(&writer->file);
  return operation_end(&op);
}

neap_status neap_writer_commit(neap_writer *writer) {
  operation op;
  if (begin_writing(&op, writer) && writer->rows != writer->spec.shape[0])
    operation_refuse(&op, "only %" PRId64 " of the %" PRId64 " rows of '%.400s' have come",
                     writer->rows, writer->spec.shape[0], writer->path);
  if (op.status) return op.status;
  writer->open = false;
  return atomic_commit(&writer->file);
}

void neap_writer_close(neap_writer *writer) {
  if (writer && writer->open) atomic_abandon(&writer->file);
  free(writer);
}
