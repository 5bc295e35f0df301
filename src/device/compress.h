/* Reads the operands of CALL_TALLY and CALL_COMPRESS, for either back end. */
#ifndef NEAP_DEVICE_COMPRESS_H
#define NEAP_DEVICE_COMPRESS_H

#include "device/backend.h"
#include "kernels/primitives/compress.h"

_Static_assert(COMPRESS_MAX_AXES == NEAP_MAX_AXES, "a mask may have any shape");

static inline tally_arguments tally_arguments_of(const call *call) {
  return (tally_arguments){.mask = (const uint8_t *)call->operands[1].data,
                           .predicate = call->predicate,
                           .counts = (int64_t *)call->operands[0].data,
                           .length = call->operands[1].shape[0]};
}

static inline void compress_add_outer_axis(compress_arguments *args, int64_t extent,
                                           int64_t stride) {
  int inner = args->rank - 1;
  if (args->extents[inner] == 1) {
    args->strides[inner] = stride;
  } else if (stride != args->strides[inner] * args->extents[inner]) {
    args->extents[++inner] = 1;
    args->strides[args->rank++] = stride;
  }
  args->extents[inner] *= extent;
}

static inline compress_arguments compress_arguments_of(const call *call) {
  const call_operand *out = &call->operands[0], *mask = &call->operands[1],
                     *source = &call->operands[3];
  compress_arguments args = {.mask = (const uint8_t *)mask->data,
                             .predicate = call->predicate,
                             .ends = (const int64_t *)call->operands[2].data,
                             .source = source->data,
                             .out = out->data,
                             .length = mask->shape[0],
                             .room = out->shape[0],
                             .first = (int64_t)source->bits,
                             .size = dtype_size(out->dtype),
                             .rank = 1,
                             .extents = {1}};
  for (int axis = source->ndim - 1; axis >= 0; axis--)
    if (source->shape[axis] != 1)
      compress_add_outer_axis(&args, source->shape[axis], source->strides[axis]);
  return args;
}

#endif
