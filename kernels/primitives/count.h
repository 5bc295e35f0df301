/* Which bin a value falls in, on both devices, and the arguments of the kernels in count.cuh. */
#ifndef NEAP_KERNELS_PRIMITIVES_COUNT_H
#define NEAP_KERNELS_PRIMITIVES_COUNT_H

#include "kernels/prelude.h"

/* name_bin gives the last bin whose lower edge is not above the value, from 0; or -1 for a value
 * outside the edges. It tries the bin that equal widths would give, and searches if that is wrong,
 * so only comparisons with the edges decide. It stays in range whatever they hold. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_BINNING(name, Edge, Real)                                                           \
  typedef struct name {                                                                            \
    const Edge *edges;                                                                             \
    Edge low, high;                                                                                \
    Real scale;                                                                                    \
    int32_t bins;                                                                                  \
  } name;                                                                                          \
  SHARED name name##_of(const Edge *edges, int32_t bins) {                                         \
    const name made = {edges, edges[0], edges[bins],                                               \
                       (Real)bins / ((Real)edges[bins] - (Real)edges[0]), bins};                   \
    return made;                                                                                   \
  }                                                                                                \
  SHARED int32_t name##_bin(const name *by, Edge value) {                                          \
    if (!(value >= by->low && value <= by->high)) return -1;                                       \
    const Real place = ((Real)value - (Real)by->low) * by->scale;                                  \
    int32_t bin = place >= 0 && place < (Real)by->bins ? (int32_t)place : by->bins - 1;            \
    if ((by->edges[bin] <= value) & (value < by->edges[bin + 1])) return bin;                      \
    bin = 0;                                                                                       \
    for (int32_t left = by->bins; left > 1; left -= left / 2)                                      \
      bin += by->edges[bin + left / 2] <= value ? left / 2 : 0;                                    \
    return bin;                                                                                    \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

#define COUNT_BLOCK 512
#define COUNT_FEW_BINS 4000 /* so many counts, and their edges, fit a block's shared memory */

typedef struct count_arguments {
  const void *values, *edges;
  uint64_t *counts; /* zeros, unless a single block with few bins is to write them */
  const uint8_t *predicate;
  int64_t length, bins;
  int copy_bits; /* log2 of the copies that a block keeps of each count */
} count_arguments;

#endif
