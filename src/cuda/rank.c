/* CALL_RANK: see kernels/rank.cuh. Both outputs are new, so the predicate does not matter. */
#include "cuda/call.h"
#include "cuda/handwritten.h"
#include "kernels/scan.h"
#include "run/memory.h"

#define SOURCE HANDWRITTEN_SOURCE("rank.cuh")
#define MOST_PIECES 1024
#define PIECE_UNIT (8 * KIB)

neap_status gpu_rank(gpu *gpu, const call *call) {
  int64_t length = call->operands[2].shape[0];
  rank_arguments arguments = {
      .mask = (const uint8_t *)call->operands[2].data,
      .ranks = (int64_t *)call->operands[0].data,
      .total = (int64_t *)call->operands[1].data,
      .length = length,
      .piece_length = greater(1, divide_up(length, MOST_PIECES * PIECE_UNIT)) * PIECE_UNIT};
  int64_t pieces = divide_up(length, arguments.piece_length);
  if (pieces <= 1) return handwritten_launch(gpu, SOURCE, "rank_number", 1, SCAN_BLOCK, &arguments);

  size_t bytes = pieces * sizeof(int64_t);
  pool_block *counts;
  neap_status status = memory_take_scratch(gpu->backend.context, NEAP_CUDA, bytes, &counts);
  if (status) return status;
  arguments.counts = (int64_t *)counts->address;
  status = handwritten_launch(gpu, SOURCE, "rank_count", pieces, SCAN_BLOCK, &arguments);
  if (!status)
    status = handwritten_launch(gpu, SOURCE, "rank_number", pieces, SCAN_BLOCK, &arguments);
  memory_give_scratch(gpu->backend.context, NEAP_CUDA, bytes, counts);
  return status;
}
