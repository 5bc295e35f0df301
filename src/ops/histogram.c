/* Counts of values, in bins. Counts are integers, so they can be gathered in any order. Weights
 * cannot, and go through an ordered scatter. */
#include "ops/index.h"
#include "ops/order.h"
#include "record/map.h"
#include "record/view.h"
#include <inttypes.h>
#include <math.h>

#define OF(x) value_array(&(x))

static neap_array flat(operation *op, const neap_array *x) {
  return view_reshape(op, x, 1, &x->size);
}

/* `count` elements of a contiguous vector, from `first` (from 0). */
static neap_array part(const neap_array *vector, int64_t first, int64_t count) {
  neap_array view = *vector;
  view.offset += first;
  view.size = view.shape[0] = count;
  return view;
}

static void check_weights(operation *op, const neap_array *x, const neap_array *weights) {
  operation_use(op, weights);
  map_check_devices(op, x->buffer->device, weights->buffer->device);
  if (!array_has_shape(weights, x->ndim, x->shape))
    operation_refuse(op, "the weights have shape %s, but the values %s", SHAPE_TEXT(weights),
                     SHAPE_TEXT(x));
}

/* `edges` may be NULL. */
static neap_array count_in_bins(operation *op, const neap_array *x, const neap_array *edges,
                                int64_t bins) {
  neap_device device = x->buffer->device;
  neap_array counts = operation_array(op, NEAP_INT64, 1, &bins, device), values = flat(op, x);
  call_id call = edges ? CALL_HISTOGRAM : CALL_BINCOUNT;
  if (bins) record_call(op, call, &(call_arguments){.arrays = {&counts, &values, edges}});
  return counts;
}

/* Ids from 1 to `bins` name a bin. Both 0 and bins + 1 name none. */
static neap_array weigh_in_bins(operation *op, const neap_array *ids, const neap_array *weights,
                                neap_dtype dtype, int64_t bins) {
  neap_array sums = operation_array(op, dtype, 1, (int64_t[]){bins + 2}, ids->buffer->device);
  record_copy(op, &sums, value_integer(0));
  neap_array addends = map_contiguous(op, weights, dtype);
  if (op->status) return sums;
  scatter_ids(op, &(selection){.view = sums, .count = 1, .arrays = {ids}}, OF(addends), true);
  return part(&sums, 1, bins);
}

static neap_array weigh_by_value(operation *op, const neap_array *x, const neap_array *weights,
                                 int64_t length) {
  neap_array wide = map_contiguous(op, x, NEAP_INT64);
  neap_array raised = MAP(op, OP_MAXIMUM, OF(wide), value_integer(0));
  neap_array ids = MAP(op, OP_MINIMUM, OF(raised), value_integer(length + 1));
  return weigh_in_bins(op, &ids, weights, NEAP_FLOAT64, length);
}

neap_status neap_bincount(const neap_array *x, const neap_array *weights, int64_t length,
                          neap_array **out) {
  operation op;
  operation_begin(&op, x->context, "bincount");
  operation_use(&op, x);
  if (!dtype_is_integer(x->dtype))
    operation_refuse(&op, "counts integers, not %s", neap_dtype_name(x->dtype));
  if (x->ndim != 1) operation_refuse(&op, "counts a vector, not shape %s", SHAPE_TEXT(x));
  if (length < 0)
    operation_refuse(&op, "the length is %" PRId64 ", but must not be negative", length);
  if (weights) check_weights(&op, x, weights);
  if (!operation_check_new(&op, NEAP_INT64, 1, &length, x->buffer->device))
    return operation_end(&op);
  record_check(&op, FAULT_BIN, x, value_integer(length));
  neap_array result =
      weights ? weigh_by_value(&op, x, weights, length) : count_in_bins(&op, x, NULL, length);
  return operation_return(&op, &result, out);
}

/* ---- Edges. The arithmetic is NumPy's, step for step, so that the same values lie on them. ----
 */

static neap_array number(operation *op, double value, neap_device device) {
  neap_array x = operation_array(op, NEAP_FLOAT64, 0, NULL, device);
  record_copy(op, &x, value_real(value));
  return x;
}

static neap_array reduce_vector(operation *op, reducer_id reducer, const neap_array *values) {
  neap_array out = operation_array(op, values->dtype, 1, (int64_t[]){1}, values->buffer->device);
  record_reduce(op, &out, reducer, values->dtype, values, 1);
  return out;
}

/* The copy is never stored. Both reductions fuse with it, and so with each other. */
static void find_ends(operation *op, const neap_array *x, neap_dtype dtype, neap_array *ends) {
  neap_array vector = flat(op, x), values = map_copy(op, &vector, x->dtype);
  ends[0] = reduce_vector(op, REDUCER_MIN, &values);
  ends[1] = reduce_vector(op, REDUCER_MAX, &values);
  for (int i = 0; i < 2; i++) {
    ends[i] = map_contiguous(op, &ends[i], dtype);
    record_check(op, FAULT_NOT_FINITE, &ends[i], value_real(0));
  }
}

static void take_ends(operation *op, const double *range, neap_device device, neap_array *ends) {
  char low[NUMBER_TEXT_SIZE], high[NUMBER_TEXT_SIZE];
  if (!(isfinite(range[0]) && isfinite(range[1]) && range[0] <= range[1]))
    operation_refuse(op, "the range {%s, %s} must be finite, with the lesser end first",
                     number_text(value_real(range[0]), low),
                     number_text(value_real(range[1]), high));
  for (int i = 0; i < 2; i++) ends[i] = number(op, range[i], device);
}

static neap_array space_evenly(operation *op, const neap_array *ends, int64_t bins) {
  neap_array alike = MAP(op, OP_EQ, OF(ends[0]), OF(ends[1]));
  neap_array below = MAP(op, OP_SUBTRACT, OF(ends[0]), value_real(0.5));
  neap_array above = MAP(op, OP_ADD, OF(ends[1]), value_real(0.5));
  neap_array low = MAP(op, OP_WHERE, OF(alike), OF(below), OF(ends[0]));
  neap_array high = MAP(op, OP_WHERE, OF(alike), OF(above), OF(ends[1]));
  neap_array span = MAP(op, OP_SUBTRACT, OF(high), OF(low));
  neap_array step = MAP(op, OP_DIVIDE, OF(span), value_integer(bins));
  neap_array positions = record_positions(op, 1, (int64_t[]){bins + 1});
  neap_array steps = operation_array(op, step.dtype, 1, positions.shape, step.buffer->device);
  neap_array last = operation_array(op, NEAP_BOOL, 1, positions.shape, step.buffer->device);
  record_copy(op, &steps, OF(positions));
  record_map(op, &last, OP_EQ, NEAP_INT64,
             (neap_value[OP_MAX_ARITY]){OF(positions), value_integer(bins)});
  neap_array rises = MAP(op, OP_MULTIPLY, OF(steps), OF(step));
  neap_array edges = MAP(op, OP_ADD, OF(rises), OF(low));
  return MAP(op, OP_WHERE, OF(last), OF(high), OF(edges));
}

static neap_array equal_bins(operation *op, const neap_array *x, const neap_bins *bins) {
  static const double unit_range[] = {0, 1};
  if (bins->count < 1 || bins->count >= INT32_MAX)
    operation_refuse(op, "%" PRId64 " bins; there must be from 1 to %d", bins->count,
                     INT32_MAX - 1);
  if (op->status) return operation_nothing(op);
  neap_dtype dtype = dtype_is_float(x->dtype) ? x->dtype : NEAP_FLOAT64;
  neap_array ends[2];
  if (bins->range || x->size == 0)
    take_ends(op, bins->range ? bins->range : unit_range, x->buffer->device, ends);
  else
    find_ends(op, x, dtype, ends);
  neap_array edges = space_evenly(op, ends, bins->count);
  return map_contiguous(op, &edges, dtype);
}

static neap_array given_bins(operation *op, const neap_array *x, const neap_array *edges) {
  operation_use(op, edges);
  map_check_devices(op, x->buffer->device, edges->buffer->device);
  if (edges->ndim != 1 || edges->size < 2 || edges->size > INT32_MAX)
    operation_refuse(op, "the edges must be a vector of 2 to %d values, not shape %s", INT32_MAX,
                     SHAPE_TEXT(edges));
  return map_copy(op, edges, edges->dtype);
}

/* As in NumPy, the caller's own edges may repeat, unless the bins are to be divided by widths. */
static neap_array edges_of(operation *op, const neap_array *x, const neap_bins *bins,
                           bool needs_widths) {
  operation_use(op, x);
  neap_array edges = bins->edges ? given_bins(op, x, bins->edges) : equal_bins(op, x, bins);
  if (bins->edges && !needs_widths) {
    require_ascending(op, &edges);
  } else if (!op->status) {
    neap_array lower = part(&edges, 0, edges.size - 1), upper = part(&edges, 1, edges.size - 1);
    record_check(op, FAULT_BIN_WIDTH, &lower, OF(upper));
  }
  return edges;
}

neap_status neap_histogram_bin_edges(const neap_array *x, const neap_bins *bins, neap_array **out) {
  operation op;
  operation_begin(&op, x->context, "histogram_bin_edges");
  neap_array edges = edges_of(&op, x, bins, false);
  return operation_return(&op, &edges, out);
}

/* ---- Histograms ---- */

static neap_dtype widest_of_kind(neap_dtype dtype) {
  if (dtype_is_float(dtype)) return NEAP_FLOAT64;
  return dtype == NEAP_UINT64 ? NEAP_UINT64 : NEAP_INT64;
}

/* Then no type holds both exactly. */
static bool have_mixed_signs(const neap_array *x, const neap_array *edges) {
  return dtype_is_integer(x->dtype) && dtype_is_integer(edges->dtype) &&
         map_rounding_loses_order(x->dtype, edges->dtype);
}

static neap_array count_between(operation *op, const neap_array *x, const neap_array *edges) {
  neap_dtype common = dtype_promote(x->dtype, edges->dtype);
  bool single = dtype_is_float(common) && common != NEAP_FLOAT64;
  neap_array bounds = map_contiguous(op, edges, single ? NEAP_FLOAT32 : widest_of_kind(common));
  neap_array values = dtype_is_narrow(x->dtype) && !single ? map_copy(op, x, NEAP_FLOAT32) : *x;
  return count_in_bins(op, &values, &bounds, edges->size - 1);
}

static neap_array weigh_between(operation *op, const neap_array *x, const neap_array *edges,
                                const neap_array *weights) {
  int64_t bins = edges->size - 1;
  neap_dtype common = dtype_promote(x->dtype, edges->dtype);
  bool mixed = have_mixed_signs(x, edges);
  neap_array values = map_contiguous(op, x, mixed ? x->dtype : common);
  neap_array bounds = map_contiguous(op, edges, mixed ? edges->dtype : common);
  neap_array lower = part(&bounds, 0, bins), top = bounds;
  top.offset += bins;
  if (!op->status) view_remove_axis(&top, 0);
  neap_array after = search_sorted(op, &lower, &values, true);
  neap_array bin = MAP(op, OP_SUBTRACT, OF(after), value_integer(1));
  neap_array inside = MAP(op, OP_LE, OF(values), OF(top));
  neap_array ids = MAP(op, OP_MULTIPLY, OF(bin), OF(inside));
  neap_array sums = weigh_in_bins(op, &ids, weights, widest_of_kind(weights->dtype), bins);
  return dtype_is_float(weights->dtype) ? map_contiguous(op, &sums, weights->dtype) : sums;
}

static neap_array as_density(operation *op, const neap_array *counts, const neap_array *edges) {
  neap_array ends = dtype_is_float(edges->dtype) ? *edges : map_copy(op, edges, NEAP_FLOAT64);
  neap_array lower = part(&ends, 0, counts->size), upper = part(&ends, 1, counts->size);
  neap_array widths = MAP(op, OP_SUBTRACT, OF(upper), OF(lower));
  neap_array amounts = map_contiguous(op, counts, NEAP_FLOAT64);
  neap_array total = reduce_vector(op, REDUCER_SUM, &amounts);
  neap_array heights = MAP(op, OP_DIVIDE, OF(amounts), OF(widths));
  return MAP(op, OP_DIVIDE, OF(heights), OF(total));
}

neap_status neap_histogram(const neap_array *x, const neap_bins *bins, const neap_array *weights,
                           bool density, neap_array *out[2]) {
  operation op;
  operation_begin(&op, x->context, "histogram");
  if (weights) check_weights(&op, x, weights);
  neap_array edges = edges_of(&op, x, bins, density);
  if (op.status) return operation_end(&op);
  neap_array ones;
  if (!weights && have_mixed_signs(x, &edges)) {
    ones = operation_array(&op, NEAP_INT64, x->ndim, x->shape, x->buffer->device);
    record_copy(&op, &ones, value_integer(1));
    weights = &ones;
  }
  neap_array counts =
      weights ? weigh_between(&op, x, &edges, weights) : count_between(&op, x, &edges);
  if (density) counts = as_density(&op, &counts, &edges);
  return operation_return_all(&op, 2, (neap_array[]){counts, edges}, out);
}
