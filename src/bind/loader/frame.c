#include "bind/loader/frame.h"

#include <lauxlib.h>
#include <string.h>

static const char frame_key = 0; /* in the registry: a weak table from functions to their code */

static void frame_push_cache(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &frame_key) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "k");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &frame_key);
}

int frame_find_code(lua_State *L) {
  frame_push_cache(L);
  lua_pushvalue(L, 1);
  if (lua_rawget(L, 2) != LUA_TNIL) return 1;
  lua_pushvalue(L, 1);
  chunk_bytes dump = chunk_push_dump(L);
  chunk_arena arena = chunk_arena_push(L);
  code_search search = code_new_search(&arena, chunk_read(&arena, dump));
  lua_pushvalue(L, arena.blocks - 1);
  lua_setfield(L, arena.blocks, "dump");
  *(code_search *)lua_newuserdatauv(L, sizeof search, 1) = search;
  lua_pushvalue(L, arena.blocks);
  lua_setiuservalue(L, -2, 1);
  lua_pushvalue(L, 1);
  lua_pushvalue(L, -2);
  lua_rawset(L, 2);
  return 1;
}

/* A caller's visible registers end where its callee's frame begins. */
static int frame_count_registers(const frame *caller) {
  int low = 0, high = caller->function->register_count;
  while (low < high) {
    int middle = (low + high + 1) / 2;
    bool visible = lua_getlocal(caller->L, &caller->info, middle);
    lua_pop(caller->L, visible);
    *(visible ? &low : &high) = middle - !visible;
  }
  return low;
}

bool frame_open(frame *out, lua_State *L, int level) {
  lua_Debug callee;
  if (!lua_getstack(L, level, &callee) || !lua_getstack(L, level + 1, &out->info)) return false;
  lua_getinfo(L, "l", &out->info);
  if (out->info.currentline <= 0) return false;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_getinfo(L, "f", &out->info);
  out->L = L;
  out->closure = lua_gettop(L);
  lua_pushcfunction(L, frame_find_code);
  lua_pushvalue(L, out->closure);
  lua_call(L, 1, 1);
  out->function = ((const code_search *)lua_touserdata(L, -1))->function;
  lua_getinfo(L, "n", &callee);
  out->callee = strcmp(callee.namewhat, "metamethod") == 0 ? NULL : callee.name ? callee.name : "";
  out->call_register = out->callee ? frame_count_registers(out) : -1;
  return true;
}

void frame_push_register(const frame *caller, int reg) {
  if (!lua_getlocal(caller->L, &caller->info, reg + 1)) lua_pushnil(caller->L);
}

void frame_push_table(const frame *caller, vm_instruction store) {
  if (vm_op(store) == VM_SETTABUP)
    lua_getupvalue(caller->L, caller->closure, vm_a(store) + 1);
  else
    frame_push_register(caller, vm_a(store));
}

static bool frame_may_be_calling(const frame *caller, int pc) {
  vm_instruction i = caller->function->code[pc];
  if (!vm_is_call(vm_op(i)) || vm_a(i) != caller->call_register) return false;
  chunk_bytes name = code_callee_name(caller->function, pc);
  bool is_nameless = !*caller->callee || strpbrk(caller->callee, "? "); /* as in "integer index" */
  return name.data ? code_name_is(name, caller->callee) : is_nameless;
}

static bool frame_may_be_storing(const frame *caller, int pc) {
  lua_State *L = caller->L;
  vm_instruction i = caller->function->code[pc];
  if (!vm_is_store(vm_op(i))) return false;
  frame_push_table(caller, i);
  bool same = lua_rawequal(L, -1, 1);
  lua_pop(L, 1);
  return same;
}

int frame_next_candidate(const frame *caller, int pc) {
  const chunk_function *f = caller->function;
  int end = f->size; /* before the loader's detours, none of which returns */
  while (vm_op(f->code[end - 1]) < VM_RETURN || vm_op(f->code[end - 1]) > VM_RETURN1) end--;
  while (++pc < end)
    if (f->lines[pc] == caller->info.currentline &&
        (caller->callee ? frame_may_be_calling(caller, pc) : frame_may_be_storing(caller, pc)))
      return pc;
  return -1;
}
