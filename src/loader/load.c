/* The ways in. Lua itself reads and compiles every chunk, so modes, readers, a `#!` line and all
 * messages are its own; only what it accepts is rewritten. */
#include "loader/loader.h"
#include "loader/rewrite.h"
#include "loader/wrap.h"

#include <lualib.h>
#include <string.h>

int loader_load(lua_State *L, const char *text, size_t size, const char *name, const char *mode) {
  int status = luaL_loadbufferx(L, text, size, name, mode);
  return status == LUA_OK ? rewrite_loaded_chunk(L) : status;
}

int loader_load_file(lua_State *L, const char *path, const char *mode) {
  int status = luaL_loadfilex(L, path, mode);
  return status == LUA_OK ? rewrite_loaded_chunk(L) : status;
}

static bool load_is_lua_function(lua_State *L, int index) {
  return lua_isfunction(L, index) && !lua_iscfunction(L, index);
}

/* `load` and `loadfile`. */
static int load_chunk(lua_State *L) {
  int results = wrap_call_original(L);
  if (results != 1 || !load_is_lua_function(L, -1)) return results;
  if (rewrite_loaded_chunk(L) == LUA_OK) return 1;
  luaL_pushfail(L);
  lua_insert(L, -2);
  return 2;
}

static int load_finish_dofile(lua_State *L, int status, lua_KContext context) {
  (void)status;
  (void)context;
  return lua_gettop(L) - 1;
}

static int load_dofile(lua_State *L) {
  const char *path = luaL_optstring(L, 1, NULL);
  lua_settop(L, 1);
  if (loader_load_file(L, path, NULL) != LUA_OK) return lua_error(L);
  lua_callk(L, 0, LUA_MULTRET, 0, load_finish_dofile);
  return load_finish_dofile(L, LUA_OK, 0);
}

/* A searcher that has loaded a Lua file returns the chunk and the path. */
static int load_search(lua_State *L) {
  int results = wrap_call_original(L);
  if (results != 2 || !load_is_lua_function(L, -2)) return results;
  const char *path = lua_tostring(L, -1);
  if (!path || strcmp(path, ":preload:") == 0) return results;
  lua_insert(L, -2);
  if (rewrite_loaded_chunk(L) != LUA_OK) return lua_error(L);
  lua_insert(L, -2);
  return 2;
}

/* Lua's own searchers, wherever a host has moved them, are those that hold the package table. */
static void load_wrap_searchers(lua_State *L, int package, int searchers) {
  for (lua_Integer i = 1; lua_rawgeti(L, searchers, i) != LUA_TNIL; i++) {
    bool is_standard = lua_getupvalue(L, -1, 1) && lua_rawequal(L, -1, package);
    lua_settop(L, searchers + 1);
    if (is_standard) wrap_function(L, load_search);
    lua_rawseti(L, searchers, i);
  }
}

void loader_take_over(lua_State *L) {
  int top = lua_gettop(L);
  lua_pushglobaltable(L);
  wrap_field(L, "load", load_chunk);
  wrap_field(L, "loadfile", load_chunk);
  wrap_field(L, "dofile", load_dofile);
  wrap_push_library(L, LUA_LOADLIBNAME);
  if (lua_istable(L, -1) && lua_getfield(L, -1, "searchers") == LUA_TTABLE)
    load_wrap_searchers(L, top + 2, top + 3);
  lua_settop(L, top);
}
