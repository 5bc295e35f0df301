/* What rewritten code calls when it meets a userdata. */
#include "loader/probe.h"

#include <lauxlib.h>

static const char probe_key = 0;

void probe_push(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &probe_key);
}

typedef struct probe {
  const loader_hooks *hooks;
  loader_notes notes;
} probe;

static probe *probe_find(lua_State *L) {
  probe_push(L);
  probe *found = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return found;
}

const loader_hooks *probe_hooks(lua_State *L) {
  return probe_find(L)->hooks;
}

loader_notes *probe_notes(lua_State *L) {
  return &probe_find(L)->notes;
}

/* `probe == value`: whether the value is an array. */
static int probe_detect(lua_State *L) {
  const loader_hooks *hooks = lua_touserdata(L, lua_upvalueindex(1));
  lua_pushboolean(L, hooks->is_array(L, 2));
  return 1;
}

/* An array takes any key unread, and a table that has the array itself as a key goes on using it.
 */
static bool probe_reads_key(lua_State *L, const loader_hooks *hooks) {
  if (!lua_istable(L, 2) || !hooks->stands_for_number(L, 3)) return false;
  lua_pushvalue(L, 3);
  return lua_rawget(L, 2) == LUA_TNIL;
}

/* The calls of patch.c. A script that walks upvalues can bring the probe itself here, so the
 * operands need not be arrays. */
static int probe_call(lua_State *L) {
  const loader_hooks *hooks = lua_touserdata(L, lua_upvalueindex(1));
  int top = lua_gettop(L);
  if (top == 2 && hooks->is_mask(L, 2)) hooks->refuse_mask(L);
  if (top == 4 && probe_reads_key(L, hooks)) {
    hooks->read_scalar(L, 3);
    lua_settop(L, 3);
    return 1;
  }
  bool has_array = top == 3 && (hooks->is_array(L, 2) || hooks->is_array(L, 3));
  bool equal = has_array ? hooks->equal(L, 2, 3) : top == 3 && lua_rawequal(L, 2, 3);
  lua_settop(L, 0);
  lua_settop(L, top); /* nils, or the caller's stale registers would keep the arrays alive */
  lua_pushboolean(L, equal);
  return 1;
}

/* `probe[value]`: what a 0-d array holds, or else the value itself. */
static int probe_read(lua_State *L) {
  const loader_hooks *hooks = lua_touserdata(L, lua_upvalueindex(1));
  hooks->read_scalar(L, 2);
  return 1;
}

bool probe_serves_detour(lua_State *L) {
  lua_CFunction function = lua_tocfunction(L, -1);
  return function == probe_call || function == probe_read;
}

const loader_notes *loader_open(lua_State *L, const loader_hooks *hooks) {
  static const luaL_Reg metamethods[] = {
      {"__eq", probe_detect}, {"__call", probe_call}, {"__index", probe_read}, {NULL, NULL}};
  *(probe *)lua_newuserdatauv(L, sizeof(probe), 0) = (probe){.hooks = hooks};
  luaL_newlibtable(L, metamethods);
  lua_pushlightuserdata(L, (void *)hooks);
  luaL_setfuncs(L, metamethods, 1);
  lua_setmetatable(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &probe_key);
  return probe_notes(L);
}
