/* Copying a Lua table. It is inline because the command and neap.dist use it too. */
#ifndef NEAP_BIND_FIELDS_H
#define NEAP_BIND_FIELDS_H

#include <lua.h>

/* Copies the fields of the table at the absolute index `from` to the one on top of the stack. */
static inline void fields_copy(lua_State *L, int from) {
  for (lua_pushnil(L); lua_next(L, from); lua_rawset(L, -4)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
}

/* Pushes a copy of the globals, so that a script may go on to use their names. */
static inline void fields_push_globals(lua_State *L) {
  lua_pushglobaltable(L);
  lua_newtable(L);
  fields_copy(L, lua_absindex(L, -2));
  lua_remove(L, -2);
}

#endif
