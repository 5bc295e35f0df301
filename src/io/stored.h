/* How an array's elements lie in a file. The parsers of headers give this, and need no context. */
#ifndef NEAP_IO_STORED_H
#define NEAP_IO_STORED_H

#include "ir/dtype.h"

typedef struct stored_array {
  neap_dtype dtype;
  int ndim;
  int64_t shape[NEAP_MAX_AXES];
  bool big_endian, column_major;
  bool is_text;   /* see array/text.h */
  int64_t offset; /* of the first element, in the file or in a member of an archive */
  int64_t bytes;
} stored_array;

/* Why a header was refused. */
typedef struct refusal {
  char text[512];
} refusal;

/* Returns false. */
bool refusal_set(refusal *why, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Refuses more axes than an array may have. */
bool stored_add_axis(stored_array *stored, int64_t extent, refusal *why);
/* Sets `bytes` from the type and the shape, unless they are too large for any array. */
bool stored_measure(stored_array *stored, refusal *why);
/* Turns whole elements as they were read into the host's: little-endian, and masks of 0 and 1. */
void stored_to_native(const stored_array *stored, void *elements, size_t bytes);

static inline bool has_suffix(const char *text, const char *suffix) {
  size_t length = strlen(text), wanted = strlen(suffix);
  return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

#endif
