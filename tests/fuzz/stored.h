/* Holds what a header says of an array against what is loaded. */
#ifndef NEAP_TESTS_FUZZ_STORED_H
#define NEAP_TESTS_FUZZ_STORED_H

#include "fuzz.h"
#include "io/array/text.h"
#include "io/stored.h"

/* Where the file keeps the element that is `position`th in row-major order. */
static inline int64_t stored_position(const stored_array *stored, int64_t position) {
  if (!stored->column_major) return position;
  int64_t reversed = 0;
  for (int axis = stored->ndim - 1; axis >= 0; axis--) {
    reversed = reversed * stored->shape[axis] + position % stored->shape[axis];
    position /= stored->shape[axis];
  }
  return reversed;
}

static inline void require_loaded(const uint8_t *data, size_t size, const char *name,
                                  const stored_array *stored) {
  REQUIRE(stored->offset >= 0 && stored->bytes >= 0);
  REQUIRE(stored->offset + stored->bytes <= (int64_t)size);
  neap_array *x = NULL;
  neap_file *file = NULL;
  if (neap_file_open(fuzz_context(), fuzz_file(data, size), &file) ||
      (stored->is_text ? neap_file_load_text(file, name, &x)
                       : neap_file_load(file, name, NEAP_CPU, &x)))
    fuzz_fail(neap_message(fuzz_context()));
  neap_file_close(file);
  REQUIRE(neap_dtype_of(x) == stored->dtype && neap_ndim(x) == stored->ndim);
  REQUIRE(memcmp(neap_shape(x), stored->shape, stored->ndim * sizeof(int64_t)) == 0);
  size_t bytes, width = neap_dtype_size(stored->dtype);
  uint8_t *elements = fuzz_read(x, &bytes);
  REQUIRE(bytes == (size_t)stored->bytes);
  bool is_complex = stored->dtype == NEAP_COMPLEX64 || stored->dtype == NEAP_COMPLEX128;
  size_t part = is_complex ? width / 2 : width; /* each has its own byte order */
  for (size_t i = 0; i < bytes; i++) {
    size_t within = stored->big_endian ? (i % width) ^ (part - 1) : i % width;
    uint8_t kept = data[stored->offset + stored_position(stored, i / width) * width + within];
    REQUIRE(elements[i] == (stored->dtype == NEAP_BOOL ? kept != 0 : kept));
  }
  free(elements);
  neap_release(x);
}

#endif
