/* One pass of a stable radix sort: count each piece's digits, turn the counts into places, move. */
#include "kernels/scan.cuh"

static_assert(SORT_DIGITS == SCAN_BLOCK, "sort_move scans the digits with a thread for each");

SHARED unsigned digit_of(const sort_arguments &args, uint64_t item) {
  return (unsigned)(item >> args.shift) % SORT_DIGITS;
}

SHARED uint32_t piece_start(const sort_arguments &args, uint32_t piece) {
  return min(piece * args.piece_length, args.length);
}

extern "C" __global__ void sort_count(const sort_arguments args) {
  __shared__ uint32_t counts[SCAN_WARPS][SORT_DIGITS];
  const unsigned warp = threadIdx.x / 32, first_piece = blockIdx.x * SCAN_WARPS;
  for (unsigned w = 0; w < SCAN_WARPS; w++) counts[w][threadIdx.x] = 0;
  __syncthreads();
  const uint32_t end = piece_start(args, first_piece + warp + 1);
  for (uint32_t i = piece_start(args, first_piece + warp) + threadIdx.x % 32; i < end; i += 32)
    atomicAdd(&counts[warp][digit_of(args, args.from[i])], 1U);
  __syncthreads();
  for (unsigned w = 0; w < SCAN_WARPS; w++)
    args.counts[threadIdx.x * args.pieces + first_piece + w] = counts[w][threadIdx.x];
}

/* A block for each digit. */
extern "C" __global__ void sort_place(const sort_arguments args) {
  uint32_t *counts = args.counts + blockIdx.x * args.pieces;
  const uint32_t share = (args.pieces + SCAN_BLOCK - 1) / SCAN_BLOCK;
  const uint32_t first = threadIdx.x * share, end = min(first + share, args.pieces);
  uint32_t sum = 0;
  for (uint32_t piece = first; piece < end; piece++) sum += counts[piece];
  scanned<uint32_t> sums = scan_block(sum);
  for (uint32_t piece = first; piece < end; piece++) {
    const uint32_t count = counts[piece];
    counts[piece] = sums.before;
    sums.before += count;
  }
  if (threadIdx.x == 0) args.totals[blockIdx.x] = sums.total;
}

extern "C" __global__ void sort_move(const sort_arguments args) {
  __shared__ uint32_t places[SCAN_WARPS][SORT_DIGITS];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const unsigned first_piece = blockIdx.x * SCAN_WARPS;
  const uint32_t digit_start = scan_block(args.totals[threadIdx.x]).before;
  for (unsigned w = 0; w < SCAN_WARPS; w++)
    places[w][threadIdx.x] = digit_start + args.counts[threadIdx.x * args.pieces + first_piece + w];
  __syncthreads();

  const uint32_t end = piece_start(args, first_piece + warp + 1);
  for (uint32_t first = piece_start(args, first_piece + warp); first < end; first += 32) {
    const bool present = first + lane < end;
    const uint64_t item = present ? args.from[first + lane] : 0;
    const unsigned digit = present ? digit_of(args, item) : SORT_DIGITS;
    const unsigned peers = __match_any_sync(~0U, digit);
    const unsigned earlier = __popc(peers & ((1U << lane) - 1));
    if (present) args.to[places[warp][digit] + earlier] = item;
    __syncwarp();
    if (present && earlier == 0) places[warp][digit] += __popc(peers);
    __syncwarp();
  }
}
