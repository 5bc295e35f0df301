/* A stable radix sort of long lines, by the Onesweep method (Adinets and Merrill, 2022). One kernel
 * counts every digit of every key. Each pass then reads and writes the items just once: a block
 * orders its tile in shared memory, and learns where each digit's run goes from the tiles before.
 *
 * The source that includes this defines POSITION_BYTES: 0 where only the values are wanted. */
#include "kernels/sort/sort_key.cuh"

constexpr int WARPS = SORT_BLOCK / 32, DEPTH = SORT_DEPTH(sizeof(word) + POSITION_BYTES);
constexpr int TILE = SORT_BLOCK * DEPTH;
#if POSITION_BYTES == 8
typedef uint64_t position;
#else
typedef uint32_t position;
#endif

DEVICE unsigned digit_of(const sort_pass_arguments &args, word bits, int pass) {
  return (unsigned)(key_of(bits, args.flip) >> (args.low_bit + pass * SORT_DIGIT_BITS)) %
         SORT_DIGITS;
}

extern "C" __global__ void __launch_bounds__(SORT_BLOCK)
    radix_count(const sort_pass_arguments args) {
  __shared__ uint32_t counts[sizeof(word)][SORT_DIGITS];
  if (is_skipped(args)) return;
  EACH(int(sizeof(word))) counts[k][threadIdx.x] = 0;
  __syncthreads();
  const int64_t line = blockIdx.x / args.counters;
  const int64_t thread = (int64_t)(blockIdx.x % args.counters) * SORT_BLOCK + threadIdx.x;
  visit_all((const word *)args.values + line * args.length, args.length, thread,
            (int64_t)args.counters * SORT_BLOCK, [&](word bits) {
              const auto key = key_of(bits, args.flip) >> args.low_bit;
              EACH(int(sizeof(word))) {
                if (k < args.passes)
                  atomicAdd(&counts[k][(key >> k * SORT_DIGIT_BITS) % SORT_DIGITS], 1U);
              }
            });
  __syncthreads();
  for (int pass = 0; pass < args.passes; pass++)
    atomicAdd(&args.counts[(line * args.passes + pass) * SORT_DIGITS + threadIdx.x],
              (uint64_t)counts[pass][threadIdx.x]);
}

/* The sum over the block's earlier threads. A barrier must come between two calls for one type. */
template <class T> DEVICE T sum_before(T value) {
  __shared__ T warp_totals[WARPS];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  T through = value;
#pragma unroll
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const T earlier = __shfl_up_sync(ALL_LANES, through, distance);
    if (lane >= distance) through += earlier;
  }
  if (lane == 31) warp_totals[warp] = through;
  __syncthreads();
  EACH(WARPS - 1) if (k < warp) through += warp_totals[k];
  return through - value;
}

/* The lanes that hold this digit. The match instruction would take a turn for each distinct one. */
DEVICE unsigned lanes_with(unsigned digit) {
  unsigned lanes = ALL_LANES;
  EACH(SORT_DIGIT_BITS) {
#ifdef __CUDA_ARCH__
    unsigned alike;
    asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1;"
                 "  @!set not.b32 %0, %0; }"
                 : "=r"(alike)
                 : "r"(digit & 1U << k));
#else
    const unsigned set = __ballot_sync(ALL_LANES, digit >> k & 1),
                   alike = digit >> k & 1 ? set : ~set;
#endif
    lanes &= alike;
  }
  return lanes;
}

/* ---- Progress. For each digit a tile first says how many it holds, and later where they end. One
 * word has both the number and a tag, which rises from pass to pass, so no fence is needed. ---- */

constexpr int TAG_SHIFT = 56;

DEVICE uint64_t tagged(int pass, bool is_end, uint64_t number) {
  return (uint64_t)(2 * (pass + 1) + is_end) << TAG_SHIFT | number;
}

/* Tiles are numbered as their blocks start, so all those that this waits for are running. */
DEVICE uint64_t look_back(const volatile uint64_t *own, int pass) {
  uint64_t start = 0;
  for (const volatile uint64_t *at = own - SORT_DIGITS;; at -= SORT_DIGITS) {
    uint64_t said;
    while ((said = *at) < tagged(pass, false, 0)) __nanosleep(20);
    start += said & (((uint64_t)1 << TAG_SHIFT) - 1);
    if (said >= tagged(pass, true, 0)) return start;
  }
}

/* ---- A pass ---- */

struct tile_room {
  uint32_t next[WARPS][SORT_DIGITS]; /* how many each warp holds; then where its next one goes */
  int64_t shifts[SORT_DIGITS];       /* from a place in the tile to one in the whole array */
  word values[TILE];
  position positions[POSITION_BYTES ? TILE : 1];
  uint32_t ticket;
};

/* A warp takes neighbouring items, 32 at a time. */
DEVICE int item_of(int k) {
  return threadIdx.x / 32 * (32 * DEPTH) + threadIdx.x % 32 + 32 * k;
}

/* Turns the warps' counts of this thread's digit into places, and gives the first. */
DEVICE uint32_t place_digit(tile_room &room, uint32_t count) {
  const uint32_t first = sum_before(count);
  uint32_t place = first;
  EACH(WARPS) {
    const uint32_t held = room.next[k][threadIdx.x];
    room.next[k][threadIdx.x] = place;
    place += held;
  }
  return first;
}

/* Gives the place in the tile of each lane's next item. */
DEVICE uint32_t take_place(tile_room &room, unsigned digit) {
  const unsigned peers = lanes_with(digit), earlier = peers & ((1U << threadIdx.x % 32) - 1);
  uint32_t *next = &room.next[threadIdx.x / 32][digit];
  const uint32_t place = *next + __popc(earlier);
  __syncwarp();
  if (peers >> threadIdx.x % 32 == 1) *next = place + 1;
  __syncwarp();
  return place;
}

DEVICE void write_item(const sort_pass_arguments &args, const tile_room &room, int i) {
  const word bits = room.values[i];
  const int64_t target = room.shifts[digit_of(args, bits, args.pass)] + i;
  if (!POSITION_BYTES || args.moved_values) ((word *)args.moved_values)[target] = bits;
  if (!POSITION_BYTES) return;
  if (args.moved_values)
    ((position *)args.moved_positions)[target] = room.positions[i];
  else
    ((int64_t *)args.moved_positions)[target] = (int64_t)room.positions[i] + 1;
}

/* A line's last tile is padded with items that end up last, and are not written. With a fourth
 * block on a multiprocessor, the items would spill from the registers. */
extern "C" __global__ void __launch_bounds__(SORT_BLOCK, 3)
    radix_pass(const sort_pass_arguments args) {
  __shared__ tile_room room;
  if (is_skipped(args)) return;
  if (threadIdx.x == 0) room.ticket = (uint32_t)atomicAdd(&args.tickets[args.pass], (uint64_t)1);
  EACH(WARPS) room.next[k][threadIdx.x] = 0;
  __syncthreads();
  const int64_t line = room.ticket / args.tiles, first = (int64_t)(room.ticket % args.tiles) * TILE;
  const int64_t line_start = line * args.length;
  const int present = (int)min((int64_t)TILE, args.length - first);

  word own[DEPTH];
  const word *values = (const word *)args.values + (line_start + first);
  EACH(DEPTH) own[k] = item_of(k) < present ? values[item_of(k)] : last_word(args.flip);
  EACH(DEPTH) atomicAdd(&room.next[threadIdx.x / 32][digit_of(args, own[k], args.pass)], 1U);
  position own_positions[DEPTH];
  if (POSITION_BYTES) {
    const position *positions = (const position *)args.positions + (line_start + first);
    EACH(DEPTH) {
      const bool moved = args.pass && item_of(k) < present;
      own_positions[k] = moved ? positions[item_of(k)] : first + item_of(k);
    }
  }
  __syncthreads();

  volatile uint64_t *progress = args.progress + (int64_t)room.ticket * SORT_DIGITS + threadIdx.x;
  uint32_t count = 0;
  EACH(WARPS) count += room.next[k][threadIdx.x];
  uint64_t start = 0;
  if (first == 0)
    start = sum_before(args.counts[(line * args.passes + args.pass) * SORT_DIGITS + threadIdx.x]);
  *progress = tagged(args.pass, first == 0, start + count);
  const uint32_t place_in_tile = place_digit(room, count);
  __syncthreads();

  EACH(DEPTH) {
    const uint32_t place = take_place(room, digit_of(args, own[k], args.pass));
    room.values[place] = own[k];
    if (POSITION_BYTES) room.positions[place] = own_positions[k];
  }
  if (first > 0) {
    start = look_back(progress, args.pass);
    *progress = tagged(args.pass, true, start + count);
  }
  room.shifts[threadIdx.x] = line_start + (int64_t)start - place_in_tile;
  __syncthreads();

  if (present == TILE) {
    EACH(DEPTH) write_item(args, room, k * SORT_BLOCK + threadIdx.x);
  } else {
#pragma unroll 1
    for (int i = threadIdx.x; i < present; i += SORT_BLOCK) write_item(args, room, i);
  }
}
