/* What neap_lua.h offers a host. */
#include "bind/bind.h"
#include "loader/loader.h"
#include "neap_lua.h"

#include <string.h>

/* "$LuaVersion: Lua 5.4.6  Copyright ...", which alone tells the release that is running. A host
 * may export only Lua's functions. */
#pragma weak lua_ident

/* Before 5.4.4, lua_gc does not tell that a finalizer is running, and collects again inside it.
 * This comes before any use of the registry, whose index differs in 5.5. */
static void check_lua_release(lua_State *L) {
  const char *release = lua_ident ? strstr(lua_ident, "Lua 5.") : NULL;
  if (release) {
    size_t length = strspn(release, "Lua 0123456789.");
    while (release[length - 1] == ' ') length--;
    if (strncmp(release, "Lua 5.4.", strlen("Lua 5.4.")) != 0 ||
        strverscmp(release, "Lua 5.4.4") < 0)
      luaL_error(L, "neap needs Lua 5.4.4 or a later 5.4, not %s",
                 lua_pushlstring(L, release, length));
  }
  luaL_checkversion(L);
}

static void open_with_defaults(lua_State *L) {
  check_lua_release(L);
  if (bind_open(L, NULL) != NEAP_OK) lua_error(L);
}

static bind_call enter(lua_State *L) {
  if (!bind_find_state(L)) open_with_defaults(L);
  return bind_enter(L, bind_find_state(L), "neap");
}

int luaopen_neap(lua_State *L) {
  check_lua_release(L);
  lua_rawgeti(L, LUA_REGISTRYINDEX, enter(L).state->module_ref);
  return 1;
}

typedef struct opening {
  const neap_options *options;
  neap_status status;
} opening;

/* A host that was built for a later release must not get what it asked to leave out. */
static neap_status open_as_asked(lua_State *L, const neap_options *options) {
  unsigned omitted = options ? options->lua_omit : 0;
  if (omitted & ~(unsigned)(NEAP_LUA_NO_FILES | NEAP_LUA_NO_PROGRAMS)) {
    lua_pushliteral(L, "open: lua_omit has a flag that neap " NEAP_VERSION " does not know");
    return NEAP_ERROR_ARGUMENT;
  }
  return bind_open(L, options);
}

/* Pushes package.loaded, with a place for the module: once neap is open, running out of memory
 * would make a second try with options fail. */
static void push_loaded(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  if (lua_getfield(L, -1, "neap") == LUA_TNIL) {
    lua_pushboolean(L, false);
    lua_setfield(L, -3, "neap");
  }
  lua_pop(L, 1);
}

static int open_protected(lua_State *L) {
  opening *request = lua_touserdata(L, 1);
  check_lua_release(L);
  push_loaded(L);
  int loaded = lua_gettop(L);
  if (!bind_find_state(L)) {
    request->status = open_as_asked(L, request->options);
    if (request->status != NEAP_OK) return 1;
  } else if (request->options) {
    request->status = NEAP_ERROR_ARGUMENT;
    lua_pushliteral(L, "open: neap is open in this Lua state already, with its own options");
    return 1;
  }
  bind_find_state(L)->has_host = true;
  luaopen_neap(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, loaded, "neap");
  return 1;
}

neap_status neap_lua_open(lua_State *L, const neap_options *options) {
  opening request = {options, NEAP_OK};
  lua_pushcfunction(L, open_protected);
  lua_pushlightuserdata(L, &request);
  int outcome = lua_pcall(L, 1, 1, 0);
  if (outcome == LUA_OK) return request.status;
  return outcome == LUA_ERRMEM ? NEAP_ERROR_MEMORY : NEAP_ERROR_ARGUMENT;
}

neap_context *neap_lua_context(lua_State *L) {
  return enter(L).state->context;
}

static int push_message(lua_State *L) {
  lua_pushstring(L, neap_message(bind_find_state(L)->context));
  return 1;
}

neap_status neap_lua_finish(lua_State *L) {
  bind_state *state = bind_find_state(L);
  if (!state || state->phase != BIND_OPEN) return NEAP_OK;
  /* A script that exits from inside np.when ends its branches there. */
  for (int open = state->open_branches; open > 0; open--) (void)neap_when_end(state->context);
  neap_status status = neap_finish(state->context);
  if (status != NEAP_OK) {
    lua_pushcfunction(L, push_message);
    (void)lua_pcall(L, 0, 1, 0); /* on failure, Lua's message takes the place of neap's */
  }
  return status;
}

/* Lua's warnings start switched off, and a script that merely requires neap has no other way to
 * hear. A host's own warning function is free to ignore "@on". */
void bind_warn_of_errors(lua_State *L, const bind_state *state) {
  neap_status status = neap_finish(state->context);
  if (status == NEAP_OK || status == NEAP_ERROR_INTERRUPTED) return;
  if (!state->has_host) lua_warning(L, "@on", false);
  lua_warning(L, neap_message(state->context), false);
}

static int adapt_library(lua_State *L) {
  bind_state *state = enter(L).state;
  loader_adapt_library(L);
  bind_adapt_pcall(L, state);
  neap_set_prechecks(state->context, false);
  return 0;
}

static int prepare_to_load(lua_State *L) {
  lua_pushcfunction(L, adapt_library);
  return lua_pcall(L, 0, 0, 0);
}

int neap_lua_load(lua_State *L, const char *text, size_t size, const char *name, const char *mode) {
  int status = prepare_to_load(L);
  return status == LUA_OK ? loader_load(L, text, size, name, mode) : status;
}

int neap_lua_load_file(lua_State *L, const char *path, const char *mode) {
  int status = prepare_to_load(L);
  return status == LUA_OK ? loader_load_file(L, path, mode) : status;
}

void neap_lua_take_over(lua_State *L) {
  adapt_library(L);
  loader_take_over(L);
}

neap_array **neap_lua_new_array(lua_State *L) {
  bind_call call = enter(L);
  return &bind_new_handle(&call)->array;
}

void neap_lua_push_array(lua_State *L, const neap_array *x) {
  bind_call call = enter(L);
  if (neap_context_of(x) != call.state->context)
    bind_fail(&call, "the array is from another context; share it through DLPack");
  bind_check(&call, neap_select(x, 0, NULL, &bind_new_handle(&call)->array));
}

const neap_array *neap_lua_test_array(lua_State *L, int index) {
  bind_call call = enter(L);
  return bind_test_array(&call, index);
}

const neap_array *neap_lua_check_array(lua_State *L, int index) {
  const neap_array *x = neap_lua_test_array(L, index);
  if (!x) luaL_typeerror(L, index, "neap.array");
  return x;
}
