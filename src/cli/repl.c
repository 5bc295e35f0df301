/* A plain read-eval-print loop, in the manner of `lua -i`. */
#include <lauxlib.h>
#include <stdio.h>
#include <string.h>

#include "cli/run.h"
#include "neap_lua.h"

/* Pushes a line without its newline, or else returns false. */
static bool push_line(lua_State *L, const char *prompt) {
  (void)fputs(prompt, stdout);
  (void)fflush(stdout);
  int c = getchar();
  if (c == EOF) return false;
  luaL_Buffer line;
  luaL_buffinit(L, &line);
  for (; c != EOF && c != '\n'; c = getchar()) luaL_addchar(&line, (char)c);
  luaL_pushresult(&line);
  return true;
}

/* Pushes the chunk that `prefix` and the text at `index` make, or else a message. */
static int compile(lua_State *L, const char *prefix, int index) {
  lua_pushstring(L, prefix);
  lua_pushvalue(L, index);
  lua_concat(L, 2);
  size_t size;
  const char *text = lua_tolstring(L, -1, &size);
  int status = neap_lua_load(L, text, size, "=stdin", "t");
  lua_remove(L, -2);
  return status;
}

static bool is_unfinished(lua_State *L, int status) {
  static const char mark[] = "<eof>";
  if (status != LUA_ERRSYNTAX) return false;
  size_t size;
  const char *message = lua_tolstring(L, -1, &size);
  return size >= strlen(mark) && strcmp(message + size - strlen(mark), mark) == 0;
}

/* Replaces the line on top by its chunk or a message, reading on while the text is unfinished. */
static int compile_entry(lua_State *L) {
  int text = lua_gettop(L), status;
  for (;;) {
    status = compile(L, "return ", text);
    if (status == LUA_OK) break;
    bool unfinished = is_unfinished(L, status);
    lua_pop(L, 1);
    status = compile(L, "", text);
    if (status == LUA_OK || !(unfinished || is_unfinished(L, status))) break;
    if (!push_line(L, ">> ")) break;
    lua_pushliteral(L, "\n");
    lua_replace(L, -3); /* in place of the message */
    lua_concat(L, 3);
  }
  lua_remove(L, text);
  return status;
}

/* Runs the chunk that is its argument. Printing may wait and fail, so it is protected too. */
static int run_and_print(lua_State *L) {
  lua_call(L, 0, LUA_MULTRET);
  int results = lua_gettop(L);
  if (results == 0) return 0;
  luaL_checkstack(L, 1, "too many results to print");
  lua_getglobal(L, "print");
  lua_insert(L, 1);
  lua_call(L, results, 0);
  return 0;
}

void cli_repl(lua_State *L) {
  while (push_line(L, "> ")) {
    int status = compile_entry(L);
    if (status == LUA_OK) {
      lua_pushcfunction(L, run_and_print);
      lua_insert(L, -2);
      status = cli_call(L, 1, 0);
    }
    cli_report(L, status);
  }
  (void)putchar('\n');
}
