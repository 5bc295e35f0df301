/* CALL_TALLY and CALL_COMPRESS. A tile with nothing true is not looked at again. */
#include "device/compress.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/call.h"
#include "device/mask_count.h"
#include <endian.h>

static void tally_tiles(void *data, int member, int64_t task) {
  (void)member;
  const tally_arguments *args = data;
  int64_t end = lesser((task + 1) * TALLY_TASK_TILES, divide_up(args->length, COMPRESS_TILE));
  for (int64_t tile = task * TALLY_TASK_TILES; tile < end; tile++) {
    int64_t first = tile * COMPRESS_TILE;
    args->counts[tile] =
        mask_count(args->mask + first, lesser(COMPRESS_TILE, args->length - first));
  }
}

neap_status cpu_tally(cpu *cpu, const call *call) {
  tally_arguments args = tally_arguments_of(call);
  thread_pool_run(cpu->pool, tally_tiles, &args,
                  divide_up(args.length, (int64_t)TALLY_TASK_TILES * COMPRESS_TILE));
  return NEAP_OK;
}

/* A bit for each of up to 64 elements. The product gathers the top bits of a word's bytes. */
static uint64_t bits_of(const uint8_t *mask, int length) {
  const uint64_t low = 0x7f7f7f7f7f7f7f7f, gathering = 0x0002040810204081;
  uint64_t bits = 0, word;
  int done = 0;
  for (; done + (int)sizeof word <= length; done += sizeof word) {
    memcpy(&word, mask + done, sizeof word);
    word = le64toh(word);
    bits |= ((((word & low) + low) | word) & ~low) * gathering >> 56 << done;
  }
  for (; done < length; done++) bits |= (uint64_t)(mask[done] != 0) << done;
  return bits;
}

/* Lists first + i * stride for each i at which a tile is true. */
static int list_true(const uint8_t *mask, int length, int64_t first, int64_t stride,
                     int64_t *restrict list) {
  int count = 0;
  for (int done = 0; done < length; done += 64, first += 64 * stride)
    for (uint64_t bits = bits_of(mask + done, (int)lesser(64, length - done)); bits;
         bits &= bits - 1)
      list[count++] = first + __builtin_ctzll(bits) * stride;
  return count;
}

/* Turns positions into offsets from `origin`. Going on to the next row takes no division. */
static void find_offsets(const compress_arguments *args, int64_t origin, int64_t *list, int count) {
  int64_t width = args->extents[0], stride = args->strides[0];
  int64_t row_end = 0, rows_left = 0, row_offset = 0;
  for (int i = 0; i < count; i++) {
    int64_t position = list[i];
    if (position >= row_end && position < row_end + width && rows_left-- > 0) {
      row_end += width;
      row_offset += args->strides[1];
    } else if (position >= row_end) {
      int64_t row = position / width;
      row_end = (row + 1) * width;
      rows_left = args->extents[1] - 1 - row % args->extents[1];
      row_offset = origin + compress_offset(args, row * width);
    }
    list[i] = row_offset + (position - row_end + width) * stride;
  }
}

typedef struct compressing {
  compress_arguments args;
  const move_loops *move;
} compressing;

static void compress_tile(const compressing *job, int64_t tile) {
  const compress_arguments *args = &job->args;
  int64_t start = tile ? args->ends[tile - 1] : 0, first = tile * COMPRESS_TILE;
  int64_t wanted = lesser(args->ends[tile], args->room) - start, offsets[COMPRESS_TILE];
  if (wanted <= 0) return;
  const uint8_t *mask = args->mask + first;
  int length = (int)lesser(COMPRESS_TILE, args->length - first);
  int64_t origin = args->source ? 0 : args->first, stride = args->strides[0];
  int count = args->rank == 1 ? list_true(mask, length, origin + first * stride, stride, offsets)
                              : list_true(mask, length, first, 1, offsets);
  count = (int)lesser(count, wanted);
  if (args->rank > 1) find_offsets(args, origin, offsets, count);
  char *out = (char *)args->out + start * args->size;
  if (args->source)
    job->move->gather(out, args->source, 0, offsets, count);
  else
    memcpy(out, offsets, count * sizeof *offsets);
}

static void compress_tiles(void *data, int member, int64_t task) {
  (void)member;
  const compressing *job = data;
  int64_t end =
      lesser((task + 1) * COMPRESS_TASK_TILES, divide_up(job->args.length, COMPRESS_TILE));
  for (int64_t tile = task * COMPRESS_TASK_TILES; tile < end; tile++) compress_tile(job, tile);
}

neap_status cpu_compress(cpu *cpu, const call *call) {
  compressing job = {compress_arguments_of(call),
                     &cpu->loops.move[dtype_size(call->operands[0].dtype)]};
  thread_pool_run(cpu->pool, compress_tiles, &job,
                  divide_up(job.args.length, (int64_t)COMPRESS_TASK_TILES * COMPRESS_TILE));
  return NEAP_OK;
}
