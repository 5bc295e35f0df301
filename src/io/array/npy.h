/* The header of a .npy file, in versions 1 to 3 of the format: from bytes and to bytes. */
#ifndef NEAP_IO_ARRAY_NPY_H
#define NEAP_IO_ARRAY_NPY_H

#include "io/stored.h"

#define NPY_NO_TEXT "the type str is not supported"
#define NPY_MAGIC "\x93NUMPY"
#define NPY_PREFIX_BYTES 12

/* Gives the length of the whole header, prefix included, from its first NPY_PREFIX_BYTES. */
bool npy_header_length(const char *prefix, size_t *length, refusal *why);
/* `bytes` are the first `count` of a file of `file_size`, which must hold all the elements. */
bool npy_parse_header(const char *bytes, size_t count, int64_t file_size, stored_array *out,
                      refusal *why);

typedef struct npy_header {
  char bytes[384];
  size_t length;
} npy_header;

/* What NumPy would write for a row-major array. */
npy_header npy_make_header(neap_dtype dtype, int ndim, const int64_t *shape);
/* For strings that run along the last of the axes. */
npy_header npy_make_text_header(int ndim, const int64_t *shape);

#endif
