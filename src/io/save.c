/* Checks what is to be saved, waits for it, and only then opens the file. */
#include "core/when.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"
#include "run/flush.h"
#include <jansson.h>

/* A table's suffixes: a file of that name with these bytes would only mislead. */
static bool check_path(operation *op, const char *path) {
  if (has_suffix(path, ".csv") || has_suffix(path, ".tsv") || has_suffix(path, ".txt"))
    return operation_refuse(op, "'%.400s' would not be text; savetxt writes that", path);
  return !op->status;
}

static bool wait_for(operation *op, const neap_named_array *arrays, size_t count) {
  when_allows_read(op);
  for (size_t i = 0; i < count; i++) {
    if (op->status) return false;
    /* Using an array may take room on the tape, which only the end of an operation makes. */
    operation_use(op, arrays[i].array);
    operation_end(op);
  }
  if (!op->status) operation_adopt(op, run_and_wait(op->context));
  /* The wait may have lost one. */
  for (size_t i = 0; i < count; i++) operation_admit(op, arrays[i].array);
  return !op->status;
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

neap_status neap_save(const char *path, const neap_array *x) {
  operation op;
  operation_begin(&op, x->context, "save");
  if (has_suffix(path, ".npz") || has_suffix(path, ".safetensors"))
    operation_refuse(&op, "'%.400s' takes arrays by name, as in {x = x}, not one alone", path);
  npy_header header = npy_make_header(x->dtype, x->ndim, x->shape);
  if (check_path(&op, path))
    save_after_header(&op, path, header.bytes, header.length, &(neap_named_array){"", x}, 1);
  return operation_end(&op);
}

static void check_utf8(operation *op, const char *what, const char *text) {
  json_t *string = json_string(text);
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
                     const neap_save_options *options) {
  if (options->metadata_count) operation_refuse(op, "only a .safetensors file holds metadata");
  for (size_t i = 0; i < count; i++)
    if (strlen(arrays[i].name) > NPZ_LONGEST_NAME)
      operation_refuse(op, "the name '%.40s...' is too long for a .npz file", arrays[i].name);
  atomic_file file;
  if (wait_for(op, arrays, count) &&
      operation_adopt(op, atomic_open(op->context, op->name, path, &file)))
    operation_adopt(op, atomic_finish(&file, npz_write(&file, arrays, count, options->compress)));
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
    save_npz(&op, path, sorted, count, options);
  free(sorted);
  return operation_end(&op);
}
