/* What the parts of the adapted library share. */
#ifndef NEAP_LOADER_LIBRARY_H
#define NEAP_LOADER_LIBRARY_H

#include <lua.h>

/* Replaces a 0-d array at `index` by its value. */
void library_read_scalar(lua_State *L, int index);
/* The same for each argument from `first` on. */
void library_read_scalars(lua_State *L, int first);
/* The wrapper for a function that wants numbers anywhere among its arguments. */
int library_call(lua_State *L);
/* The same, for all but the first. */
int library_call_method(lua_State *L);
void library_adapt_math(lua_State *L);
void library_adapt_string(lua_State *L);
void library_adapt_table(lua_State *L);

#endif
