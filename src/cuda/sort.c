/* CALL_SORT, CALL_ARGSORT and CALL_SEARCH: see kernels/sort/sort.cuh and kernels/sort/radix.cuh. */
#include "cuda/sort.h"
#include "base/thresholds.h"
#include "cuda/call.h"
#include "cuda/handwritten.h"
#include "device/sort_order.h"
#include <inttypes.h>

#define MOST_PASSES 8
#define ROOM_ALIGNMENT 256

#define DEFINITIONS "typedef uint%d_t word;\n#define SORT_INFINITY %#" PRIx64 "ULL"

static int log2_above(int64_t count) {
  return __builtin_ctzll((uint64_t)power_of_two_above(count));
}

static neap_status launch_simple(gpu *gpu, neap_dtype dtype, const char *name, int64_t blocks,
                                 int64_t threads, const void *arguments) {
  handwritten_text source;
  HANDWRITTEN_FORMAT(&source, DEFINITIONS, "sort/sort.cuh", 8 * dtype_size(dtype),
                     sort_order_of(dtype, false).infinity);
  return handwritten_launch(gpu, source.text, name, blocks, (int)threads, arguments);
}

static bool gives_positions(const call *call) {
  return call_table[call->id].result == RESULT_POSITIONS;
}

static neap_status sort_few(gpu *gpu, const call *call) {
  const call_operand *values = &call->operands[1];
  char *out = call->operands[0].data;
  int64_t lines = values->shape[0] * values->shape[2], row = power_of_two_above(values->shape[1]);
  int64_t together = lesser(greater(1, SORT_LEAST_BLOCK_ITEMS / row), power_of_two_above(lines));
  sort_few_arguments arguments = {.values = values->data,
                                  .sorted = gives_positions(call) ? NULL : out,
                                  .positions = gives_positions(call) ? (int64_t *)out : NULL,
                                  .predicate = call->predicate,
                                  .flip = sort_order_of(values->dtype, call->operands[2].bits).flip,
                                  .lines = lines,
                                  .inner = values->shape[2],
                                  .length = (uint32_t)values->shape[1],
                                  .row_bits = log2_above(row),
                                  .line_bits = log2_above(together)};
  return launch_simple(gpu, values->dtype, "sort_few", divide_up(lines, together),
                       greater(32, row * together / 4), &arguments);
}

/* ---- Long lines ---- */

/* Passes go to and fro between two buffers, and the last writes to the first of them. */
typedef struct radix_sort {
  neap_dtype dtype;
  int position_bytes;
  int64_t lines;
  char *values[2], *positions[2];
  sort_pass_arguments arguments;
} radix_sort;

static int64_t tiles_of(int64_t length, int item_bytes) {
  return divide_up(length, (int64_t)SORT_BLOCK * SORT_DEPTH(item_bytes));
}

static size_t ledger_bytes(int64_t lines, int64_t tiles, int passes) {
  return (MOST_PASSES + lines * (passes + tiles) * SORT_DIGITS) * sizeof(uint64_t);
}

static neap_status run_passes(gpu *gpu, const char *source, const radix_sort *sort) {
  sort_pass_arguments pass = sort->arguments;
  neap_status status = NEAP_OK;
  for (; !status && pass.pass < pass.passes; pass.pass++) {
    int later = pass.passes - 1 - pass.pass;
    pass.moved_values = sort->position_bytes && !later ? NULL : sort->values[later % 2];
    pass.moved_positions = sort->positions[later % 2];
    status =
        handwritten_launch(gpu, source, "radix_pass", sort->lines * pass.tiles, SORT_BLOCK, &pass);
    pass.values = pass.moved_values;
    pass.positions = pass.moved_positions;
  }
  return status;
}

static neap_status run_radix_sort(gpu *gpu, radix_sort *sort, char *ledger) {
  sort_pass_arguments *arguments = &sort->arguments;
  arguments->tickets = (uint64_t *)ledger;
  arguments->counts = arguments->tickets + MOST_PASSES;
  arguments->progress = arguments->counts + sort->lines * arguments->passes * SORT_DIGITS;
  int64_t busy = divide_up(8 * (int64_t)gpu->multiprocessors, sort->lines);
  /* A block's counts have 32 bits. */
  arguments->counters = lesser(arguments->tiles, greater(busy, divide_up(arguments->length, GIB)));
  handwritten_text source;
  HANDWRITTEN_FORMAT(&source, DEFINITIONS "\n#define POSITION_BYTES %d", "sort/radix.cuh",
                     8 * dtype_size(sort->dtype), sort_order_of(sort->dtype, false).infinity,
                     sort->position_bytes);
  neap_status status = handwritten_clear(
      gpu, ledger, ledger_bytes(sort->lines, arguments->tiles, arguments->passes));
  if (!status)
    status = handwritten_launch(gpu, source.text, "radix_count", sort->lines * arguments->counters,
                                SORT_BLOCK, arguments);
  return status ? status : run_passes(gpu, source.text, sort);
}

static size_t aligned_room(int64_t bytes) {
  return divide_up(bytes, ROOM_ALIGNMENT) * ROOM_ALIGNMENT;
}

static neap_status sort_many(gpu *gpu, const call *call) {
  const call_operand *values = &call->operands[1];
  int64_t lines = values->shape[0], length = values->shape[1];
  int size = dtype_size(values->dtype);
  int position_bytes = !gives_positions(call) ? 0 : length <= 4 * GIB ? 4 : 8;
  radix_sort sort = {
      .dtype = values->dtype,
      .position_bytes = position_bytes,
      .lines = lines,
      .arguments = {.values = values->data,
                    .predicate = call->predicate,
                    .flip = sort_order_of(values->dtype, call->operands[2].bits).flip,
                    .length = length,
                    .tiles = tiles_of(length, size + position_bytes),
                    .passes = size}};
  size_t value_room = size > 1 ? aligned_room(lines * length * size) : 0;
  size_t position_room = size > 1 ? aligned_room(lines * length * position_bytes) : 0;
  size_t item_room = position_bytes ? 2 * value_room + position_room : value_room;
  size_t bytes = item_room + ledger_bytes(lines, sort.arguments.tiles, size);
  scratch scratch;
  neap_status status = services_take_scratch(gpu->backend.services, NEAP_CUDA, bytes, &scratch);
  if (status) return status;
  char *room = scratch.address, *out = call->operands[0].data;
  sort.values[0] = position_bytes ? room + value_room : out;
  sort.values[1] = room;
  sort.positions[0] = out;
  sort.positions[1] = room + item_room - position_room;
  status = run_radix_sort(gpu, &sort, room + item_room);
  services_give_scratch(gpu->backend.services, &scratch);
  return status;
}

neap_status gpu_sort(gpu *gpu, const call *call) {
  return call->operands[1].shape[1] <= SORT_FEW ? sort_few(gpu, call) : sort_many(gpu, call);
}

size_t gpu_sort_bytes(int64_t length) {
  return 2 * length * sizeof(uint64_t) +
         ledger_bytes(1, tiles_of(length, sizeof(uint64_t)), MOST_PASSES);
}

neap_status gpu_sort_items(gpu *gpu, char *room, int64_t length, int low_bit, int bits,
                           uint64_t **sorted) {
  size_t bytes = length * sizeof(uint64_t);
  int passes = (int)divide_up(bits, SORT_DIGIT_BITS);
  radix_sort sort = {.dtype = NEAP_UINT64,
                     .lines = 1,
                     .values = {room + passes % 2 * bytes, room + (passes + 1) % 2 * bytes},
                     .arguments = {.values = room,
                                   .length = length,
                                   .tiles = tiles_of(length, sizeof(uint64_t)),
                                   .low_bit = low_bit,
                                   .passes = passes}};
  *sorted = (uint64_t *)sort.values[0];
  return run_radix_sort(gpu, &sort, room + 2 * bytes);
}

neap_status gpu_search(gpu *gpu, const call *call) {
  const call_operand *sorted = &call->operands[1], *values = &call->operands[2];
  search_arguments arguments = {.sorted = sorted->data,
                                .values = values->data,
                                .positions = (int64_t *)call->operands[0].data,
                                .predicate = call->predicate,
                                .flip = sort_order_of(values->dtype, false).flip,
                                .length = sorted->shape[0],
                                .count = values->shape[0],
                                .stride = sorted->strides[0],
                                .right = call->operands[3].bits};
  return launch_simple(gpu, values->dtype, "search", handwritten_blocks(gpu, arguments.count, 64),
                       GPU_BLOCK, &arguments);
}
