/* The arguments of CALL_TALLY and CALL_COMPRESS, on both devices. */
#ifndef NEAP_KERNELS_PRIMITIVES_COMPRESS_H
#define NEAP_KERNELS_PRIMITIVES_COMPRESS_H

#include "kernels/prelude.h"

#define COMPRESS_TILE 1024 /* elements of the mask */
#define COMPRESS_MAX_AXES 8

typedef struct tally_arguments {
  const uint8_t *mask, *predicate;
  int64_t *counts;
  int64_t length;
} tally_arguments;

typedef struct compress_arguments {
  const uint8_t *mask, *predicate;
  const int64_t *ends;
  const void *source; /* null for positions, which count from `first` */
  void *out;
  int64_t length, room, first;
  int size, rank;
  int64_t extents[COMPRESS_MAX_AXES], strides[COMPRESS_MAX_AXES]; /* the innermost first */
} compress_arguments;

/* How far into the source the element is that has this position in the mask. */
SHARED int64_t compress_offset(const compress_arguments *args, int64_t position) {
  int64_t offset = 0;
  for (int axis = 0; axis < args->rank - 1; axis++) {
    offset += position % args->extents[axis] * args->strides[axis];
    position /= args->extents[axis];
  }
  return offset + position * args->strides[args->rank - 1];
}

#endif
