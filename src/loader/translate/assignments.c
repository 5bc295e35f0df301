/* Stores into several elements. The value is worked out first if the store could change it.
 *
 * Views that are swapped have rules of their own, in bind/stores.c. A multiple assignment copies
 * those that are waiting, as there. Any other use that those rules might refuse is left to them. */
#include "loader/translate/statements.h"

static loop_array_set sharers_of(const translator *t, loop_array_set arrays) {
  loop_array_set all = arrays;
  for (; arrays; arrays &= arrays - 1) all |= t->sharers[loop_first_array(arrays)];
  return all;
}

bool arrays_may_overlap(const translator *t, loop_array_set a, loop_array_set b) {
  return sharers_of(t, a) & b;
}

bool array_is_temporary(const translator *t, const value *x) {
  for (int n = 0; x->is_copy && n < t->state.count; n++) {
    const value *v = t->state.values[n];
    if (v && v->is_copy && v->parts[PART_ARRAY] == x->parts[PART_ARRAY] && slot_is_variable(t, n))
      return false;
  }
  return x->is_copy;
}

static bool is_same_view(const value *a, const value *b) {
  bool same = a->ndim == b->ndim;
  for (int part = 0; same && part < value_part_count(a); part++)
    same = part == PART_IS_WHOLE || a->parts[part] == b->parts[part];
  return same;
}

static void copy_waiting_views(translator *t, const value *target) {
  const frame *at = t->frame;
  for (int pc = at->pc + 1;
       vm_is_store(vm_op(at->f->code[pc - 1])) && vm_is_store(vm_op(at->f->code[pc])); pc++) {
    int reg = vm_c(at->f->code[pc]);
    const value *v = vm_k(at->f->code[pc]) ? NULL : register_get(t, reg);
    if (!v || v->kind != VALUE_ARRAY || !arrays_may_overlap(t, target->arrays, v->arrays)) continue;
    /* The next store may be a statement of its own, which looks the same. */
    if (!at->f->lines || code_local(at->f, pc, reg)) continue;
    if (!v->ndim || v->arrays != target->arrays ||
        v->parts[PART_ARRAY] != target->parts[PART_ARRAY])
      exit_give_up(t, REASON_SWAP);
    term *waiting = term_of(t, v);
    register_set(t, reg, term_copy(t, waiting, &waiting->shape));
  }
}

static bool is_bracket_view(const value *v) {
  return v->kind == VALUE_ARRAY && v->is_view;
}

/* The first store into an array settles the views of it that were taken before the loop. */
static void leave_if_view_waits(translator *t, const value *target, const value *v) {
  int at_risk = UNUSED_VIEW_WAITS | (is_bracket_view(v) ? USED_VIEW_WAITS : 0), waiting = 0;
  for (loop_array_set arrays = target->arrays; arrays; arrays &= arrays - 1) {
    int number = t->out->array_fetches[loop_first_array(arrays)];
    if (number < 0) continue;
    t->fetches[number].waiting |= at_risk;
    waiting |= t->fetches[number].seen.waiting;
  }
  if (!(waiting & at_risk)) return;
  t->out->has_waiting_view = true;
  exit_now(t, REASON_CHECKED);
}

/* After `kept = m[i]; m[i] = m[j]`, it is an error to store `kept`. See exits.c. */
static void mark_overwritten_views(translator *t, const value *target, const value *v) {
  if (!is_bracket_view(v) || is_same_view(target, v)) return;
  for (int n = 0; n < t->state.count; n++) {
    const value *kept = t->state.values[n];
    if (!kept || kept == target || !is_bracket_view(kept) || !is_same_view(kept, target)) continue;
    value marked = *kept;
    marked.is_overwritten = true;
    slot_set(t, n, value_new(t, marked));
  }
}

static void check_swaps(translator *t, const value *target, const value *v) {
  bool is_stale_view = is_bracket_view(v) && v->born != t->state.assignment &&
                       arrays_may_overlap(t, t->arrays_assigned, v->arrays);
  if (is_stale_view) exit_give_up(t, REASON_SWAP);
  t->is_stale |= (target->arrays & ~t->arrays_assigned) != 0;
  t->arrays_assigned |= target->arrays;
  t->state.assignment = ++t->assignment_count;
  copy_waiting_views(t, target);
  mark_overwritten_views(t, target, v);
}

static term *source_term(translator *t, const term *target, const value *v) {
  if (dtype_is_complex(target->dtype)) {
    term *pair = pair_to_store(t, target->dtype, v);
    shape_fit(t, &target->shape, &pair->shape);
    return pair;
  }
  if (v->kind == VALUE_SCALAR)
    return term_of_scalar(t, target->dtype, element_encode(t, target->dtype, v));
  if (v->may_be_plain && (target->dtype == NEAP_FLOAT64 || target->dtype == v->dtype))
    return source_term(t, target, box_read(t, v));
  bool is_list = v->kind == VALUE_TABLE;
  term *source = term_of(t, v);
  if (!dtype_is_compiled(target->dtype) || (is_list && target->dtype != NEAP_FLOAT64))
    exit_now(t, REASON_DTYPE);
  if (dtype_is_float(source->dtype) && dtype_is_integer(target->dtype)) exit_now(t, REASON_CHECKED);
  shape_fit(t, &target->shape, &source->shape);
  return term_cast(t, source, target->dtype);
}

/* ---- Overlap ---- */

/* The offset of its highest element, or its lowest. */
static loop_value far_end(translator *t, const value *x, bool is_highest) {
  loop_value offset = x->parts[PART_OFFSET], zero = emit_integer(t, 0);
  for (int axis = 0; axis < x->ndim; axis++) {
    loop_value last = BINARY(t, SUB, array_extent(x, axis), emit_integer(t, 1));
    loop_value reach = BINARY(t, MUL, last, array_stride(x, axis));
    offset =
        BINARY(t, ADD, offset, emit_pure(t, is_highest ? LOOP_GREATEST : LOOP_LEAST, reach, zero));
  }
  return offset;
}

/* As two columns of a matrix are: vectors that start less than their one stride apart. */
static loop_value are_interleaved(translator *t, const value *a, const value *b) {
  if (a->ndim != 1 || b->ndim != 1 || array_stride(a, 0) != array_stride(b, 0))
    return emit_constant(t, LOOP_BOOL, false);
  loop_value x = a->parts[PART_OFFSET], y = b->parts[PART_OFFSET];
  loop_value gap = BINARY(t, GREATEST, BINARY(t, SUB, x, y), BINARY(t, SUB, y, x));
  return BINARY(t, LT, gap, array_stride(a, 0));
}

static bool is_repeated(translator *t, const shape *of, const shape *over) {
  int axes = 0;
  for (int axis = 0; axis < of->ndim; axis++) axes += !extent_is_one(t, of->extents[axis]);
  for (int axis = 0; axis < over->ndim; axis++) axes -= !extent_is_one(t, over->extents[axis]);
  return axes < 0;
}

/* Whether storing into the target may change an element that a later one is worked out from. What
 * is small enough to be repeated is copied instead. */
static loop_value may_clobber(translator *t, const term *target, term *source) {
  loop_value risk = emit_constant(t, LOOP_BOOL, false);
  if (source->visitor == target || (source->kind == TERM_SCALAR && !source->forced)) return risk;
  source->visitor = target;
  for (int n = 0; n < OP_MAX_ARITY && source->operands[n] && !source->forced; n++)
    risk = BINARY(t, OR, risk, may_clobber(t, target, source->operands[n]));
  const value *from = source->forced ? source->forced : source->view, *to = target->view;
  if (!from || !arrays_may_overlap(t, to->arrays, from->arrays)) return risk;
  bool are_plain = !target->operands[0] && (source->forced || !source->operands[0]);
  const value *first = view_part(t, to, REAL_PART), *last = view_part(t, to, IMAGINARY_PART);
  if (are_plain && (is_same_view(from, first) || is_same_view(from, last))) return risk;
  if (is_repeated(t, &source->shape, &target->shape)) {
    source->forced = term_copy(t, source, &source->shape);
    return risk;
  }
  if (!are_plain || from->parts[PART_ARRAY] != to->parts[PART_ARRAY])
    return emit_constant(t, LOOP_BOOL, true);
  loop_value meet = BINARY(t, AND, BINARY(t, LE, far_end(t, from, false), far_end(t, last, true)),
                           BINARY(t, LE, far_end(t, first, false), far_end(t, from, true)));
  if (first == last) meet = BINARY(t, AND, meet, UNARY(t, NOT, are_interleaved(t, from, to)));
  return BINARY(t, OR, risk, meet);
}

/* Two rows of one matrix are taken to be apart, until they are found not to be. */
static term *safe_source(translator *t, const term *target, term *source) {
  loop_value risk = may_clobber(t, term_new(t, *target), source);
  int64_t is_risky;
  if (emit_sample(t, risk, &is_risky)) {
    if (!is_risky) emit_assume(t, UNARY(t, NOT, risk));
  } else {
    is_risky = exit_count_doubts(t);
    if (!is_risky) exit_if(t, risk, REASON_OVERLAP);
  }
  return is_risky ? pair_or_term_of(t, term_copy(t, source, &source->shape)) : source;
}

static void scatter(translator *t, const term *target, term *source) {
  int ndim = target->view->ndim;
  sweep over = sweep_open(t, &target->shape, target->never_repeats ? LOOP_INDEPENDENT : 0);
  value element = view_at(t, target->view, ndim, over.index);
  element.parts[PART_OFFSET] = BINARY(t, ADD, element.parts[PART_OFFSET],
                                      term_element(t, target->operands[0], ndim, over.index));
  view_store(t, &element, term_element(t, source, ndim, over.index));
  sweep_close(t, &over);
}

void assign(translator *t, const term *target, const value *v) {
  statement_begin(t);
  const value *view = target->view;
  if (!t->is_reachable || view->is_read_only || array_is_temporary(t, view))
    exit_now(t, REASON_CHECKED);
  if (t->is_reachable) leave_if_view_waits(t, view, v);
  term *source = t->is_reachable ? source_term(t, target, v) : NULL, *moves = target->operands[0];
  if (!t->is_reachable) return;
  check_swaps(t, view, v);
  formulas_force(t, t->frame->pc + 1);
  source = safe_source(t, target, source);
  if (moves)
    scatter(t, target, source);
  else
    view_assign(t, view, source);
  exit_note_effect(t);
}

/* One value under a mask is a choice for each element, which needs no count. */
void assign_picked(translator *t, const value *x, const pickers *key, const value *v) {
  term *mask = term_of(t, key->items[0]), *whole = term_of(t, x);
  bool is_single = v->kind == VALUE_SCALAR || v->kind == VALUE_BOXED;
  if (!is_single || key->count > 1 || mask->dtype != NEAP_BOOL || mask->shape.ndim != x->ndim ||
      mask->is_on_gpu != x->is_on_gpu || !x->ndim || !t->is_reachable) {
    assign(t, pick_term(t, x, key), v);
    return;
  }
  for (int axis = 0; axis < x->ndim; axis++)
    extent_match(t, mask->shape.extents[axis], array_extent(x, axis));
  term *choices[] = {mask, source_term(t, whole, v), whole};
  term *chosen = term_map(t, neap_loop_op(OP_WHERE), x->dtype, choices);
  assign(t, whole, value_new(t, (value){VALUE_FORMULA, .term = chosen}));
}
