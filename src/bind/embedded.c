/* Runs the parts of neap that are written in Lua. Each is compiled when it is first needed.
 *
 * They see nothing that a script can reassign: a copy of the module, Lua's basic functions as they
 * were when neap opened, and its libraries by way of package.loaded. */
#include "bind/embedded.h"

#include <string.h>

#include "bind/fields.h"

static const char environment_key, module_key; /* their addresses are keys in the registry */

static const embedded_file *find_file(const bind_call *call, const char *name) {
  const char *path = lua_pushfstring(call->L, "lua/neap/%s.lua", name);
  for (const embedded_file *file = embedded_lua; file->path; file++) {
    if (strcmp(file->path, path) != 0) continue;
    lua_pop(call->L, 1);
    return file;
  }
  bind_fail(call, "%s was not built into the library", path);
}

static void push_copy(lua_State *L, int table) {
  lua_newtable(L);
  fields_copy(L, table);
}

/* An empty table that reads through to the other. */
static void push_view(lua_State *L, int table) {
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushvalue(L, table);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}

/* Pushes a copy or a view of the module, in which its tables, such as np.linalg, are so too. */
static void push_double(lua_State *L, int module, void (*push)(lua_State *L, int table)) {
  push(L, module);
  int made = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, module); lua_pop(L, 1)) {
    if (!lua_istable(L, -1)) continue;
    lua_pushvalue(L, -2);
    push(L, lua_absindex(L, -2));
    lua_rawset(L, made);
  }
}

/* The chunk's argument is a view of the module, which keeps what the chunk defines in it. */
static void run_file(lua_State *L, const embedded_file *file) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &module_key);
  push_double(L, lua_gettop(L), push_view);
  lua_remove(L, -2);

  const char *chunk_name = lua_pushfstring(L, BIND_EMBEDDED_PREFIX "%s", file->path);
  if (luaL_loadbufferx(L, file->text, strlen(file->text), chunk_name, "t") != LUA_OK) lua_error(L);
  lua_remove(L, -2);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &environment_key);
  lua_setupvalue(L, -2, 1);
  lua_pushvalue(L, -2);
  lua_call(L, 1, 1);
  lua_remove(L, lua_isnil(L, -1) ? -1 : -2);
}

void bind_push_embedded(lua_State *L, const embedded_file *file) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, file) != LUA_TNIL) return;
  lua_pop(L, 1);
  run_file(L, file);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, file);
}

int bind_call_embedded(const bind_call *call, const char *name) {
  lua_State *L = call->L;
  int arguments = lua_gettop(L);
  bind_push_embedded(L, find_file(call, name));
  lua_insert(L, 1);
  lua_call(L, arguments, 1);
  return 1;
}

static int call_named(lua_State *L) {
  const bind_call *call = lua_touserdata(L, 1);
  const char *name = lua_touserdata(L, 2);
  lua_rotate(L, 1, -2);
  lua_pop(L, 2);
  return bind_call_embedded(call, name);
}

int bind_call_as_composite(const bind_call *call, const char *name) {
  lua_State *L = call->L;
  lua_pushcfunction(L, call_named);
  lua_pushlightuserdata(L, (void *)call);
  lua_pushlightuserdata(L, (void *)name);
  lua_rotate(L, 1, 3);
  const char *outer = call->state->composite;
  call->state->composite = call->name;
  int outcome = lua_pcall(L, lua_gettop(L) - 1, 1, 0);
  call->state->composite = outer;
  return outcome == LUA_OK ? 1 : lua_error(L);
}

static int call_upvalues(lua_State *L) {
  return bind_call_as_composite(lua_touserdata(L, lua_upvalueindex(1)),
                                lua_tostring(L, lua_upvalueindex(2)));
}

void bind_push_composite_call(const bind_call *call, const char *name) {
  lua_pushlightuserdata(call->L, (void *)call);
  lua_pushstring(call->L, name);
  lua_pushcclosure(call->L, call_upvalues, 2);
}

/* ---- The environment ---- */

/* The upvalue is the module neap.native. */
static int require_embedded(lua_State *L) {
  bind_call call = bind_enter(L, bind_find_state(L), "require");
  const char *name = luaL_checkstring(L, 1);
  if (strcmp(name, "neap.native") == 0)
    lua_pushvalue(L, lua_upvalueindex(1));
  else
    bind_push_embedded(L, find_file(&call, luaL_gsub(L, name, ".", "/") + strlen("neap/")));
  return 1;
}

static int find_library(lua_State *L) {
  bind_call call = bind_enter(L, bind_find_state(L), "neap");
  const char *name = luaL_checkstring(L, 2);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  if (lua_getfield(L, -1, name) != LUA_TTABLE)
    bind_fail(&call, "needs Lua's '%s', which this host has not opened", name);
  lua_pushvalue(L, -1);
  lua_setfield(L, 1, name);
  return 1;
}

static void copy_basic_functions(lua_State *L) {
  static const char *const names[] = {
      "error",  "getmetatable", "ipairs",       "next",     "pairs",    "pcall", "rawequal",
      "rawset", "select",       "setmetatable", "tonumber", "tostring", "type"};
  lua_pushglobaltable(L);
  for (int i = 0; i < BIND_COUNT(names); i++) {
    lua_pushstring(L, names[i]);
    if (lua_rawget(L, -2) == LUA_TFUNCTION)
      lua_setfield(L, -3, names[i]);
    else
      lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

void bind_open_embedded(lua_State *L, int module, int natives) {
  push_double(L, module, push_copy);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &module_key);

  lua_newtable(L);
  copy_basic_functions(L);
  lua_pushvalue(L, natives);
  lua_pushcclosure(L, require_embedded, 1);
  lua_setfield(L, -2, "require");
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, find_library);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &environment_key);
}
