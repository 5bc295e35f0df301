/* The operands of a scatter, as both devices see them. Each offset moves one row of values into the
 * target; the row's elements, whatever its shape, are called columns. */
#ifndef NEAP_KERNELS_PRIMITIVES_SCATTER_H
#define NEAP_KERNELS_PRIMITIVES_SCATTER_H

#include "kernels/scalar.h"

#define SCATTER_MAX_AXES 8

typedef struct scatter_axis {
  int64_t extent, target_stride, value_stride;
} scatter_axis;

typedef struct scatter_layout {
  void *target;
  const void *values;
  const int64_t *offsets;
  int64_t rows, columns, row_stride;
  int rank;                            /* at least 1 */
  scatter_axis axes[SCATTER_MAX_AXES]; /* of a row, merged where they can be, innermost first */
} scatter_layout;

/* Where a column lies within a row, in elements. */
typedef struct scatter_place {
  int64_t target, value;
} scatter_place;

SHARED scatter_place scatter_locate(const scatter_layout *layout, int64_t column) {
  scatter_place place = {0, 0};
#ifdef __CUDA_ARCH__
#pragma unroll 1 /* copies of the division would only slow the compiler */
#endif
  for (int i = 0; i < layout->rank; i++) {
    int64_t outer = i + 1 < layout->rank ? column / layout->axes[i].extent : 0;
    int64_t index = column - outer * layout->axes[i].extent;
    place.target += index * layout->axes[i].target_stride;
    place.value += index * layout->axes[i].value_stride;
    column = outer;
  }
  return place;
}

/* ---- For the GPU; see kernels/primitives/scatter.cuh ---- */

#define SCATTER_FEW 1024 /* so many rows are sorted within the one launch that moves them */
#define SCATTER_FAN_BITS 5
#define SCATTER_MAX_LEVELS 6
#define SCATTER_LANE_COLUMNS 4

typedef struct scatter_arguments {
  scatter_layout layout;
  const uint8_t *predicate;
  int64_t lowest, spacing; /* a row's key is (offset - lowest) / spacing */
  uint64_t skipped_key;    /* that of NO_OFFSET, above all others */
  int row_bits;
  int lane_bits; /* log2 of the threads that share a row */
  int64_t slabs; /* the pieces that a row is cut into */
  uint64_t *items;
  int levels;
  void *sums[SCATTER_MAX_LEVELS];
} scatter_arguments;

#endif
