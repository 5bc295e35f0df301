/* Numbers the true elements of a mask. rank_count is needed only for more than one piece. */
#include "kernels/scan.cuh"

#define RANK_RUN 4 /* neighbours that one thread numbers between two scans */

SHARED int64_t piece_start(const rank_arguments &args, unsigned piece) {
  return min(piece * args.piece_length, args.length);
}

extern "C" __global__ void rank_count(const rank_arguments args) {
  const int64_t end = piece_start(args, blockIdx.x + 1);
  int64_t count = 0;
  for (int64_t i = piece_start(args, blockIdx.x) + threadIdx.x; i < end; i += SCAN_BLOCK)
    count += args.mask[i] != 0;
  count = scan_block(count).total;
  if (threadIdx.x == 0) args.counts[blockIdx.x] = count;
}

extern "C" __global__ void rank_number(const rank_arguments args) {
  int64_t count = 0;
  for (unsigned piece = threadIdx.x; piece < blockIdx.x; piece += SCAN_BLOCK)
    count += args.counts[piece];
  count = scan_block(count).total;

  const int64_t end = piece_start(args, blockIdx.x + 1);
  for (int64_t tile = piece_start(args, blockIdx.x); tile < end; tile += SCAN_BLOCK * RANK_RUN) {
    const int64_t first = tile + threadIdx.x * RANK_RUN;
    unsigned holds = 0;
    for (int i = 0; i < RANK_RUN; i++) holds |= (first + i < end && args.mask[first + i]) << i;
    const scanned<int> sums = scan_block<int>(__popc(holds));
    int64_t rank = count + sums.before;
    for (int i = 0; i < RANK_RUN; i++)
      if (first + i < end) args.ranks[first + i] = holds >> i & 1 ? ++rank : 0;
    count += sums.total;
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *args.total = count;
}
