/* Rewrites a chunk that Lua has loaded. */
#ifndef NEAP_BIND_LOADER_REWRITE_H
#define NEAP_BIND_LOADER_REWRITE_H

#include <lua.h>

/* Replaces the freshly loaded chunk on top of the stack by its rewritten form, or by an error
 * message, and returns a status like lua_load's. A chunk too near a limit of the virtual machine to
 * take the new code stays as Lua loaded it, with a warning. */
int rewrite_loaded_chunk(lua_State *L);

#endif
