/* Runs the parts of neap that are written in Lua. Each is compiled when it is first needed. */
#include <string.h>

#include "bind/bind.h"
#include "core/embedded.h"

static const embedded_file *find_file(const bind_call *call, const char *name) {
  const char *path = lua_pushfstring(call->L, "lua/neap/%s.lua", name);
  for (const embedded_file *file = embedded_lua; file->path; file++) {
    if (strcmp(file->path, path) != 0) continue;
    lua_pop(call->L, 1);
    return file;
  }
  bind_fail(call, "%s was not built into the library", path);
}

/* The libraries come from package.loaded, since a script may well have a global named `table`. */
static void push_environment(const bind_call *call) {
  static const char *const libraries[] = {"string", "table", "math"};
  lua_State *L = call->L;
  lua_newtable(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  for (int i = 0; i < BIND_COUNT(libraries); i++) {
    if (lua_getfield(L, -1, libraries[i]) != LUA_TTABLE)
      bind_fail(call, "needs Lua's %s library, which this host has not opened", libraries[i]);
    lua_setfield(L, -3, libraries[i]);
  }
  lua_pop(L, 1);
}

/* The chunk gets the module as its argument, and returns a function. */
static void push_loaded(const bind_call *call, const embedded_file *file) {
  lua_State *L = call->L;
  const char *chunk_name = lua_pushfstring(L, BIND_EMBEDDED_PREFIX "%s", file->path);
  if (luaL_loadbufferx(L, file->text, strlen(file->text), chunk_name, "t") != LUA_OK) lua_error(L);
  lua_remove(L, -2);
  push_environment(call);
  lua_setupvalue(L, -2, 1);
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->state->module_ref);
  lua_call(L, 1, 1);
}

int bind_call_embedded(const bind_call *call, const char *name) {
  lua_State *L = call->L;
  int arguments = lua_gettop(L);
  const embedded_file *file = find_file(call, name);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, file) == LUA_TNIL) {
    lua_pop(L, 1);
    push_loaded(call, file);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, file);
  }
  lua_insert(L, 1);
  lua_call(L, arguments, 1);
  return 1;
}
