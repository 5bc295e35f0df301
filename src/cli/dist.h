/* Finds the module neap.dist, which is a file of its own so that nothing else links MPI. */
#ifndef NEAP_CLI_DIST_H
#define NEAP_CLI_DIST_H

#include <lua.h>

/* Makes `require "neap.dist"` load the module that was built with this command. */
void cli_offer_dist(lua_State *L);

#endif
