/* The read-eval-print loop. What an entry means is up to lua/cli/session.lua; the loop is here so
 * that no error in Lua can end it. */
#include <stdio.h>
#include <unistd.h>

#include "cli/input.h"
#include "cli/interrupt.h"
#include "cli/modules.h"
#include "cli/run.h"
#include "neap_lua.h"

/* The loop's stack. */
enum { INPUT = 1, IS_UNFINISHED, RUN, HANDLER, ENTRY };

static bool is_unfinished(lua_State *L) {
  lua_pushvalue(L, IS_UNFINISHED);
  lua_pushvalue(L, ENTRY);
  bool unfinished = lua_pcall(L, 1, 1, 0) == LUA_OK && lua_toboolean(L, -1);
  lua_pop(L, 1);
  return unfinished;
}

/* Pushes as many lines as make an entry. One that the input cuts short is an entry too. */
static cli_line read_entry(lua_State *L, cli_input *input) {
  cli_line outcome = cli_read_line(input, "> ");
  while (outcome == CLI_LINE_READ && is_unfinished(L)) {
    lua_pushliteral(L, "\n");
    outcome = cli_read_line(input, ">> ");
    if (outcome == CLI_LINE_READ) lua_concat(L, 3);
  }
  if (lua_gettop(L) <= ENTRY) return outcome;
  lua_settop(L, ENTRY);
  return outcome == CLI_LINE_NONE ? CLI_LINE_READ : outcome;
}

/* The upvalue makes the text of an error. */
static int describe_error(lua_State *L) {
  cli_calm_interrupts();
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, 1);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK) lua_settop(L, 1);
  return 1;
}

/* Otherwise the next read, of any array, would seem to hang for no reason. */
static void mention_queued_work(neap_context *context, uint64_t mark_before) {
  uint64_t mark = neap_mark(context);
  if (mark > mark_before && neap_finished_mark(context) < mark)
    (void)fputs("hint: the next read goes on with the queued work; x:free() abandons what only x "
                "needs\n",
                stderr);
}

static void run_entry(lua_State *L) {
  neap_context *context = neap_lua_context(L);
  uint64_t mark = neap_mark(context);
  lua_pushvalue(L, RUN);
  lua_pushvalue(L, ENTRY);
  lua_pushinteger(L, cli_width());
  if (lua_pcall(L, 2, 0, HANDLER) == LUA_OK) return;
  const char *message = lua_tostring(L, -1);
  (void)fflush(stdout);
  if (cli_was_interrupted() && isatty(STDIN_FILENO)) (void)fputc('\n', stderr); /* after "^C" */
  (void)fprintf(stderr, "%s\n", message ? message : "(error object is not a string)");
  if (cli_was_interrupted()) mention_queued_work(context, mark);
}

static int loop(lua_State *L) {
  cli_input *input = lua_touserdata(L, INPUT);
  cli_push_function(L, "cli.session", "is_unfinished");
  cli_push_function(L, "cli.session", "run");
  cli_push_function(L, "cli.errors", "describe");
  lua_pushcclosure(L, describe_error, 1);
  for (cli_line outcome; (outcome = read_entry(L, input)) != CLI_LINE_NONE;) {
    if (lua_gettop(L) == ENTRY) cli_remember(input, lua_tostring(L, ENTRY));
    if (outcome == CLI_LINE_READ) run_entry(L);
    lua_settop(L, HANDLER);
  }
  return 0;
}

void cli_repl(lua_State *L) {
  cli_input input;
  cli_open_input(&input, L);
  if (input.editor) (void)puts("Type ? for help, Tab to complete a name, Ctrl-D to leave.");
  cli_set_patience(true);
  lua_pushcfunction(L, loop);
  lua_pushlightuserdata(L, &input);
  int status = lua_pcall(L, 1, 0, 0);
  cli_set_patience(false);
  cli_close_input(&input);
  if (status != LUA_OK) lua_error(L);
}
