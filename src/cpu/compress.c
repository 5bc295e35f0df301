/* CALL_TALLY and CALL_COMPRESS. A tile with nothing true is not looked at again. */
#include "run/compress.h"
#include "core/mask.h"
#include "core/numeric.h"
#include "cpu/compress.h"

#define TALLY_TASK_TILES 256
#define COMPRESS_TASK_TILES 64
#define WORD_BYTES 8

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
  team_run(cpu->team, tally_tiles, &args,
           divide_up(args.length, (int64_t)TALLY_TASK_TILES * COMPRESS_TILE));
  return NEAP_OK;
}

/* Lists where a tile is true. Every place is written, and kept only if true, so that a mask of
 * middling density costs no mispredicted branches. */
static int list_true(const uint8_t *mask, int length, bool sparse, int64_t *restrict places) {
  int count = 0, done = 0;
  for (; done + WORD_BYTES <= length; done += WORD_BYTES) {
    uint64_t word;
    memcpy(&word, mask + done, sizeof word);
    if (sparse && !word) continue;
#pragma GCC unroll 8
    for (int i = done; i < done + WORD_BYTES; i++) {
      places[count] = i;
      count += mask[i] != 0;
    }
  }
  for (; done < length; done++) {
    places[count] = done;
    count += mask[done] != 0;
  }
  return count;
}

/* Turns places in the tile at `first` into offsets, dividing only where a new row is skipped to. */
static void find_offsets(const compress_arguments *args, int64_t first, int64_t *places,
                         int count) {
  int64_t width = args->extents[0], stride = args->strides[0], row_end = 0, base = 0;
  for (int i = 0; i < count; i++) {
    int64_t position = first + places[i];
    if (position >= row_end) {
      int64_t row = position < row_end + width ? row_end : position - position % width;
      base = (args->rank == 2 ? row / width * args->strides[1] : compress_offset(args, row)) -
             row * stride;
      row_end = row + width;
    }
    places[i] = base + position * stride;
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
  int length = (int)lesser(COMPRESS_TILE, args->length - first);
  int count =
      (int)lesser(wanted, list_true(args->mask + first, length, wanted < length / 32, offsets));
  find_offsets(args, first, offsets, count);
  char *out = (char *)args->out + start * args->size;
  if (args->source)
    job->move->gather(out, args->source, 0, offsets, count);
  else
    for (int i = 0; i < count; i++) ((int64_t *)out)[i] = args->first + offsets[i];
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
  team_run(cpu->team, compress_tiles, &job,
           divide_up(job.args.length, (int64_t)COMPRESS_TASK_TILES * COMPRESS_TILE));
  return NEAP_OK;
}
