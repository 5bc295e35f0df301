#include "loader/wrap.h"

void wrap_function(lua_State *L, lua_CFunction wrapper) {
  if (!lua_iscfunction(L, -1)) return;
  if (lua_getupvalue(L, -1, 2)) {
    lua_pop(L, 1);
    return;
  }
  if (!lua_getupvalue(L, -1, 1)) lua_pushnil(L);
  lua_insert(L, -2);
  lua_pushcclosure(L, wrapper, 2);
}

void wrap_field(lua_State *L, const char *name, lua_CFunction wrapper) {
  if (!lua_istable(L, -1)) return;
  lua_pushstring(L, name);
  lua_pushvalue(L, -1);
  lua_rawget(L, -3);
  wrap_function(L, wrapper);
  lua_rawset(L, -3);
}

void wrap_fields(lua_State *L, lua_CFunction wrapper) {
  if (!lua_istable(L, -1)) return;
  int table = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, table);) {
    wrap_function(L, wrapper);
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, table);
  }
}

void wrap_push_library(lua_State *L, const char *name) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}
