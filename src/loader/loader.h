/* Loads Lua chunks so that 0-d arrays act as numbers and masks cannot pass as conditions, and
 * answers the binding's questions about bytecode. */
#ifndef NEAP_LOADER_LOADER_H
#define NEAP_LOADER_LOADER_H

#include <lua.h>
#include <stdbool.h>

/* What the loader needs to know of arrays. The functions may raise Lua errors. */
typedef struct loader_hooks {
  bool (*is_array)(lua_State *L, int index);
  /* `a == b`, where one or both of the values are arrays. */
  bool (*equal)(lua_State *L, int a, int b);
  /* Replaces a 0-d array at `index` by the Lua value that it holds; leaves all else alone. */
  void (*read_scalar)(lua_State *L, int index);
  /* Whether it is an array that is read where it is a key. */
  bool (*stands_for_number)(lua_State *L, int index);
  bool (*is_mask)(lua_State *L, int index);
  /* Raises the error for a mask that Lua would take for true. */
  void (*refuse_mask)(lua_State *L);
} loader_hooks;

/* What the loader has seen so far. It lasts as long as the state. */
typedef struct loader_notes {
  bool multiple_assignments; /* that store several values into tables or arrays */
} loader_notes;

/* Once for each state, before the rest. Changes no global. `hooks` must outlive the state. */
const loader_notes *loader_open(lua_State *L, const loader_hooks *hooks);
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

/* ---- Questions about the statement that called the running C function, in any chunk ---- */

/* From the least use to the most. */
typedef enum loader_use {
  LOADER_DROPS_ALL,
  LOADER_INDEXES_BY_FIRST,
  LOADER_KEEPS_FIRST,
  LOADER_KEEPS_SEVERAL /* or it cannot be told */
} loader_use;

/* What it does with the results. With a `level` above 0, this is about an outer call. */
loader_use loader_use_of_results(lua_State *L, int level);
/* Whether it calls `assert` on something that may be nil there. */
bool loader_tests_for_nil(lua_State *L);
/* If it made the array in `argument` from another, by brackets or by neap's functions, pushes that
 * one, or nil if it is out of reach. Returns how many it pushed, as a line may leave a choice. */
int loader_push_origins(lua_State *L, int argument);
/* From __newindex: `map` may replace the value on top of the stack, which is in turn each that a
 * multiple assignment has yet to store into an array. */
typedef void loader_value_map(lua_State *L, void *data);
void loader_map_pending_values(lua_State *L, loader_value_map *map, void *data);

/* Whether the function at `index` itself assigns an upvalue, a global or an item of a Lua table
 * from outside it, or prints. */
bool loader_changes_lua_state(lua_State *L, int index);

#endif
