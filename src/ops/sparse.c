/* Matrices of compressed rows.
 *
 * A product trusts its indices, as cuSPARSE does. So it takes only those that neap_csr_pattern has
 * made, which are in range whatever that was given, and which no handle can store into. Their
 * buffers remember the range. */
#include "base/numeric.h"
#include "record/complex.h"
#include "record/map.h"
#include <inttypes.h>

/* Leaves room for what a library adds to an index as it cuts the work into tiles. */
#define MOST_FOR_INT32 (INT32_MAX - (1 << 24))

static bool use_beside(operation *op, const neap_array *x, const neap_array *first) {
  if (operation_use(op, x)) map_check_devices(op, first->buffer->device, x->buffer->device);
  return !op->status;
}

/* ---- Patterns ---- */

static void check_indices(operation *op, const neap_array *x, const char *name) {
  if (x->ndim != 1 || !dtype_is_integer(x->dtype))
    operation_refuse(op, "the %s must be a vector of integers, not %s of shape %s", name,
                     neap_dtype_name(x->dtype), SHAPE_TEXT(x));
}

static bool check_sizes(operation *op, int64_t height, int64_t width, int64_t entries) {
  int64_t places;
  if (height < 0) return operation_refuse(op, "there must be one more start than there are rows");
  if (!operation_check_shape(op, 1, &width)) return false;
  if (!__builtin_mul_overflow(height, width, &places) && entries > places)
    operation_refuse(op, "%" PRId64 " entries are too many for shape {%" PRId64 ", %" PRId64 "}",
                     entries, height, width);
  return !op->status;
}

static neap_dtype index_type(operation *op, neap_dtype asked, int64_t largest) {
  neap_dtype least = largest <= MOST_FOR_INT32 ? NEAP_INT32 : NEAP_INT64;
  if (asked == NEAP_DTYPE_DEFAULT) return least;
  if (asked != least && asked != NEAP_INT64)
    operation_refuse(op, "the indices must be int64, or int32 for sizes up to %d", MOST_FOR_INT32);
  return asked;
}

static neap_array part_of(neap_array vector, int64_t first, int64_t count) {
  vector.offset += first * vector.strides[0];
  vector.size = vector.shape[0] = count;
  return vector;
}

/* From 0 to `most`, of what counts from 1. */
static neap_array clamped(operation *op, const neap_array *x, int64_t most) {
  neap_array raised = MAP(op, OP_MAXIMUM, value_array(x), value_integer(1));
  neap_array from_zero = MAP(op, OP_SUBTRACT, value_array(&raised), value_integer(1));
  return MAP(op, OP_MINIMUM, value_array(&from_zero), value_integer(most));
}

/* Starts that break a rule give way to some that put every entry in the first row. */
static neap_array safe_starts(operation *op, const neap_array *given, int64_t entries) {
  int64_t height = given->size - 1;
  neap_array starts = map_contiguous(op, given, NEAP_INT64);
  if (op->status) return starts;
  neap_array first = part_of(starts, 0, 1), last = part_of(starts, height, 1);
  neap_array before = part_of(starts, 0, height), after = part_of(starts, 1, height);
  record_check(op, FAULT_ROW_STARTS, &first, value_integer(1));
  record_check(op, FAULT_ROW_STARTS, &last, value_integer(entries + 1));
  record_check(op, FAULT_INTEGER_ORDER, &before, value_array(&after));

  neap_array falls = MAP(op, OP_GT, value_array(&before), value_array(&after));
  neap_array is_bad = operation_array(op, NEAP_BOOL, 1, &first.size, given->buffer->device);
  record_reduce(op, &is_bad, REDUCER_MAX, NEAP_BOOL, &falls, 1);
  neap_array begins_badly = MAP(op, OP_NE, value_array(&first), value_integer(1));
  neap_array ends_badly = MAP(op, OP_NE, value_array(&last), value_integer(entries + 1));
  is_bad = MAP(op, OP_OR, value_array(&is_bad), value_array(&begins_badly));
  is_bad = MAP(op, OP_OR, value_array(&is_bad), value_array(&ends_badly));

  neap_array rows = record_positions(op, 1, starts.shape);
  neap_array places = operation_array(op, NEAP_INT64, 1, starts.shape, given->buffer->device);
  record_copy(op, &places, value_array(&rows));
  neap_array others =
      MAP(op, OP_WHERE, value_array(&places), value_integer(entries), value_integer(0));
  starts = clamped(op, &starts, entries);
  return MAP(op, OP_WHERE, value_array(&is_bad), value_array(&others), value_array(&starts));
}

static neap_array safe_columns(operation *op, const neap_array *given, int64_t width) {
  neap_array columns = map_contiguous(op, given, NEAP_INT64);
  record_check(op, FAULT_COLUMN, &columns, value_integer(width));
  return clamped(op, &columns, width - 1);
}

neap_status neap_csr_pattern(const neap_array *starts, const neap_array *columns, int64_t width,
                             neap_dtype dtype, neap_array *out[2]) {
  operation op;
  operation_begin(&op, starts->context, "csr_pattern");
  if (!operation_use(&op, starts) || !use_beside(&op, columns, starts)) return operation_end(&op);
  /* A branch that is not taken would leave anything in them. */
  if (op.context->branch) operation_refuse(&op, "a sparse matrix cannot be made inside a branch");
  check_indices(&op, starts, "starts");
  check_indices(&op, columns, "columns");
  int64_t entries = columns->size;
  if (!check_sizes(&op, starts->size - 1, width, entries)) return operation_end(&op);
  dtype = index_type(&op, dtype, greater(starts->size, greater(width, entries)));
  if (op.status) return operation_end(&op);

  neap_array pattern[] = {safe_starts(&op, starts, entries), safe_columns(&op, columns, width)};
  for (int i = 0; i < COUNT_OF(pattern); i++) {
    pattern[i] = map_copy(&op, &pattern[i], dtype);
    pattern[i].read_only = true;
  }
  if (op.status) return operation_end(&op);
  pattern[0].buffer->starts_end = entries + 1;
  pattern[1].buffer->columns_end = width + 1;
  return operation_return_all(&op, COUNT_OF(pattern), pattern, out);
}

/* ---- Products ---- */

/* A host that has been given the address might write there. */
static bool is_as_made(const neap_array *x) {
  return x->ndim == 1 && array_is_contiguous(x) && neap_nbytes(x) == x->buffer->bytes &&
         !x->buffer->shared;
}

/* A rehearsal's stand-ins remember nothing. They are for a pattern that the binding keeps hidden.
 */
static bool has_pattern(const neap_csr *a) {
  const neap_array *starts = a->starts, *columns = a->columns;
  if (starts->context->is_rehearsal) return true;
  return is_as_made(starts) && is_as_made(columns) && starts->dtype == columns->dtype &&
         starts->buffer->starts_end - 1 == columns->size && columns->buffer->columns_end &&
         columns->buffer->columns_end - 1 == a->width;
}

static bool check_factors(operation *op, const neap_csr *a, const neap_array *x) {
  if (!has_pattern(a))
    return operation_refuse(op, "the starts, columns and width must be those of neap_csr_pattern, "
                                "and never have been shared");
  const int64_t shape[] = {a->starts->size - 1, a->width};
  if (!array_has_shape(a->values, 1, a->columns->shape))
    return operation_refuse(op, "values of shape %s do not suit %" PRId64 " entries",
                            SHAPE_TEXT(a->values), a->columns->size);
  if (x->ndim != 1 && x->ndim != 2)
    return operation_refuse(op, "a sparse matrix takes a vector or a matrix, not shape %s",
                            SHAPE_TEXT(x));
  if (x->shape[0] != a->width)
    return operation_refuse(op, "shapes %s and %s are not aligned: %" PRId64 " against %" PRId64,
                            shape_text(2, shape, (char[SHAPE_TEXT_SIZE]){0}), SHAPE_TEXT(x),
                            a->width, x->shape[0]);
  return true;
}

/* With `values` in place of a's own. */
static neap_array multiply_real(operation *op, const neap_csr *a, const neap_array *values,
                                const neap_array *x, neap_dtype dtype) {
  neap_dtype working = map_type_of_products(dtype);
  if (op->status) return operation_nothing(op);
  const int64_t shape[] = {a->starts->size - 1, x->shape[x->ndim - 1]};
  neap_array product = operation_array(op, working, x->ndim, shape, x->buffer->device);
  if (values->size == 0 || x->size == 0) {
    record_copy(op, &product, value_integer(0));
  } else {
    neap_array packed = map_contiguous(op, values, working), dense = map_contiguous(op, x, working);
    record_call(op, CALL_CSR_MATMUL,
                &(call_arguments){.arrays = {&product, &packed, a->starts, a->columns, &dense}});
  }
  return map_contiguous(op, &product, dtype);
}

/* Gives contiguous parts, and their count: a real array has only the first. */
static int split(operation *op, const neap_array *z, neap_dtype real, neap_array *parts) {
  int count = dtype_is_complex(z->dtype) ? COMPLEX_PARTS : 1;
  for (int i = 0; i < count; i++) {
    neap_array part = count == 1 ? *z : complex_part(z, i);
    parts[i] = map_contiguous(op, &part, real);
  }
  return count;
}

/* From two real products, or four if both are complex. */
static neap_array multiply_parts(operation *op, const neap_csr *a, const neap_array *x,
                                 neap_dtype dtype) {
  neap_dtype real = dtype_of_parts(dtype);
  neap_array left[COMPLEX_PARTS], right[COMPLEX_PARTS], sums[COMPLEX_PARTS] = {0};
  int left_count = split(op, a->values, real, left), right_count = split(op, x, real, right);
  for (int i = 0; i < left_count; i++)
    for (int j = 0; j < right_count; j++) {
      neap_array term = multiply_real(op, a, &left[i], &right[j], real), *sum = &sums[i ^ j];
      *sum = sum->buffer ? MAP(op, j ? OP_SUBTRACT : OP_ADD, value_array(sum), value_array(&term))
                         : term;
    }
  if (op->status) return operation_nothing(op);
  neap_array product = operation_array(op, dtype, x->ndim, sums[0].shape, x->buffer->device);
  complex_join(op, &product, value_array(&sums[REAL_PART]), value_array(&sums[IMAGINARY_PART]));
  return product;
}

neap_status neap_csr_matmul(const neap_csr *a, const neap_array *x, neap_array **out) {
  operation op;
  operation_begin(&op, x->context, "csr_matmul");
  const neap_array *const operands[] = {a->values, a->starts, a->columns, x};
  for (int i = 0; i < COUNT_OF(operands); i++) use_beside(&op, operands[i], a->values);
  if (op.status || !check_factors(&op, a, x)) return operation_end(&op);

  neap_dtype dtype = dtype_promote(a->values->dtype, x->dtype);
  neap_array product = dtype_is_complex(dtype) ? multiply_parts(&op, a, x, dtype)
                                               : multiply_real(&op, a, a->values, x, dtype);
  return operation_return(&op, &product, out);
}
