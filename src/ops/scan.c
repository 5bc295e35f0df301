/* Running sums and products. */
#include "ops/order.h"
#include "record/map.h"
#include "record/view.h"

neap_array scan_lines(operation *op, const neap_array *x, int axis) {
  int64_t shape[] = {1, x->shape[axis], 1};
  for (int i = 0; i < x->ndim; i++)
    if (i != axis) shape[i < axis ? 0 : 2] *= x->shape[i];
  return view_reshape(op, x, COUNT_OF(shape), shape);
}

static neap_dtype total_type(neap_dtype dtype) {
  if (dtype_is_float(dtype)) return dtype;
  return dtype_table[dtype].kind == KIND_UNSIGNED ? NEAP_UINT64 : NEAP_INT64;
}

neap_array scan_along(operation *op, call_id call, const neap_array *x, int axis) {
  neap_array out = operation_array(op, total_type(x->dtype), x->ndim, x->shape, x->buffer->device);
  if (op->status || out.size == 0) return out;
  neap_array totals = scan_lines(op, &out, axis), values = scan_lines(op, x, axis);
  record_argument arguments[] = {{OPERAND_WRITE, &totals, 0}, {OPERAND_READ, &values, 0}};
  record_call(op, call, x->buffer->device, COUNT_OF(arguments), arguments);
  return out;
}

static neap_array after_initial(operation *op, const neap_array *totals, int axis, int initial) {
  neap_array longer = *totals;
  longer.shape[axis]++;
  longer = operation_array(op, longer.dtype, longer.ndim, longer.shape, longer.buffer->device);
  if (op->status) return longer;
  neap_array first = longer, rest = longer;
  first.shape[axis] = 1;
  rest.shape[axis]--;
  rest.offset += rest.strides[axis];
  array_update_size(&first);
  array_update_size(&rest);
  record_copy(op, &first, value_integer(initial));
  record_copy(op, &rest, value_array(totals));
  return longer;
}

static neap_status accumulate(call_id call, const neap_array *x, const int64_t *given_axis,
                              neap_dtype dtype, bool include_initial, neap_array **out) {
  operation op;
  operation_begin(&op, x->context, call == CALL_CUMSUM ? "cumsum" : "cumprod");
  bool converts = dtype != NEAP_DTYPE_DEFAULT;
  if (!operation_use(&op, x) || (converts && !operation_check_dtype(&op, dtype)))
    return operation_end(&op);
  neap_array values = converts ? map_contiguous(&op, x, dtype) : *x;
  if (!given_axis || x->ndim == 0) values = view_reshape(&op, &values, 1, &x->size);
  int axis = given_axis ? operation_axis(&op, *given_axis, values.ndim) : 0;
  neap_array totals = scan_along(&op, call, &values, axis);
  if (converts) totals = map_contiguous(&op, &totals, dtype);
  if (include_initial) totals = after_initial(&op, &totals, axis, call == CALL_CUMPROD);
  return operation_return(&op, &totals, out);
}

neap_status neap_cumsum(const neap_array *x, const int64_t *axis, neap_dtype dtype,
                        bool include_initial, neap_array **out) {
  return accumulate(CALL_CUMSUM, x, axis, dtype, include_initial, out);
}

neap_status neap_cumprod(const neap_array *x, const int64_t *axis, neap_dtype dtype,
                         bool include_initial, neap_array **out) {
  return accumulate(CALL_CUMPROD, x, axis, dtype, include_initial, out);
}
