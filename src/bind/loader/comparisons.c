/* Finds the `==` and `~=` that might meet an array.
 *
 * A forward data-flow analysis gives each register the kinds of value that it might hold. Only
 * constants, loop counters, and operators on known numbers and strings give known kinds: any other
 * operand might have a metamethod that returns an array. An upvalue has every kind that its
 * variable holds from the making of the closure onward, and a variable that some closure assigns is
 * unknown, since any call might change it. Sets only grow, so the sweeps end, and a check that an
 * early sweep asks for is one that the last sweep wants too. */
#include "bind/loader/chunk.h"

#include <string.h>

/* Beside its kinds, a register says whether a closure can read it, or assign it too. */
enum { FLOW_CAPTURED = 16, FLOW_SHARED = 32, FLOW_CAPTURE_BITS = FLOW_CAPTURED | FLOW_SHARED };

/* The registers as they stand on entry to an instruction that is the target of a branch. */
typedef struct flow_label {
  bool reached, changed;
  uint8_t registers[];
} flow_label;

typedef struct flow {
  chunk_function *function;
  flow_label **labels; /* for each instruction; NULL for most */
  uint8_t registers[VM_MAX_REGISTERS + 1];
  uint8_t while_captured[VM_MAX_REGISTERS + 1]; /* the kinds stored while a closure could see */
} flow;

static uint8_t flow_get(const flow *state, int reg) {
  uint8_t bits = state->registers[reg];
  return bits & FLOW_SHARED ? CHUNK_ANY : bits & CHUNK_ANY;
}

static void flow_set(flow *state, int reg, uint8_t kinds) {
  if (state->registers[reg] & FLOW_CAPTURED) state->while_captured[reg] |= kinds;
  state->registers[reg] = (state->registers[reg] & FLOW_CAPTURE_BITS) | kinds;
}

/* A negative count stands for an open list of results. */
static void flow_set_many(flow *state, int first, int count, uint8_t kinds) {
  for (int reg = first; reg < state->function->register_count && reg - first != count; reg++)
    flow_set(state, reg, kinds);
}

static uint8_t flow_get_many(const flow *state, int first, int count) {
  uint8_t kinds = 0;
  for (int reg = first; reg < first + count; reg++) kinds |= flow_get(state, reg);
  return kinds;
}

/* What an operator gives: `result`, unless an operand that is not `plain` brings a metamethod. */
static uint8_t flow_operator(uint8_t operands, uint8_t plain, uint8_t result) {
  return operands & ~plain ? CHUNK_ANY : result;
}

/* The kinds that the instruction at `pc` leaves in register A; 0 if it leaves A alone. */
static uint8_t flow_result(const flow *state, int pc) {
  const chunk_function *f = state->function;
  vm_instruction i = f->code[pc];
  vm_opcode op = vm_op(i);
  uint8_t b = flow_get(state, vm_b(i));
  if ((op >= VM_ADDI && op <= VM_SHLI) || op == VM_UNM || op == VM_BNOT)
    return flow_operator(b, CHUNK_NUMBER, CHUNK_NUMBER);
  if (op >= VM_ADD && op <= VM_SHR)
    return flow_operator(b | flow_get(state, vm_c(i)), CHUNK_NUMBER, CHUNK_NUMBER);
  switch (op) {
  case VM_MOVE:
  case VM_TESTSET: return b;
  case VM_LOADI:
  case VM_LOADF: return CHUNK_NUMBER;
  case VM_LOADK: return f->constants[vm_bx(i)].kinds;
  case VM_LOADKX: return f->constants[vm_ax(f->code[pc + 1])].kinds;
  case VM_LOADFALSE:
  case VM_LFALSESKIP:
  case VM_LOADTRUE:
  case VM_NOT:
  case VM_NEWTABLE:
  case VM_CLOSURE: return CHUNK_OTHER;
  case VM_GETUPVAL: return f->upvalues[vm_b(i)].kinds;
  case VM_GETTABUP:
  case VM_GETTABLE:
  case VM_GETI:
  case VM_GETFIELD: return CHUNK_ANY;
  case VM_LEN: return flow_operator(b, CHUNK_STRING, CHUNK_NUMBER);
  case VM_CONCAT:
    return flow_operator(flow_get_many(state, vm_a(i), vm_b(i)), CHUNK_NUMBER | CHUNK_STRING,
                         CHUNK_STRING);
  default: return 0;
  }
}

static void flow_capture(flow *state, chunk_function *child) {
  for (int i = 0; i < child->upvalue_count; i++) {
    chunk_upvalue *upvalue = &child->upvalues[i];
    if (!upvalue->in_register) continue;
    upvalue->kinds |= flow_get(state, upvalue->index);
    state->registers[upvalue->index] |= upvalue->assigned ? FLOW_CAPTURE_BITS : FLOW_CAPTURED;
    if (upvalue->assigned) state->while_captured[upvalue->index] = CHUNK_ANY;
  }
}

static void flow_release(flow *state, int first) {
  for (int reg = first; reg < state->function->register_count; reg++)
    state->registers[reg] = flow_get(state, reg);
}

/* An array differs from all but numbers and arrays, which Lua's own `==` gets right. */
static void flow_compare(flow *state, int pc, uint8_t left, uint8_t right) {
  uint8_t *checks = &state->function->checks[pc];
  if (left & CHUNK_ARRAY && right & (CHUNK_NUMBER | CHUNK_ARRAY)) *checks |= CHUNK_CHECK_LEFT;
  if (right & CHUNK_ARRAY && left & (CHUNK_NUMBER | CHUNK_ARRAY)) *checks |= CHUNK_CHECK_RIGHT;
}

static void flow_execute(flow *state, int pc) {
  const chunk_function *f = state->function;
  vm_instruction i = f->code[pc];
  int a = vm_a(i), b = vm_b(i);
  uint8_t result = flow_result(state, pc);
  if (result) flow_set(state, a, result);
  switch (vm_op(i)) {
  case VM_LOADNIL: flow_set_many(state, a, b + 1, CHUNK_OTHER); break;
  case VM_SELF: flow_set_many(state, a, 2, CHUNK_ANY); break;
  case VM_CALL:
  case VM_VARARG: flow_set_many(state, a, vm_c(i) - 1, CHUNK_ANY); break;
  case VM_FORPREP:
  case VM_FORLOOP: flow_set_many(state, a, 4, CHUNK_NUMBER); break;
  case VM_TFORCALL: flow_set_many(state, a, 4 + vm_c(i), CHUNK_ANY); break;
  case VM_CLOSURE: flow_capture(state, &f->children[vm_bx(i)]); break;
  case VM_CLOSE: flow_release(state, a); break;
  case VM_EQ: flow_compare(state, pc, flow_get(state, a), flow_get(state, b)); break;
  case VM_EQK: flow_compare(state, pc, flow_get(state, a), f->constants[b].kinds); break;
  case VM_EQI: flow_compare(state, pc, flow_get(state, a), CHUNK_NUMBER); break;
  default: break;
  }
}

static void flow_merge(const flow *state, int pc) {
  flow_label *label = state->labels[pc];
  uint8_t gained = !label->reached;
  for (int reg = 0; reg < state->function->register_count; reg++) {
    gained |= state->registers[reg] & ~label->registers[reg];
    label->registers[reg] |= state->registers[reg];
  }
  label->reached = true;
  if (gained) label->changed = true;
}

/* Runs from the label at `pc` to the next label. */
static void flow_run(flow *state, int pc) {
  const chunk_function *f = state->function;
  state->labels[pc]->changed = false;
  memcpy(state->registers, state->labels[pc]->registers, f->register_count);
  do {
    vm_instruction i = f->code[pc];
    vm_opcode op = vm_op(i);
    if (op == VM_TESTSET) flow_merge(state, vm_target(i, pc)); /* it copies only if it jumps */
    flow_execute(state, pc);
    if (op != VM_TESTSET && vm_can_branch(op)) flow_merge(state, vm_target(i, pc));
    if (!vm_falls_through(op)) return;
  } while (!state->labels[++pc]);
  flow_merge(state, pc);
}

static bool flow_sweep(flow *state) {
  bool ran = false;
  for (int pc = 0; pc < state->function->size; pc++) {
    if (!state->labels[pc] || !state->labels[pc]->changed) continue;
    flow_run(state, pc);
    ran = true;
  }
  return ran;
}

static void flow_add_label(chunk_arena *arena, flow *state, int pc) {
  size_t size = sizeof(flow_label) + state->function->register_count;
  if (!state->labels[pc]) state->labels[pc] = chunk_allocate(arena, 1, size);
}

static void flow_solve(chunk_arena *arena, flow *state) {
  const chunk_function *f = state->function;
  state->labels = (flow_label **)chunk_allocate(arena, f->size, sizeof(flow_label *));
  flow_add_label(arena, state, 0);
  for (int pc = 0; pc < f->size; pc++)
    if (vm_can_branch(vm_op(f->code[pc]))) flow_add_label(arena, state, vm_target(f->code[pc], pc));
  flow_set_many(state, 0, -1, CHUNK_ANY);
  flow_merge(state, 0);
  while (flow_sweep(state)) continue;
}

static void flow_analyse(chunk_arena *arena, chunk_function *f) {
  flow state = {.function = f};
  flow_solve(arena, &state);
  for (chunk_function *child = f->children; child < f->children + f->child_count; child++) {
    for (int i = 0; i < child->upvalue_count; i++) {
      chunk_upvalue *upvalue = &child->upvalues[i];
      upvalue->kinds |= upvalue->in_register ? state.while_captured[upvalue->index]
                                             : f->upvalues[upvalue->index].kinds;
    }
    flow_analyse(arena, child);
  }
}

static void flow_find_assigned_upvalues(chunk_function *f) {
  for (int pc = 0; pc < f->size; pc++)
    if (vm_op(f->code[pc]) == VM_SETUPVAL) f->upvalues[vm_b(f->code[pc])].assigned = true;
  for (chunk_function *child = f->children; child < f->children + f->child_count; child++) {
    flow_find_assigned_upvalues(child);
    for (int i = 0; i < child->upvalue_count; i++) {
      const chunk_upvalue *upvalue = &child->upvalues[i];
      if (upvalue->assigned && !upvalue->in_register) f->upvalues[upvalue->index].assigned = true;
    }
  }
}

void chunk_find_comparisons(chunk_arena *arena, chunk_function *main) {
  for (int i = 0; i < main->upvalue_count; i++) main->upvalues[i].kinds = CHUNK_ANY;
  flow_find_assigned_upvalues(main);
  flow_analyse(arena, main);
}
