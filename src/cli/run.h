/* Running chunks for the command: tracebacks, interrupts and reports. */
#ifndef NEAP_CLI_RUN_H
#define NEAP_CLI_RUN_H

#include <lua.h>
#include <stdbool.h>

/* Like lua_pcall, but an error gets a traceback, and Ctrl-C is an error. */
int cli_call(lua_State *L, int arguments, int results);
/* Unless `status` is LUA_OK, pops the error and writes it to stderr. Returns whether it was OK. */
bool cli_report(lua_State *L, int status);
/* Reports any error that queued work still holds. Returns whether there was none. */
bool cli_finish(lua_State *L);
/* For --explain: the first opens the account, and the second closes it and prints it on stderr.
 * Both report a failure, and return false. */
bool cli_begin_explanation(lua_State *L);
bool cli_print_explanation(lua_State *L);
/* Reads, runs and prints lines of standard input until it ends. */
void cli_repl(lua_State *L);

#endif
