/* Who has called the running function, through any coroutines. */
#ifndef NEAP_BIND_CALLERS_H
#define NEAP_BIND_CALLERS_H

#include "bind/bind.h"
#include "run/tracer.h"

/* The coroutine that `resumer` is waiting for: the argument of coroutine.resume, or the upvalue of
 * what coroutine.wrap made. NULL if a host has resumed it in a way of its own. */
lua_State *bind_resumed_by(lua_State *resumer);
/* A neap_tracer, whose data is the bind_state. */
int bind_trace(void *state, bool names_functions, traced_line *lines);

#endif
