/* How BLAS sees the operands of CALL_MATMUL, which are product {count, m, n}, a {count, m, k} and
 * b {count, k, n}. All are float32 or all float64, none is empty, and the product is contiguous. */
#ifndef NEAP_OPS_MATMUL_H
#define NEAP_OPS_MATMUL_H

#include "device/backend.h"
#include "record/operation.h"

/* Column-major matrices, `step` elements apart. */
typedef struct matmul_matrix {
  char *data;
  bool transposed;
  int pitch;
  int64_t step;
} matmul_matrix;

/* product {rows, columns} = left {rows, depth} times right {depth, columns}, `count` times. With
 * one column, each right side is also a vector whose elements are `increment` apart. */
typedef struct matmul_plan {
  matmul_matrix product, left, right;
  int rows, columns, depth, increment;
  int64_t count;
  bool single; /* float32 */
} matmul_plan;

matmul_plan matmul_plan_of(const call *call);

/* NumPy's matmul, as a step of another operation. */
neap_array matmul_record(operation *op, const neap_array *a, const neap_array *b);

#endif
