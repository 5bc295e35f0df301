/* What the suites that embed Lua share. */
#ifndef NEAP_TESTS_LUA_HOSTING_H
#define NEAP_TESTS_LUA_HOSTING_H

#include "hosting.h"
#include "neap_lua.h"
#include <lauxlib.h>
#include <lualib.h>

/* A state with neither io, os, package nor debug, and with neap as the global `np`. */
static inline lua_State *open_sandbox(const neap_options *options) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                       {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_MATHLIBNAME, luaopen_math}};
  lua_State *L = luaL_newstate();
  assert_non_null(L);
  for (int i = 0; i < COUNT(libraries); i++)
    luaL_requiref(L, libraries[i].name, libraries[i].func, true);
  if (neap_lua_open(L, options) != NEAP_OK) fail_msg("%s", lua_tostring(L, -1));
  lua_setglobal(L, "np");
  lua_settop(L, 0);
  return L;
}

/* Leaves the chunk's results on the stack. */
static inline void run(lua_State *L, const char *text) {
  if (neap_lua_load(L, text, strlen(text), "=script", "t") || lua_pcall(L, 0, LUA_MULTRET, 0))
    fail_msg("%s", lua_tostring(L, -1));
}

#endif
