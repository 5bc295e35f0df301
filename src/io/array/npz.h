/* A .npz file is a zip archive with a .npy file for each array. */
#ifndef NEAP_IO_ARRAY_NPZ_H
#define NEAP_IO_ARRAY_NPZ_H

#include "io/array/input.h"
#include "io/atomic.h"

#define NPZ_MEMBER_SUFFIX ".npy"
#define NPZ_LONGEST_NAME (UINT16_MAX - (sizeof NPZ_MEMBER_SUFFIX - 1))

typedef struct npz_archive npz_archive;

/* The archive borrows the file. Close it even if this fails; NULL may be closed. */
neap_status npz_open(const input_file *file, npz_archive **out);
void npz_close(npz_archive *archive);
size_t npz_count(const npz_archive *archive);
/* The name of a member's array, from 0. NULL for a folder. */
const char *npz_name(const npz_archive *archive, size_t member);
/* Starts on a member, in place of any before it, and gives its bytes and their number. */
neap_status npz_begin(npz_archive *archive, size_t member, byte_source **source, int64_t *size);
/* Once all those have been read, checks that no more follow, and their CRC. */
neap_status npz_verify(npz_archive *archive);

typedef struct npz_contents {
  const neap_named_array *arrays; /* as stream_out needs them */
  size_t count;
  size_t text_count; /* the first so many are text */
  bool compress;
} npz_contents;

neap_status npz_write(atomic_file *file, const npz_contents *contents);

#endif
