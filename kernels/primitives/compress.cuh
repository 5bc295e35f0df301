/* Stream compaction. A warp takes a tile of the mask, 32 neighbours at a time. */
#include "kernels/calls.cuh"
#include "kernels/primitives/compress.h"

constexpr int TILE_ROUNDS = COMPRESS_TILE / 32;
static_assert(TILE_ROUNDS == 32, "a lane's elements fill one word");

/* Bit k is this lane's element in round k. */
DEVICE unsigned load_tile(const uint8_t *mask, int64_t length, int64_t tile) {
  const int64_t first = tile * COMPRESS_TILE + threadIdx.x % 32;
  unsigned bits = 0;
#pragma unroll
  for (int round = 0; round < TILE_ROUNDS; round++)
    if (first + 32 * round < length) bits |= (unsigned)(mask[first + 32 * round] != 0) << round;
  return bits;
}

extern "C" __global__ void compress_tally(const tally_arguments args) {
  const int64_t tile = thread_number() / 32;
  if (is_skipped(args) || tile * COMPRESS_TILE >= args.length) return;
  int count = __popc(load_tile(args.mask, args.length, tile));
  for (int distance = 16; distance > 0; distance /= 2)
    count += __shfl_xor_sync(ALL_LANES, count, distance);
  if (threadIdx.x % 32 == 0) args.counts[tile] = count;
}

template <class T> DEVICE void copy_as(const compress_arguments &args, int64_t to, int64_t from) {
  ((T *)args.out)[to] = ((const T *)args.source)[from];
}

DEVICE void copy_element(const compress_arguments &args, int64_t to, int64_t from) {
  if (!args.source)
    ((int64_t *)args.out)[to] = args.first + from;
  else if (args.size == 8)
    copy_as<uint64_t>(args, to, from);
  else if (args.size == 4)
    copy_as<uint32_t>(args, to, from);
  else if (args.size == 2)
    copy_as<uint16_t>(args, to, from);
  else
    copy_as<uint8_t>(args, to, from);
}

extern "C" __global__ void compress_write(const compress_arguments args) {
  const int64_t tile = thread_number() / 32;
  if (is_skipped(args) || tile * COMPRESS_TILE >= args.length) return;
  int64_t next = tile ? args.ends[tile - 1] : 0;
  const int64_t end = min(args.ends[tile], args.room);
  if (next >= end) return;
  const unsigned lane = threadIdx.x % 32, bits = load_tile(args.mask, args.length, tile);
  for (int round = 0; round < TILE_ROUNDS && next < end; round++) {
    const bool holds = bits >> round & 1;
    const unsigned holders = __ballot_sync(ALL_LANES, holds);
    const int64_t to = next + __popc(holders & ((1U << lane) - 1));
    if (holds && to < end)
      copy_element(args, to, compress_offset(&args, tile * COMPRESS_TILE + 32 * round + lane));
    next += __popc(holders);
  }
}
