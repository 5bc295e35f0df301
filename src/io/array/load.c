/* Tells a file's format, finds its arrays by name, and hands their elements to stream.c. Memory is
 * only ever taken for what the file has been found large enough to hold. */
#include "base/numeric.h"
#include "io/array/npy.h"
#include "io/array/npz.h"
#include "io/array/safetensors.h"
#include "io/array/text.h"
#include <inttypes.h>
#include <stdio.h>

#define SNIFFED_BYTES 32
#define MOST_NAMES_SHOWN 8

typedef struct entry {
  const char *name;
  size_t index; /* among the archive's members, or the header's tensors */
} entry;

struct neap_file {
  input_file input;
  enum { FORMAT_NPY, FORMAT_NPZ, FORMAT_SAFETENSORS } format;
  npz_archive *archive;
  safetensors_header header;
  size_t count;
  entry *entries; /* in the order of their names */
  const char **names;
  char path[];
};

/* ---- Opening ---- */

static int by_name(const void *a, const void *b) {
  return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static neap_status list_names(neap_file *file) {
  size_t most = file->archive ? npz_count(file->archive) : file->header.count;
  file->entries = calloc(most + 1, sizeof *file->entries);
  file->names = (const char **)calloc(most + 1, sizeof *file->names);
  if (!file->entries || !file->names) return context_out_of_memory(file->input.context);
  for (size_t i = 0; i < most; i++) {
    const char *name = file->archive ? npz_name(file->archive, i) : file->header.tensors[i].name;
    if (name) file->entries[file->count++] = (entry){name, i};
  }
  qsort(file->entries, file->count, sizeof *file->entries, by_name);
  for (size_t i = 0; i < file->count; i++) {
    file->names[i] = file->entries[i].name;
    if (i && strcmp(file->names[i - 1], file->names[i]) == 0)
      return input_fail(&file->input, "it holds '%.200s' twice", file->names[i]);
  }
  return NEAP_OK;
}

static neap_status open_npz(neap_file *file) {
  file->format = FORMAT_NPZ;
  neap_status status = npz_open(&file->input, &file->archive);
  return status ? status : list_names(file);
}

static neap_status open_safetensors(neap_file *file, const char *prefix) {
  file->format = FORMAT_SAFETENSORS;
  const input_file *input = &file->input;
  refusal why;
  size_t length;
  if (!safetensors_header_length(prefix, input->size, &length, &why))
    return input_fail(input, "%s", why.text);
  char *bytes = malloc(length);
  if (!bytes) return context_out_of_memory(input->context);
  neap_status status = input_read(input, 0, bytes, length);
  if (!status && !safetensors_parse_header(bytes, length, input->size, &file->header, &why))
    status = input_fail(input, "%s", why.text);
  free(bytes);
  return status ? status : list_names(file);
}

static bool starts_with(const char *bytes, const char *start) {
  return memcmp(bytes, start, strlen(start)) == 0;
}

/* A .safetensors file starts with a length, which may look like anything, and so is tried first. */
static neap_status open_by_contents(neap_file *file) {
  const input_file *input = &file->input;
  char start[SNIFFED_BYTES] = {0};
  neap_status status = input_read(input, 0, start, lesser(sizeof start, input->size));
  if (status) return status;
  if (memcmp(start + 4, "\0\0\0\0{", 5) == 0) return open_safetensors(file, start);
  if (starts_with(start, NPY_MAGIC)) return NEAP_OK;
  if (starts_with(start, "PK\3\4") || starts_with(start, "PK\5\6")) return open_npz(file);
  if (starts_with(start, "version https://git-lfs"))
    return input_fail(input, "it is a Git LFS pointer, not the data");
  if (input->size <= SAFETENSORS_PREFIX_BYTES)
    return input_fail(input, input->size ? "it is cut off in its header" : "it is empty");
  if (start[0] == '\x80' && start[1] >= 2 && start[1] <= 5 && start[2])
    return input_fail(input, "it is a pickle, and pickles are refused");
  if (has_suffix(file->path, ".safetensors")) return open_safetensors(file, start);
  return input_fail(input, "it is not .npy, .npz or .safetensors; loadtxt reads text");
}

neap_status neap_file_open(neap_context *context, const char *path, neap_file **out) {
  size_t path_size = strlen(path) + 1;
  neap_file *file = calloc(1, sizeof *file + path_size);
  if (!file) return context_out_of_memory(context);
  neap_status status = input_open(context, memcpy(file->path, path, path_size), &file->input);
  if (!status) status = open_by_contents(file);
  if (status)
    neap_file_close(file);
  else
    *out = file;
  return status;
}

void neap_file_close(neap_file *file) {
  if (!file) return;
  npz_close(file->archive);
  safetensors_free_header(&file->header);
  input_close(&file->input);
  free(file->entries);
  free((void *)file->names);
  free(file);
}

const char *const *neap_file_names(const neap_file *file, size_t *count) {
  *count = file->count;
  return file->names;
}

const neap_metadata *neap_file_metadata(const neap_file *file, size_t *count) {
  *count = file->header.metadata_count;
  return file->header.metadata;
}

/* ---- One array ---- */

/* An array whose header has been read, and whose elements `source` gives next. */
typedef struct located {
  stored_array stored;
  byte_source *source;
  input_source plain;
} located;

static neap_status read_npy_header(const input_file *input, int64_t size, located *array) {
  char prefix[NPY_PREFIX_BYTES];
  size_t length;
  refusal why;
  neap_status status = array->source->read(array->source, prefix, sizeof prefix);
  if (status) return status;
  if (!npy_header_length(prefix, &length, &why)) return input_fail(input, "%s", why.text);
  if ((int64_t)length > size) return input_fail(input, "it is cut off in its header");
  /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the length includes the prefix */
  char *bytes = malloc(length);
  if (!bytes) return context_out_of_memory(input->context);
  memcpy(bytes, prefix, sizeof prefix);
  status = array->source->read(array->source, bytes + sizeof prefix, length - sizeof prefix);
  if (!status && !npy_parse_header(bytes, length, size, &array->stored, &why))
    status = input_fail(input, "%s", why.text);
  free(bytes);
  return status;
}

static neap_status refuse_name(const neap_file *file, const char *name) {
  char some[MOST_NAMES_SHOWN * 64] = "";
  size_t shown = lesser((int64_t)file->count, MOST_NAMES_SHOWN), length = 0;
  for (size_t i = 0; i < shown; i++)
    length +=
        snprintf(some + length, sizeof some - length, "%s'%.56s'", i ? ", " : "", file->names[i]);
  const char *held = file->format == FORMAT_NPY ? "one with no name" : shown ? some : "none";
  return context_fail(file->input.context, NEAP_ERROR_ARGUMENT,
                      "load: '%.300s' has no array %s%.100s%s; it holds %s%s", file->path,
                      name ? "'" : "", name ? name : "without a name", name ? "'" : "", held,
                      shown < file->count ? ", ..." : "");
}

static const entry *find_entry(const neap_file *file, const char *name) {
  return bsearch(&(entry){name, 0}, file->entries, file->count, sizeof(entry), by_name);
}

static neap_status read_header(neap_file *file, const char *name, located *array) {
  input_file *input = &file->input;
  *array = (located){.source = &array->plain.source, .plain = input_from(input, 0)};
  input->name = NULL;
  if (file->format == FORMAT_NPY)
    return name ? refuse_name(file, name) : read_npy_header(input, input->size, array);
  const entry *found = name ? find_entry(file, name) : NULL;
  if (!found) return refuse_name(file, name);
  input->name = found->name;
  if (file->format == FORMAT_NPZ) {
    int64_t size;
    neap_status status = npz_begin(file->archive, found->index, &array->source, &size);
    return status ? status : read_npy_header(input, size, array);
  }
  refusal why;
  if (!safetensors_describe(&file->header.tensors[found->index], &array->stored, &why))
    return input_fail(input, "%s", why.text);
  array->plain.offset = array->stored.offset;
  return NEAP_OK;
}

static neap_status locate(neap_file *file, const char *name, bool is_text, located *array) {
  neap_status status = read_header(file, name, array);
  if (status || array->stored.is_text == is_text) return status;
  return input_fail(&file->input, is_text ? "it is not text" : NPY_NO_TEXT);
}

neap_status neap_file_has_text(neap_file *file, const char *name, bool *out) {
  located array = {0};
  bool is_there = file->archive && find_entry(file, name);
  neap_status status = is_there ? read_header(file, name, &array) : NEAP_OK;
  if (!status) *out = array.stored.is_text;
  return status;
}

neap_status neap_file_describe(neap_file *file, const char *name, neap_spec *out) {
  located array;
  neap_status status = locate(file, name, false, &array);
  if (status) return status;
  *out = (neap_spec){.ndim = array.stored.ndim, .dtype = array.stored.dtype};
  memcpy(out->shape, array.stored.shape, sizeof out->shape);
  return NEAP_OK;
}

static neap_status load(neap_file *file, const char *name, bool is_text, neap_device device,
                        neap_array **out) {
  operation op;
  operation_begin(&op, file->input.context, "load");
  located array;
  if (op.status || !operation_adopt(&op, locate(file, name, is_text, &array))) return op.status;
  neap_array x = stream_in(&op, array.source, &array.stored, device);
  if (!op.status && file->archive) operation_adopt(&op, npz_verify(file->archive));
  return operation_return(&op, &x, out);
}

neap_status neap_file_load(neap_file *file, const char *name, neap_device device,
                           neap_array **out) {
  return load(file, name, false, device, out);
}

neap_status neap_file_load_text(neap_file *file, const char *name, neap_array **out) {
  return load(file, name, true, NEAP_CPU, out);
}

neap_status neap_load(neap_context *context, const char *path, const char *name, neap_device device,
                      neap_array **out) {
  neap_file *file = NULL;
  neap_status status = neap_file_open(context, path, &file);
  if (!status) status = neap_file_load(file, name, device, out);
  neap_file_close(file);
  return status;
}

/* ---- Some rows ---- */

/* Reads `length` bytes out of every `pitch`: one run for rows, or one in each column. */
typedef struct run_source {
  byte_source source;
  const input_file *file;
  int64_t offset, length, pitch, given;
} run_source;

static neap_status read_runs(byte_source *source, void *data, size_t bytes) {
  run_source *self = (run_source *)source;
  neap_status status = NEAP_OK;
  for (char *at = data, *end = at + bytes; at < end && !status;) {
    int64_t run = self->given / self->length, within = self->given % self->length;
    int64_t count = lesser(end - at, self->length - within);
    status = input_read(self->file, self->offset + run * self->pitch + within, at, count);
    at += count;
    self->given += count;
  }
  return status;
}

static bool check_rows(operation *op, const neap_file *file, const stored_array *stored,
                       int64_t first, int64_t last) {
  if (file->archive)
    return operation_refuse(op, "'%.400s' is a .npz file, which cannot be read by rows",
                            file->path);
  if (stored->ndim == 0)
    return operation_refuse(op, "'%.400s' holds a 0-d array, which has no rows", file->path);
  if (first < 1 || last < first - 1 || last > stored->shape[0])
    return operation_refuse(op, "'%.400s' has %" PRId64 " rows, so no rows %" PRId64 " to %" PRId64,
                            file->path, stored->shape[0], first, last);
  return true;
}

neap_status neap_file_load_rows(neap_file *file, const char *name, int64_t first, int64_t last,
                                neap_device device, neap_array **out) {
  operation op;
  operation_begin(&op, file->input.context, "load");
  located array;
  if (op.status || !operation_adopt(&op, locate(file, name, false, &array)) ||
      !check_rows(&op, file, &array.stored, first, last))
    return op.status;
  stored_array part = array.stored;
  int64_t rows = part.shape[0], row_bytes = part.bytes / greater(rows, 1);
  int64_t step = part.column_major ? dtype_size(part.dtype) : row_bytes;
  part.shape[0] = last - first + 1;
  part.bytes = part.shape[0] * row_bytes;
  run_source runs = {.source = {read_runs},
                     .file = &file->input,
                     .offset = array.plain.offset + (first - 1) * step,
                     .length = part.shape[0] * step,
                     .pitch = rows * step};
  neap_array x = stream_in(&op, &runs.source, &part, device);
  return operation_return(&op, &x, out);
}
