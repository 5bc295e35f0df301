/* Loads Lua chunks so that 0-d arrays compare like numbers and masks cannot pass as conditions. */
#ifndef NEAP_BIND_LOADER_H
#define NEAP_BIND_LOADER_H

#include <lua.h>
#include <stdbool.h>

/* What the loader needs to know of arrays. The functions may raise Lua errors. */
typedef struct loader_hooks {
  bool (*is_array)(lua_State *L, int index);
  /* `a == b`, where one or both of the values are arrays. */
  bool (*equal)(lua_State *L, int a, int b);
  /* Replaces a 0-d array at `index` by the Lua value that it holds; leaves all else alone. */
  void (*read_scalar)(lua_State *L, int index);
  /* Raises an error if the value at `index` is a mask, which Lua would take for true. */
  void (*refuse_mask)(lua_State *L, int index);
} loader_hooks;

/* Once for each state, before the rest. Changes no global. `hooks` must outlive the state. */
void loader_open(lua_State *L, const loader_hooks *hooks);
/* Makes the standard library accept 0-d arrays as numbers, `ipairs` walk arrays and `assert`
 * refuse masks. Skips the libraries that the state lacks. A second call does nothing. */
void loader_adapt_library(lua_State *L);
/* Routes the state's `load`, `loadfile`, `dofile` and `require` through the loader. */
void loader_take_over(lua_State *L);

/* Like luaL_loadbufferx and luaL_loadfilex. */
int loader_load(lua_State *L, const char *text, size_t size, const char *name, const char *mode);
int loader_load_file(lua_State *L, const char *path, const char *mode);
/* Whether the nearest Lua function on the call stack comes from a chunk that the loader loaded. */
bool loader_loaded_caller(lua_State *L);
/* Before a collection: if the running C function serves a comparison or an index, drops the values
 * that linger in its caller's spare registers. Raises no error. */
void loader_clear_stale_registers(lua_State *L);

#endif
