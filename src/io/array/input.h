/* A regular file that is being loaded, whose size is known before anything is believed of it. */
#ifndef NEAP_IO_ARRAY_INPUT_H
#define NEAP_IO_ARRAY_INPUT_H

#include "io/stream.h"

typedef struct input_file {
  neap_context *context;
  const char *path; /* borrowed */
  const char *name; /* of the array being read, for messages; or NULL */
  int descriptor;
  int64_t size;
} input_file;

/* Close the file even if this fails. */
neap_status input_open(neap_context *context, const char *path, input_file *file);
void input_close(input_file *file);
/* Says what is wrong with the file, after its path. Returns NEAP_ERROR_FILE. */
neap_status input_fail(const input_file *file, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Reads exactly `bytes`, with all the CPU's threads if they are many. */
neap_status input_read(const input_file *file, int64_t offset, void *data, size_t bytes);

typedef struct input_source {
  byte_source source;
  const input_file *file;
  int64_t offset;
} input_source;

input_source input_from(const input_file *file, int64_t offset);

#endif
