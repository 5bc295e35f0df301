/* CALL_CUMSUM and CALL_CUMPROD. Values are widened to 64 bits a block at a time. One thread takes a
 * line of floats from end to end, so the bits are those of a plain loop. */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/call.h"
#include "kernels/scalar.h"

#define BLOCK 1024
#define MOST_PIECES 64

typedef union wide {
  double real;
  uint64_t integer;
} wide;

/* Takes `rows` rows of `width` values into as many running totals. */
typedef void scan_loop(wide *out, const wide *in, wide *restrict totals, int64_t rows,
                       int64_t width);

#define DEFINE_SCAN(name, field, operator)                                                         \
  static void name(wide *out, const wide *in, wide *restrict totals, int64_t rows,                 \
                   int64_t width) {                                                                \
    if (width == 1) {                                                                              \
      wide total = *totals;                                                                        \
      for (int64_t i = 0; i < rows; i++) out[i].field = total.field operator in[i].field;          \
      *totals = total;                                                                             \
      return;                                                                                      \
    }                                                                                              \
    for (; rows > 0; rows--, in += width, out += width)                                            \
      for (int64_t i = 0; i < width; i++) out[i].field = totals[i].field operator in[i].field;     \
  }
DEFINE_SCAN(add_reals, real, +=)
DEFINE_SCAN(add_integers, integer, +=)
DEFINE_SCAN(multiply_reals, real, *=)
DEFINE_SCAN(multiply_integers, integer, *=)

#define DEFINE_WIDEN(id, name, Bits, ...)                                                          \
  static void widen_##name(void *out, const void *in, int count) {                                 \
    for (int i = 0; i < count; i++) ((double *)out)[i] = name##_to_float(((const Bits *)in)[i]);   \
  }
DTYPE_NARROW_FLOATS(DEFINE_WIDEN, )

static cast_loop *widening(const cpu *cpu, neap_dtype from, neap_dtype to) {
#define IF_NARROW(id, name, ...)                                                                   \
  if (from == NEAP_##id) return widen_##name;
  DTYPE_NARROW_FLOATS(IF_NARROW, )
  return from == to ? NULL : cpu->loops.cast[from][to];
}

typedef struct scanning {
  const char *values;
  char *results;
  int value_size, result_size;
  cast_loop *widen, *narrow; /* NULL for what has 64 bits already */
  scan_loop *loop;
  wide nothing;
  int64_t outer, length, inner;
  int64_t task_outer, slab_width, slabs; /* a task takes one slab of columns in so many planes */
  int64_t piece_length;
  wide carries[MOST_PIECES];
} scanning;

static const wide *load(const scanning *job, int64_t first, int64_t count, wide *room) {
  const void *values = job->values + first * job->value_size;
  if (!job->widen) return values;
  job->widen(room, values, (int)count);
  return room;
}

/* Runs down `rows` rows that follow each other in memory. `*left` of them remain in the line. */
static void scan_rows(const scanning *job, int64_t first, int64_t rows, int64_t width, wide *totals,
                      int64_t *left) {
  wide room[BLOCK];
  void *results = job->results + first * job->result_size;
  const wide *in = load(job, first, rows * width, room);
  wide *out = job->narrow ? room : results;
  for (int64_t row = 0; row < rows;) {
    if (*left == 0) {
      for (int64_t i = 0; i < width; i++) totals[i] = job->nothing;
      *left = job->length;
    }
    int64_t taken = lesser(*left, rows - row);
    job->loop(out + row * width, in + row * width, totals, taken, width);
    row += taken;
    *left -= taken;
  }
  if (job->narrow) job->narrow(results, room, (int)(rows * width));
}

static void scan_slab(void *data, int member, int64_t task) {
  (void)member;
  const scanning *job = data;
  int64_t outer = task / job->slabs * job->task_outer, column = task % job->slabs * job->slab_width;
  int64_t width = lesser(job->slab_width, job->inner - column);
  int64_t end = lesser(outer + job->task_outer, job->outer) * job->length;
  int64_t rows = job->slabs == 1 ? BLOCK / width : 1, left = 0;
  wide totals[BLOCK];
  for (int64_t row = outer * job->length; row < end; row += rows)
    scan_rows(job, row * job->inner + column, lesser(rows, end - row), width, totals, &left);
}

static void scan_by_slabs(thread_pool *pool, scanning *job) {
  int64_t plane = job->length * job->inner;
  int64_t wanted =
      lesser(divide_up(thread_pool_size(pool), job->outer), divide_up(plane, SCAN_TASK_VALUES));
  job->slab_width =
      lesser(BLOCK, divide_up(job->inner, wanted * SCAN_LEAST_SLAB) * SCAN_LEAST_SLAB);
  job->slabs = divide_up(job->inner, job->slab_width);
  job->task_outer = divide_up(SCAN_TASK_VALUES, plane);
  thread_pool_run(pool, scan_slab, job, divide_up(job->outer, job->task_outer) * job->slabs);
}

/* ---- One long sum of integers, which is the same however it is cut ---- */

static void total_piece(void *data, int member, int64_t piece) {
  (void)member;
  scanning *job = data;
  wide room[BLOCK];
  uint64_t total = 0;
  for (int64_t done = 0; done < job->piece_length; done += BLOCK) {
    const wide *in = load(job, piece * job->piece_length + done, BLOCK, room);
    for (int i = 0; i < BLOCK; i++) total += in[i].integer;
  }
  job->carries[piece + 1].integer = total;
}

static void scan_piece(void *data, int member, int64_t piece) {
  (void)member;
  const scanning *job = data;
  int64_t end = lesser((piece + 1) * job->piece_length, job->length), left = job->length;
  wide total = job->carries[piece];
  for (int64_t first = piece * job->piece_length; first < end; first += BLOCK)
    scan_rows(job, first, lesser(BLOCK, end - first), 1, &total, &left);
}

static void scan_by_pieces(thread_pool *pool, scanning *job) {
  int64_t pieces = lesser(thread_pool_size(pool), MOST_PIECES);
  job->piece_length = divide_up(job->length, pieces * SCAN_TASK_VALUES) * SCAN_TASK_VALUES;
  pieces = divide_up(job->length, job->piece_length);
  thread_pool_run(pool, total_piece, job, pieces - 1);
  for (int64_t i = 1; i < pieces; i++) job->carries[i].integer += job->carries[i - 1].integer;
  thread_pool_run(pool, scan_piece, job, pieces);
}

static scanning scanning_of(const cpu *cpu, const call *call, scan_loop *reals,
                            scan_loop *integers) {
  const call_operand *results = &call->operands[0], *values = &call->operands[1];
  bool real = dtype_is_float(values->dtype);
  neap_dtype widest = real ? NEAP_FLOAT64 : results->dtype;
  scanning job = {.values = values->data,
                  .results = results->data,
                  .value_size = dtype_size(values->dtype),
                  .result_size = dtype_size(results->dtype),
                  .outer = values->shape[0],
                  .length = values->shape[1],
                  .inner = values->shape[2]};
  job.widen = widening(cpu, values->dtype, widest);
  if (results->dtype != widest) job.narrow = cpu->loops.cast[widest][results->dtype];
  job.loop = real ? reals : integers;
  double identity = call_table[call->id].identity;
  if (real)
    job.nothing.real = identity == 0 ? -0.0 : identity; /* unlike 0.0, it keeps -0.0 negative */
  else
    job.nothing.integer = (uint64_t)identity;
  return job;
}

neap_status cpu_cumsum(cpu *cpu, const call *call) {
  scanning job = scanning_of(cpu, call, add_reals, add_integers);
  if (job.loop == add_integers && job.outer * job.inner == 1)
    scan_by_pieces(cpu->pool, &job);
  else
    scan_by_slabs(cpu->pool, &job);
  return NEAP_OK;
}

neap_status cpu_cumprod(cpu *cpu, const call *call) {
  scanning job = scanning_of(cpu, call, multiply_reals, multiply_integers);
  scan_by_slabs(cpu->pool, &job);
  return NEAP_OK;
}
