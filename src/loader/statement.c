/* What the statement that called the running C function does with it. These read the caller's
 * bytecode when they are asked, so they cost ordinary Lua nothing, and work in any chunk. */
#include "loader/frame.h"
#include "loader/probe.h"
#include "loader/rewrite.h"

static bool statement_uses_as_key(const chunk_function *f, int pc, int reg) {
  for (int end = code_next_definition(f, pc, reg); ++pc <= end && pc < f->size;) {
    vm_instruction i = f->code[pc];
    if (vm_op(i) == VM_GETTABLE ? vm_c(i) == reg : vm_op(i) == VM_SETTABLE && vm_b(i) == reg)
      return true;
  }
  return false;
}

static loader_use statement_use(const chunk_function *f, int pc) {
  vm_instruction i = f->code[pc];
  int kept = vm_op(i) == VM_CALL ? vm_c(i) - 1 : LUA_MULTRET;
  if (kept != 1) return kept ? LOADER_KEEPS_SEVERAL : LOADER_DROPS_ALL;
  return statement_uses_as_key(f, pc, vm_a(i)) ? LOADER_INDEXES_BY_FIRST : LOADER_KEEPS_FIRST;
}

loader_use loader_use_of_results(lua_State *L, int level) {
  int top = lua_gettop(L);
  loader_use least = LOADER_KEEPS_SEVERAL;
  frame caller;
  if (!frame_open(&caller, L, level)) return least;
  for (int pc = -1; caller.callee && (pc = frame_next_candidate(&caller, pc)) >= 0;) {
    loader_use use = statement_use(caller.function, pc);
    if (use < least) least = use;
  }
  lua_settop(L, top);
  return least;
}

bool loader_tests_for_nil(lua_State *L) {
  int top = lua_gettop(L), marked = 0, unmarked = 0;
  frame caller;
  if (!frame_open(&caller, L, 0)) return false;
  const chunk_function *f = caller.function;
  for (int pc = -1; (pc = frame_next_candidate(&caller, pc)) >= 0;) {
    vm_instruction fetch = f->code[code_definition(f, pc, vm_a(f->code[pc]))];
    ++*(vm_op(fetch) != VM_SELF && vm_k(fetch) ? &marked : &unmarked);
  }
  lua_settop(L, top);
  return marked && !unmarked;
}

/* ---- Multiple assignments ---- */

/* What may stand between the stores of one statement: those to variables, and the loader's tests.
 */
static bool statement_goes_on(const chunk_function *f, int pc) {
  vm_instruction i = f->code[pc];
  switch (vm_op(i)) {
  case VM_MOVE: return code_local(f, pc, vm_a(i)) && !code_local(f, pc, vm_b(i));
  case VM_SETUPVAL: return true;
  case VM_GETUPVAL: return f->upvalues[vm_b(i)].attribute == CHUNK_PROBE_ATTRIBUTE;
  case VM_EQ: return vm_op(f->code[pc - 1]) == VM_GETUPVAL;
  case VM_JMP: return vm_op(f->code[pc - 1]) == VM_EQ;
  default: return vm_is_store(vm_op(i));
  }
}

static bool statement_stores_temporary(const chunk_function *f, int pc) {
  vm_instruction i = f->code[pc];
  return vm_is_store(vm_op(i)) && !vm_k(i) && !code_local(f, pc, vm_c(i));
}

bool statement_assigns_several(const chunk_function *f) {
  bool follows_store = false;
  for (int pc = 0; pc < f->size; pc++) {
    if (follows_store && statement_stores_temporary(f, pc)) return true;
    follows_store = vm_is_store(vm_op(f->code[pc])) || (follows_store && statement_goes_on(f, pc));
  }
  return false;
}

static bool statement_stores_singly(lua_State *L) {
  lua_Debug caller;
  if (!lua_getstack(L, 1, &caller)) return true;
  lua_getinfo(L, "f", &caller);
  bool singly = rewrite_has_trait(L, REWRITE_STORES_SINGLY);
  lua_pop(L, 1);
  return singly;
}

static bool statement_stores_argument(const frame *caller, vm_instruction store) {
  if (vm_k(store)) return lua_type(caller->L, 3) != LUA_TUSERDATA;
  frame_push_register(caller, vm_c(store));
  bool same = lua_rawequal(caller->L, -1, 3);
  lua_pop(caller->L, 1);
  return same;
}

void loader_map_pending_values(lua_State *L, loader_value_map *map, void *data) {
  int top = lua_gettop(L);
  frame caller;
  if (statement_stores_singly(L) || !frame_open(&caller, L, 0)) return;
  const chunk_function *f = caller.function;
  for (int pc = -1; !caller.callee && (pc = frame_next_candidate(&caller, pc)) >= 0;) {
    if (!statement_stores_argument(&caller, f->code[pc])) continue;
    for (int next = pc + 1; statement_goes_on(f, next); next++) {
      vm_instruction i = f->code[next];
      if (!statement_stores_temporary(f, next)) continue;
      frame_push_table(&caller, i);
      frame_push_register(&caller, vm_c(i));
      if (probe_hooks(L)->is_array(L, -2)) map(L, data);
      lua_setlocal(L, &caller.info, vm_c(i) + 1);
      lua_pop(L, 1);
    }
  }
  lua_settop(L, top);
}
