/* Wrappers for the C functions of Lua's library.
 *
 * A wrapper calls the original directly, in its own frame. That is cheap, and errors keep their
 * text and position. The original then sees the wrapper's upvalues, so its own comes first. */
#ifndef NEAP_LOADER_WRAP_H
#define NEAP_LOADER_WRAP_H

#include <lauxlib.h>

/* Replaces the value on top of the stack by `wrapper` around it. Leaves alone all but a C function
 * with at most one upvalue, and so a function that is wrapped already. */
void wrap_function(lua_State *L, lua_CFunction wrapper);
/* Wraps a field of the value on top of the stack, if it is a table. */
void wrap_field(lua_State *L, const char *name, lua_CFunction wrapper);
/* The same for all its fields. */
void wrap_fields(lua_State *L, lua_CFunction wrapper);
/* Pushes a loaded library, or nil. */
void wrap_push_library(lua_State *L, const char *name);

static inline int wrap_call_original(lua_State *L) {
  return lua_tocfunction(L, lua_upvalueindex(2))(L);
}

#endif
