/* The probe: the one userdata through which rewritten code reaches the hooks. */
#ifndef NEAP_LOADER_PROBE_H
#define NEAP_LOADER_PROBE_H

#include "loader/loader.h"

void probe_push(lua_State *L);
const loader_hooks *probe_hooks(lua_State *L);
loader_notes *probe_notes(lua_State *L);
/* Whether the function on top of the stack is one that a detour reaches through the probe. */
bool probe_serves_detour(lua_State *L);

#endif
