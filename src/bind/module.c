/* Opens neap in a Lua state: the context, the hooks of the library and the loader, and the module.
 */
#include <string.h>

#include "bind/callers.h"
#include "bind/embedded.h"
#include "bind/fields.h"
#include "loader/loader.h"
#include "neap_lua.h"

/* ---- Hooks ---- */

static bool locate(void *data, const char **file, int *line) {
  bind_state *state = data;
  if (!bind_locate(state->thread, &state->position)) return false;
  *file = state->position.short_src;
  *line = state->position.currentline;
  return true;
}

static bool in_finalizer(void *data) {
  return bind_in_finalizer(((bind_state *)data)->main_thread);
}

static bool is_array(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TUSERDATA && bind_test_handle(L, bind_find_state(L), index);
}

static bool equal(lua_State *L, int a, int b) {
  bind_call call = bind_enter(L, bind_find_state(L), "operator ==");
  return bind_equal(&call, lua_absindex(L, a), lua_absindex(L, b));
}

static void read_scalar(lua_State *L, int index) {
  if (!is_array(L, index)) return;
  bind_call call = bind_enter(L, bind_find_state(L), "item");
  bind_read_scalar(&call, index);
}

/* A float that a script has made as an array is a parameter, whose value will change. */
static bool stands_for_number(lua_State *L, int index) {
  const bind_handle *handle = bind_test_handle(L, bind_find_state(L), index);
  if (!handle || !handle->array || neap_ndim(handle->array) > 0) return false;
  neap_dtype dtype = neap_dtype_of(handle->array);
  return dtype != NEAP_BOOL && !dtype_is_complex(dtype) &&
         (!handle->is_created || !dtype_is_float(dtype));
}

static bool is_mask(lua_State *L, int index) {
  const bind_handle *handle = bind_test_handle(L, bind_find_state(L), index);
  return handle && handle->array && neap_dtype_of(handle->array) == NEAP_BOOL;
}

static void refuse_mask(lua_State *L) {
  bind_call call = bind_enter(L, bind_find_state(L), "condition");
  bind_fail_mask(&call);
}

static const loader_hooks hooks = {is_array,          equal,   read_scalar,
                                   stands_for_number, is_mask, refuse_mask};

/* ---- The module ---- */

static int dofile_results(lua_State *L, int status, lua_KContext unused) {
  (void)status, (void)unused;
  return lua_gettop(L) - 1;
}

static int dofile(lua_State *L) {
  bind_call call = bind_enter(L, bind_find_state(L), "dofile");
  if (lua_type(L, 1) != LUA_TSTRING) bind_refuse(&call, 1, "the path", "a string");
  lua_settop(L, 1);
  int status = neap_lua_load_file(L, lua_tostring(L, 1), NULL);
  if (status == LUA_ERRFILE) bind_fail(&call, "%s", lua_tostring(L, -1));
  if (status != LUA_OK) return lua_error(L);
  lua_callk(L, 0, LUA_MULTRET, 0, dofile_results);
  return dofile_results(L, LUA_OK, 0);
}

static void set_free(lua_State *L, bind_state *state, const char *name) {
  lua_pushlightuserdata(L, state);
  lua_pushcclosure(L, bind_free, 1);
  lua_setfield(L, -2, name);
}

static bool allows_plots(const bind_state *state) {
  return !(state->omitted & (NEAP_LUA_NO_FILES | NEAP_LUA_NO_PROGRAMS));
}

static void push_methods(lua_State *L, bind_state *state) {
  static const bind_function *const groups[] = {bind_shape_methods,     bind_pick_methods,
                                                bind_reduction_methods, bind_product_methods,
                                                bind_order_methods,     bind_read_methods};
  lua_createtable(L, 0, 1024); /* roomy, to keep hash chains short */
  for (int i = 0; i < BIND_COUNT(groups); i++) bind_set_functions(L, state, groups[i]);
  if (allows_plots(state)) bind_set_functions(L, state, bind_plot_methods);
  bind_set_elementwise(L, state);
  bind_set_composites(L, state, true);
  set_free(L, state, "free");
}

/* Adds them to a table of the module, in which composites may be already. */
static void set_functions_in(lua_State *L, bind_state *state, const char *table,
                             const bind_function *functions) {
  luaL_getsubtable(L, -1, table);
  bind_set_functions(L, state, functions);
  lua_pop(L, 1);
}

static void push_module(lua_State *L, bind_state *state, int methods) {
  lua_newtable(L);
  fields_copy(L, methods);
  bind_set_composites(L, state, false);
  bind_set_functions(L, state, bind_creation_functions);
  bind_set_functions(L, state, bind_control_functions);
  bind_set_functions(L, state, bind_type_functions);
  bind_set_constants(L);
  if (allows_plots(state)) bind_set_functions(L, state, bind_plot_functions);
  if (!(state->omitted & NEAP_LUA_NO_FILES)) {
    bind_set_functions(L, state, bind_file_functions);
    bind_set_functions(L, state, bind_table_functions);
    bind_set_functions(L, state, bind_csv_functions);
    lua_pushcfunction(L, dofile);
    lua_setfield(L, -2, "dofile");
  }
  luaL_getsubtable(L, -1, "random");
  bind_set_random(L, state);
  lua_pop(L, 1);
  set_functions_in(L, state, "linalg", bind_linalg_functions);
}

static void push_natives(lua_State *L, bind_state *state) {
  static const bind_function *const groups[] = {
      bind_composite_natives, bind_axes_natives,   bind_order_natives,
      bind_plot_natives,      bind_help_natives,   bind_index_natives,
      bind_sparse_natives,    bind_random_natives, bind_fourier_natives};
  lua_newtable(L);
  for (int i = 0; i < BIND_COUNT(groups); i++) bind_set_functions(L, state, groups[i]);
}

static void set_metamethods(lua_State *L, bind_state *state, const bind_metamethod *metamethods) {
  for (; metamethods->event; metamethods++) {
    bind_push_function(L, state, &metamethods->function);
    lua_setfield(L, -2, metamethods->event);
  }
}

static void push_array_metatable(lua_State *L, bind_state *state, int methods) {
  lua_createtable(L, 0, 64); /* roomy, and the busiest keys first, to keep them off hash chains */
  bind_open_shapes(L, state);
  bind_set_indexing(L, state, methods);
  lua_pushcfunction(L, bind_finalize);
  lua_setfield(L, -2, "__gc");
  bind_set_operators(L, state);
  set_metamethods(L, state, bind_index_metamethods);
  set_metamethods(L, state, bind_read_metamethods);
  set_free(L, state, "__close");
  lua_pushliteral(L, "neap.array");
  lua_setfield(L, -2, "__name");
  lua_pushliteral(L, "neap.array");
  lua_setfield(L, -2, "__metatable");
}

static void build_tables(lua_State *L, bind_state *state) {
  push_methods(L, state);
  int methods = lua_gettop(L);
  push_module(L, state, methods);
  push_natives(L, state);
  bind_open_embedded(L, methods + 1, methods + 2);
  lua_pop(L, 1);
  state->module_ref = luaL_ref(L, LUA_REGISTRYINDEX);
  push_array_metatable(L, state, methods);
  state->array_ref = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_pop(L, 1);
}

/* ---- The state ---- */

/* Runs after the finalizers of all the arrays, which are younger. */
static int close_state(lua_State *L) {
  bind_state *state = lua_touserdata(L, 1);
  if (state->phase == BIND_OPEN) bind_warn_of_errors(L, state);
  if (state->context) neap_close(state->context);
  state->context = NULL;
  state->phase = BIND_CLOSED;
  return 0;
}

static bind_state *push_state(lua_State *L) {
  bind_state *state = lua_newuserdatauv(L, sizeof *state, 0);
  memset(state, 0, sizeof *state);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_state);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  return state;
}

neap_status bind_open(lua_State *L, const neap_options *options) {
  luaL_checkversion(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  bind_state *state = push_state(L);
  neap_status status = neap_open(options ? options : &(neap_options){0}, &state->context);
  if (status != NEAP_OK) {
    lua_pushstring(L, state->context ? neap_message(state->context) : "not enough memory");
    lua_remove(L, -2);
    return status;
  }
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  state->main_thread = state->thread = lua_tothread(L, -1);
  state->thread_ref = luaL_ref(L, LUA_REGISTRYINDEX);
  state->omitted = options ? options->lua_omit : 0;
  build_tables(L, state);
  state->loaded = loader_open(L, &hooks);
  bind_open_loops(L, state);
  bind_anchor_state(L);
  neap_set_host(state->context, &(neap_host){state, locate, bind_collect});
  neap_set_tracer(state->context, bind_trace);
  neap_set_finalizer_test(state->context, in_finalizer);
  neap_set_task(state->context, bind_task_of(state->thread));
  neap_set_prechecks(state->context, true); /* until `pcall` is adapted */
  state->phase = BIND_OPEN;
  return NEAP_OK;
}
