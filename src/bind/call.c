/* The way from Lua into a function of the binding, and back out with results or an error. */
#include <stdarg.h>
#include <string.h>

#include "bind/bind.h"

enum { WIPED_SLOTS = 10, LONGEST_QUOTE = 40 };

static const char state_key; /* its address is a key in the registry */

typedef struct closure_data {
  bind_function function;
  bind_state *state; /* not first, where a handle has it */
} closure_data;

bind_state *bind_find_state(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
  bind_state *state = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return state;
}

void bind_anchor_state(lua_State *L) {
  lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
}

void bind_switch_thread(const bind_call *call) {
  bind_state *state = call->state;
  if (state->phase == BIND_CLOSED) bind_fail(call, "neap has closed, with its Lua state");
  lua_pushthread(call->L);
  lua_rawseti(call->L, LUA_REGISTRYINDEX, state->thread_ref);
  state->thread = call->L;
  bind_update_task(call->L, state);
}

/* A C function's frame overlaps its caller's spare registers, which the collector marks whenever
 * that caller is in a metamethod. A temporary left there would look wanted, and be stored. */
int bind_leave(lua_State *L, int results) {
  for (int i = 1; i <= results; i++) lua_copy(L, i - results - 1, i);
  lua_settop(L, results);
  lua_settop(L, WIPED_SLOTS);
  if (results) lua_settop(L, results);
  return results;
}

static void refuse_extra_arguments(const bind_call *call) {
  int count = lua_gettop(call->L), most = call->function->max_arguments;
  while (count > most && lua_isnil(call->L, count)) count--;
  if (count > most)
    bind_fail(call, "takes at most %d argument%s, not %d", most, most == 1 ? "" : "s", count);
  lua_settop(call->L, most);
}

static int run_function(lua_State *L) {
  const closure_data *data = lua_touserdata(L, lua_upvalueindex(1));
  bind_call call = bind_enter(L, data->state, data->function.name);
  call.function = &data->function;
  if (lua_gettop(L) > data->function.max_arguments) refuse_extra_arguments(&call);
  return bind_leave(L, data->function.run(&call));
}

void bind_push_function(lua_State *L, bind_state *state, const bind_function *function) {
  closure_data *data = lua_newuserdatauv(L, sizeof *data, 0);
  *data = (closure_data){*function, state};
  lua_pushcclosure(L, run_function, 1);
}

const bind_function *bind_test_function(lua_State *L, int index) {
  if (lua_tocfunction(L, index) != run_function) return NULL;
  lua_getupvalue(L, index, 1);
  const closure_data *data = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return &data->function;
}

void bind_set_functions(lua_State *L, bind_state *state, const bind_function *functions) {
  for (; functions->name; functions++) {
    bind_push_function(L, state, functions);
    lua_setfield(L, -2, functions->name);
  }
}

bool bind_is_in_script(const lua_Debug *frame) {
  return frame->currentline > 0 &&
         strncmp(frame->source, BIND_EMBEDDED_PREFIX, strlen(BIND_EMBEDDED_PREFIX)) != 0;
}

bool bind_locate(lua_State *L, lua_Debug *position) {
  for (int level = 1; lua_getstack(L, level, position); level++) {
    lua_getinfo(L, "Sl", position);
    if (bind_is_in_script(position)) return true;
  }
  return false;
}

static void push_position(lua_State *L) {
  lua_Debug position;
  if (bind_locate(L, &position))
    lua_pushfstring(L, "%s:%d: ", position.short_src, position.currentline);
  else
    lua_pushliteral(L, "");
}

static _Noreturn void raise_pieces(lua_State *L, int count) {
  lua_concat(L, count);
  lua_error(L);
  __builtin_unreachable();
}

void bind_fail(const bind_call *call, const char *format, ...) {
  lua_State *L = call->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  push_position(L);
  lua_pushfstring(L, "%s: ", call->state->composite ? call->state->composite : call->name);
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  raise_pieces(L, 3);
}

static const char *describe(const bind_call *call, int index) {
  lua_State *L = call->L;
  const neap_array *x = bind_test_array(call, index);
  if (x)
    return lua_pushfstring(L, "a %d-d %s array", neap_ndim(x), neap_dtype_name(neap_dtype_of(x)));
  if (bind_is_sparse(L, index)) return "a sparse matrix";
  int type = lua_type(L, index);
  if (type == LUA_TNONE || type == LUA_TNIL) return "nil";
  if (type == LUA_TNUMBER || type == LUA_TBOOLEAN) return luaL_tolstring(L, index, NULL);
  if (type == LUA_TSTRING && lua_rawlen(L, index) <= LONGEST_QUOTE)
    return lua_pushfstring(L, "the string \"%s\"", lua_tostring(L, index));
  return lua_pushfstring(L, "a %s", lua_typename(L, type));
}

void bind_refuse(const bind_call *call, int index, const char *what, const char *wanted) {
  bind_fail(call, "%s must be %s, not %s", what, wanted, describe(call, index));
}

/* The library names its own function, which may not be the one that the script called. */
static const char *without_name(const char *message) {
  const char *end = message + strspn(message, "abcdefghijklmnopqrstuvwxyz0123456789_");
  return end[0] == ':' && end[1] == ' ' ? end + 2 : message;
}

void bind_raise(const bind_call *call, neap_status status) {
  lua_State *L = call->L;
  const char *message = lua_pushstring(L, neap_message(call->state->context));
  call->state->raised = status;
  if (status == NEAP_ERROR_DATA) raise_pieces(L, 1);
  bind_fail(call, "%s", without_name(message));
}
