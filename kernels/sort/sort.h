/* The order of elements on both devices, and the arguments of the kernels that sort and search.
 *
 * An element's bits map to an unsigned key that orders as the elements do. Both zeros share one
 * key, and every NaN has the last, whichever the direction. */
#ifndef NEAP_KERNELS_SORT_SORT_H
#define NEAP_KERNELS_SORT_SORT_H

#include "kernels/prelude.h"

typedef struct sort_order {
  uint64_t flip;     /* the bits to invert first */
  uint64_t sign;     /* an element's top bit */
  uint64_t infinity; /* its bits in a float type; else 0 */
} sort_order;

#define DEFINE_SORT_KEY(name, Key)                                                                 \
  SHARED Key name(Key bits, sort_order order) {                                                    \
    const Key flipped = bits ^ (Key)order.flip, sign = (Key)order.sign, size = bits & (sign - 1);  \
    const Key real = flipped & sign ? sign - size : sign + size;                                   \
    return !order.infinity ? flipped : size > (Key)order.infinity ? sign + (sign - 1) : real;      \
  }
DEFINE_SORT_KEY(sort_key_32, uint32_t)
DEFINE_SORT_KEY(sort_key_64, uint64_t)

/* ---- For the GPU ---- */

#define SORT_FEW 4096 /* a block sorts a line this long by itself */

typedef struct sort_few_arguments {
  const void *values;
  void *sorted; /* one of these two is NULL */
  int64_t *positions;
  const uint8_t *predicate;
  uint64_t flip;
  int64_t lines, inner;
  uint32_t length;
  int row_bits, line_bits; /* log2 of the padded length, and of the lines in a block */
} sort_few_arguments;

#define SORT_DIGIT_BITS 8
#define SORT_DIGITS (1 << SORT_DIGIT_BITS)
#define SORT_BLOCK SORT_DIGITS

/* The items that each thread takes in a pass: as many as its registers hold. */
#define SORT_DEPTH(item_bytes) ((item_bytes) <= 4 ? 24 : 128 / (item_bytes))

typedef struct sort_pass_arguments {
  const void *values, *positions; /* the first pass has no positions */
  void *moved_values;             /* or NULL */
  void *moved_positions;          /* int64 from 1 in the last pass */
  const uint8_t *predicate;
  uint64_t *tickets;  /* {pass}; these three start as zeros */
  uint64_t *counts;   /* {line, pass, digit} */
  uint64_t *progress; /* {line, tile, digit} */
  uint64_t flip;
  int64_t length;
  uint32_t tiles, counters; /* the blocks for each line in a pass, and in the count */
  int low_bit, pass, passes;
} sort_pass_arguments;

typedef struct search_arguments {
  const void *sorted, *values;
  int64_t *positions;
  const uint8_t *predicate;
  uint64_t flip;
  int64_t length, count; /* of the sorted, and of the values */
  int64_t stride;        /* of the sorted */
  bool right;
} search_arguments;

#endif
