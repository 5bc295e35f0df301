/* `pcall` and `xpcall` that also catch the errors of the work that was queued inside them.
 *
 * They call the function just as Lua's own do, with no frame between, so yields, message handlers
 * and tracebacks are the same. Only the end differs, where they ask the library. */
#include <lualib.h>
#include <string.h>

#include "bind/callers.h"
#include "loader/wrap.h"

/* The stack holds xpcall's function and handler, if any, and then the status and the results. */
enum { PCALL_BASE = 0, XPCALL_BASE = 2, HANDLER = 2 };

/* The second upvalue is Lua's own function, as in any wrapper. */
static bind_state *state_of(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(1));
}

static int raise_queued_error(lua_State *L) {
  lua_pushstring(L, neap_message(lua_touserdata(L, 1)));
  return lua_error(L);
}

/* Raising the error again gives it to the handler, under Lua's rules for those. */
static int give_queued_error(lua_State *L, neap_context *context, int base) {
  lua_settop(L, base);
  lua_pushboolean(L, false);
  lua_pushcfunction(L, raise_queued_error);
  lua_pushlightuserdata(L, context);
  (void)lua_pcall(L, 1, 0, base == XPCALL_BASE ? HANDLER : 0);
  return 2;
}

/* Whether the error on top is the latest that neap raised, and had this status. */
static bool was_raised(lua_State *L, const bind_state *state, neap_status status) {
  return state->raised == status && lua_type(L, -1) == LUA_TSTRING &&
         strstr(lua_tostring(L, -1), neap_message(state->context));
}

static void append_queued_error(lua_State *L, const neap_context *context) {
  const char *raised = lua_tostring(L, -1), *queued = neap_message(context);
  if (!strstr(raised, queued)) lua_pushfstring(L, "%s\n\tand %s", raised, queued);
}

/* Queued work failed before the function did, so its error is the one that eager running would
 * give. But one that a read has raised stays in front, and nobody waits after an interrupt. */
static int end_failed_call(lua_State *L, int base, uint64_t mark, uint32_t task) {
  bind_state *state = state_of(L);
  if (state->context && !was_raised(L, state, NEAP_ERROR_INTERRUPTED)) {
    bool was_read =
        was_raised(L, state, NEAP_ERROR_DATA) || was_raised(L, state, NEAP_ERROR_MEMORY);
    if (neap_check(state->context, mark, task) != NEAP_OK) {
      if (!was_read) return give_queued_error(L, state->context, base);
      append_queued_error(L, state->context);
    }
  }
  lua_pushboolean(L, false);
  lua_pushvalue(L, -2);
  return 2;
}

/* Any other coroutine has its task set when it next calls neap. */
static bool is_current_coroutine(const lua_State *L, const bind_state *state) {
  return L != state->main_thread && L == state->thread && state->context;
}

static uint64_t begin_call(const lua_State *L, const bind_state *state) {
  if (is_current_coroutine(L, state)) neap_set_task(state->context, bind_task_of(L));
  return neap_mark(state->context);
}

static inline int end_call(lua_State *L, const bind_state *state, int outcome, int base,
                           uint64_t mark, uint32_t task) {
  if (is_current_coroutine(L, state)) bind_update_task(L, state);
  if (outcome != LUA_OK && outcome != LUA_YIELD) return end_failed_call(L, base, mark, task);
  if (state->context && neap_check(state->context, mark, task) != NEAP_OK)
    return give_queued_error(L, state->context, base);
  return lua_gettop(L) - base;
}

/* Other coroutines may have queued work meanwhile, which is not this call's. */
static int continue_pcall(lua_State *L, int outcome, lua_KContext mark) {
  return end_call(L, state_of(L), outcome, PCALL_BASE, mark, bind_task_of(L));
}

static int continue_xpcall(lua_State *L, int outcome, lua_KContext mark) {
  return end_call(L, state_of(L), outcome, XPCALL_BASE, mark, bind_task_of(L));
}

static int protected_call(lua_State *L) {
  const bind_state *state = state_of(L);
  int arguments = lua_gettop(L) - 1;
  if (arguments < 0 || !state->context) return wrap_call_original(L);
  uint64_t mark = begin_call(L, state);
  lua_pushboolean(L, true);
  lua_insert(L, 1);
  int outcome = lua_pcallk(L, arguments, LUA_MULTRET, 0, (lua_KContext)mark, continue_pcall);
  return end_call(L, state, outcome, PCALL_BASE, mark, 0);
}

static int protected_call_with_handler(lua_State *L) {
  const bind_state *state = state_of(L);
  int arguments = lua_gettop(L) - 2;
  if (lua_type(L, HANDLER) != LUA_TFUNCTION || !state->context) return wrap_call_original(L);
  uint64_t mark = begin_call(L, state);
  lua_pushboolean(L, true);
  lua_pushvalue(L, 1);
  lua_rotate(L, XPCALL_BASE + 1, 2);
  int outcome = lua_pcallk(L, arguments, LUA_MULTRET, HANDLER, (lua_KContext)mark, continue_xpcall);
  return end_call(L, state, outcome, XPCALL_BASE, mark, 0);
}

/* ---- Whose work it is ---- */

/* Lua finds a frame by counting from the top, so a search of a deep stack is quadratic. */
#define MOST_LEVELS 200

static bool is_inside_pcall(lua_State *thread) {
  lua_Debug frame;
  bool found = !lua_checkstack(thread, 1);
  for (int level = 1; !found && lua_getstack(thread, level, &frame); level++) {
    lua_getinfo(thread, "f", &frame);
    lua_CFunction function = lua_tocfunction(thread, -1);
    found = function == protected_call || function == protected_call_with_handler ||
            level == MOST_LEVELS;
    lua_pop(thread, 1);
  }
  return found;
}

/* A `pcall` of the main thread never yields, so it takes the work of all tasks. */
static const lua_State *answering_thread(lua_State *L, lua_State *main_thread) {
  const lua_State *found = NULL;
  lua_State *at = L == main_thread ? L : bind_resumed_by(main_thread);
  for (int depth = 0; at && at != L && depth < MOST_LEVELS; depth++, at = bind_resumed_by(at))
    if (is_inside_pcall(at)) found = at;
  return found && at == L && !is_inside_pcall(L) ? found : L;
}

void bind_update_task(lua_State *L, const bind_state *state) {
  neap_set_task(state->context, bind_task_of(answering_thread(L, state->main_thread)));
}

/* ---- Installing ---- */

/* A sandbox may have put a function of its own there, which only a fresh state can tell from Lua's.
 */
static bool is_stock(lua_CFunction function, const char *name) {
  lua_State *fresh = luaL_newstate();
  if (!fresh) return false;
  lua_pushcfunction(fresh, luaopen_base);
  bool same = lua_pcall(fresh, 0, 1, 0) == LUA_OK && lua_getfield(fresh, -1, name) &&
              lua_tocfunction(fresh, -1) == function;
  lua_close(fresh);
  return same;
}

static void replace(lua_State *L, bind_state *state, const char *name, lua_CFunction function) {
  int globals = lua_gettop(L);
  lua_pushstring(L, name);
  lua_pushlightuserdata(L, state);
  lua_pushstring(L, name);
  lua_rawget(L, globals);
  lua_CFunction old = lua_tocfunction(L, -1);
  if (old && old != function && is_stock(old, name)) {
    lua_pushcclosure(L, function, 2);
    lua_rawset(L, globals);
  }
  lua_settop(L, globals);
}

void bind_adapt_pcall(lua_State *L, bind_state *state) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushglobaltable(L);
  replace(L, state, "pcall", protected_call);
  replace(L, state, "xpcall", protected_call_with_handler);
  lua_pop(L, 1);
}
