/* Calls of neap's own functions and methods. The elementwise ones and those with a row here take
 * extents that vary, and serve any size. All else goes by its template; see templates.h. */
#include "loader/translate/statements.h"

#include <string.h>

/* ---- Options ---- */

int64_t options_read_integer(translator *t, const value *given) {
  loop_value n = scalar_as_integer(t, given);
  int64_t sample;
  if (!emit_sample(t, n, &sample)) exit_now(t, REASON_OPTIONS);
  emit_assume_equal(t, n, emit_integer(t, sample));
  return sample;
}

static void read_axis(translator *t, const value *given, int ndim, options *out) {
  int64_t axis = options_read_integer(t, given);
  if (axis < 0) axis += ndim + 1;
  bool is_valid = axis >= 1 && axis <= ndim && !out->has_axes;
  if (!is_valid) exit_now(t, REASON_OPTIONS);
  out->axes = is_valid ? 1U << (axis - 1) : 0;
  out->has_axes = true;
}

static void read_dtype(translator *t, const value *given, neap_dtype *out) {
  int name = string_known(t, given);
  neap_dtype found = 0;
  while (name >= 0 && found < NEAP_DTYPE_COUNT &&
         !code_name_is(string_text(t, name), neap_dtype_name(found)))
    found++;
  if (name < 0 || found == NEAP_DTYPE_COUNT || dtype_is_complex(found) ||
      *out != NEAP_DTYPE_DEFAULT)
    exit_now(t, REASON_OPTIONS);
  if (t->is_reachable) *out = found;
}

static void read_fields(translator *t, const value *table, int ndim, options *out) {
  for (int n = 0; n < t->slots.count; n++) {
    slot item = t->slots.items[n];
    const value *v = item.table == table->maker && item.has_name ? slot_get(t, n) : NULL;
    if (!v || v->types == TYPE_NIL) continue;
    chunk_bytes name = string_text(t, (int)item.key);
    int64_t tag;
    if (code_name_is(name, "dtype"))
      read_dtype(t, v, &out->dtype);
    else if (code_name_is(name, "axis"))
      read_axis(t, v, ndim, out);
    else if (code_name_is(name, "keepdims") && ndim && v->types == TYPE_BOOLEAN &&
             emit_is_constant(t, v->parts[PART_TAG], &tag))
      out->keeps_axes = tag == LOOP_TAG_TRUE;
    else
      exit_now(t, REASON_OPTIONS);
  }
}

options options_read(translator *t, const call *call, int first, int ndim) {
  options out = {(1U << ndim) - 1, .dtype = NEAP_DTYPE_DEFAULT};
  if (call->count > first + 1 + (ndim > 0)) exit_now(t, REASON_OPTIONS);
  for (int n = first; n < call->count; n++) {
    const value *v = call->arguments[n];
    if (table_has_only_names(t, v))
      read_fields(t, v, ndim, &out);
    else if (v->kind == VALUE_SCALAR && v->types != TYPE_NIL)
      read_axis(t, v, ndim, &out);
    else if (v->types != TYPE_NIL)
      read_dtype(t, v, &out.dtype);
  }
  return out;
}

shape options_read_shape(translator *t, const value *given) {
  if (given->kind == VALUE_SHAPE) return shape_of(given);
  const value *items[MOST_ITEMS] = {given};
  int count = given->kind == VALUE_TABLE ? table_items(t, given, items) : 1;
  if (count < 0 || count > NEAP_MAX_AXES) exit_now(t, REASON_OPTIONS);
  shape as = {.ndim = t->is_reachable ? count : 0};
  for (int axis = 0; axis < as.ndim; axis++) {
    loop_value extent = scalar_as_integer(t, items[axis]);
    exit_if(t, BINARY(t, LT, extent, emit_integer(t, 0)), REASON_CHECKED);
    as.extents[axis] = extent_intern(t, extent);
    extent_estimate(t, extent, 0);
  }
  return as;
}

/* ---- Short functions ---- */

/* The variant is the axis to index. */
static const value *line_call(translator *t, const call *call, int variant) {
  const value *x = formula_force(t, call->arguments[0]);
  if (x->kind != VALUE_ARRAY || x->ndim != 2 || call->count != 2)
    return exit_now(t, REASON_OPERAND);
  return array_line(t, x, variant, box_wait_for(t, call->arguments[1]));
}

static const value *item_call(translator *t, const call *call, int variant) {
  (void)variant;
  if (call->count > 1) return exit_now(t, REASON_CHECKED);
  const value *x = box_wait_for(t, call->arguments[0]);
  return x->kind == VALUE_SCALAR && !(x->types & TYPE_NIL) ? x : exit_now(t, REASON_OPERAND);
}

static const value *set_call(translator *t, const call *call, int variant) {
  (void)variant;
  const value *x = formula_force(t, call->arguments[0]);
  if (x->kind != VALUE_ARRAY || call->count != 2) return exit_now(t, REASON_OPERAND);
  assign(t, &(term){TERM_VIEW, x->dtype, shape_of(x), .view = x}, call->arguments[1]);
  return NULL;
}

static const value *transpose_call(translator *t, const call *call, int variant) {
  (void)variant;
  const value *x = formula_force(t, call->arguments[0]);
  return x->kind == VALUE_ARRAY && x->ndim && call->count == 1 ? array_transpose(t, x)
                                                               : exit_now(t, REASON_OPTIONS);
}

static const value *flip_call(translator *t, const call *call, int variant) {
  (void)variant;
  const value *x = formula_force(t, call->arguments[0]);
  if (x->kind != VALUE_ARRAY || !x->ndim || call->count > 2) return exit_now(t, REASON_OPTIONS);
  options how = {.axes = (1U << x->ndim) - 1};
  if (call->count > 1 && call->arguments[1]->types != TYPE_INTEGER)
    return exit_now(t, REASON_OPTIONS);
  if (call->count > 1) read_axis(t, call->arguments[1], x->ndim, &how);
  return array_flip(t, x, how.axes);
}

/* Of floats. Its template would not serve a bound or a length that varies. */
static const value *clip_call(translator *t, const call *call, int variant) {
  (void)variant;
  const value *x = call->arguments[0], *clipped = x;
  if (call->count > 3 ||
      !(x->types == TYPE_FLOAT || (value_is_array(x) && dtype_is_float(term_of(t, x)->dtype))))
    return exit_now(t, REASON_OPTIONS);
  for (int n = 1; n < call->count; n++) {
    const value *bound = call->arguments[n];
    if (bound->types == TYPE_NIL) continue;
    if (!value_is_array(bound) && (!bound->types || bound->types & ~TYPE_NUMBER))
      return exit_now(t, REASON_OPTIONS);
    clipped = operation_apply(t, neap_loop_op(n == 1 ? OP_MAXIMUM : OP_MINIMUM),
                              (const value *[OP_MAX_ARITY]){clipped, bound});
  }
  return clipped == x ? exit_now(t, REASON_OPTIONS) : clipped;
}

/* ---- The table ---- */

static const struct function_row {
  const char *name;
  array_function *translate;
  int variant;
  bool is_statement; /* rather than a view or a read */
} functions[] = {
    {"row", line_call, 0, false},
    {"col", line_call, 1, false},
    {"item", item_call, 0, false},
    {"transpose", transpose_call, 0, false},
    {"flip", flip_call, 0, true},
    {"set", set_call, 0, false},
    {"reshape", reshape_call, 0, true},
    {"sum", reduce_call, NEAP_SUM, true},
    {"mean", reduce_call, NEAP_MEAN, true},
    {"min", reduce_call, NEAP_MIN, true},
    {"max", reduce_call, NEAP_MAX, true},
    {"argmin", reduce_call, NEAP_ARGMIN, true},
    {"argmax", reduce_call, NEAP_ARGMAX, true},
    {"count_nonzero", reduce_call, NEAP_COUNT_NONZERO, true},
    {"any", reduce_call, NEAP_ANY, true},
    {"all", reduce_call, NEAP_ALL, true},
    {"prod", reduce_call, NEAP_PROD, true},
    {"nonzero", nonzero_call, false, true},
    {"flatnonzero", nonzero_call, true, true},
    {"norm", norm_call, 0, true},
    {"cumsum", scan_call, 0, true},
    {"dot", product_call, PRODUCT_DOT, true},
    {"matmul", product_call, PRODUCT_MATMUL, true},
    {"outer", product_call, PRODUCT_OUTER, true},
    {"solve", solve_call, false, true},
    {"inv", solve_call, true, true},
    {"empty", fill_call, FILL_ZEROS, true},
    {"zeros", fill_call, FILL_ZEROS, true},
    {"ones", fill_call, FILL_ONES, true},
    {"full", fill_call, FILL_GIVEN, true},
    {"empty_like", fill_like_call, FILL_ZEROS, true},
    {"zeros_like", fill_like_call, FILL_ZEROS, true},
    {"ones_like", fill_like_call, FILL_ONES, true},
    {"full_like", fill_like_call, FILL_GIVEN, true},
    {"array", array_call, 0, true},
    {"complex", complex_call, 0, true},
    {"copy", copy_call, false, true},
    {"astype", copy_call, true, true},
    {"roll", roll_call, 0, true},
    {"concatenate", join_call, false, true},
    {"stack", join_call, true, true},
    {"arange", range_call, false, true},
    {"range", range_call, true, true},
    {"clip", clip_call, 0, true},
};

static const struct function_row *find_function(const char *name) {
  for (size_t n = 0; n < sizeof functions / sizeof *functions; n++)
    if (strcmp(functions[n].name, name) == 0) return &functions[n];
  return NULL;
}

void function_note_failure(translator *t, int exits_before) {
  if (t->is_reachable || t->exits.count == exits_before) return;
  reason why = t->exits.items[t->exits.count - 1].cause.reason;
  if (why != REASON_OPTIONS && why != REASON_OPERAND && why != REASON_WIDE && why != REASON_COMPLEX)
    return;
  frame_notes(t->frame, t->frame->pc)->needs_template = true;
  translate_afresh(t);
}

const value *function_call(translator *t, const char *name, call *call) {
  const struct function_row *row = find_function(name);
  const neap_op *op = row ? NULL : neap_op_named(name);
  bool fits = op ? call->count == op->arity : row && call->count;
  for (int n = 0; row && row->is_statement && n < call->count; n++)
    fits &= !value_holds_complex(call->arguments[n]);
  if (!fits || frame_notes(t->frame, t->frame->pc)->needs_template) {
    rehearse_call(t, call, 0, 0);
    return NULL;
  }
  if (op) return operation_apply(t, op, call->arguments);
  if (row->is_statement) statement_begin(t);
  int exits = t->exits.count;
  const value *result = t->is_reachable ? row->translate(t, call, row->variant) : NULL;
  if (row->translate != set_call) function_note_failure(t, exits);
  return result;
}
