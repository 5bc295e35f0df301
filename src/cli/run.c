#include "cli/run.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>

#include "neap_lua.h"

static lua_State *interruptible; /* a signal handler can reach nothing but a global */

static void raise_interrupt(lua_State *L, lua_Debug *unused) {
  (void)unused;
  lua_sethook(L, NULL, 0, 0);
  luaL_error(L, "interrupted!");
}

/* Setting a hook is the one thing that Lua allows a signal handler. */
static void on_interrupt(int number) {
  (void)number;
  lua_sethook(interruptible, raise_interrupt, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static int add_traceback(lua_State *L) {
  const char *message = lua_tostring(L, 1);
  if (!message && luaL_callmeta(L, 1, "__tostring") && lua_isstring(L, -1)) return 1;
  if (!message) message = lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1));
  luaL_traceback(L, L, message, 1);
  return 1;
}

int cli_call(lua_State *L, int arguments, int results) {
  int handler = lua_gettop(L) - arguments;
  lua_pushcfunction(L, add_traceback);
  lua_insert(L, handler);
  /* The handler serves once, so that a second Ctrl-C ends even a call that is stuck in C. */
  struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND}, previous;
  interruptible = L;
  sigemptyset(&action.sa_mask);
  sigaction(SIGINT, &action, &previous);
  int status = lua_pcall(L, arguments, results, handler);
  sigaction(SIGINT, &previous, NULL);
  lua_remove(L, handler);
  return status;
}

bool cli_report(lua_State *L, int status) {
  if (status == LUA_OK) return true;
  const char *message = lua_tostring(L, -1);
  (void)fflush(stdout);
  (void)fprintf(stderr, "neap: %s\n", message ? message : "(error object is not a string)");
  lua_pop(L, 1);
  return false;
}

bool cli_finish(lua_State *L) {
  return cli_report(L, neap_lua_finish(L) == NEAP_OK ? LUA_OK : LUA_ERRRUN);
}

static bool report_status(lua_State *L, neap_status status) {
  if (status == NEAP_OK) return true;
  lua_pushstring(L, neap_message(neap_lua_context(L)));
  return cli_report(L, LUA_ERRRUN);
}

bool cli_begin_explanation(lua_State *L) {
  return report_status(L, neap_explain_begin(neap_lua_context(L)));
}

bool cli_print_explanation(lua_State *L) {
  const char *text = NULL;
  if (!report_status(L, neap_explain_end(neap_lua_context(L), &text))) return false;
  (void)fflush(stdout);
  (void)fputs(text, stderr);
  return true;
}
