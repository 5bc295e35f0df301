/* A forward data-flow analysis of a whole chunk.
 *
 * Only constants, loop counters, and operators on known numbers and strings give known kinds: any
 * other operand might have a metamethod that returns an array. What crosses between functions goes
 * through symbols: one for each captured variable, global and name of a field. The items of all
 * lists share one set of facts. So in
 *
 *     local function peak(x) return x:max() end
 *     state.best = peak(scores)
 *     print(names[state.best])
 *
 * the result of `max` reaches the symbol of `peak`, then that of `best`, and so the key. Facts only
 * grow, so sweeping the functions until no symbol changes comes to an end. */
#include "loader/flow.h"

#include <string.h>

enum {
  FLOW_CAPTURED = 1 << 9, /* of a register: a closure can see it */
  FLOW_UNKNOWN = FLOW_ANY | FLOW_OPTIONAL,
  FLOW_MOST_OUTER = 255, /* globals and upvalues that a function assigns, followed like registers */
  FLOW_MOST_SLOTS = VM_MAX_REGISTERS + 2 + FLOW_MOST_OUTER,
  FLOW_MOST_ARGUMENTS = 32
};

/* The slots as they stand on entry to an instruction that is the target of a branch. */
typedef struct flow_label {
  bool reached, changed;
  flow_facts slots[];
} flow_label;

typedef struct flow_chunk {
  flow_names names;
  flow_facts items, fields; /* what is stored in any table by index, and by name */
  flow_facts escaped;       /* what is passed to functions that are not known */
  bool changed, backward;
  flow_visitor *visit; /* NULL until the chunk is solved */
  void *visit_data;
  /* Of the current function: its registers, the outer variables that it assigns, and a last that is
   * not 0 unless the path has called `error`. */
  flow_facts slots[FLOW_MOST_SLOTS];
  int pc;
} flow_chunk;

struct flow {
  flow_chunk *chunk;
  chunk_function *function;
  flow_symbol *self;      /* the variable or name that it is defined as */
  flow_symbol *variables; /* for each register, and then each local that has a name */
  flow_symbol **upvalues;
  flow_symbol **symbols; /* for each instruction: the global or field that it names, or NULL */
  flow_symbol **outer;
  int outer_count, made_at;
  flow_label **labels; /* for each instruction; NULL for most */
  struct flow *children;
};

static int flow_slot_count(const flow *state) {
  return state->function->register_count + state->outer_count + 1;
}

static flow_symbol *flow_variable(const flow *state, int pc, int reg) {
  const chunk_function *f = state->function;
  const chunk_local *local = code_local(f, pc, reg);
  return &state->variables[local ? f->register_count + (local - f->locals) : reg];
}

static void flow_learn(const flow *state, flow_facts *known, flow_facts facts) {
  state->chunk->changed |= (facts & ~*known) != 0;
  *known |= facts;
}

flow_facts flow_get(const flow *state, int reg) {
  flow_facts facts = state->chunk->slots[reg];
  const flow_symbol *variable =
      facts & FLOW_CAPTURED ? flow_variable(state, state->chunk->pc, reg) : NULL;
  if (variable && variable->is_shared) facts |= FLOW_ANY | variable->assigned;
  return facts & ~FLOW_CAPTURED;
}

static void flow_set(flow *state, int reg, flow_facts facts) {
  flow_facts *slot = &state->chunk->slots[reg];
  if (*slot & FLOW_CAPTURED)
    flow_learn(state, &flow_variable(state, state->chunk->pc, reg)->stored, facts);
  *slot = (*slot & FLOW_CAPTURED) | facts;
}

/* Here and below, a negative count stands for an open list. */
static void flow_set_many(flow *state, int first, int count, flow_facts facts) {
  for (int reg = first; reg < state->function->register_count && reg - first != count; reg++)
    flow_set(state, reg, facts);
}

/* An open list ends with the results of the instruction before `pc`. */
static int flow_count(const flow *state, int pc, int first, int count) {
  return count >= 0 ? count : vm_a(state->function->code[pc - 1]) + 1 - first;
}

static flow_facts flow_get_many(const flow *state, int first, int count) {
  flow_facts facts = 0;
  for (int reg = first; reg < first + count; reg++) facts |= flow_get(state, reg);
  return facts;
}

flow_facts flow_constant(const chunk_function *f, int index) {
  switch (f->constants[index].type) {
  case LUA_TNUMBER: return FLOW_NUMBER;
  case LUA_TSTRING: return FLOW_STRING;
  case LUA_TNIL: return FLOW_OTHER | FLOW_OPTIONAL;
  default: return FLOW_OTHER;
  }
}

/* ---- Upvalues, globals and tables ---- */

/* NULL unless the function assigns that variable. */
static flow_facts *flow_outer_slot(const flow *state, const flow_symbol *symbol) {
  for (int i = 0; i < state->outer_count; i++)
    if (state->outer[i] == symbol) return &state->chunk->slots[state->function->register_count + i];
  return NULL;
}

/* Once the function has assigned it, it is nil only if something else assigns nil. */
static flow_facts flow_read_outer(const flow *state, const flow_symbol *symbol, flow_facts unset) {
  const flow_facts *slot = flow_outer_slot(state, symbol);
  flow_facts all = symbol->stored | unset | (symbol->is_shared ? FLOW_ANY : 0);
  if (!slot || *slot & FLOW_OPTIONAL) return all;
  return (all & ~FLOW_OPTIONAL) | (symbol->assigned & FLOW_OPTIONAL);
}

static void flow_assign(flow *state, flow_symbol *symbol, flow_facts value) {
  flow_learn(state, &symbol->stored, value);
  flow_learn(state, &symbol->assigned, value);
  flow_facts *slot = flow_outer_slot(state, symbol);
  if (slot) *slot = value;
}

static flow_facts flow_any_item(const flow *state) {
  return (state->chunk->items | state->chunk->fields) & FLOW_REDUCED;
}

static flow_facts flow_fetch(const flow *state, int pc) {
  vm_instruction i = state->function->code[pc];
  const flow_symbol *symbol = state->symbols[pc];
  if (code_names_global(state->function, pc)) {
    bool may_be_foreign = !symbol->is_shared || flow_outer_slot(state, symbol);
    return flow_read_outer(state, symbol, FLOW_UNKNOWN | (may_be_foreign ? FLOW_FOREIGN : 0));
  }
  flow_facts table = vm_op(i) == VM_GETTABUP ? flow_read_outer(state, state->upvalues[vm_b(i)], 0)
                                             : flow_get(state, vm_b(i));
  if (table & FLOW_COMPARED && !(table & FLOW_OPTIONAL)) return table;
  flow_facts key = vm_op(i) == VM_GETTABLE ? flow_get(state, vm_c(i)) : 0; /* x[s] is 0-d too */
  return FLOW_UNKNOWN | (((symbol ? symbol->stored : flow_any_item(state)) | key) & FLOW_REDUCED);
}

static void flow_store(flow *state, int pc) {
  const chunk_function *f = state->function;
  vm_instruction i = f->code[pc];
  flow_facts value = vm_k(i) ? flow_constant(f, vm_c(i)) : flow_get(state, vm_c(i));
  if (state->symbols[pc]) flow_assign(state, state->symbols[pc], value);
  if (!code_names_global(f, pc))
    flow_learn(state, state->symbols[pc] ? &state->chunk->fields : &state->chunk->items, value);
}

/* ---- Functions ---- */

static flow_symbol *flow_callee(const flow *state, int pc) {
  int fetch = code_definition(state->function, pc, vm_a(state->function->code[pc]));
  if (fetch < 0) return NULL;
  vm_instruction i = state->function->code[fetch];
  if (vm_op(i) == VM_CLOSURE) return state->children[vm_bx(i)].self;
  if (vm_op(i) == VM_MOVE) return flow_variable(state, fetch, vm_b(i));
  return vm_op(i) == VM_GETUPVAL ? state->upvalues[vm_b(i)] : state->symbols[fetch];
}

/* `passed` is FLOW_REDUCED if an argument is. */
static flow_facts flow_origins(const flow *state, flow_callee_kind kind, flow_facts returned,
                               flow_facts passed) {
  switch (kind) {
  case FLOW_GIVES_PLAIN:
  case FLOW_RAISES: return 0;
  case FLOW_GIVES_ITEM: return FLOW_COMPUTED;
  case FLOW_GIVES_REDUCTION: return FLOW_COMPUTED | FLOW_REDUCED;
  case FLOW_GIVES_MASK: return FLOW_COMPUTED | FLOW_COMPARED;
  case FLOW_RELAYS: return FLOW_OPTIONAL | FLOW_FOREIGN | passed | flow_any_item(state);
  case FLOW_IS_DEFINED: return FLOW_COMPUTED | (returned & FLOW_ORIGINS);
  case FLOW_IS_FOREIGN:
  case FLOW_IS_UNKNOWN: break;
  }
  return FLOW_COMPUTED | FLOW_FOREIGN | passed;
}

/* Returns FLOW_REDUCED if an argument is. */
static flow_facts flow_pass(flow *state, int pc, flow_symbol *callee, flow_callee_kind kind) {
  vm_instruction i = state->function->code[pc];
  int first = vm_a(i) + 1, count = flow_count(state, pc, first, vm_b(i) - 1);
  flow_facts passed = flow_get_many(state, first, count) & FLOW_REDUCED;
  if (!passed) return 0;
  for (int n = 0; callee && n < count && n < FLOW_MOST_ARGUMENTS; n++) {
    uint32_t bit = flow_get(state, first + n) & FLOW_REDUCED ? 1U << n : 0;
    state->chunk->changed |= (bit & ~callee->reduced_arguments) != 0;
    callee->reduced_arguments |= bit;
  }
  if (code_name_is(code_callee_name(state->function, pc), "insert"))
    flow_learn(state, &state->chunk->items, passed);
  else if (kind == FLOW_IS_UNKNOWN || kind == FLOW_RELAYS)
    flow_learn(state, &state->chunk->escaped, passed);
  return passed;
}

/* A script may have its own `error`, so the path goes on. But it adds nothing to the guesses. */
static void flow_raise(flow *state) {
  int last = flow_slot_count(state) - 1;
  for (int slot = 0; slot < last; slot++) state->chunk->slots[slot] &= ~FLOW_OPTIONAL;
  state->chunk->slots[last] = 0;
}

static void flow_call(flow *state, int pc) {
  vm_instruction i = state->function->code[pc];
  flow_symbol *callee = flow_callee(state, pc);
  flow_callee_kind kind = flow_classify_call(state->function, pc, callee && callee->is_function);
  flow_facts passed = flow_pass(state, pc, callee, kind);
  if (kind == FLOW_RAISES) flow_raise(state);
  int results = vm_op(i) == VM_CALL ? vm_c(i) - 1 : -1;
  if (results == 0) return;
  const flow_facts *returned = callee ? callee->results : (flow_facts[2]){0};
  flow_set(state, vm_a(i), FLOW_ANY | flow_origins(state, kind, returned[0], passed));
  flow_set_many(state, vm_a(i) + 1, results - 1,
                FLOW_ANY | flow_origins(state, kind, returned[1], passed));
}

static void flow_return(flow *state, int pc, int first, int count) {
  flow_facts *results = state->self->results;
  bool is_open = count < 0;
  if (!state->chunk->slots[flow_slot_count(state) - 1]) return;
  count = flow_count(state, pc, first, count);
  flow_learn(state, &results[0], count > 0 ? flow_get(state, first) : FLOW_OPTIONAL);
  flow_learn(state, &results[1],
             count > 1 ? flow_get_many(state, first + 1, count - 1)
             : is_open ? flow_get(state, first)
                       : FLOW_OPTIONAL);
}

static void flow_capture(flow *state, const chunk_function *child) {
  for (int i = 0; i < child->upvalue_count; i++) {
    int reg = child->upvalues[i].index;
    if (!child->upvalues[i].in_register) continue;
    flow_learn(state, &flow_variable(state, state->chunk->pc + 1, reg)->stored,
               flow_get(state, reg));
    state->chunk->slots[reg] |= FLOW_CAPTURED;
  }
}

static void flow_release(flow *state, int first) {
  for (int reg = first; reg < state->function->register_count; reg++)
    state->chunk->slots[reg] = flow_get(state, reg);
}

/* ---- Instructions ---- */

static flow_facts flow_arithmetic(flow_facts operands) {
  if (!(operands & FLOW_ANY & ~FLOW_NUMBER)) return FLOW_NUMBER;
  flow_facts origins = operands & FLOW_ORIGINS;
  return FLOW_ANY | (origins ? FLOW_COMPUTED | (origins & ~FLOW_OPTIONAL) : 0);
}

/* What `#` or `..` gives: `result`, unless an operand that is not `plain` brings a metamethod. */
static flow_facts flow_on_strings(flow_facts operands, flow_facts plain, flow_facts result) {
  return operands & FLOW_ANY & ~plain ? FLOW_ANY : result;
}

/* What the instruction at `pc` leaves in register A; 0 if it leaves A alone, or sets several. */
static flow_facts flow_result(const flow *state, int pc) {
  const chunk_function *f = state->function;
  vm_instruction i = f->code[pc];
  vm_opcode op = vm_op(i);
  if ((op >= VM_ADDI && op <= VM_SHLI) || op == VM_UNM || op == VM_BNOT)
    return flow_arithmetic(flow_get(state, vm_b(i)));
  if (op >= VM_ADD && op <= VM_SHR)
    return flow_arithmetic(flow_get(state, vm_b(i)) | flow_get(state, vm_c(i)));
  switch (op) {
  case VM_MOVE:
  case VM_TESTSET: return flow_get(state, vm_b(i));
  case VM_LOADI:
  case VM_LOADF: return FLOW_NUMBER;
  case VM_LOADK: return flow_constant(f, vm_bx(i));
  case VM_LOADKX: return flow_constant(f, vm_ax(f->code[pc + 1]));
  case VM_LOADFALSE:
  case VM_LFALSESKIP:
  case VM_LOADTRUE:
  case VM_NOT:
  case VM_NEWTABLE:
  case VM_CLOSURE: return FLOW_OTHER;
  case VM_GETUPVAL: return flow_read_outer(state, state->upvalues[vm_b(i)], 0);
  case VM_GETTABUP:
  case VM_GETTABLE:
  case VM_GETI:
  case VM_GETFIELD: return flow_fetch(state, pc);
  case VM_LEN: return flow_on_strings(flow_get(state, vm_b(i)), FLOW_STRING, FLOW_NUMBER);
  case VM_CONCAT:
    return flow_on_strings(flow_get_many(state, vm_a(i), vm_b(i)), FLOW_NUMBER | FLOW_STRING,
                           FLOW_STRING);
  default: return 0;
  }
}

static flow_facts flow_varargs(const flow *state) {
  int first = state->function->parameter_count;
  bool reduced = first < FLOW_MOST_ARGUMENTS && state->self->reduced_arguments >> first;
  return FLOW_UNKNOWN | (reduced ? FLOW_REDUCED : state->chunk->escaped);
}

static void flow_execute(flow *state, int pc) {
  const chunk_function *f = state->function;
  vm_instruction i = f->code[pc];
  int a = vm_a(i), b = vm_b(i);
  flow_facts result = flow_result(state, pc), *items = &state->chunk->items;
  if (result) flow_set(state, a, result);
  if (vm_is_store(vm_op(i))) flow_store(state, pc);
  switch (vm_op(i)) {
  case VM_LOADNIL: flow_set_many(state, a, b + 1, FLOW_OTHER | FLOW_OPTIONAL); break;
  case VM_SETUPVAL: flow_assign(state, state->upvalues[b], flow_get(state, a)); break;
  case VM_SETLIST:
    flow_learn(state, items, flow_get_many(state, a + 1, flow_count(state, pc, a + 1, b ? b : -1)));
    break;
  case VM_SELF:
    flow_set(state, a + 1, flow_get(state, b));
    flow_set(state, a, FLOW_UNKNOWN);
    break;
  case VM_CALL:
  case VM_TAILCALL: flow_call(state, pc); break;
  case VM_RETURN: flow_return(state, pc, a, b - 1); break;
  case VM_RETURN0: flow_return(state, pc, a, 0); break;
  case VM_RETURN1: flow_return(state, pc, a, 1); break;
  case VM_VARARG: flow_set_many(state, a, vm_c(i) - 1, flow_varargs(state)); break;
  case VM_FORPREP:
  case VM_FORLOOP: flow_set_many(state, a, 4, FLOW_NUMBER); break;
  case VM_TFORCALL:
    flow_set_many(state, a, 4 + vm_c(i), FLOW_UNKNOWN | flow_any_item(state));
    break;
  case VM_CLOSURE: flow_capture(state, &f->children[vm_bx(i)]); break;
  case VM_CLOSE: flow_release(state, a); break;
  default: break;
  }
}

/* ---- Solving ---- */

static void flow_merge(const flow *state, int pc) {
  flow_label *label = state->labels[pc];
  flow_facts gained = !label->reached;
  for (int slot = 0, count = flow_slot_count(state); slot < count; slot++) {
    gained |= state->chunk->slots[slot] & ~label->slots[slot];
    label->slots[slot] |= state->chunk->slots[slot];
  }
  label->reached = true;
  if (gained) label->changed = true;
}

/* Runs from the label at `pc` to the next label. */
static void flow_run(flow *state, int pc) {
  flow_chunk *chunk = state->chunk;
  state->labels[pc]->changed = false;
  memcpy(chunk->slots, state->labels[pc]->slots, flow_slot_count(state) * sizeof(flow_facts));
  do {
    vm_instruction i = state->function->code[pc];
    vm_opcode op = vm_op(i);
    chunk->pc = pc;
    if (chunk->visit) chunk->visit(chunk->visit_data, state, state->function, pc);
    if (op == VM_TESTSET) flow_merge(state, vm_target(i, pc)); /* it copies only if it jumps */
    flow_execute(state, pc);
    if (op != VM_TESTSET && vm_can_branch(op)) flow_merge(state, vm_target(i, pc));
    if (!vm_falls_through(op)) return;
  } while (!state->labels[++pc]);
  flow_merge(state, pc);
}

/* With `all`, also from the labels that have not changed, since a symbol may have. */
static bool flow_sweep(flow *state, bool all) {
  bool ran = false;
  for (int pc = 0; pc < state->function->size; pc++) {
    const flow_label *label = state->labels[pc];
    if (!label || !(all ? label->reached : label->changed)) continue;
    flow_run(state, pc);
    ran = true;
  }
  return ran;
}

static void flow_solve(flow *state) {
  const chunk_function *f = state->function;
  for (int slot = 0; slot < flow_slot_count(state); slot++) {
    bool reduced = slot < f->parameter_count && slot < FLOW_MOST_ARGUMENTS &&
                   state->self->reduced_arguments >> slot & 1;
    state->chunk->slots[slot] = FLOW_UNKNOWN | (reduced ? FLOW_REDUCED : state->chunk->escaped);
  }
  flow_merge(state, 0);
  for (bool all = true; flow_sweep(state, all);) all = false;
  for (int i = 0; i < f->child_count; i++)
    flow_solve(&state->children[state->chunk->backward ? f->child_count - 1 - i : i]);
}

/* ---- Setting up ---- */

static void flow_find_symbols(chunk_arena *arena, flow *state) {
  const chunk_function *f = state->function;
  state->symbols = (flow_symbol **)chunk_allocate(arena, f->size, sizeof(flow_symbol *));
  state->outer = (flow_symbol **)chunk_allocate(
      arena, f->size < FLOW_MOST_OUTER ? f->size : FLOW_MOST_OUTER, sizeof(flow_symbol *));
  for (int pc = 0; pc < f->size; pc++) {
    vm_opcode op = vm_op(f->code[pc]);
    chunk_bytes name = op >= VM_GETTABUP && op <= VM_SELF ? code_name(f, pc) : (chunk_bytes){0};
    bool is_global = code_names_global(f, pc);
    if (name.data) state->symbols[pc] = flow_named(&state->chunk->names, name, is_global);
    if (op != VM_SETUPVAL && !(is_global && vm_is_store(op))) continue;
    flow_symbol *assigned = is_global ? state->symbols[pc] : state->upvalues[vm_b(f->code[pc])];
    assigned->is_shared = true;
    if (!flow_outer_slot(state, assigned) && state->outer_count < FLOW_MOST_OUTER)
      state->outer[state->outer_count++] = assigned;
  }
}

static void flow_add_label(chunk_arena *arena, flow *state, int pc) {
  size_t size = sizeof(flow_label) + flow_slot_count(state) * sizeof(flow_facts);
  if (!state->labels[pc]) state->labels[pc] = chunk_allocate(arena, 1, size);
}

/* What the closure made at `pc` is assigned to; NULL if it is anonymous. */
static flow_symbol *flow_closure_symbol(const flow *state, int pc) {
  const chunk_function *f = state->function;
  vm_instruction next = f->code[pc + 1];
  int reg = vm_a(f->code[pc]);
  if (code_local(f, pc + 1, reg)) return flow_variable(state, pc + 1, reg);
  if (vm_op(next) == VM_MOVE && vm_b(next) == reg) return flow_variable(state, pc + 1, vm_a(next));
  if (vm_op(next) == VM_SETUPVAL && vm_a(next) == reg) return state->upvalues[vm_b(next)];
  return vm_is_store(vm_op(next)) ? state->symbols[pc + 1] : NULL;
}

/* `parent` is NULL for the main function. */
static void flow_open(chunk_arena *arena, flow *state, const flow *parent) {
  chunk_function *f = state->function;
  if (!state->self) state->self = chunk_allocate(arena, 1, sizeof(flow_symbol));
  state->self->is_function = true;
  state->variables = chunk_allocate(arena, f->register_count + f->local_count, sizeof(flow_symbol));
  state->upvalues = (flow_symbol **)chunk_allocate(arena, f->upvalue_count, sizeof(flow_symbol *));
  for (int i = 0; i < f->upvalue_count; i++) {
    int index = f->upvalues[i].index;
    state->upvalues[i] = !parent ? chunk_allocate(arena, 1, sizeof(flow_symbol))
                         : f->upvalues[i].in_register
                             ? flow_variable(parent, state->made_at + 1, index)
                             : parent->upvalues[index];
    if (!parent) state->upvalues[i]->stored = FLOW_UNKNOWN;
  }
  flow_find_symbols(arena, state);

  state->labels = (flow_label **)chunk_allocate(arena, f->size, sizeof(flow_label *));
  state->children = chunk_allocate(arena, f->child_count, sizeof(flow));
  flow_add_label(arena, state, 0);
  for (int pc = 0; pc < f->size; pc++) {
    vm_instruction i = f->code[pc];
    if (vm_can_branch(vm_op(i))) flow_add_label(arena, state, vm_target(i, pc));
    if (vm_op(i) != VM_CLOSURE) continue;
    state->children[vm_bx(i)].made_at = pc;
    state->children[vm_bx(i)].self = flow_closure_symbol(state, pc);
  }
  for (int i = 0; i < f->child_count; i++) {
    state->children[i].chunk = state->chunk;
    state->children[i].function = &f->children[i];
    flow_open(arena, &state->children[i], state);
  }
}

void flow_analyse(chunk_arena *arena, chunk_function *main, flow_visitor *visit, void *data) {
  flow_chunk chunk = {.names = flow_push_names(arena), .visit_data = data};
  flow state = {.chunk = &chunk, .function = main};
  flow_open(arena, &state, NULL);
  lua_pop(arena->L, 1);
  do {
    chunk.changed = false;
    flow_solve(&state);
    chunk.backward = !chunk.backward; /* results and arguments flow opposite ways */
  } while (chunk.changed);
  chunk.visit = visit;
  flow_solve(&state);
}
