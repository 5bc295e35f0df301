/* Operations that are never fused: each is one call of a library or of hand-written kernels. */
#ifndef NEAP_CORE_CALL_H
#define NEAP_CORE_CALL_H

#include "core/ops.h"

/* The comments list the operands. No operand that a call writes overlaps another. */
typedef enum call_id {
  /* target, source: between the host and a GPU. Both are {height, width} with strides {pitch, 1}.
   */
  CALL_TRANSFER,
  /* ranks (int64), total (int64, 0-d), mask; the first and last are contiguous vectors. Where the
   * mask holds, the rank counts the true elements so far, from 1. Elsewhere it is 0. */
  CALL_RANK,
  /* target, offsets (int64, contiguous {n}), values {n, target's shape...}. For i in order, stores
   * values[i] into the target moved by offsets[i] elements, skipping NO_OFFSET. Different offsets
   * give disjoint regions. Two scalars follow: the lowest and the highest possible offset. */
  CALL_SCATTER,
  /* The same, but adds, with the same bits on every run. */
  CALL_SCATTER_ADD,
  /* product {m, n}, a {m, k}, b {k, n}; see core/matmul.c. */
  CALL_MATMUL,
  /* See core/decompose.c. */
  CALL_DECOMPOSE,
  /* See core/lstsq.c. */
  CALL_LSTSQ
} call_id;

/* What a call may find wrong with its input. Such a call gets its origin as a last scalar. */
static inline fault_id call_fault(call_id call) {
  return call == CALL_LSTSQ ? FAULT_NOT_FINITE : FAULT_NONE;
}

#endif
