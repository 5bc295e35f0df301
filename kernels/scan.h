/* The arguments of the kernels that are built on prefix sums: rank.cuh and sort.cuh. */
#ifndef NEAP_KERNELS_SCAN_H
#define NEAP_KERNELS_SCAN_H

#include "kernels/prelude.h"

#define SCAN_BLOCK 256
#define SCAN_WARPS (SCAN_BLOCK / 32)

/* Each block takes one piece of the mask. */
typedef struct rank_arguments {
  const uint8_t *mask;
  int64_t *ranks, *total;
  int64_t *counts; /* for each piece */
  int64_t length, piece_length;
} rank_arguments;

#define SORT_DIGIT_BITS 8
#define SORT_DIGITS (1 << SORT_DIGIT_BITS)

/* Each warp takes one piece of the items. */
typedef struct sort_arguments {
  const uint64_t *from;
  uint64_t *to;
  uint32_t *counts; /* {digit, piece} */
  uint32_t *totals; /* for each digit */
  uint32_t length, pieces, piece_length;
  int shift;
} sort_arguments;

#endif
