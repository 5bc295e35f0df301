/* Complex statements. A complex term is a *pair* of real ones, so it fuses as they do, and what an
 * operation makes of them is its expansion, as on the tape (ir/expansion.h). Only the code that
 * asks for pairs gets one; to the rest a complex value is an exit, or a reason to use a template.
 */
#include "loader/translate/statements.h"

/* ---- Pairs ---- */

const value *view_part(translator *t, const value *z, int part) {
  if (!dtype_is_complex(z->dtype)) return z;
  value view = *z;
  loop_value two = emit_integer(t, COMPLEX_PARTS);
  view.dtype = (uint8_t)dtype_of_parts(z->dtype);
  view.is_view = false;
  view.parts[PART_IS_WHOLE] = emit_integer(t, false);
  view.parts[PART_OFFSET] =
      BINARY(t, ADD, BINARY(t, MUL, z->parts[PART_OFFSET], two), emit_integer(t, part));
  for (int axis = 0; axis < z->ndim; axis++)
    view.parts[PART_AXES + 2 * axis + 1] = BINARY(t, MUL, array_stride(z, axis), two);
  return value_new(t, view);
}

term *pair_new(translator *t, neap_dtype dtype, term *real, term *imaginary, const shape *as) {
  neap_dtype part = dtype_of_parts(dtype);
  return term_new(t, (term){TERM_PAIR, dtype, *as, real->is_on_gpu || imaginary->is_on_gpu,
                            .operands = {term_cast(t, real, part), term_cast(t, imaginary, part)}});
}

term *pair_part(translator *t, term *pair, int part) {
  if (pair->forced && pair->shape.ndim) return term_of_array(t, view_part(t, pair->forced, part));
  term *own = pair->operands[part];
  if (own->is_on_gpu != pair->is_on_gpu) { /* one made of numbers has no device of its own */
    own = term_new(t, *own);
    own->is_on_gpu = pair->is_on_gpu;
  }
  return shape_is_same(&own->shape, &pair->shape) ? own : term_as_new(t, own, &pair->shape);
}

/* Of a number, it has the number and 0. */
static term *pair_of_box(translator *t, const value *z) {
  neap_dtype part = dtype_of_parts(z->dtype);
  term *pair = pair_new(t, z->dtype, term_of_scalar(t, part, scalar_as_float(t, box_number(t, z))),
                        term_of_scalar(t, part, z->parts[PART_IMAGINARY]), &(shape){0});
  pair->is_on_gpu = z->is_on_gpu;
  return pair;
}

static loop_value is_plain(translator *t, const value *box) {
  return BINARY(t, EQ, box->parts[PART_BOX], emit_integer(t, 0));
}

term *pair_or_term_of(translator *t, const value *v) {
  if (!value_holds_complex(v)) return term_of(t, v);
  if (v->kind == VALUE_FORMULA) return v->term;
  if (v->may_be_plain) exit_if(t, is_plain(t, v), REASON_MIXED_KINDS);
  if (v->kind == VALUE_BOXED) return pair_of_box(t, v);
  shape of = shape_of(v);
  term *pair = pair_new(t, v->dtype, term_of_array(t, view_part(t, v, REAL_PART)),
                        term_of_array(t, view_part(t, v, IMAGINARY_PART)), &of);
  pair->forced = v;
  return pair;
}

static term *zero(translator *t) {
  return term_of_scalar(t, NEAP_FLOAT64, emit_float(t, 0));
}

static bool is_number(const value *v) {
  return v->kind == VALUE_SCALAR || (v->may_be_plain && !value_holds_complex(v));
}

static term *number_as(translator *t, neap_dtype dtype, const value *v) {
  return term_of_scalar(t, dtype, element_round(t, dtype, box_number(t, v)));
}

term *pair_to_store(translator *t, neap_dtype dtype, const value *v) {
  term *source = is_number(v)      ? number_as(t, dtype_of_parts(dtype), v)
                 : v->may_be_plain ? pair_of_box(t, v)
                                   : pair_or_term_of(t, v);
  if (source->kind != TERM_PAIR) return pair_new(t, dtype, source, zero(t), &source->shape);
  return pair_new(t, dtype, pair_part(t, source, REAL_PART), pair_part(t, source, IMAGINARY_PART),
                  &source->shape);
}

const value *complex_field(translator *t, const value *z, int part) {
  statement_begin(t);
  term *pair = pair_or_term_of(t, z);
  if (!t->is_reachable) return scalar_nil(t);
  if (pair->shape.ndim) return view_part(t, term_force(t, pair), part);
  return term_result(t, pair_part(t, pair, part));
}

/* The parts share their offsets. */
const value *complex_pick(translator *t, const value *z, const pickers *key) {
  term *real = pick_term(t, view_part(t, z, REAL_PART), key);
  if (!t->is_reachable) return scalar_nil(t);
  value next = *real->view;
  next.parts[PART_OFFSET] = BINARY(t, ADD, next.parts[PART_OFFSET], emit_integer(t, 1));
  term *imaginary = term_new(t, *real);
  imaginary->view = value_new(t, next);
  term *pair = pair_new(t, z->dtype, real, imaginary, &real->shape);
  if (!pair->shape.ndim) return term_result(t, pair);
  value copy = *term_force(t, pair);
  copy.is_copy = true;
  return value_new(t, copy);
}

/* ---- Operations ---- */

typedef struct application {
  const value *const *operands;
  int count;
  term *terms[OP_MAX_ARITY]; /* NULL for a number */
  shape shape;
  bool is_on_gpu;
} application;

static void read_operand(translator *t, application *a, int n, term *array, bool *has_device) {
  a->terms[n] = array;
  bool is_on_gpu = array ? array->is_on_gpu : a->operands[n]->is_on_gpu;
  if (array) shape_broadcast(t, &a->shape, &array->shape);
  if (!value_is_array(a->operands[n])) return;
  if (*has_device && is_on_gpu != a->is_on_gpu) exit_now(t, REASON_CHECKED);
  a->is_on_gpu = is_on_gpu;
  *has_device = true;
}

const value *complex_call(translator *t, const call *call, int variant) {
  (void)variant;
  if (call->count != COMPLEX_PARTS) return exit_now(t, REASON_OPTIONS);
  application a = {call->arguments, COMPLEX_PARTS, .is_on_gpu = t->site->defaults_to_gpu};
  bool has_device = false;
  for (int n = 0; n < COMPLEX_PARTS; n++) {
    const value *v = a.operands[n];
    if (!is_number(v) && !value_is_array(v)) return exit_now(t, REASON_OPTIONS);
    if (v->may_be_plain && v->is_on_gpu != t->site->defaults_to_gpu) term_of(t, v);
    read_operand(t, &a, n, is_number(v) ? NULL : term_of(t, v), &has_device);
    if (!a.terms[n]) a.terms[n] = number_as(t, NEAP_FLOAT64, v);
    if (a.terms[n]->dtype == NEAP_FLOAT32) return exit_now(t, REASON_OPTIONS);
  }
  term *pair = pair_new(t, NEAP_COMPLEX128, a.terms[0], a.terms[1], &a.shape);
  pair->is_on_gpu = a.is_on_gpu;
  return term_result(t, pair);
}

static neap_dtype find_type(const application *a, const neap_op *op) {
  loop_operand kinds[OP_MAX_ARITY];
  for (int n = 0; n < a->count; n++)
    kinds[n] = a->terms[n] ? (loop_operand){a->terms[n]->dtype, .number.kind = NEAP_ARRAY}
                           : (loop_operand){.number.kind = NEAP_REAL};
  return neap_loop_computing_type(op, kinds);
}

/* An exponent that stays the same number gives a short expansion, and so is guarded. */
static expansion_hint find_hint(translator *t, const application *a, const neap_op *op) {
  expansion_hint hint = {.is_real = a->count > 1 && !value_holds_complex(a->operands[1])};
  if (op->id != OP_POWER || a->terms[1]) return hint;
  loop_value exponent = UNARY(t, TO_BITS, scalar_as_float(t, a->operands[1]));
  int64_t bits;
  if (!emit_sample(t, exponent, &bits)) return (expansion_hint){.is_real = true, .varies = true};
  emit_assume_equal(t, exponent, emit_integer(t, bits));
  return (expansion_hint){true, true, .number = double_from_bits(bits)};
}

typedef struct expanding {
  const application *of;
  expansion code;
  term *terms[EXPANSION_MOST_VALUES]; /* NULL until one is wanted */
} expanding;

/* A number is rounded to `type`, which is what its reader computes in. */
static term *expand(translator *t, expanding *self, int number, neap_dtype type) {
  const expansion_step *step = &self->code.steps[number];
  if (self->terms[number]) return self->terms[number];
  if (number < EXPANSION_INPUTS) {
    int operand = number / COMPLEX_PARTS, part = number % COMPLEX_PARTS;
    term *whole = self->of->terms[operand];
    if (whole && whole->kind == TERM_PAIR) return self->terms[number] = pair_part(t, whole, part);
    return part ? zero(t) : whole ? whole : number_as(t, type, self->of->operands[operand]);
  }
  if (step->op == EXPANSION_CONSTANT)
    return number_as(t, type, scalar_float(t, emit_float(t, step->constant)));
  const neap_op *op = neap_loop_op(step->op);
  term *in[OP_MAX_ARITY] = {0};
  for (int n = 0; n < op->arity; n++)
    in[n] = expand(t, self, step->in[n], op->rule == RULE_CHOICE && !n ? NEAP_BOOL : step->type);
  t->load.operations++; /* the tape records each step */
  return self->terms[number] = term_map(t, op, step->type, in);
}

/* On the CPU each elementary step is a sweep of its own, and would work the operands out again. */
static void force_if_reused(translator *t, const expanding *self) {
  bool has_sweeps = false;
  for (int number = EXPANSION_INPUTS; number < self->code.count; number++) {
    int op = self->code.steps[number].op;
    has_sweeps |= op != EXPANSION_CONSTANT && op_is_elementary((op_id)op);
  }
  for (int n = 0; n < self->of->count && has_sweeps && !t->runs_on_gpu; n++)
    if (self->of->terms[n] && self->of->terms[n]->shape.ndim) term_force(t, self->of->terms[n]);
}

static const value *apply_expansion(translator *t, const application *a, const neap_op *op) {
  neap_dtype type = find_type(a, op), part = dtype_of_parts(type);
  expanding *self = chunk_allocate(&t->scratch, 1, sizeof *self);
  self->of = a;
  if (!dtype_is_complex(type) || !neap_loop_expand(&self->code, op, type, find_hint(t, a, op)))
    exit_now(t, REASON_COMPLEX);
  if (!t->is_reachable) return scalar_nil(t);
  force_if_reused(t, self);
  const int *results = self->code.results;
  term *made = expand(t, self, results[REAL_PART], part);
  made = results[IMAGINARY_PART] == EXPANSION_NONE
             ? term_as_new(t, made, &a->shape)
             : pair_new(t, type, made, expand(t, self, results[IMAGINARY_PART], part), &a->shape);
  made->is_on_gpu = a->is_on_gpu;
  return term_result(t, made);
}

/* A total that starts as `0` is that number until its first complex term. It counts as the complex
 * one with its value wherever that changes nothing: beside numbers and complex128, and unless it is
 * a divisor or an exponent. */
static bool may_stay_plain(const application *a, const neap_op *op, vm_opcode lua, int operand) {
  bool holds = lua != VM_MOVE && (!operand || (op->id != OP_DIVIDE && op->id != OP_POWER));
  for (int n = 0; n < a->count; n++) {
    const value *v = a->operands[n];
    holds &= v->kind == VALUE_SCALAR ||
             (v->kind == VALUE_FORMULA ? v->term->dtype : v->dtype) == NEAP_COMPLEX128;
  }
  return holds;
}

const value *complex_apply(translator *t, const neap_op *op, const value *const *operands,
                           vm_opcode lua) {
  application a = {operands, op->arity, .is_on_gpu = false};
  bool has_device = false;
  loop_value is_complex = emit_constant(t, LOOP_BOOL, false);
  for (int n = 0; n < a.count; n++) {
    const value *v = operands[n];
    bool is_either = v->may_be_plain && may_stay_plain(&a, op, lua, n);
    term *array = v->kind == VALUE_SCALAR ? NULL
                  : is_either             ? pair_of_box(t, v)
                                          : pair_or_term_of(t, v);
    read_operand(t, &a, n, array, &has_device);
    if (!value_holds_complex(v)) continue;
    is_complex = is_either ? BINARY(t, OR, is_complex, UNARY(t, NOT, is_plain(t, v)))
                           : emit_constant(t, LOOP_BOOL, true);
  }
  const value *result = apply_expansion(t, &a, op);
  int64_t always;
  if (!t->is_reachable || (emit_is_constant(t, is_complex, &always) && always)) return result;
  return box_if(t, is_complex, result,
                scalar_arithmetic(t, lua, box_number(t, operands[0]), box_number(t, operands[1])));
}
