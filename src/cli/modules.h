/* The parts of the command that are written in Lua, under lua/cli. */
#ifndef NEAP_CLI_MODULES_H
#define NEAP_CLI_MODULES_H

#include <lua.h>

/* Keeps a copy of the globals for the modules, so that a script may reassign its own. */
void cli_open_modules(lua_State *L);
/* Pushes a field of a module, which is compiled when it is first needed. */
void cli_push_function(lua_State *L, const char *module, const char *name);

#endif
