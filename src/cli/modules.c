#include "cli/modules.h"

#include <lauxlib.h>
#include <string.h>

#include "base/embedded.h"
#include "bind/fields.h"

static const char environment_key; /* its address is a key in the registry */

static const embedded_file *find_file(lua_State *L, const char *module) {
  const char *path = lua_pushfstring(L, "lua/%s.lua", luaL_gsub(L, module, ".", "/"));
  const embedded_file *file = embedded_lua;
  while (file->path && strcmp(file->path, path) != 0) file++;
  if (!file->path) luaL_error(L, "%s was not built into the command", path);
  return file;
}

/* The environment keeps what each module returns, under the module's dotted name. */
static int require_module(lua_State *L) {
  const char *module = luaL_checkstring(L, 1);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &environment_key);
  int environment = lua_gettop(L);
  if (lua_getfield(L, environment, module) != LUA_TNIL) return 1;
  const embedded_file *file = find_file(L, module);
  const char *name = lua_pushfstring(L, "=[neap] %s", file->path);
  if (luaL_loadbufferx(L, file->text, strlen(file->text), name, "t") != LUA_OK) lua_error(L);
  lua_pushvalue(L, environment);
  lua_setupvalue(L, -2, 1);
  lua_call(L, 0, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, environment, module);
  return 1;
}

void cli_open_modules(lua_State *L) {
  fields_push_globals(L);
  lua_getfield(L, -1, "np");
  lua_setfield(L, -2, "neap");
  lua_pushcfunction(L, require_module);
  lua_setfield(L, -2, "require");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &environment_key);
}

void cli_push_function(lua_State *L, const char *module, const char *name) {
  lua_pushcfunction(L, require_module);
  lua_pushstring(L, module);
  lua_call(L, 1, 1);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}
