/* Reads the operands of CALL_SCATTER and CALL_SCATTER_ADD, for either back end. */
#ifndef NEAP_DEVICE_SCATTER_H
#define NEAP_DEVICE_SCATTER_H

#include "device/backend.h"
#include "kernels/primitives/scatter.h"

_Static_assert(SCATTER_MAX_AXES == NEAP_MAX_AXES, "a row may have any shape");

static inline void scatter_add_outer_axis(scatter_layout *layout, scatter_axis axis) {
  scatter_axis *inner = &layout->axes[layout->rank - 1];
  if (layout->columns == 1)
    *inner = axis;
  else if (axis.target_stride == inner->target_stride * inner->extent &&
           axis.value_stride == inner->value_stride * inner->extent)
    inner->extent *= axis.extent;
  else
    layout->axes[layout->rank++] = axis;
  layout->columns *= axis.extent;
}

static inline scatter_layout scatter_layout_of(const call *call) {
  const call_operand *target = &call->operands[0], *values = &call->operands[2];
  scatter_layout layout = {.target = target->data,
                           .values = values->data,
                           .offsets = (const int64_t *)call->operands[1].data,
                           .rows = values->shape[0],
                           .columns = 1,
                           .row_stride = values->strides[0],
                           .rank = 1,
                           .axes = {{1, 1, 1}}};
  for (int i = target->ndim - 1; i >= 0; i--) {
    scatter_axis axis = {target->shape[i], target->strides[i], values->strides[i + 1]};
    if (axis.extent != 1) scatter_add_outer_axis(&layout, axis);
  }
  return layout;
}

#endif
