/* neap for a host that embeds Lua 5.4.
 *
 * A Lua state has at most one neap context, which closes with the state. Every function here but
 * neap_lua_open opens it with the default options if need be. Like Lua's own, they may raise a Lua
 * error, unless they return a status. */
#ifndef NEAP_LUA_H
#define NEAP_LUA_H

#include "neap.h"

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

/* For neap_options.lua_omit. The host decides about Lua's `io`, `os`, `package` and `debug`. */
enum {
  NEAP_LUA_NO_FILES = 1,   /* np.load, np.save, those for tables, np.dofile and the plots */
  NEAP_LUA_NO_PROGRAMS = 2 /* the plots, which start gnuplot, and native code, which starts cc */
};

/* What `require "neap"` calls. Changes no global. */
NEAP_API int luaopen_neap(lua_State *L);
/* Opens neap with `options` (NULL for the defaults), and makes `require "neap"` find it. Pushes the
 * module, or else a message. Options are refused if neap is open already. */
NEAP_API neap_status neap_lua_open(lua_State *L, const neap_options *options);
/* The state owns the context: do not close it, or replace its neap_host. */
NEAP_API neap_context *neap_lua_context(lua_State *L);
/* For a script's end: waits for queued work that might fail. On failure, pushes a message. */
NEAP_API neap_status neap_lua_finish(lua_State *L);

/* Like luaL_loadbufferx and luaL_loadfilex, for chunks in which 0-d arrays compare like numbers.
 * The first call makes the state's standard library accept 0-d arrays. */
NEAP_API int neap_lua_load(lua_State *L, const char *text, size_t size, const char *name,
                           const char *mode);
NEAP_API int neap_lua_load_file(lua_State *L, const char *path, const char *mode);
/* Makes the state's `load`, `loadfile`, `dofile` and `require` load chunks that way too. */
NEAP_API void neap_lua_take_over(lua_State *L);

/* Pushes a view of all of `x`, an array of the state's context. The caller keeps its handle. */
NEAP_API void neap_lua_push_array(lua_State *L, const neap_array *x);
/* Pushes an empty Lua array, and returns its slot, to pass as the `out` of one C API call. Lua
 * owns what lands there, so a later error leaks nothing. */
NEAP_API neap_array **neap_lua_new_array(lua_State *L);
/* The array at `index`, borrowed for as long as that Lua value lives and is not freed. For any
 * other value, the first gives NULL and the second raises an error. */
NEAP_API const neap_array *neap_lua_test_array(lua_State *L, int index);
NEAP_API const neap_array *neap_lua_check_array(lua_State *L, int index);

#ifdef __cplusplus
}
#endif
#endif
