/* Teaches Lua's standard library about arrays. */
#include "bind/loader/library.h"

#include "bind/loader/probe.h"
#include "bind/loader/wrap.h"

#include <lualib.h>

void library_read_scalar(lua_State *L, int index) {
  if (lua_type(L, index) == LUA_TUSERDATA) probe_hooks(L)->read_scalar(L, index);
}

static void library_read_scalars(lua_State *L, int first) {
  for (int i = first, top = lua_gettop(L); i <= top; i++) library_read_scalar(L, i);
}

int library_call(lua_State *L) {
  library_read_scalars(L, 1);
  return wrap_call_original(L);
}

/* For a method of files, whose first argument is a userdata but no array. */
static int library_call_method(lua_State *L) {
  library_read_scalars(L, 2);
  return wrap_call_original(L);
}

/* ---- Base functions ---- */

static int library_assert(lua_State *L) {
  int type = lua_type(L, 1);
  if (type == LUA_TUSERDATA) probe_hooks(L)->refuse_mask(L, 1);
  bool holds = type > LUA_TBOOLEAN || lua_toboolean(L, 1);
  return holds ? lua_gettop(L) : wrap_call_original(L);
}

static int library_tonumber(lua_State *L) {
  int type = lua_gettop(L) == 1 ? lua_type(L, 1) : LUA_TNONE;
  if (type == LUA_TNUMBER) return 1;
  if (type != LUA_TSTRING) return library_call(L);
  size_t length;
  const char *text = lua_tolstring(L, 1, &length);
  if (lua_stringtonumber(L, text) != length + 1) luaL_pushfail(L);
  return 1;
}

static int library_next_row(lua_State *L) {
  lua_Integer last = luaL_checkinteger(L, 2);
  if (last >= luaL_len(L, 1)) return 0;
  lua_pushinteger(L, last + 1);
  lua_geti(L, 1, last + 1);
  return 2;
}

static int library_next_item(lua_State *L) {
  lua_Integer i = (lua_Integer)((lua_Unsigned)luaL_checkinteger(L, 2) + 1);
  lua_pushinteger(L, i);
  return lua_geti(L, 1, i) == LUA_TNIL ? 1 : 2;
}

static int library_ipairs(lua_State *L) {
  int type = lua_type(L, 1);
  bool is_array = type == LUA_TUSERDATA && probe_hooks(L)->is_array(L, 1);
  if (type != LUA_TTABLE && !is_array) return wrap_call_original(L);
  lua_pushcfunction(L, is_array ? library_next_row : library_next_item);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, 0);
  return 3;
}

/* ---- table.concat ---- */

static void library_add_item(lua_State *L, luaL_Buffer *out, lua_Integer i) {
  int type = lua_geti(L, 1, i);
  if (type != LUA_TSTRING && type != LUA_TNUMBER) {
    library_read_scalar(L, lua_gettop(L));
    if (!lua_isstring(L, -1))
      luaL_error(L, "invalid value (%s) at index %I in table for 'concat'", luaL_typename(L, -1),
                 i);
  }
  luaL_addvalue(out);
}

/* Does the joining itself: a pass that looked for arrays first would run each __index twice. */
static int library_concat(lua_State *L) {
  library_read_scalars(L, 2);
  if (!lua_istable(L, 1)) return wrap_call_original(L);
  lua_Integer length = luaL_len(L, 1);
  size_t separator_size = 0;
  const char *separator = luaL_optlstring(L, 2, "", &separator_size);
  lua_Integer first = luaL_optinteger(L, 3, 1), last = luaL_optinteger(L, 4, length);
  luaL_Buffer out;
  luaL_buffinit(L, &out);
  for (lua_Integer i = first; i < last; i++) {
    library_add_item(L, &out, i);
    luaL_addlstring(&out, separator, separator_size);
  }
  if (first <= last) library_add_item(L, &out, last);
  luaL_pushresult(&out);
  return 1;
}

/* ---- Installing ---- */

void loader_adapt_library(lua_State *L) {
  int top = lua_gettop(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushglobaltable(L);
  wrap_field(L, "assert", library_assert);
  wrap_field(L, "ipairs", library_ipairs);
  wrap_field(L, "tonumber", library_tonumber);
  wrap_push_library(L, LUA_STRLIBNAME);
  wrap_field(L, "format", library_call);
  wrap_push_library(L, LUA_TABLIBNAME);
  wrap_field(L, "concat", library_concat);
  wrap_push_library(L, LUA_IOLIBNAME);
  wrap_field(L, "write", library_call);
  if (luaL_getmetatable(L, LUA_FILEHANDLE) == LUA_TTABLE) {
    lua_getfield(L, -1, "__index");
    wrap_field(L, "write", library_call_method);
  }
  library_adapt_math(L);
  lua_settop(L, top);
}
