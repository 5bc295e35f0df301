/* Decides which instructions need a test for arrays. A test costs ordinary Lua a few nanoseconds,
 * so each kind of instruction gets one only where the data flow gives a reason. */
#include "loader/flow.h"

typedef struct check_finder {
  chunk_arena *arena;
  const chunk_function *main;
  bool *repeats;      /* for each instruction of the main function: it is in a loop */
  code_search search; /* of the function that last needed one */
} check_finder;

/* An array differs from all but numbers and arrays, which Lua's own `==` gets right. */
static uint8_t check_comparison(flow_facts left, flow_facts right) {
  uint8_t checks = 0;
  if (left & FLOW_ARRAY && right & (FLOW_NUMBER | FLOW_ARRAY)) checks |= CHUNK_CHECK_FIRST;
  if (right & FLOW_ARRAY && left & (FLOW_NUMBER | FLOW_ARRAY)) checks |= CHUNK_CHECK_SECOND;
  return checks;
}

/* ---- Conditions ---- */

/* A test of what may be nil asks whether it is there. Any other asks whether it holds. */
static bool check_asks_truth(flow_facts facts) {
  return facts & FLOW_ARRAY && facts & FLOW_COMPUTED && !(facts & FLOW_OPTIONAL);
}

/* `mask ~= false` is how a variable that starts as false is asked whether it is there. */
static uint8_t check_against_boolean(const chunk_function *f, int pc, flow_facts facts) {
  vm_instruction i = f->code[pc];
  if (!(facts & FLOW_ARRAY && facts & FLOW_COMPUTED)) return 0;
  bool is_condition =
      check_asks_truth(facts) && !f->constants[vm_b(i)].is_true && !code_local(f, pc, vm_a(i));
  return is_condition ? CHUNK_CHECK_TRUTH : CHUNK_CHECK_FIRST;
}

static bool check_is_live(check_finder *finder, const chunk_function *f, int pc, int reg) {
  if (finder->search.function != f) finder->search = code_new_search(finder->arena, f);
  code_search_from(&finder->search, pc);
  return code_search_finds_read(&finder->search, reg);
}

/* Whether the test at `pc` belongs to an `and` or `or` whose value is used. Its jump then carries
 * the operand in register A, which the other path overwrites. */
static bool check_gives_value(check_finder *finder, const chunk_function *f, int pc) {
  vm_instruction i = f->code[pc];
  return vm_op(i) == VM_TESTSET ||
         (check_is_live(finder, f, vm_target(f->code[pc + 1], pc + 1), vm_a(i)) &&
          !check_is_live(finder, f, pc + 2, vm_a(i)));
}

/* In `c and a or b`, Lua's form of a choice, `a` is meant to be true whatever it holds. */
static bool check_is_chosen_value(check_finder *finder, const chunk_function *f, int pc) {
  if (!vm_k(f->code[pc])) return false;
  for (int from = pc - 1; from > 0 && pc - from < CODE_LONGEST_OPERAND; from--)
    if (vm_op(f->code[from]) == VM_JMP && vm_is_test(vm_op(f->code[from - 1])) &&
        vm_target(f->code[from], from) == pc + 2)
      return check_gives_value(finder, f, pc);
  return false;
}

/* `a and x:gt(0)` would drop a mask `a`, wherever that came from. */
static bool check_joins_comparison(check_finder *finder, const chunk_function *f, int pc) {
  vm_instruction i = f->code[pc];
  if (vm_k(i) || (vm_op(i) == VM_TEST && code_local(f, pc, vm_a(i)))) return false;
  int last = vm_target(f->code[pc + 1], pc + 1) - 1;
  if (last > pc && vm_op(f->code[last]) == VM_MOVE) last--;
  return last > pc && code_calls_comparison(f, last) && check_gives_value(finder, f, pc);
}

static bool check_condition(check_finder *finder, const chunk_function *f, int pc,
                            flow_facts facts) {
  if (check_asks_truth(facts)) return !check_is_chosen_value(finder, f, pc);
  return facts & FLOW_ARRAY && check_joins_comparison(finder, f, pc);
}

/* `assert` refuses a mask by itself, unless the spare bit of its fetch marks a test for nil. Of a
 * global, as at the prompt, it is far more often a test of the elements. */
static void check_assertion(chunk_function *f, int pc, const flow *state) {
  vm_instruction i = f->code[pc];
  int fetch = code_definition(f, pc, vm_a(i));
  if (vm_b(i) == 1 || fetch < 0 || vm_op(f->code[fetch]) == VM_SELF) return;
  if (!code_name_is(code_name(f, fetch), "assert")) return;
  if (flow_get(state, vm_a(i) + 1) & FLOW_OPTIONAL &&
      !code_names_global(f, code_definition(f, pc, vm_a(i) + 1)))
    f->code[fetch] = vm_with_k(f->code[fetch]);
}

/* ---- Keys and bounds ---- */

/* Testing every key would slow a loop over tables by a quarter. */
static bool check_key(const check_finder *finder, const chunk_function *f, int pc,
                      flow_facts facts) {
  bool runs_once = f == finder->main && !finder->repeats[pc];
  return facts & FLOW_ARRAY && facts & (runs_once ? FLOW_ORIGINS : FLOW_REDUCED | FLOW_FOREIGN);
}

static uint8_t check_bounds(const flow *state, int first) {
  uint8_t checks = 0;
  for (int n = 0; n < 3; n++) {
    flow_facts facts = flow_get(state, first + n);
    if (facts & FLOW_ARRAY && facts & FLOW_ORIGINS) checks |= CHUNK_CHECK_FIRST << n;
  }
  return checks;
}

static uint8_t check_instruction(check_finder *finder, const flow *state, chunk_function *f,
                                 int pc) {
  vm_instruction i = f->code[pc];
  int a = vm_a(i), b = vm_b(i);
  switch (vm_op(i)) {
  case VM_EQ: return check_comparison(flow_get(state, a), flow_get(state, b));
  case VM_EQI: return check_comparison(flow_get(state, a), FLOW_NUMBER);
  case VM_EQK:
    if (f->constants[b].type == LUA_TBOOLEAN)
      return check_against_boolean(f, pc, flow_get(state, a));
    return check_comparison(flow_get(state, a), flow_constant(f, b));
  case VM_TEST: return check_condition(finder, f, pc, flow_get(state, a)) ? CHUNK_CHECK_TRUTH : 0;
  case VM_TESTSET:
    return check_condition(finder, f, pc, flow_get(state, b)) ? CHUNK_CHECK_TRUTH : 0;
  case VM_NOT: return check_asks_truth(flow_get(state, b)) ? CHUNK_CHECK_TRUTH : 0;
  case VM_GETTABLE: return check_key(finder, f, pc, flow_get(state, vm_c(i))) * CHUNK_CHECK_FIRST;
  case VM_SETTABLE: return check_key(finder, f, pc, flow_get(state, b)) * CHUNK_CHECK_FIRST;
  case VM_FORPREP: return check_bounds(state, a);
  default: return 0;
  }
}

static void check_visit(void *finder, const flow *state, chunk_function *f, int pc) {
  if (vm_is_call(vm_op(f->code[pc]))) check_assertion(f, pc, state);
  f->checks[pc] = check_instruction(finder, state, f, pc);
}

/* An instruction repeats if a later one jumps to it, or to before it. */
static bool *check_find_loops(chunk_arena *arena, const chunk_function *f) {
  bool *repeats = chunk_allocate(arena, f->size, sizeof *repeats);
  for (int pc = f->size - 1, earliest = f->size; pc >= 0; pc--) {
    int target = vm_is_jump(vm_op(f->code[pc])) ? vm_target(f->code[pc], pc) : f->size;
    if (target < earliest) earliest = target;
    repeats[pc] = earliest <= pc;
  }
  return repeats;
}

void chunk_find_checks(chunk_arena *arena, chunk_function *main) {
  check_finder finder = {arena, main, .repeats = check_find_loops(arena, main)};
  flow_analyse(arena, main, check_visit, &finder);
}
