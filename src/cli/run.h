/* Running chunks for the command, and reporting how they end. */
#ifndef NEAP_CLI_RUN_H
#define NEAP_CLI_RUN_H

#include <lua.h>

#include "cli/options.h"

/* Like lua_pcall, but an error gets a traceback, and perhaps a hint. */
int cli_call(lua_State *L, int arguments, int results);
/* Unless `status` is LUA_OK, pops the error and writes it to stderr. Returns whether it was OK. */
bool cli_report(lua_State *L, int status);
/* Opens the accounts of --explain and --profile. */
bool cli_begin(lua_State *L, const cli_options *options);
/* Prints those accounts and, unless the script has `failed` already, any error that queued work
 * still holds. Returns whether all is well. */
bool cli_end(lua_State *L, const cli_options *options, bool failed);
bool cli_print_info(lua_State *L);
/* Reads, runs and prints entries from standard input until it ends. */
void cli_repl(lua_State *L);

#endif
