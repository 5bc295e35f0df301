/* Operations that are never fused: each is one call of a library or of hand-written kernels. */
#ifndef NEAP_IR_CALL_H
#define NEAP_IR_CALL_H

#include "ir/ops.h"

/* The comments list the operands. No operand that a call writes overlaps another. */
typedef enum call_id {
  /* target, source: between the host and a GPU. Both are {height, width} with strides {pitch, 1}.
   */
  CALL_TRANSFER,
  /* totals, values: both contiguous {outer, length, inner}, and not empty. Runs along the middle
   * axis. Totals have the values' type if that is a float, and are else 64-bit integers. */
  CALL_CUMSUM,
  CALL_CUMPROD,
  /* sorted, values, and a scalar that is 1 to descend; shaped as above. `inner` is 1 if `length` is
   * above SORT_FEW. See kernels/sort/sort.h for the order. */
  CALL_SORT,
  /* The same, but gives the values' positions (int64, from 1). */
  CALL_ARGSORT,
  /* positions (int64, from 1), sorted, values, and a scalar that is 1 to go after equals. All are
   * vectors, the last two of one type, and only `sorted` may be empty or strided. */
  CALL_SEARCH,
  /* counts (int64), values, edges: contiguous vectors, of which only `values` may be empty. Values
   * are compared in the edges' type: float32, float64, int64 or uint64, and the first of those for
   * 16-bit floats. See kernels/primitives/count.h. */
  CALL_HISTOGRAM,
  /* counts, values (integers). The same, but bin k holds the value k. */
  CALL_BINCOUNT,
  /* counts (int64), mask: contiguous vectors, not empty. Counts the true elements in each tile of
   * COMPRESS_TILE (kernels/primitives/compress.h). */
  CALL_TALLY,
  /* out, mask, the running sums of those counts, and a source of the mask's size, which may be
   * positions. Packs the source's elements where the mask holds, as many as `out` has room for. */
  CALL_COMPRESS,
  /* target, offsets (int64, contiguous {n}), values {n, target's shape...}. For i in order, stores
   * values[i] into the target moved by offsets[i] elements, skipping NO_OFFSET. Different offsets
   * give disjoint regions. Two scalars follow: the lowest and the highest possible offset. */
  CALL_SCATTER,
  /* The same, but adds, with the same bits on every run. */
  CALL_SCATTER_ADD,
  /* product {m, n}, a {m, k}, b {k, n}; see ops/matmul.c. */
  CALL_MATMUL,
  /* See ops/decompose.c. */
  CALL_DECOMPOSE,
  /* See ops/lstsq.c. */
  CALL_LSTSQ
} call_id;

/* What a call may find wrong with its input. Such a call gets its origin as a last scalar. */
static inline fault_id call_fault(call_id call) {
  return call == CALL_LSTSQ ? FAULT_NOT_FINITE : FAULT_NONE;
}

#endif
