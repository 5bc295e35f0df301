/* The arguments of the kernels in scan.cuh. */
#ifndef NEAP_KERNELS_PRIMITIVES_SCAN_H
#define NEAP_KERNELS_PRIMITIVES_SCAN_H

#include "kernels/prelude.h"

#define SCAN_BLOCK 128
#define SCAN_RUN_BYTES 16   /* of neighbouring results in a row, which one thread takes */
#define SCAN_DEPTH 4        /* the runs that it loads at once */
#define SCAN_TOTAL_BYTES 16 /* at most */

typedef struct scan_arguments {
  const void *values;
  void *results;
  void *carries; /* {line, piece}, if there is more than one piece */
  const uint8_t *predicate;
  int64_t lines, length, inner;
  int64_t pieces, piece_length; /* that each line is cut into */
  int lane_bits;                /* log2 of the threads that share a piece of a row */
  bool aligned;                 /* every run can move as one word */
} scan_arguments;

#endif
