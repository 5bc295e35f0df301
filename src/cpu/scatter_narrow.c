/* CALL_SCATTER_ADD into floats under 64 bits. Adding in such a type would stall once the total
 * dwarfs each value, so each element's total is kept in float64 and rounded once.
 *
 * A table has an entry for each offset. Where a row is one value, the entry holds the total.
 * Otherwise it serves a counting sort of the rows, and each offset's rows are then added in order,
 * a few columns at a time. Either way the memory is in proportion to the rows, not to the target.
 */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/call.h"
#include "cpu/keys.h"
#include "device/scatter.h"

#define CHUNK 512      /* columns whose totals are kept at once */
#define GROUP 16       /* a loop of fixed length is vectorised without being asked */
#define AHEAD 16       /* rows, by which scattered memory is asked for before it is needed */
#define NOTHING (-0.0) /* unlike 0.0, it keeps a sum of -0.0 negative */

/* Calls function(dtype, ...) with a constant for `dtype`. */
#define BY_TYPE(function, dtype, ...)                                                              \
  (DTYPE_NARROW_FLOATS(IF_TYPE, function, dtype, __VA_ARGS__) function(NEAP_FLOAT32, __VA_ARGS__))
#define IF_TYPE(id, name, Bits, kind, digits, formats, function, dtype, ...)                       \
  (dtype) == NEAP_##id ? function(NEAP_##id, __VA_ARGS__):

typedef struct entry {
  int64_t offset; /* NO_OFFSET while it is free */
  union {
    double total;
    int64_t end; /* of its rows in the sorted order, where the next entry's start */
  };
} entry;

typedef struct summing {
  scatter_layout layout;
  neap_dtype dtype;
  entry *entries;
  int64_t capacity, lowest;
  int hash_bits; /* 0 if there is an entry for every offset from `lowest` on */
  int64_t *sorted_rows;
  int64_t task_entries;
} summing;

SPECIALISED double widen(neap_dtype dtype, const void *elements, int64_t i) {
#define WIDEN(id, name, Bits, ...)                                                                 \
  if (dtype == NEAP_##id) return name##_to_float(((const Bits *)elements)[i]);
  DTYPE_NARROW_FLOATS(WIDEN, )
  return ((const float *)elements)[i];
}

SPECIALISED void narrow(neap_dtype dtype, void *elements, int64_t i, double total) {
#define NARROW(id, name, Bits, ...)                                                                \
  if (dtype == NEAP_##id) ((Bits *)elements)[i] = name##_from_float(narrow_to_odd(total));
  DTYPE_NARROW_FLOATS(NARROW, )
  if (dtype == NEAP_FLOAT32) ((float *)elements)[i] = (float)total;
}

SPECIALISED uint64_t home_of(const summing *job, int64_t offset) {
  if (!job->hash_bits) return (uint64_t)offset - (uint64_t)job->lowest;
  return (uint64_t)offset * 0x9e3779b97f4a7c15U >> (64 - job->hash_bits);
}

/* The offset's entry, or the free one where it belongs. */
SPECIALISED entry *find(const summing *job, int64_t offset) {
  uint64_t at = home_of(job, offset);
  while (job->hash_bits && job->entries[at].offset != offset &&
         job->entries[at].offset != NO_OFFSET)
    at = (at + 1) & (job->capacity - 1);
  return &job->entries[at];
}

SPECIALISED void add_values(neap_dtype dtype, summing job) {
  const scatter_layout *layout = &job.layout;
  for (int64_t row = 0; row < layout->rows; row++) {
    int64_t offset = layout->offsets[row],
            later = layout->offsets[lesser(row + AHEAD, layout->rows - 1)];
    if (later != NO_OFFSET) __builtin_prefetch(&job.entries[home_of(&job, later)]);
    if (offset == NO_OFFSET) continue;
    entry *found = find(&job, offset);
    *found = (entry){offset, .total = found->total +
                                      widen(dtype, layout->values, row * layout->row_stride)};
  }
  for (const entry *at = job.entries; at < job.entries + job.capacity; at++)
    if (at->offset != NO_OFFSET)
      narrow(dtype, layout->target, at->offset,
             widen(dtype, layout->target, at->offset) + at->total);
}

/* The same where each offset has a place of its own, which then need hold only the total. */
SPECIALISED void add_values_in_place(neap_dtype dtype, summing job) {
  const scatter_layout *layout = &job.layout;
  double *totals = (double *)job.entries;
  for (int64_t i = 0; i < job.capacity; i++) totals[i] = NOTHING;
  for (int64_t row = 0; row < layout->rows; row++)
    if (layout->offsets[row] != NO_OFFSET)
      totals[layout->offsets[row] - job.lowest] +=
          widen(dtype, layout->values, row * layout->row_stride);
  for (int64_t i = 0, at = job.lowest; i < job.capacity; i++, at++)
    if (double_bits(totals[i]) != double_bits(NOTHING))
      narrow(dtype, layout->target, at, widen(dtype, layout->target, at) + totals[i]);
}

static void sort_rows(summing job) {
  const int64_t *offsets = job.layout.offsets;
  for (int64_t row = 0; row < job.layout.rows; row++) {
    if (offsets[row] == NO_OFFSET) continue;
    entry *found = find(&job, offsets[row]);
    *found = (entry){offsets[row], .end = found->end + 1};
  }
  for (int64_t i = 0, start = 0; i < job.capacity; i++) {
    int64_t count = job.entries[i].end;
    job.entries[i].end = start;
    start += count;
  }
  for (int64_t row = 0; row < job.layout.rows; row++)
    if (offsets[row] != NO_OFFSET) job.sorted_rows[find(&job, offsets[row])->end++] = row;
}

SPECIALISED void add_run(neap_dtype dtype, double *restrict totals, const void *restrict elements,
                         int64_t first, int64_t stride, int64_t count) {
  int64_t i = 0;
  for (; stride == 1 && i + GROUP <= count; i += GROUP)
    for (int k = 0; k < GROUP; k++) totals[i + k] += widen(dtype, elements, first + i + k);
  for (; i < count; i++) totals[i] += widen(dtype, elements, first + i * stride);
}

/* Adds the totals into the target, and leaves them empty. */
SPECIALISED void deliver(neap_dtype dtype, double *restrict totals, void *restrict target,
                         int64_t first, int64_t stride, int64_t count) {
  int64_t i = 0;
  for (; stride == 1 && i + GROUP <= count; i += GROUP) {
    for (int k = 0; k < GROUP; k++) {
      narrow(dtype, target, first + i + k, widen(dtype, target, first + i + k) + totals[i + k]);
      totals[i + k] = NOTHING;
    }
  }
  for (; i < count; i++) {
    narrow(dtype, target, first + i * stride, widen(dtype, target, first + i * stride) + totals[i]);
    totals[i] = NOTHING;
  }
}

SPECIALISED void add_rows_of(neap_dtype dtype, const summing *job, const entry *at,
                             double *totals) {
  const scatter_layout *layout = &job->layout;
  const scatter_axis inner = layout->axes[0];
  const int64_t *rows = job->sorted_rows, row_bytes = layout->row_stride * dtype_size(dtype);
  for (int64_t column = 0, count; column < layout->columns; column += count) {
    count = lesser(CHUNK, inner.extent - (layout->rank > 1 ? column % inner.extent : column));
    scatter_place place = scatter_locate(layout, column);
    for (int64_t i = at == job->entries ? 0 : at[-1].end; i < at->end; i++) {
      __builtin_prefetch((const char *)layout->values +
                         rows[lesser(i + AHEAD, at->end - 1)] * row_bytes);
      add_run(dtype, totals, layout->values, rows[i] * layout->row_stride + place.value,
              inner.value_stride, count);
    }
    deliver(dtype, totals, layout->target, at->offset + place.target, inner.target_stride, count);
  }
}

static void add_rows(void *data, int member, int64_t task) {
  (void)member;
  const summing *job = data;
  double totals[CHUNK];
  for (int i = 0; i < CHUNK; i++) totals[i] = NOTHING;
  int64_t end = lesser((task + 1) * job->task_entries, job->capacity);
  for (const entry *at = job->entries + task * job->task_entries; at < job->entries + end; at++)
    if (at->offset != NO_OFFSET) BY_TYPE(add_rows_of, job->dtype, job, at, totals);
}

neap_status cpu_scatter_add_narrow(cpu *cpu, const call *call) {
  summing job = {scatter_layout_of(call), call->operands[0].dtype,
                 .lowest = (int64_t)call->operands[3].bits};
  int64_t rows = job.layout.rows, columns = job.layout.columns;
  if (rows == 0 || columns == 0) return NEAP_OK;
  int64_t span = (int64_t)call->operands[4].bits - job.lowest + 1;
  job.capacity = lesser(span, power_of_two_above(rows + rows / 2 + 1));
  if (job.capacity < span) job.hash_bits = __builtin_ctzll((uint64_t)job.capacity);
  bool in_place = columns == 1 && !job.hash_bits;
  size_t bytes = job.capacity * (in_place ? sizeof(double) : sizeof(entry)) +
                 (columns > 1 ? rows : 0) * sizeof(int64_t);
  scratch scratch;
  neap_status status = services_take_scratch(cpu->backend.services, NEAP_CPU, bytes, &scratch);
  if (status) return status;
  job.entries = (entry *)scratch.address;
  entry unused = columns == 1 ? (entry){NO_OFFSET, .total = NOTHING} : (entry){NO_OFFSET, .end = 0};
  for (int64_t i = 0; !in_place && i < job.capacity; i++) job.entries[i] = unused;
  if (in_place) {
    BY_TYPE(add_values_in_place, job.dtype, job);
  } else if (columns == 1) {
    BY_TYPE(add_values, job.dtype, job);
  } else {
    job.sorted_rows = (int64_t *)(job.entries + job.capacity);
    sort_rows(job);
    job.task_entries = divide_up(job.capacity, divide_up(rows * columns, SCATTER_TASK_VALUES));
    thread_pool_run(cpu->pool, add_rows, &job, divide_up(job.capacity, job.task_entries));
  }
  services_give_scratch(cpu->backend.services, &scratch);
  return NEAP_OK;
}
