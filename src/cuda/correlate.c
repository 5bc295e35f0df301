/* CALL_CORRELATE: see kernels/primitives/correlate.cuh. The results are new, so the predicate does
 * not matter. */
#include "device/correlate.h"
#include "base/thresholds.h"
#include "cuda/call.h"
#include "cuda/handwritten.h"

neap_status gpu_correlate(gpu *gpu, const call *call) {
  enum { WARP = 32 };
  correlation of = correlation_of(call);
  int64_t lanes = lesser(WARP, power_of_two_above(of.tap_count / CORRELATE_TAPS_PER_THREAD));
  neap_dtype dtype = call->operands[0].dtype;
  handwritten_text source;
  HANDWRITTEN_FORMAT(&source, "typedef %s element;", "primitives/correlate.cuh",
                     handwritten_wrapping_type(dtype));
  return handwritten_launch(gpu, source.text, "correlate", divide_up(of.count * lanes, GPU_BLOCK),
                            GPU_BLOCK, &(correlate_arguments){of, __builtin_ctzll(lanes)});
}
