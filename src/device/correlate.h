/* The operands of CALL_CORRELATE: results, signal, taps, and the scalar `lead`. The vectors are
 * contiguous, not empty, and all float32, float64 or int64. */
#ifndef NEAP_DEVICE_CORRELATE_H
#define NEAP_DEVICE_CORRELATE_H

#include "device/backend.h"
#include "kernels/primitives/correlate.h"

static inline correlation correlation_of(const call *call) {
  const call_operand *results = call->operands, *signal = results + 1, *taps = results + 2;
  return (correlation){.results = results->data,
                       .signal = signal->data,
                       .taps = taps->data,
                       .count = results->shape[0],
                       .length = signal->shape[0],
                       .tap_count = taps->shape[0],
                       .lead = (int64_t)call->operands[3].bits};
}

#endif
