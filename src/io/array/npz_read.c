#include "base/numeric.h"
#include "base/thresholds.h"
#include "io/array/libzip.h"
#include "io/array/npz.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Deflate's best is 258 bytes from two bits. */
#define MOST_INFLATION 1032

typedef struct npz_member {
  char *name;
  zip_stat_t about;
} npz_member;

struct npz_archive {
  byte_source source; /* of the open member */
  const input_file *file;
  libzip library;
  zip_t *zip;
  zip_file_t *open;
  npz_member *members;
  size_t count;
};

static neap_status open_zip(npz_archive *archive) {
  const libzip *library = &archive->library;
  int descriptor = fcntl(archive->file->descriptor, F_DUPFD_CLOEXEC, 0);
  FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
  if (!stream) {
    neap_status status = input_fail(archive->file, "%s", strerror(errno));
    if (descriptor >= 0) (void)close(descriptor);
    return status;
  }
  zip_error_t error;
  library->zip_error_init(&error);
  zip_source_t *source = library->zip_source_filep_create(stream, 0, 0, &error);
  if (source) archive->zip = library->zip_open_from_source(source, ZIP_RDONLY, &error);
  neap_status status = archive->zip ? NEAP_OK
                                    : input_fail(archive->file, "it is cut off or damaged (%s)",
                                                 library->zip_error_strerror(&error));
  library->zip_error_fini(&error);
  if (!source) (void)fclose(stream);
  if (source && status) library->zip_source_free(source);
  return status;
}

static neap_status name_member(const npz_archive *archive, npz_member *member) {
  const char *name = member->about.name;
  if (has_suffix(name, "/")) return NEAP_OK;
  if (has_suffix(name, ".pkl"))
    return input_fail(archive->file, "'%.200s' in it is a pickle, and pickles are refused", name);
  size_t suffix = has_suffix(name, NPZ_MEMBER_SUFFIX) ? strlen(NPZ_MEMBER_SUFFIX) : 0;
  member->name = strndup(name, strlen(name) - suffix);
  return member->name ? NEAP_OK : context_out_of_memory(archive->file->context);
}

/* Members can overlap, so it is their sum that must fit in the file. */
static neap_status list_members(npz_archive *archive) {
  const libzip *library = &archive->library;
  size_t count = library->zip_get_num_entries(archive->zip, 0);
  archive->members = calloc(count + 1, sizeof *archive->members);
  if (!archive->members) return context_out_of_memory(archive->file->context);
  uint64_t room = archive->file->size;
  neap_status status = NEAP_OK;
  for (size_t i = 0; i < count && !status; i++) {
    npz_member *member = &archive->members[archive->count++];
    if (library->zip_stat_index(archive->zip, i, 0, &member->about))
      return input_fail(archive->file, "%s", library->zip_strerror(archive->zip));
    if (__builtin_sub_overflow(room, member->about.comp_size, &room))
      return input_fail(archive->file, "its members claim more than its %" PRId64 " bytes",
                        archive->file->size);
    status = name_member(archive, member);
  }
  return status;
}

static neap_status fail_to_read(const npz_archive *archive) {
  return input_fail(archive->file, "it is damaged (%s)",
                    archive->library.zip_file_strerror(archive->open));
}

static neap_status read_member(byte_source *source, void *data, size_t bytes) {
  npz_archive *archive = (npz_archive *)source;
  for (char *at = data, *end = at + bytes; at < end;) {
    int64_t count = archive->library.zip_fread(archive->open, at, lesser(end - at, NPZ_READ_BYTES));
    if (count < 0) return fail_to_read(archive);
    if (count == 0) return input_fail(archive->file, "it is cut off");
    at += count;
  }
  return NEAP_OK;
}

neap_status npz_open(const input_file *file, npz_archive **out) {
  npz_archive *archive = *out = calloc(1, sizeof *archive);
  if (!archive) return context_out_of_memory(file->context);
  archive->source.read = read_member;
  archive->file = file;
  neap_status status = libzip_open(file->context, "load", &archive->library);
  if (!status) status = open_zip(archive);
  return status ? status : list_members(archive);
}

static void close_member(npz_archive *archive) {
  if (archive->open) (void)archive->library.zip_fclose(archive->open);
  archive->open = NULL;
}

void npz_close(npz_archive *archive) {
  if (!archive) return;
  close_member(archive);
  if (archive->zip) archive->library.zip_discard(archive->zip);
  for (size_t i = 0; i < archive->count; i++) free(archive->members[i].name);
  free(archive->members);
  free(archive);
}

size_t npz_count(const npz_archive *archive) {
  return archive->count;
}

const char *npz_name(const npz_archive *archive, size_t member) {
  return archive->members[member].name;
}

static neap_status check_claim(const input_file *file, const zip_stat_t *about) {
  bool deflated = about->comp_method == ZIP_CM_DEFLATE;
  if (!deflated && about->comp_method != ZIP_CM_STORE)
    return input_fail(file, "zip's compression method %d is not supported, only deflate",
                      about->comp_method);
  if (about->size <= INT64_MAX && (deflated ? about->size / MOST_INFLATION < about->comp_size
                                            : about->size == about->comp_size))
    return NEAP_OK;
  return input_fail(file, "it claims to hold %" PRIu64 " bytes in %" PRIu64, about->size,
                    about->comp_size);
}

neap_status npz_begin(npz_archive *archive, size_t member, byte_source **source, int64_t *size) {
  close_member(archive);
  const zip_stat_t *about = &archive->members[member].about;
  neap_status status = check_claim(archive->file, about);
  if (status) return status;
  archive->open = archive->library.zip_fopen_index(archive->zip, member, 0);
  if (!archive->open)
    return input_fail(archive->file, "%s", archive->library.zip_strerror(archive->zip));
  *source = &archive->source;
  *size = (int64_t)about->size;
  return NEAP_OK;
}

/* libzip checks the CRC only when a read meets the end. */
neap_status npz_verify(npz_archive *archive) {
  int64_t count = archive->library.zip_fread(archive->open, &(char){0}, 1);
  if (count < 0) return fail_to_read(archive);
  return count ? input_fail(archive->file, "it is longer than its header says") : NEAP_OK;
}
