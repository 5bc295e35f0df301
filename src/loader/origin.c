/* Finds whether an array is a temporary that the calling statement has just made from another.
 *
 * `t[k]:set(0)` is the same code whether `t` is a Lua table that holds an array, or an array that
 * makes a copy. So this evaluates the expression again, as far as raw reads of variables and tables
 * go, and sees whether it meets an array before its end. */
#include "loader/frame.h"
#include "loader/probe.h"

#include <lauxlib.h>

enum { ORIGIN_MOST_ANCESTORS = 16 };

/* Each evaluation pushes one value. */
typedef enum origin {
  ORIGIN_UNKNOWN, /* nil */
  ORIGIN_HELD,    /* the expression's value, which a variable or a table holds */
  ORIGIN_DERIVED  /* the array that brackets or a function made it from; nil if that is unknown */
} origin;

static origin origin_of(const frame *caller, int pc, int reg);

static origin origin_unknown(lua_State *L) {
  lua_pushnil(L);
  return ORIGIN_UNKNOWN;
}

/* For what comes of the value on top of the stack, unless that is a table. */
static origin origin_through(lua_State *L, origin source) {
  if (source == ORIGIN_DERIVED || probe_hooks(L)->is_array(L, -1)) return ORIGIN_DERIVED;
  lua_pop(L, 1);
  return origin_unknown(L);
}

static origin origin_of_key(const frame *caller, int pc) {
  vm_instruction i = caller->function->code[pc];
  chunk_bytes name = code_name(caller->function, pc);
  if (name.data)
    lua_pushlstring(caller->L, name.data, name.size);
  else if (vm_op(i) == VM_GETI)
    lua_pushinteger(caller->L, vm_c(i));
  else
    return origin_of(caller, pc, vm_c(i));
  return ORIGIN_HELD;
}

/* What is indexed by a comparison, or by a variable that holds an array, is taken for an array. */
static bool origin_key_is_array(const frame *caller, int pc) {
  const chunk_function *f = caller->function;
  vm_instruction i = f->code[pc];
  if (vm_op(i) != VM_GETTABLE) return false;
  int key = code_temporary(f, pc, vm_c(i));
  if (key >= 0 && code_calls_comparison(f, key)) return true;
  bool is_array = origin_of(caller, pc, vm_c(i)) == ORIGIN_HELD &&
                  probe_hooks(caller->L)->is_array(caller->L, -1);
  lua_pop(caller->L, 1);
  return is_array;
}

/* Replaces the table and the key on top of the stack by the value, which may be inherited. */
static bool origin_look_up(lua_State *L) {
  int table = lua_gettop(L) - 1;
  for (int depth = 0; depth < ORIGIN_MOST_ANCESTORS && lua_istable(L, table); depth++) {
    lua_pushvalue(L, table + 1);
    bool found = lua_rawget(L, table) != LUA_TNIL;
    if (!found && luaL_getmetafield(L, table, "__index") == LUA_TNIL) break;
    lua_replace(L, table);
    lua_settop(L, table + !found);
    if (found) return true;
  }
  lua_settop(L, table - 1);
  lua_pushnil(L);
  return false;
}

static origin origin_of_index(const frame *caller, int pc) {
  lua_State *L = caller->L;
  vm_instruction i = caller->function->code[pc];
  origin table = ORIGIN_HELD;
  if (vm_op(i) == VM_GETTABUP)
    lua_getupvalue(L, caller->closure, vm_b(i) + 1);
  else
    table = origin_of(caller, pc, vm_b(i));
  if (table == ORIGIN_UNKNOWN && origin_key_is_array(caller, pc)) return ORIGIN_DERIVED;
  if (table != ORIGIN_HELD || !lua_istable(L, -1)) return origin_through(L, table);
  if (origin_of_key(caller, pc) != ORIGIN_HELD) {
    lua_pop(L, 2);
    return origin_unknown(L);
  }
  return origin_look_up(L) ? ORIGIN_HELD : ORIGIN_UNKNOWN;
}

/* A function in Lua may return an array that it keeps. A method or a function of neap's never does.
 */
static origin origin_of_call(const frame *caller, int pc) {
  lua_State *L = caller->L;
  vm_instruction i = caller->function->code[pc];
  int fetch = code_definition(caller->function, pc, vm_a(i));
  if (vm_b(i) == 1 || fetch < 0) return origin_unknown(L);
  if (vm_op(caller->function->code[fetch]) != VM_SELF) {
    bool is_native = origin_of(caller, pc, vm_a(i)) == ORIGIN_HELD && lua_iscfunction(L, -1);
    lua_pop(L, 1);
    if (!is_native) return origin_unknown(L);
  }
  return origin_through(L, origin_of(caller, pc, vm_a(i) + 1));
}

/* The keys `#t` and `i + 1`. */
static origin origin_of_position(const frame *caller, int pc) {
  lua_State *L = caller->L;
  vm_instruction i = caller->function->code[pc];
  bool is_length = vm_op(i) == VM_LEN;
  bool known = origin_of(caller, pc, vm_b(i)) == ORIGIN_HELD &&
               (is_length ? lua_istable(L, -1) : lua_isinteger(L, -1));
  lua_Unsigned position =
      is_length ? lua_rawlen(L, -1) : (lua_Unsigned)lua_tointeger(L, -1) + vm_c(i) - VM_B_BIAS;
  lua_pop(L, 1);
  if (!known) return origin_unknown(L);
  lua_pushinteger(L, (lua_Integer)position);
  return ORIGIN_HELD;
}

/* Evaluates what the register holds when the instruction at `pc` runs. */
static origin origin_of(const frame *caller, int pc, int reg) {
  lua_State *L = caller->L;
  const chunk_function *f = caller->function;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (code_local(f, pc, reg)) return frame_push_register(caller, reg), ORIGIN_HELD;
  int at = code_definition(f, pc, reg);
  if (at < 0 || code_may_skip(f, at, pc)) return origin_unknown(L);
  vm_instruction i = f->code[at];
  switch (vm_op(i)) {
  case VM_MOVE: return origin_of(caller, at, vm_b(i));
  case VM_SELF: return reg == vm_a(i) ? origin_unknown(L) : origin_of(caller, at, vm_b(i));
  case VM_GETUPVAL: lua_getupvalue(L, caller->closure, vm_b(i) + 1); return ORIGIN_HELD;
  case VM_GETTABUP:
  case VM_GETTABLE:
  case VM_GETI:
  case VM_GETFIELD: return origin_of_index(caller, at);
  case VM_CALL: return reg == vm_a(i) ? origin_of_call(caller, at) : origin_unknown(L);
  case VM_ADDI:
  case VM_LEN: return origin_of_position(caller, at);
  default: return origin_unknown(L);
  }
}

int loader_push_origins(lua_State *L, int argument) {
  int top = lua_gettop(L), count = 0;
  frame caller;
  if (!frame_open(&caller, L, 0)) return 0;
  for (int pc = -1; (pc = frame_next_candidate(&caller, pc)) >= 0;) {
    vm_instruction i = caller.function->code[pc];
    origin found = vm_op(i) == VM_SETTABUP
                       ? origin_unknown(L)
                       : origin_of(&caller, pc, vm_a(i) + (caller.callee ? argument : 0));
    if (found == ORIGIN_UNKNOWN || (found == ORIGIN_HELD && lua_rawequal(L, -1, argument))) {
      count = 0;
      break;
    }
    if (found == ORIGIN_DERIVED) count++;
    lua_pop(L, found != ORIGIN_DERIVED);
  }
  if (count) lua_rotate(L, top + 1, count);
  lua_settop(L, top + count);
  return count;
}
