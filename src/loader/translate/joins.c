/* Where paths meet: labels, the returns of an inlined call, and the heads of loops.
 *
 * A slot whose values differ there passes through variables, which each path must set before it
 * jumps. But that is known only once all the paths have been seen. So a join remembers what it has
 * learnt, and if that is anything new, the loop is translated again. What it knows only grows, so
 * this ends.
 *
 *   local total = 0                   First pass: `total` is the integer 0 at the head, but a float
 *   for i = 1, n do                   on the way back. Second pass: it is either, so its tag
 *     total = total + x[i]            and float part are variables. Its integer part stays 0.
 *   end */
#include "loader/translate/translator.h"

static void join_prepare(translator *t, join *at) {
  if (at->pass == t->pass) return;
  if (at->pass < t->fresh_pass) at->merges.count = 0;
  at->pass = t->pass;
  at->edges.count = 0;
  at->label = -1;
  for (int n = 0; n < at->merges.count; n++)
    for (int part = 0; part < MOST_PARTS; part++) at->merges.items[n].variables[part] = -1;
}

join *join_at(translator *t, join **place) {
  if (!*place) *place = chunk_allocate(&t->scratch, 1, sizeof **place);
  return *place;
}

bool join_has_edges(const translator *t, const join *at) {
  return at->pass == t->pass && at->edges.count;
}

static merge *merge_find(const join *at, int slot) {
  for (int n = 0; n < at->merges.count; n++)
    if (at->merges.items[n].slot == slot) return &at->merges.items[n];
  return NULL;
}

static int merge_variable(translator *t, merge *through, int part) {
  if (through->variables[part] < 0) through->variables[part] = t->variable_count++;
  return through->variables[part];
}

static loop_type part_type(const value *form, int part) {
  return form->types && (part == PART_FLOAT || part == PART_IMAGINARY) ? LOOP_FLOAT : LOOP_INT;
}

/* ---- Forms ---- */

static bool have_one_form(const value *a, const value *b) {
  return a->kind == b->kind && a->ndim == b->ndim && a->dtype == b->dtype &&
         a->is_read_only == b->is_read_only && a->is_on_gpu == b->is_on_gpu && a->term == b->term &&
         a->fetch == b->fetch && a->iterator == b->iterator && a->maker == b->maker;
}

static bool are_same(const value *a, const value *b) {
  bool same = have_one_form(a, b) && a->types == b->types && a->is_overwritten == b->is_overwritten;
  for (int part = 0; same && part < value_part_count(a); part++)
    same = a->parts[part] == b->parts[part];
  return same;
}

/* Two fetched strings or tables can share a variable only as numbers or addresses. */
static const value *generalise(translator *t, const value *v) {
  return list_inspect(t, string_inspect(t, v));
}

/* What follows a counted loop gets its values through the loop's head. */
static bool may_drop(translator *t, int number, int pc) {
  const slot *at = &t->slots.items[number];
  frame *in = t->frame;
  int reg = (int)at->key - in->base;
  if (at->kind != SLOT_REGISTER || reg < 0 || register_is_read(t, in, pc, reg)) return false;
  const watch_loop *loop = in->loop < 0 ? NULL : &in->code->loops[in->loop];
  return !loop || loop->head != pc || !register_is_read(t, in, loop->end, reg);
}

/* Lets the form of a number or a 0-d array hold a boxed value too. */
static void widen_to_box(translator *t, merge *through, const value *boxed) {
  const value *form = &through->form;
  bool is_number =
      form->kind == VALUE_SCALAR && !(form->types & ~TYPE_NUMBER) && box_may_be_plain(boxed->dtype);
  if (!is_number && (form->kind != VALUE_ARRAY || form->ndim || form->dtype != boxed->dtype))
    return;
  through->form = (value){VALUE_BOXED, form->types | boxed->types, .dtype = boxed->dtype,
                          .is_on_gpu = boxed->is_on_gpu, .may_be_plain = is_number};
  through->varying = 0;
  t->is_stale = true;
}

static void widen_flag(translator *t, bool *flag, bool also) {
  t->is_stale |= also && !*flag;
  *flag |= also;
}

/* The value in the merge's form, which grows to hold it. NULL if it cannot. */
static const value *conform(translator *t, merge *through, const value *v, int pc) {
  value *form = &through->form;
  if (through->is_dropped || v->kind == VALUE_DEAD) return &dead_value;
  if (form->kind != VALUE_FETCHED) v = generalise(t, v);
  if (v->kind == VALUE_BOXED && form->kind != VALUE_BOXED) widen_to_box(t, through, v);
  if (form->kind == VALUE_BOXED) v = box_like(t, v, form);
  if (!have_one_form(form, v)) {
    through->is_dropped = may_drop(t, through->slot, pc);
    t->is_stale |= through->is_dropped;
    return through->is_dropped ? &dead_value : NULL;
  }
  t->is_stale |= v->types & ~form->types || v->arrays & ~form->arrays;
  form->types |= v->types;
  form->arrays |= v->arrays;
  widen_flag(t, &form->is_view, v->is_view);
  widen_flag(t, &form->is_overwritten, v->is_overwritten);
  widen_flag(t, &form->is_copy, v->is_copy);
  widen_flag(t, &form->may_be_plain, v->may_be_plain);
  return v->types ? scalar_widen(t, v, form->types) : v;
}

static merge *merge_add(translator *t, join *at, int slot, const value *first) {
  merge made = {.slot = slot, .form = *generalise(t, first)};
  made.form.born = -1;
  for (int part = 0; part < MOST_PARTS; part++) made.variables[part] = -1;
  t->is_stale = true;
  int number = ARENA_PUSH(&t->scratch, at->merges, made);
  return &at->merges.items[number];
}

static void merge_vary(translator *t, merge *through, int part) {
  t->is_stale |= !(through->varying >> part & 1);
  through->varying |= 1U << part;
}

/* ---- Edges ---- */

/* Brings the state into the join's form, and sets the variables. False if it cannot. */
static bool pass_values(translator *t, join *to, int pc) {
  slots_prune(t, pc);
  for (int n = 0; n < to->merges.count; n++) {
    merge *through = &to->merges.items[n];
    const value *v = conform(t, through, slot_get(t, through->slot), pc);
    if (!v) return false;
    slot_set(t, through->slot, v);
  }
  for (int n = 0; n < to->merges.count; n++) {
    merge *through = &to->merges.items[n];
    const value *v = slot_get(t, through->slot);
    for (int part = 0; part < MOST_PARTS; part++) {
      if (!(through->varying >> part & 1) || through->is_dropped) continue;
      loop_value given = v->parts[part];
      EMIT(t, SET, VOID, merge_variable(t, through, part),
           given ? given : emit_constant(t, part_type(&through->form, part), 0));
    }
  }
  return true;
}

void join_jump(translator *t, join *to, int pc, loop_value condition) {
  formulas_force(t, condition ? t->frame->pc : pc);
  if (!t->is_reachable) return;
  join_prepare(t, to);
  state before = state_copy(t, &t->state);
  if (pass_values(t, to, pc)) {
    if (to->label < 0) to->label = t->label_count++;
    state edge = state_copy(t, &t->state);
    ARENA_PUSH(&t->scratch, to->edges, edge);
    emit(t, (loop_instruction){condition ? LOOP_JUMP_IF : LOOP_JUMP, .number = to->label,
                               .operands = {condition}});
  } else {
    exit_if(t, condition ? condition : emit_constant(t, LOOP_BOOL, true), REASON_MIXED_KINDS);
  }
  state_restore(t, &before);
  t->is_reachable = condition != 0;
  if (condition) emit_block(t, before.block);
}

/* The merge's value after a label, a loop's head or its end. `parts` has those that do not vary. */
static const value *receive(translator *t, merge *through, const loop_value *parts) {
  if (through->is_dropped) return &dead_value;
  value v = through->form;
  for (int part = 0; part < value_part_count(&v); part++)
    v.parts[part] = through->varying >> part & 1
                        ? emit(t, (loop_instruction){LOOP_GET, part_type(&v, part),
                                                     .number = merge_variable(t, through, part)})
                        : parts[part];
  /* Another copy of an unrolled loop may have brought a type that no path here has. */
  if (v.types & TYPE_INTEGER && !v.parts[PART_INTEGER]) v.parts[PART_INTEGER] = emit_integer(t, 0);
  if (v.types & TYPE_FLOAT && !v.parts[PART_FLOAT]) v.parts[PART_FLOAT] = emit_float(t, 0);
  return value_new(t, v);
}

/* ---- Labels ---- */

static bool is_dead_on_an_edge(translator *t, const join *at, int slot) {
  for (int n = 0; n < at->edges.count; n++) {
    const state *edge = &at->edges.items[n];
    if (slot < edge->count && edge->values[slot] == &dead_value) return true;
  }
  return slot_in(t, &at->edges.items[0], slot)->kind == VALUE_DEAD;
}

/* The form to give a slot whose values differ, or NULL. A path that makes a table or a closure is
 * the likelier to be rare, so that is the one to exit. */
static const value *find_difference(translator *t, const join *at, int slot) {
  const value *first = slot_in(t, &at->edges.items[0], slot);
  for (int n = 1; n < at->edges.count; n++) {
    const value *other = slot_in(t, &at->edges.items[n], slot);
    if (!are_same(first, other)) return first->maker ? other : first;
  }
  return NULL;
}

static const value *merge_edges(translator *t, join *at, merge *through, int pc) {
  loop_value parts[MOST_PARTS] = {0};
  for (int n = 0; n < at->edges.count; n++) {
    const value *v = conform(t, through, slot_in(t, &at->edges.items[n], through->slot), pc);
    if (!v) t->is_stale = true; /* the edge was written before its merge was known */
    if (v == &dead_value) return v;
    for (int part = 0; v && part < value_part_count(v); part++) {
      loop_value given = v->parts[part];
      if (given && ((parts[part] && parts[part] != given) || !emit_is_available(t, given)))
        merge_vary(t, through, part);
      if (given) parts[part] = given;
    }
  }
  return receive(t, through, parts);
}

static bool is_untouched(const join *at, int slot) {
  for (int n = 0; n < at->edges.count; n++)
    if (slot < at->edges.items[n].count && at->edges.items[n].values[slot]) return false;
  return true;
}

static void place_label(translator *t, join *at) {
  const loop_instruction *last = emit_definition(t, t->code.count - 1);
  bool falls_in = last->op == LOOP_JUMP && last->number == at->label;
  t->code.count -= falls_in;
  t->is_reachable = true;
  state_restore(t, &at->edges.items[0]);
  if (!falls_in || at->edges.count > 1) EMIT(t, LABEL, VOID, at->label, 0);
  int dominator = t->state.block;
  for (int n = 1; n < at->edges.count; n++) {
    const state *edge = &at->edges.items[n];
    dominator = emit_common_dominator(t, dominator, edge->block);
    if (edge->checkpoint != t->state.checkpoint) t->state.checkpoint = NULL;
    if (edge->epoch != t->state.epoch) t->state.epoch = ++t->epochs;
    if (edge->assignment != t->state.assignment) t->state.assignment = ++t->assignment_count;
  }
  emit_block(t, dominator);
}

void join_arrive(translator *t, join *at, int pc) {
  join_prepare(t, at);
  if (!at->edges.count) return;
  join_jump(t, at, pc, 0);
  place_label(t, at);
  for (int slot = 0; slot < t->slots.count; slot++) {
    merge *through = merge_find(at, slot);
    if (is_untouched(at, slot)) continue;
    if (is_dead_on_an_edge(t, at, slot)) {
      slot_set(t, slot, &dead_value);
      continue;
    }
    const value *form = through ? NULL : find_difference(t, at, slot);
    if (form) through = merge_add(t, at, slot, form);
    if (through) slot_set(t, slot, merge_edges(t, at, through, pc));
  }
  at->edges.count = 0;
  at->label = -1; /* an unrolled loop comes here again */
}

/* ---- Loops. The one edge of a head is its state as the iteration starts. ---- */

loop_value join_open_loop(translator *t, join *head, int pc, loop_value last, int line) {
  join_prepare(t, head);
  formulas_force(t, pc);
  t->state.assignment = ++t->assignment_count;
  if (t->is_reachable && !pass_values(t, head, pc)) exit_now(t, REASON_MIXED_KINDS);
  if (!t->is_reachable) return 0;
  head->label = t->state.block;
  emit_block(t, t->state.block);
  loop_value iteration =
      emit(t, (loop_instruction){LOOP_LOOP, LOOP_INT, .line = line, .operands = {last}});
  for (int n = 0; n < head->merges.count; n++) {
    merge *through = &head->merges.items[n];
    const value *entering = slot_get(t, through->slot);
    if (entering->kind == VALUE_DEAD) continue;
    const value *carried = receive(t, through, entering->parts);
    if (carried->kind == VALUE_ARRAY) extents_expect_as(t, carried, entering);
    slot_set(t, through->slot, carried);
  }
  t->state.epoch = ++t->epochs;
  state start = state_copy(t, &t->state);
  ARENA_PUSH(&t->scratch, head->edges, start);
  return iteration;
}

/* Lets the outermost loop be entered with whatever types it comes round with. */
static void widen_fetch(translator *t, const merge *through) {
  int number = t->slots.items[through->slot].fetch;
  if (number >= 0 && through->form.kind == VALUE_SCALAR &&
      t->slots.items[through->slot].kind != SLOT_COUNTER) {
    sighting *seen = &t->fetches[number].seen;
    t->is_stale |= through->form.types & ~seen->types;
    seen->types |= through->form.types;
  }
}

static void learn_from_back_edge(translator *t, join *head, int pc, bool is_outermost) {
  const state *start = &head->edges.items[0];
  slots_prune(t, pc);
  for (int slot = 0; slot < t->slots.count; slot++) {
    const value *first = slot < start->count ? start->values[slot] : NULL;
    if (first == t->state.values[slot] || first == &dead_value) continue;
    const value *now = slot_get(t, slot);
    if (!first && now->kind == VALUE_DEAD) continue;
    first = slot_in(t, start, slot);
    if (first->kind == VALUE_DEAD || are_same(first, now)) continue;
    merge *through = merge_find(head, slot);
    if (!through) through = merge_add(t, head, slot, first);
    if (now->kind == VALUE_DEAD) t->is_stale = through->is_dropped = true;
    now = conform(t, through, now, pc);
    first = conform(t, through, first, pc);
    for (int part = 0; now && first && part < value_part_count(now); part++)
      if (now->parts[part] && now->parts[part] != first->parts[part]) merge_vary(t, through, part);
    if (is_outermost) widen_fetch(t, through);
  }
}

/* After a counted loop, each slot has the types that the last iteration left. */
static void leave_by_end(translator *t, join *head, const state *last) {
  state_restore(t, &head->edges.items[0]);
  t->state.checkpoint = NULL;
  t->state.epoch = ++t->epochs;
  emit_block(t, head->label);
  for (int n = 0; n < head->merges.count; n++) {
    merge *through = &head->merges.items[n];
    const value *v = slot_get(t, through->slot), *left = slot_in(t, last, through->slot);
    if (v->kind != VALUE_DEAD) v = receive(t, through, v->parts);
    if (v->kind == VALUE_SCALAR && left->kind == VALUE_SCALAR)
      v = scalar_new(t, left->types, v->parts[PART_TAG], v->parts[PART_INTEGER],
                     v->parts[PART_FLOAT]);
    slot_set(t, through->slot, v);
  }
}

bool join_close_loop(translator *t, join *head, int pc, bool is_counted, bool is_outermost) {
  if (!head->edges.count) return false;
  formulas_force(t, pc);
  if (t->is_reachable) learn_from_back_edge(t, head, pc, is_outermost);
  state last = state_copy(t, &t->state);
  if (t->is_reachable && !pass_values(t, head, pc)) exit_now(t, REASON_MIXED_KINDS);
  bool repeats = t->is_reachable;
  EMIT(t, END, VOID, 0, 0);
  t->is_reachable &= is_counted;
  if (t->is_reachable) leave_by_end(t, head, &last);
  head->edges.count = 0;
  return repeats;
}
