/* libzip is opened on first use: with its cryptography, it would add over a millisecond to every
 * start. */
#ifndef NEAP_IO_ARRAY_LIBZIP_H
#define NEAP_IO_ARRAY_LIBZIP_H

#include "base/library.h"
#include <zip.h>

#define LIBZIP_FUNCTIONS(X)                                                                        \
  X(zip_close)                                                                                     \
  X(zip_discard)                                                                                   \
  X(zip_error_fini)                                                                                \
  X(zip_error_init)                                                                                \
  X(zip_error_strerror)                                                                            \
  X(zip_error_to_data)                                                                             \
  X(zip_fclose)                                                                                    \
  X(zip_file_add)                                                                                  \
  X(zip_file_set_dostime)                                                                          \
  X(zip_file_strerror)                                                                             \
  X(zip_fopen_index)                                                                               \
  X(zip_fread)                                                                                     \
  X(zip_get_num_entries)                                                                           \
  X(zip_open_from_source)                                                                          \
  X(zip_set_file_compression)                                                                      \
  X(zip_source_filep_create)                                                                       \
  X(zip_source_free)                                                                               \
  X(zip_source_function_create)                                                                    \
  X(zip_stat_index)                                                                                \
  X(zip_strerror)

typedef struct libzip {
  LIBZIP_FUNCTIONS(LIBRARY_FIELD)
} libzip;

neap_status libzip_open(neap_context *context, const char *operation, libzip *out);

#endif
