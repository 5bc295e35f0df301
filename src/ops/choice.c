/* Random picks and orders. Each is one draw of keys, and then sorts, searches and integer sums,
 * which have one right answer: so every device gives the same picks. Ids count from 1. */
#include "ops/order.h"
#include "record/map.h"
#include "record/store.h"
#include "record/view.h"
#include <inttypes.h>
#include <math.h>

typedef struct lottery {
  operation *op;
  neap_generator generator;
  neap_device device;
  int64_t count, picks;
} lottery;

static neap_array new_vector(const lottery *draw, neap_dtype dtype, int64_t length) {
  return operation_array(draw->op, dtype, 1, &length, draw->device);
}

static neap_array sample(const lottery *draw, sampler_id sampler, neap_value parameter,
                         int64_t length) {
  neap_array x = new_vector(draw, sampler_table[sampler].result, length);
  record_draw(draw->op, &x, sampler, draw->generator, 0, &parameter, false);
  return x;
}

static neap_array part(const neap_array *vector, int64_t skipped, int64_t length) {
  neap_array view = *vector;
  view.offset += skipped * view.strides[0];
  view.size = view.shape[0] = length;
  return view;
}

static neap_array reduce(const lottery *draw, reducer_id reducer, neap_dtype dtype,
                         const neap_array *vector) {
  neap_array total = new_vector(draw, dtype, 1);
  record_reduce(draw->op, &total, reducer, dtype, vector, 1);
  return total;
}

/* x's slices along `axis`, for ids of any shape. The id 0 gives zeros, and no further error. */
static neap_array slices_at(operation *op, const neap_array *x, int axis, const neap_array *ids) {
  if (op->status) return operation_nothing(op);
  record_indexing indexing = {1, false, 1, {{*ids, x->shape[axis], x->strides[axis]}}};
  neap_array source = *x, *aligned = &indexing.index[0].ids;
  view_remove_axis(&source, axis);
  for (int i = axis; i < source.ndim; i++) view_insert_axis(aligned, aligned->ndim, 1, 0);
  for (int i = 0; i < ids->ndim; i++) view_insert_axis(&source, axis + i, ids->shape[i], 0);
  neap_array out = operation_array(op, x->dtype, source.ndim, source.shape, x->buffer->device);
  record_gather(op, &out, &source, &indexing);
  return out;
}

/* The ids of the least keys, in their order. */
static neap_array least_first(const lottery *draw, const neap_array *keys, int64_t length) {
  neap_array order = call_along(draw->op, CALL_ARGSORT, keys, 0, false);
  if (draw->op->status) return order;
  if (length == keys->size) return order;
  order = part(&order, 0, length);
  return map_copy(draw->op, &order, NEAP_INT64); /* a view would keep all of them alive */
}

static neap_array uniform_ids(const lottery *draw, int64_t length) {
  neap_array above = sample(draw, SAMPLER_UP_TO, value_integer(draw->count - 1), length);
  neap_array ids = new_vector(draw, NEAP_INT64, length);
  record_map(draw->op, &ids, OP_ADD, NEAP_INT64,
             (neap_value[OP_MAX_ARITY]){value_array(&above), value_integer(1)});
  return ids;
}

/* For k picks of at least 8 k, in time that follows k: draws 2 k + 64 ids, and keeps the first k
 * that repeat no earlier one. The chance that there are too few is below 2^-128. */
#define SPARE_IDS 64
static neap_array first_distinct_ids(const lottery *draw) {
  operation *op = draw->op;
  int64_t length = 2 * draw->picks + SPARE_IDS;
  neap_array ids = uniform_ids(draw, length), turns = least_first(draw, &ids, length);
  neap_array sorted = slices_at(op, &ids, 0, &turns);
  neap_array earlier = part(&sorted, 0, length - 1), later = part(&sorted, 1, length - 1);
  neap_array later_turns = part(&turns, 1, length - 1);
  if (op->status) return ids;
  neap_array repeats = MAP(op, OP_EQ, value_array(&earlier), value_array(&later));
  neap_value demoted[] = {value_array(&repeats), value_integer(length + 1),
                          value_array(&later_turns)};
  record_map(op, &later_turns, OP_WHERE, NEAP_INT64, demoted);
  neap_array kept = least_first(draw, &turns, draw->picks);
  return slices_at(op, &sorted, 0, &kept);
}

static neap_array distinct_ids(const lottery *draw) {
  if (draw->picks <= draw->count / 8 - SPARE_IDS) return first_distinct_ids(draw);
  neap_array keys = sample(draw, SAMPLER_UP_TO, value_integer((int64_t)UINT64_MAX), draw->count);
  return least_first(draw, &keys, draw->picks);
}

/* The probabilities become whole multiples of 2^-62, whose running total is exact in any order. */
static neap_array weighted_ids(const lottery *draw, const neap_array *p) {
  operation *op = draw->op;
  neap_array scaled = MAP(op, OP_MULTIPLY, value_array(p), value_real(0x1p62));
  neap_array tickets = map_copy(op, &scaled, NEAP_INT64);
  if (op->status) return tickets;
  neap_array totals = running_sums(op, &tickets);
  if (op->status) return totals;
  neap_array total = part(&totals, draw->count - 1, 1);
  /* A draw of an integer rejects some bits, and which ones turns on the total's last digit. With a
   * share of the total, the rounding of `p` does not decide the picks. */
  neap_array shares = sample(draw, SAMPLER_UNIT_DOUBLE, value_integer(0), draw->picks);
  neap_array points = MAP(op, OP_MULTIPLY, value_array(&shares), value_array(&total));
  neap_array drawn = map_copy(op, &points, NEAP_INT64);
  return search_sorted(op, &totals, &drawn, true);
}

/* Each id waits an exponential time at the rate of its probability, and the first to arrive win
 * (Efraimidis and Spirakis, 2006). The small scale keeps the time finite for every p above 0. */
static neap_array weighted_distinct_ids(const lottery *draw, const neap_array *p) {
  neap_array waits = sample(draw, SAMPLER_EXPONENTIAL, value_real(0x1p-100), draw->count);
  neap_array rates = MAP(draw->op, OP_ABS, value_array(p)); /* for -0 */
  neap_array times = MAP(draw->op, OP_DIVIDE, value_array(&waits), value_array(&rates));
  return least_first(draw, &times, draw->picks);
}

/* The square root of the type's precision, as in NumPy. */
static double tolerance_for(neap_dtype dtype) {
  return sqrt(ldexp(1, 1 - dtype_table[dtype_is_float(dtype) ? dtype : NEAP_FLOAT64].digits));
}

/* Records the checks on the probabilities, and gives a mask of whether they pass. */
static neap_array check_probabilities(const lottery *draw, const neap_array *p, double tolerance,
                                      int64_t least_above_zero) {
  operation *op = draw->op;
  neap_array positive = MAP(op, OP_GT, value_array(p), value_integer(0));
  neap_array least = reduce(draw, REDUCER_MIN, NEAP_FLOAT64, p);
  neap_array sum = reduce(draw, REDUCER_SUM, NEAP_FLOAT64, p);
  neap_array above_zero = reduce(draw, REDUCER_SUM, NEAP_INT64, &positive);
  neap_array negative = MAP(op, OP_MINIMUM, value_array(&least), value_integer(0));
  record_check(op, FAULT_PROBABILITY, &negative, value_integer(0));
  record_check(op, FAULT_TOTAL, &sum, value_real(tolerance));
  record_check(op, FAULT_TOO_FEW, &above_zero, value_integer(least_above_zero));
  neap_array excess = MAP(op, OP_SUBTRACT, value_array(&sum), value_integer(1));
  excess = MAP(op, OP_ABS, value_array(&excess));
  neap_array signs_pass = MAP(op, OP_GE, value_array(&least), value_integer(0));
  neap_array sum_passes = MAP(op, OP_LE, value_array(&excess), value_real(tolerance));
  neap_array enough = MAP(op, OP_GE, value_array(&above_zero), value_integer(least_above_zero));
  neap_array both = MAP(op, OP_AND, value_array(&signs_pass), value_array(&sum_passes));
  return MAP(op, OP_AND, value_array(&both), value_array(&enough));
}

/* All 0 if the probabilities are at fault. */
static neap_array ids_by_probability(const lottery *draw, const neap_array *given, bool replace) {
  operation *op = draw->op;
  neap_array p = map_contiguous(op, given, NEAP_FLOAT64);
  neap_array sound =
      check_probabilities(draw, &p, tolerance_for(given->dtype), replace ? 0 : draw->picks);
  if (op->status) return p;
  neap_array ids = replace ? weighted_ids(draw, &p) : weighted_distinct_ids(draw, &p);
  return MAP(op, OP_WHERE, value_array(&sound), value_array(&ids), value_integer(0));
}

/* Sets the lottery's device and count. Returns the population's axis, from 0. */
static int admit_population(lottery *draw, const neap_population *population, const neap_array *p) {
  operation *op = draw->op;
  const neap_array *x = population->array;
  if ((x && !operation_use(op, x)) || (p && !operation_use(op, p))) return 0;
  int axis = x ? operation_axis(op, population->axis, x->ndim) : 0;
  draw->count = x ? x->shape[axis] : population->count;
  if (draw->count < 0) operation_refuse(op, "the count %" PRId64 " is negative", draw->count);
  const neap_array *placed = x || population->device ? x : p;
  draw->device = placed ? placed->buffer->device : operation_device(op, population->device);
  if (draw->device == NEAP_CPU_PINNED) draw->device = NEAP_CPU;
  if (p) map_check_devices(op, draw->device, p->buffer->device);
  if (p && !array_has_shape(p, 1, &draw->count))
    operation_refuse(op,
                     "the probabilities have shape %s, but there are %" PRId64 " to choose from",
                     SHAPE_TEXT(p), draw->count);
  return axis;
}

static void admit_picks(lottery *draw, const neap_array *x, int ndim, const int64_t *shape,
                        bool replace) {
  operation *op = draw->op;
  if (!operation_check_new(op, x ? x->dtype : NEAP_INT64, ndim, shape, draw->device)) return;
  draw->picks = record_positions(op, ndim, shape).size;
  if (x && x->ndim - 1 + ndim > NEAP_MAX_AXES)
    operation_refuse(op, "the result would have more than %d axes", NEAP_MAX_AXES);
  if (draw->picks > 0 && draw->count == 0) operation_refuse(op, "there is nothing to choose from");
  if (!replace && draw->picks > draw->count)
    operation_refuse(op, "cannot pick %" PRId64 " of %" PRId64 " without replacement", draw->picks,
                     draw->count);
}

static neap_array chosen_ids(const lottery *draw, const neap_array *p, bool replace) {
  if (draw->op->status || draw->count == 0) return new_vector(draw, NEAP_INT64, 0);
  if (p) return ids_by_probability(draw, p, replace);
  return replace ? uniform_ids(draw, draw->picks) : distinct_ids(draw);
}

neap_status neap_choice(neap_context *context, neap_generator *generator,
                        const neap_population *population, int ndim, const int64_t *shape,
                        bool replace, const neap_array *probabilities, neap_array **out) {
  operation op;
  operation_begin(&op, context, "choice");
  lottery draw = {.op = &op, .generator = *generator};
  int axis = admit_population(&draw, population, probabilities);
  admit_picks(&draw, population->array, ndim, shape, replace);
  neap_array picks = chosen_ids(&draw, probabilities, replace);
  if (op.status) return operation_end(&op);
  picks = view_reshape(&op, &picks, ndim, shape);
  if (population->array) picks = slices_at(&op, population->array, axis, &picks);
  if (!op.status) generator->draws++;
  return operation_return(&op, &picks, out);
}

static neap_array permuted(operation *op, neap_generator generator,
                           const neap_population *population) {
  lottery draw = {.op = op, .generator = generator};
  int axis = admit_population(&draw, population, NULL);
  draw.picks = draw.count;
  neap_array ids = chosen_ids(&draw, NULL, false);
  return population->array ? slices_at(op, population->array, axis, &ids) : ids;
}

neap_status neap_permutation(neap_context *context, neap_generator *generator,
                             const neap_population *population, neap_array **out) {
  operation op;
  operation_begin(&op, context, "permutation");
  neap_array result = permuted(&op, *generator, population);
  if (!op.status) generator->draws++;
  return operation_return(&op, &result, out);
}

neap_status neap_shuffle(neap_generator *generator, const neap_array *x, int64_t axis) {
  operation op;
  operation_begin(&op, x->context, "shuffle");
  if (!operation_use(&op, x) || !store_check(&op, x, value_array(x))) return operation_end(&op);
  neap_array result = permuted(&op, *generator, &(neap_population){.array = x, .axis = axis});
  if (!op.status) store_value(&op, x, value_array(&result));
  if (!op.status) generator->draws++;
  return operation_end(&op);
}
