/* Loads and stores. A store is checked and rounded as by store_check and dtype_encode. */
#include "loader/translate/statements.h"

loop_type element_type(neap_dtype dtype) {
  return dtype == NEAP_BOOL ? LOOP_BOOL : dtype_is_float(dtype) ? LOOP_FLOAT : LOOP_INT;
}

const value *element_load(translator *t, const value *element) {
  return scalar_of(t, view_load(t, element));
}

loop_value element_map(translator *t, int op, neap_dtype type, const loop_value *in) {
  static const bool compares[OP_COUNT] = {
#define OP(id, name, arity, rule, ...) [OP_##id] = RULE_##rule == RULE_COMPARE,
#define MATH(...)
#include "kernels/ops.def"
  };
  return emit(t, (loop_instruction){LOOP_MAP, compares[op] ? LOOP_BOOL : element_type(type),
                                    .number = loop_routine(ROUTINE_MAP, op, type),
                                    .operands = {in[0], in[1], in[2]}});
}

/* A boolean counts as 0 or 1. */
static const value *as_number(translator *t, const value *v) {
  if (!(v->types & TYPE_BOOLEAN)) return scalar_number(t, v);
  loop_value is_true = scalar_has_tag(t, v, LOOP_TAG_TRUE);
  loop_value is_boolean = BINARY(t, OR, is_true, scalar_has_tag(t, v, LOOP_TAG_FALSE));
  const value *bit =
      scalar_integer(t, emit_select(t, is_true, emit_integer(t, 1), emit_integer(t, 0)));
  return v->types == TYPE_BOOLEAN ? bit : scalar_number(t, scalar_select(t, is_boolean, bit, v));
}

static loop_value encode_truth(translator *t, const value *v) {
  if (v->types == TYPE_BOOLEAN) return scalar_truth(t, v);
  return UNARY(t, NOT, BINARY(t, FEQ, scalar_as_float(t, as_number(t, v)), emit_float(t, 0)));
}

/* An integer on its way to a narrower float must not be rounded twice. */
static loop_value encode_float(translator *t, neap_dtype dtype, const value *x) {
  if (dtype == NEAP_FLOAT64 || !(x->types & TYPE_INTEGER)) return scalar_as_float(t, x);
  loop_value whole = UNARY(t, TO_FLOAT, UNARY(t, TO_ODD, x->parts[PART_INTEGER]));
  return emit_select(t, scalar_has_tag(t, x, LOOP_TAG_INTEGER), whole, x->parts[PART_FLOAT]);
}

static loop_value encode_integer(translator *t, neap_dtype dtype, const value *x) {
  static const struct {
    int64_t lowest;
    uint64_t highest;
  } ranges[] = {
#define RANGE(id, name, T, kind, digits, ...)                                                      \
  [NEAP_##id] = {DTYPE_LOWEST(kind, digits), DTYPE_HIGHEST(kind, digits)},
      DTYPE_INTEGERS(RANGE, )};
  loop_value n = scalar_as_integer(t, x), lowest = emit_integer(t, ranges[dtype].lowest);
  if (dtype == NEAP_UINT64) /* an integer is taken by its bits */
    exit_if(t, BINARY(t, AND, scalar_has_tag(t, x, LOOP_TAG_FLOAT), BINARY(t, LT, n, lowest)),
            REASON_CHECKED);
  else if (dtype != NEAP_INT64)
    exit_if(t,
            BINARY(t, UNSIGNED_LT,
                   emit_integer(t, (int64_t)ranges[dtype].highest - ranges[dtype].lowest),
                   BINARY(t, SUB, n, lowest)),
            REASON_CHECKED);
  return n;
}

loop_value element_encode(translator *t, neap_dtype dtype, const value *v) {
  if (dtype == NEAP_BOOL) return encode_truth(t, v);
  return (dtype_is_float(dtype) ? encode_float : encode_integer)(t, dtype, as_number(t, v));
}

loop_value element_round(translator *t, neap_dtype dtype, const value *v) {
  loop_value encoded = element_encode(t, dtype, v);
  return dtype == NEAP_FLOAT32 ? element_map(t, OP_COPY, dtype, (loop_value[]){encoded, 0, 0})
                               : encoded;
}

void element_store(translator *t, const value *element, const value *v) {
  if (element->is_read_only || array_is_temporary(t, element)) exit_now(t, REASON_CHECKED);
  loop_value encoded = element_encode(t, element->dtype, v);
  exit_expect_effect(t);
  view_store(t, element, encoded);
  exit_note_effect(t);
}
