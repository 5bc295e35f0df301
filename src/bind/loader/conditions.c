/* Finds the calls to comparisons and other tests, by name, that stand as a condition or beside
 * `and`, `or` or `not`. One pass in program order is enough, because an expression's code is
 * contiguous and leaves the registers below its own alone. */
#include "bind/loader/chunk.h"

#include <string.h>

/* What the last instructions to mention a register did with it. */
typedef struct condition_register {
  bool is_name;     /* it holds the name of a comparison */
  bool is_callee;   /* it was fetched by such a name */
  int tested_to;    /* where the last test of it jumps */
  int delivered_to; /* where an `and` or `or` that has just copied its left operand here jumps */
} condition_register;

typedef struct condition_scan {
  const chunk_function *function;
  bool has_named_local;
  int next_local; /* the first whose scope starts after the current instruction */
  condition_register registers[VM_MAX_REGISTERS + 1];
} condition_scan;

static bool condition_is_name(chunk_bytes name) {
  static const char *const names[] = {
      "eq",          "ne",         "lt",          "le",         "gt",      "ge",
      "equal",       "not_equal",  "less",        "less_equal", "greater", "greater_equal",
      "isnan",       "isinf",      "isfinite",    "isclose",    "isin",    "signbit",
      "logical_and", "logical_or", "logical_xor", "logical_not"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strlen(names[i]) == name.size && memcmp(name.data, names[i], name.size) == 0) return true;
  return false;
}

static bool condition_is_named_constant(const chunk_function *f, int index) {
  return condition_is_name(f->constants[index].string);
}

/* The locals in scope fill the registers in order. */
static bool condition_is_named_local(const chunk_function *f, int reg, int pc) {
  for (int i = 0; i < f->local_count && f->locals[i].start <= pc; i++)
    if (pc < f->locals[i].end && reg-- == 0) return condition_is_name(f->locals[i].name);
  return false;
}

static bool condition_fetches_callee(const condition_scan *scan, int pc) {
  const chunk_function *f = scan->function;
  vm_instruction i = f->code[pc];
  switch (vm_op(i)) {
  case VM_MOVE: return scan->has_named_local && condition_is_named_local(f, vm_b(i), pc);
  case VM_GETUPVAL: return condition_is_name(f->upvalues[vm_b(i)].name);
  case VM_GETTABUP:
  case VM_GETFIELD: return condition_is_named_constant(f, vm_c(i));
  case VM_GETTABLE: return scan->registers[vm_c(i)].is_name;
  case VM_SELF:
    return vm_k(i) ? condition_is_named_constant(f, vm_c(i)) : scan->registers[vm_c(i)].is_name;
  default: return false;
  }
}

static void condition_note(condition_scan *scan, int pc) {
  const chunk_function *f = scan->function;
  vm_instruction i = f->code[pc];
  vm_opcode op = vm_op(i);
  if (op == VM_JMP || op == VM_EXTRAARG) return; /* they have no A */
  condition_register *reg = &scan->registers[vm_a(i)];
  reg->is_callee = condition_fetches_callee(scan, pc);
  reg->is_name = (op == VM_LOADK && condition_is_named_constant(f, vm_bx(i))) ||
                 (op == VM_LOADKX && condition_is_named_constant(f, vm_ax(f->code[pc + 1])));
  if (op == VM_TEST || op == VM_TESTSET) reg->tested_to = vm_target(f->code[pc + 1], pc + 1);
  reg->delivered_to = op == VM_TESTSET ? reg->tested_to : 0;
}

/* The local, if any, that the call at `pc` gives its first value. */
static const chunk_local *condition_declared_local(condition_scan *scan, int pc) {
  const chunk_function *f = scan->function;
  while (scan->next_local < f->local_count && f->locals[scan->next_local].start <= pc)
    scan->next_local++;
  const chunk_local *local = &f->locals[scan->next_local];
  return scan->next_local < f->local_count && local->start == pc + 1 ? local : NULL;
}

static bool condition_tests(vm_instruction i, int reg) {
  if (vm_op(i) == VM_TEST) return vm_a(i) == reg;
  return (vm_op(i) == VM_TESTSET || vm_op(i) == VM_NOT) && vm_b(i) == reg;
}

/* After `a < b and f()` comes a jump over the code that makes the left operand's boolean. */
static bool condition_skips_booleans(const chunk_function *f, int pc) {
  return vm_op(f->code[pc]) == VM_JMP && vm_op(f->code[pc + 1]) == VM_LFALSESKIP;
}

/* Whether the move at `pc` ends `variable = a and f()`. Lua sends a jump to a jump straight on. */
static bool condition_ends_assignment(const condition_scan *scan, int pc) {
  const chunk_function *f = scan->function;
  vm_instruction next = f->code[pc + 1];
  int end = vm_op(next) == VM_JMP ? vm_target(next, pc + 1) : pc + 1;
  int delivered_to = scan->registers[vm_a(f->code[pc])].delivered_to;
  return (delivered_to && delivered_to == end) || condition_skips_booleans(f, pc + 1);
}

static bool condition_is_truth_value(condition_scan *scan, int pc) {
  const chunk_function *f = scan->function;
  int result = vm_a(f->code[pc]);
  vm_instruction next = f->code[pc + 1];
  const chunk_local *local = condition_declared_local(scan, pc);
  /* A left operand jumps to just past the call; but so does an `if` whose block ends there. */
  if (scan->registers[result].tested_to == pc + 1) return !local || local->end > local->start;
  if (local) return false;
  if (vm_op(next) == VM_MOVE && vm_b(next) == result)
    return condition_ends_assignment(scan, pc + 1);
  return condition_tests(next, result) || condition_skips_booleans(f, pc + 1);
}

void chunk_find_conditions(chunk_function *function) {
  if (!function->lines) return; /* stripped: `local m = x:gt(0) if m` looks like a condition */
  condition_scan scan = {.function = function};
  for (int i = 0; i < function->local_count; i++)
    scan.has_named_local |= condition_is_name(function->locals[i].name);
  for (int pc = 0; pc < function->size; pc++) {
    vm_instruction i = function->code[pc];
    bool gives_one_value = vm_op(i) == VM_CALL && vm_c(i) == 2;
    if (gives_one_value && scan.registers[vm_a(i)].is_callee && condition_is_truth_value(&scan, pc))
      function->checks[pc] |= CHUNK_CHECK_RESULT;
    condition_note(&scan, pc);
  }
}
