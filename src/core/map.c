#include "core/map.h"

static const char *device_name(neap_device device) {
  return device == NEAP_CUDA ? "cuda" : "cpu";
}

void map_check_devices(operation *op, neap_device a, neap_device b) {
  if (a != b)
    operation_refuse(op, "one array is on device %s and another on %s; move one with :to()",
                     device_name(a), device_name(b));
}

static void broadcast_with(operation *op, neap_spec *common, const neap_array *x) {
  neap_spec wider = *common;
  wider.ndim = x->ndim > common->ndim ? x->ndim : common->ndim;
  for (int back = 1; back <= wider.ndim; back++) {
    int64_t a = back <= common->ndim ? common->shape[common->ndim - back] : 1;
    int64_t b = back <= x->ndim ? x->shape[x->ndim - back] : 1;
    if (a != b && a != 1 && b != 1) {
      operation_refuse(op, "shapes %s and %s do not broadcast", SHAPE_TEXT(common), SHAPE_TEXT(x));
      return;
    }
    wider.shape[wider.ndim - back] = a == 1 ? b : a;
  }
  *common = wider;
}

neap_spec map_broadcast(operation *op, const neap_value *values, int count) {
  neap_spec common = {.dtype = NEAP_DTYPE_DEFAULT};
  for (int i = 0; i < count; i++) {
    if (values[i].kind != NEAP_ARRAY) continue;
    const neap_array *x = values[i].array;
    if (!array_has_shape(x, common.ndim, common.shape)) broadcast_with(op, &common, x);
    if (!x->buffer) continue;
    if (common.device) map_check_devices(op, common.device, x->buffer->device);
    common.device = x->buffer->device;
  }
  if (!common.device) common.device = operation_device(op, NEAP_DEVICE_DEFAULT);
  return common;
}

/* `mask:lt(300)` and `bytes:lt(256)` have a right answer, though the number fits no element. */
static neap_dtype comparison_type(neap_dtype common, const neap_value *inputs, int count) {
  uint64_t bits;
  for (int i = 0; i < count; i++)
    if (inputs[i].kind == NEAP_INTEGER && !dtype_encode(common, inputs[i], &bits))
      return NEAP_INT64;
  return common;
}

static neap_dtype computing_type(operation *op, const neap_op *row, const neap_value *inputs) {
  int skipped = row->rule == RULE_CHOICE;
  neap_dtype common = dtype_of_values(inputs + skipped, row->arity - skipped);
  bool mask = common == NEAP_BOOL;
  if ((row->rule == RULE_LOGIC || row->rule == RULE_SHIFT) && dtype_is_float(common))
    operation_refuse(op, "takes integers and masks, not %s", neap_dtype_name(common));
  if (row->rule == RULE_SIGNS && mask)
    operation_refuse(op, "not defined on masks; use ~, or convert with astype");
  if (row->id == OP_POWER && mask)
    operation_refuse(op, "^ is a power, and not defined on masks; their exclusive or is a ~ b");
  switch (row->rule) {
  case RULE_NUMBERS:
  case RULE_SHIFT: return mask ? NEAP_INT8 : common;
  case RULE_QUOTIENT: return dtype_is_float(common) ? common : NEAP_FLOAT64;
  case RULE_REAL: return dtype_as_float(common);
  case RULE_COMPARE: return comparison_type(common, inputs, row->arity);
  default: return common;
  }
}

static neap_array map_as(operation *op, op_id id, neap_dtype type, const neap_value *inputs) {
  neap_spec spec = map_broadcast(op, inputs, op_table[id].arity);
  neap_array out =
      operation_array(op, op_result_type(id, type), spec.ndim, spec.shape, spec.device);
  record_map(op, &out, id, type, inputs);
  return out;
}

/* int64 and uint64 promote to float64, which is exact about a negative value's order but rounds
 * large ones. So the others are compared as uint64. */
static neap_array compare_mixed_signs(operation *op, op_id id, const neap_value *inputs) {
  neap_value with_sign = inputs[inputs[0].array->dtype == NEAP_UINT64];
  neap_value zero[OP_MAX_ARITY] = {with_sign, value_integer(0)};
  neap_array negative = map_as(op, OP_LT, NEAP_INT64, zero);
  neap_array rough = map_as(op, id, NEAP_FLOAT64, inputs);
  neap_array exact = map_as(op, id, NEAP_UINT64, inputs);
  neap_value choice[] = {value_array(&negative), value_array(&rough), value_array(&exact)};
  return map_as(op, OP_WHERE, NEAP_BOOL, choice);
}

static bool is_integer_array(neap_value value) {
  return value.kind == NEAP_ARRAY && dtype_is_integer(value.array->dtype);
}

neap_array map_apply(operation *op, op_id id, const neap_value *inputs) {
  const neap_op *row = &op_table[id];
  neap_dtype type = computing_type(op, row, inputs);
  if (id >= OP_EQ && id <= OP_GE && type == NEAP_FLOAT64 && is_integer_array(inputs[0]) &&
      is_integer_array(inputs[1]))
    return compare_mixed_signs(op, id, inputs);
  if (id == OP_POWER && inputs[1].kind != NEAP_ARRAY && number_as_real(inputs[1]) == 2)
    return map_as(op, OP_MULTIPLY, type, (neap_value[OP_MAX_ARITY]){inputs[0], inputs[0]});
  if (id == OP_NEXTAFTER && dtype_is_half(type))
    id = type == NEAP_FLOAT16 ? OP_NEXT_FLOAT16 : OP_NEXT_BFLOAT16;
  return map_as(op, id, type, inputs);
}

neap_array map_copy(operation *op, const neap_array *x, neap_dtype dtype) {
  neap_array out = operation_array(op, dtype, x->ndim, x->shape, x->buffer->device);
  record_copy(op, &out, value_array(x));
  return out;
}

neap_array map_contiguous(operation *op, const neap_array *x, neap_dtype dtype) {
  return x->dtype == dtype && array_is_contiguous(x) ? *x : map_copy(op, x, dtype);
}

neap_status neap_apply(neap_context *context, const neap_op *row, const neap_value *operands,
                       neap_array **out) {
  if (!row)
    return context_fail(context, NEAP_ERROR_ARGUMENT,
                        "apply: no such operation; neap_op_at lists those that there are");
  operation op;
  operation_begin(&op, context, row->name);
  operation_use_values(&op, operands, neap_op_arity(row));
  neap_array result = map_apply(&op, row->id, operands);
  return operation_return(&op, &result, out);
}

static neap_status convert(const char *name, const neap_array *x, neap_dtype dtype,
                           neap_array **out) {
  operation op;
  operation_begin(&op, x->context, name);
  operation_use(&op, x);
  operation_check_dtype(&op, dtype);
  neap_array result = map_copy(&op, x, dtype);
  return operation_return(&op, &result, out);
}

neap_status neap_astype(const neap_array *x, neap_dtype dtype, neap_array **out) {
  return convert("astype", x, dtype == NEAP_DTYPE_DEFAULT ? x->dtype : dtype, out);
}

neap_status neap_copy(const neap_array *x, neap_array **out) {
  return convert("copy", x, x->dtype, out);
}
