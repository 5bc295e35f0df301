#include "cli/run.h"

#include <lauxlib.h>
#include <stdio.h>

#include "cli/interrupt.h"
#include "cli/modules.h"
#include "neap_lua.h"

/* ---- Errors ---- */

static int call_hint(lua_State *L) {
  cli_push_function(L, "cli.errors", "hint");
  lua_insert(L, 1);
  lua_call(L, 1, 1);
  return 1;
}

/* Adds a line to the text on top, if there is a hint for `message`. */
static void add_hint(lua_State *L, const char *message) {
  lua_pushcfunction(L, call_hint);
  lua_pushstring(L, message);
  if (lua_pcall(L, 1, 1, 0) == LUA_OK && lua_isstring(L, -1))
    lua_concat(L, 2);
  else
    lua_pop(L, 1);
}

static int add_traceback(lua_State *L) {
  cli_calm_interrupts();
  const char *message = lua_tostring(L, 1);
  if (!message && luaL_callmeta(L, 1, "__tostring") && lua_isstring(L, -1)) return 1;
  if (!message) message = lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1));
  luaL_traceback(L, L, message, 1);
  add_hint(L, message);
  return 1;
}

int cli_call(lua_State *L, int arguments, int results) {
  int handler = lua_gettop(L) - arguments;
  lua_pushcfunction(L, add_traceback);
  lua_insert(L, handler);
  int status = lua_pcall(L, arguments, results, handler);
  lua_remove(L, handler);
  if (status == LUA_OK) cli_forget_interrupts();
  return status;
}

static bool complain(const char *message) {
  (void)fflush(stdout);
  (void)fprintf(stderr, "neap: %s\n", message);
  return false;
}

bool cli_report(lua_State *L, int status) {
  if (status == LUA_OK) return true;
  if (status == LUA_ERRSYNTAX) add_hint(L, lua_tostring(L, -1));
  const char *message = lua_tostring(L, -1);
  complain(message ? message : "(error object is not a string)");
  lua_pop(L, 1);
  return false;
}

/* ---- Accounts ---- */

static bool check(neap_context *context, neap_status status) {
  return status == NEAP_OK || complain(neap_message(context));
}

bool cli_begin(lua_State *L, const cli_options *options) {
  neap_context *context = neap_lua_context(L);
  return (!options->explain || check(context, neap_explain_begin(context))) &&
         (!options->profile || check(context, neap_profile_begin(context)));
}

static bool print_account(neap_context *context, neap_status (*end)(neap_context *, const char **),
                          bool hurries) {
  const char *text = NULL;
  if (hurries) neap_interrupt(context);
  neap_status status = end(context, &text);
  (void)fflush(stdout);
  if (text) (void)fputs(text, stderr);
  return hurries || check(context, status);
}

bool cli_end(lua_State *L, const cli_options *options, bool failed) {
  neap_context *context = neap_lua_context(L);
  bool hurries = failed && cli_was_interrupted(); /* nobody wants the work that is still queued */
  bool ok = !options->explain || print_account(context, neap_explain_end, hurries);
  if (options->profile) ok = print_account(context, neap_profile_end, hurries) && ok;
  if (!hurries && ok) ok = cli_report(L, neap_lua_finish(L) == NEAP_OK ? LUA_OK : LUA_ERRRUN);
  ok = ok && !failed;
  cli_release_interrupts();
  cli_calm_interrupts();
  if (!ok && cli_was_interrupted()) neap_interrupt(context); /* nor when the state closes */
  return ok;
}

bool cli_print_info(lua_State *L) {
  neap_context *context = neap_lua_context(L);
  const char *text;
  return check(context, neap_info(context, &text)) && fputs(text, stdout) != EOF;
}
