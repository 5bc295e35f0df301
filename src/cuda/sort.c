#include "cuda/sort.h"
#include "cuda/handwritten.h"
#include "kernels/scan.h"

#define SOURCE HANDWRITTEN_SOURCE("sort.cuh")
#define MOST_BLOCKS 512
#define LEAST_PIECE 256

static int64_t blocks_for(int64_t length) {
  return lesser(divide_up(length, (int64_t)LEAST_PIECE * SCAN_WARPS), MOST_BLOCKS);
}

size_t gpu_sort_bytes(int64_t length) {
  int64_t counters = (blocks_for(length) * SCAN_WARPS + 1) * SORT_DIGITS;
  return 2 * length * sizeof(uint64_t) + counters * sizeof(uint32_t);
}

static neap_status sort_by_digit(gpu *gpu, const sort_arguments *pass) {
  int64_t blocks = pass->pieces / SCAN_WARPS;
  neap_status status = handwritten_launch(gpu, SOURCE, "sort_count", blocks, SCAN_BLOCK, pass);
  if (!status)
    status = handwritten_launch(gpu, SOURCE, "sort_place", SORT_DIGITS, SCAN_BLOCK, pass);
  if (!status) status = handwritten_launch(gpu, SOURCE, "sort_move", blocks, SCAN_BLOCK, pass);
  return status;
}

neap_status gpu_sort(gpu *gpu, char *room, int64_t length, int low_bit, int bits,
                     uint64_t **sorted) {
  uint64_t *items = (uint64_t *)room, *spare = items + length;
  uint32_t *totals = (uint32_t *)(spare + length);
  int64_t pieces = blocks_for(length) * SCAN_WARPS;
  sort_arguments pass = {.counts = totals + SORT_DIGITS,
                         .totals = totals,
                         .length = (uint32_t)length,
                         .pieces = (uint32_t)pieces,
                         .piece_length = (uint32_t)divide_up(length, pieces * 32) * 32};
  for (pass.shift = low_bit; pass.shift < low_bit + bits; pass.shift += SORT_DIGIT_BITS) {
    uint64_t *from = items;
    pass.from = from;
    pass.to = items = spare;
    spare = from;
    neap_status status = sort_by_digit(gpu, &pass);
    if (status) return status;
  }
  *sorted = items;
  return NEAP_OK;
}
