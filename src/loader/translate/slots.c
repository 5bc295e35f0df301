/* The translator's picture of Lua's variables. */
#include "loader/translate/translator.h"

#include <string.h>

const value dead_value = {.kind = VALUE_DEAD};

const value *value_new(translator *t, value contents) {
  value *made = chunk_allocate(&t->scratch, 1, sizeof *made);
  *made = contents;
  return made;
}

const value *value_made_here(translator *t, value_kind kind) {
  frame *at = t->frame;
  t->makes_objects = true;
  maker *here = &frame_notes(at, at->pc)->maker;
  for (; here->pass == t->pass; here = here->next)
    if (!here->next) here->next = chunk_allocate(&t->scratch, 1, sizeof *here);
  *here = (maker){at, at->pc, t->pass, here->next};
  return value_new(t, (value){kind, .maker = here});
}

int value_part_count(const value *v) {
  switch (v->kind) {
  case VALUE_SCALAR: return SCALAR_PARTS;
  case VALUE_BOXED: return (dtype_is_complex(v->dtype) ? PART_IMAGINARY : PART_BOX) + 1;
  case VALUE_STRING:
  case VALUE_LIST: return 1;
  case VALUE_ARRAY:
  case VALUE_SHAPE: return PART_AXES + 2 * v->ndim;
  default: return 0;
  }
}

/* ---- States. The current one has room for as many slots as the vector of them. ---- */

state state_copy(translator *t, const state *from) {
  state copy = *from;
  size_t bytes = from->count * sizeof(const value *);
  copy.values = (const value **)chunk_allocate(&t->scratch, bytes, 1);
  if (bytes) memcpy((void *)copy.values, (const void *)from->values, bytes);
  return copy;
}

void state_restore(translator *t, const state *from) {
  const value **values = t->state.values;
  for (int n = 0; n < t->slots.count; n++) values[n] = n < from->count ? from->values[n] : NULL;
  t->state = *from;
  t->state.values = values;
  t->state.count = t->slots.count;
}

/* ---- Slots ---- */

static int slot_add(translator *t, slot wanted) {
  int room = t->slots.capacity, number = ARENA_PUSH(&t->scratch, t->slots, wanted);
  if (room != t->slots.capacity)
    t->state.values =
        arena_vector_grow(&t->scratch, (const void *)t->state.values, &room, sizeof(const value *));
  t->state.count = t->slots.count;
  return number;
}

int slot_find(translator *t, slot wanted) {
  for (int n = 0; n < t->slots.count; n++) {
    const slot *at = &t->slots.items[n];
    if (at->kind == wanted.kind && at->fetch == wanted.fetch && at->key == wanted.key &&
        at->has_name == wanted.has_name && at->table == wanted.table)
      return n;
  }
  return slot_add(t, wanted);
}

int slot_of_register(translator *t, const frame *in, int reg) {
  int *known = &t->register_slots[in->base + reg];
  if (!*known) *known = 1 + slot_add(t, (slot){SLOT_REGISTER, .fetch = -1, .key = in->base + reg});
  return *known - 1;
}

static const value *first_value(translator *t, int number) {
  slot at = t->slots.items[number];
  if (at.kind == SLOT_ITEM) return scalar_nil(t);
  if (at.kind == SLOT_COUNTER)
    return scalar_integer(t,
                          emit_input(t, LOOP_INT, t->fetches[fetch_need(t, at.fetch)].first_input));
  if (at.kind == SLOT_REGISTER) {
    if (at.key >= t->root->f->register_count) return &dead_value;
    at.fetch = t->slots.items[number].fetch = fetch_find(t, FROM_REGISTER, 0, at.key);
  }
  return fetch_value(t, at.fetch);
}

const value *slot_in(translator *t, const state *in, int number) {
  if (number < in->count && in->values[number]) return in->values[number];
  if (!t->slots.items[number].initial) {
    bool was_reachable = t->is_reachable;
    t->is_reachable = true;
    const value *first = first_value(t, number);
    t->slots.items[number].initial = first;
    t->is_reachable = was_reachable;
  }
  return t->slots.items[number].initial;
}

const value *slot_get(translator *t, int number) {
  return slot_in(t, &t->state, number);
}

void slot_set(translator *t, int number, const value *v) {
  t->state.values[number] = v == t->slots.items[number].initial ? NULL : v;
}

const value *register_get(translator *t, int reg) {
  const value *v = slot_get(t, slot_of_register(t, t->frame, reg));
  if (v->kind == VALUE_DEAD && t->is_reachable) exit_give_up(t, REASON_TANGLED);
  return v;
}

void register_set(translator *t, int reg, const value *v) {
  slot_set(t, slot_of_register(t, t->frame, reg), v);
}

void registers_forget(translator *t, int first) {
  for (int n = 0; n < t->state.count; n++)
    if (t->slots.items[n].kind == SLOT_REGISTER && t->slots.items[n].key >= t->frame->base + first)
      t->state.values[n] = &dead_value;
}

/* ---- Liveness ---- */

enum { IS_UNKNOWN, IS_DEAD, IS_READ };

bool register_is_read(translator *t, frame *in, int pc, int reg) {
  if (in->captured[reg] && (!in->f->lines || code_local(in->f, pc, reg))) return true;
  uint8_t **liveness = &frame_notes(in, pc)->liveness;
  if (!*liveness) *liveness = chunk_allocate(&t->scratch, in->f->register_count + MOST_RESULTS, 1);
  if ((*liveness)[reg] == IS_UNKNOWN) {
    code_search_from(&in->search, pc);
    (*liveness)[reg] = code_search_finds_read(&in->search, reg) ? IS_READ : IS_DEAD;
  }
  return (*liveness)[reg] == IS_READ;
}

bool slot_is_variable(const translator *t, int number) {
  const slot *at = &t->slots.items[number];
  if (at->kind != SLOT_REGISTER) return true;
  const frame *in = t->frame;
  int pc = in->pc;
  for (; at->key < in->base; in = in->caller) pc = in->call_pc;
  return code_local(in->f, pc, (int)at->key - in->base);
}

static bool is_held(const translator *t, const maker *table) {
  for (int n = 0; n < t->state.count; n++) {
    const value *v = t->state.values[n];
    if (v && v->kind == VALUE_TABLE && v->maker == table) return true;
  }
  return false;
}

/* A variable in scope stays, even if nothing reads it, for a debugger or an error handler to see.
 * But no array is made for the sake of one that is declared within the loop. */
static bool is_kept(const translator *t, const value *v, int pc, int reg) {
  const frame *at = t->frame;
  const chunk_local *local = code_local(at->f, pc, reg);
  return local && (!v || v->kind != VALUE_FORMULA || (at == t->root && local->start <= at->first));
}

/* With a `pc` of -1, all the frame's registers stay. */
void slots_prune(translator *t, int pc) {
  frame *at = t->frame;
  int end = at->f->register_count + MOST_RESULTS;
  for (int n = 0; n < t->state.count; n++) {
    int reg = (int)t->slots.items[n].key - at->base;
    if (t->slots.items[n].kind != SLOT_REGISTER || reg < 0 || t->state.values[n] == &dead_value)
      continue;
    if (reg >= end ||
        (pc >= 0 && !is_kept(t, t->state.values[n], pc, reg) && !register_is_read(t, at, pc, reg)))
      t->state.values[n] = &dead_value;
  }
  for (int n = 0; n < t->state.count; n++) {
    const slot *item = &t->slots.items[n];
    if (item->kind != SLOT_ITEM || !t->state.values[n] || is_held(t, item->table)) continue;
    bool held_another = t->state.values[n]->kind == VALUE_TABLE;
    t->state.values[n] = NULL;
    if (held_another) n = -1;
  }
}
