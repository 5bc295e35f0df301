/* The order of each type's elements, for either back end. */
#ifndef NEAP_DEVICE_SORT_ORDER_H
#define NEAP_DEVICE_SORT_ORDER_H

#include "ir/dtype.h"
#include "kernels/sort/sort.h"

static inline sort_order sort_order_of(neap_dtype dtype, bool descending) {
  static const uint64_t infinities[NEAP_DTYPE_COUNT] = {[NEAP_FLOAT16] = 0x7c00,
                                                        [NEAP_BFLOAT16] = 0x7f80,
                                                        [NEAP_FLOAT32] = 0x7f800000,
                                                        [NEAP_FLOAT64] = 0x7ff0000000000000};
  uint64_t sign = (uint64_t)1 << (8 * dtype_size(dtype) - 1);
  uint64_t reversal = dtype_is_float(dtype) ? sign : sign + (sign - 1);
  uint64_t flip = (dtype_table[dtype].kind == KIND_SIGNED ? sign : 0) ^ (descending ? reversal : 0);
  return (sort_order){flip, sign, infinities[dtype]};
}

#endif
