/* CALL_SORT and CALL_ARGSORT. A line becomes unsigned items, which cpu/radix.h sorts: its keys, or
 * each key above its position. Equal items are then alike in every bit, so the order is stable. */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/call.h"
#include "cpu/keys.h"
#include "cpu/radix.h"
#include <stdatomic.h>

typedef struct sorting {
  const char *values;
  char *out;
  int size, out_size, item_size;
  bool gives_positions;
  sort_order order;
  int64_t lines, length, inner, task_lines;
  char *room; /* for each thread that takes lines: items, spare items, and counters */
  int64_t item_bytes, spare_bytes, room_bytes;
} sorting;

typedef struct line {
  const sorting *job;
  const char *values;
  char *out;
  radix_items all;
  int64_t *counters;
  atomic_bool lost_bits;
} line;

SPECIALISED void pack(int size, const line *own, int64_t first, int64_t end) {
  const sort_order order = own->job->order;
  const char *values = own->values;
  int64_t inner = own->job->inner;
  void *items = own->all.items;
  if (!own->job->gives_positions) {
    for (int64_t i = first; i < end; i++)
      put_word(size == 8 ? 8 : 4, items, i, key_at(size, values, i * inner, order));
  } else if (own->all.size == 8) {
    for (int64_t i = first; i < end; i++)
      put_word(8, items, i, key_at(size, values, i * inner, order) << 32 | i);
  } else {
    for (int64_t i = first; i < end; i++)
      ((radix_widest *)items)[i] = (radix_widest)key_at(size, values, i * inner, order) << 64 | i;
  }
}

static void unpack_positions(const line *own, int64_t first, int64_t end) {
  int64_t *out = (int64_t *)own->out, inner = own->job->inner;
  const void *items = own->all.items;
  if (own->all.size == 8)
    for (int64_t i = first; i < end; i++) out[i * inner] = (int64_t)word_at(4, items, 2 * i) + 1;
  else
    for (int64_t i = first; i < end; i++) out[i * inner] = (int64_t)word_at(8, items, 2 * i) + 1;
}

/* Tells whether there was a zero or a NaN, whose key does not give its bits. */
SPECIALISED bool unpack_values(int size, const line *own, int64_t first, int64_t end) {
  const sort_order order = own->job->order;
  const void *items = own->all.items;
  char *out = own->out;
  int64_t inner = own->job->inner;
  bool lost_bits = false;
  for (int64_t i = first; i < end; i++) {
    uint64_t key = word_at(size == 8 ? 8 : 4, items, i);
    if (order.infinity) {
      key = key < order.sign ? 2 * order.sign - key : key - order.sign;
      lost_bits |= (key & (order.sign - 1)) - 1 >= order.infinity;
    }
    put_word(size, out, i * inner, key ^ order.flip);
  }
  return lost_bits;
}

/* Writes the zeros and the NaNs again, in the order that they came in. */
SPECIALISED void restore_bits(int size, const line *own) {
  const sort_order order = own->job->order;
  int64_t inner = own->job->inner, length = own->all.count, zero = 0, nan = length;
  for (int64_t left = length; left > 0; left /= 2)
    if (word_at(size == 8 ? 8 : 4, own->all.items, zero + left / 2) < order.sign)
      zero += left - left / 2;
  while (nan > 0 && word_at(size == 8 ? 8 : 4, own->all.items, nan - 1) == 2 * order.sign - 1)
    nan--;
  for (int64_t i = 0; i < length; i++) {
    uint64_t word = word_at(size, own->values, i * inner), unsigned_word = word & (order.sign - 1);
    if (unsigned_word - 1 >= order.infinity)
      put_word(size, own->out, (unsigned_word ? nan++ : zero++) * inner, word);
  }
}

static void pack_piece(void *data, int member, int64_t piece) {
  (void)member;
  const line *own = data;
  int64_t first = piece * SORT_TASK_VALUES, end = lesser(first + SORT_TASK_VALUES, own->all.count);
  BY_SIZE(pack, own->job->size, own, first, end);
}

static void unpack_piece(void *data, int member, int64_t piece) {
  (void)member;
  line *own = data;
  int64_t first = piece * SORT_TASK_VALUES, end = lesser(first + SORT_TASK_VALUES, own->all.count);
  if (own->job->gives_positions)
    unpack_positions(own, first, end);
  else if (BY_SIZE(unpack_values, own->job->size, own, first, end))
    atomic_store_explicit(&own->lost_bits, true, memory_order_relaxed);
}

static line line_of(const sorting *job, int64_t number, int member) {
  int64_t start = number * job->length;
  if (job->inner > 1) start -= number % job->inner * (job->length - 1);
  char *out = job->out + start * job->out_size, *room = job->room + member * job->room_bytes;
  char *spare = job->spare_bytes ? room + job->item_bytes : out;
  return (line){.job = job,
                .values = job->values + start * job->size,
                .out = out,
                .all = {room, spare, job->length, job->item_size},
                .counters = (int64_t *)(room + job->item_bytes + job->spare_bytes)};
}

static void sort_lines(void *data, int member, int64_t task) {
  const sorting *job = data;
  int64_t end = lesser((task + 1) * job->task_lines, job->lines);
  int64_t pieces = divide_up(job->length, SORT_TASK_VALUES);
  for (int64_t number = task * job->task_lines; number < end; number++) {
    line own = line_of(job, number, member);
    for (int64_t piece = 0; piece < pieces; piece++) pack_piece(&own, member, piece);
    radix_sort(own.all, own.counters);
    for (int64_t piece = 0; piece < pieces; piece++) unpack_piece(&own, member, piece);
    if (own.lost_bits) BY_SIZE(restore_bits, job->size, &own);
  }
}

static void sort_lines_together(thread_pool *pool, const sorting *job) {
  int64_t pieces = divide_up(job->length, SORT_TASK_VALUES);
  for (int64_t number = 0; number < job->lines; number++) {
    line own = line_of(job, number, 0);
    thread_pool_run(pool, pack_piece, &own, pieces);
    radix_sort_together(pool, own.all, own.counters);
    thread_pool_run(pool, unpack_piece, &own, pieces);
    if (own.lost_bits) BY_SIZE(restore_bits, job->size, &own);
  }
}

static int64_t whole_lines_of_cache(int64_t bytes) {
  return divide_up(bytes, CACHE_LINE) * CACHE_LINE;
}

static sorting sorting_of(const call *call) {
  const call_operand *out = &call->operands[0], *values = &call->operands[1];
  sorting job = {.values = values->data,
                 .out = out->data,
                 .size = dtype_size(values->dtype),
                 .out_size = dtype_size(out->dtype),
                 .gives_positions = call_table[call->id].result == RESULT_POSITIONS,
                 .order = sort_order_of(values->dtype, call->operands[2].bits),
                 .lines = values->shape[0] * values->shape[2],
                 .length = values->shape[1],
                 .inner = values->shape[2],
                 .task_lines = divide_up(SORT_TASK_VALUES, values->shape[1])};
  job.item_size = job.size == 8 ? 8 : 4;
  if (job.gives_positions) job.item_size = job.length <= 4 * GIB ? 2 * job.item_size : 16;
  job.item_bytes = whole_lines_of_cache(job.length * job.item_size);
  bool out_can_be_spare = job.inner == 1 && job.out_size == job.item_size;
  job.spare_bytes = out_can_be_spare ? 0 : job.item_bytes;
  return job;
}

neap_status cpu_sort(cpu *cpu, const call *call) {
  sorting job = sorting_of(call);
  int64_t members = thread_pool_size(cpu->pool), tasks = divide_up(job.lines, job.task_lines);
  bool together = job.length > SORT_LEAST_SHARED_LINE && job.lines < 4 * members;
  int64_t counters = radix_counters(job.length) * (together ? members + 1 : 1);
  job.room_bytes = whole_lines_of_cache(job.item_bytes + job.spare_bytes + counters * 8);
  size_t bytes = job.room_bytes * (together || tasks == 1 ? 1 : members);
  scratch scratch;
  neap_status status = services_take_scratch(cpu->backend.services, NEAP_CPU, bytes, &scratch);
  if (status) return status;
  job.room = scratch.address;
  if (together)
    sort_lines_together(cpu->pool, &job);
  else
    thread_pool_run(cpu->pool, sort_lines, &job, tasks);
  services_give_scratch(cpu->backend.services, &scratch);
  return NEAP_OK;
}
