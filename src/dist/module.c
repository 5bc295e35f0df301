/* Opens neap.dist: joins the job, takes a GPU, and runs the module's Lua. */
#include "dist/dist.h"

#include <string.h>

#include "base/embedded.h"
#include "bind/fields.h"

extern const embedded_file embedded_dist[]; /* "src/dist/init.lua", ... */

bool dist_locate(lua_State *L, lua_Debug *position) {
  for (int level = 1; lua_getstack(L, level, position); level++) {
    lua_getinfo(L, "Sl", position);
    if (position->currentline > 0 &&
        strncmp(position->source, DIST_CHUNK_PREFIX, strlen(DIST_CHUNK_PREFIX)) != 0)
      return true;
  }
  return false;
}

void dist_check_neap(lua_State *L, neap_status status) {
  if (status == NEAP_OK) return;
  lua_pushstring(L, neap_message(neap_lua_context(L)));
  lua_error(L);
}

/* ---- What scripts call ---- */

static int where(lua_State *L) {
  lua_Debug script;
  if (dist_locate(L, &script))
    lua_pushfstring(L, "%s:%d: ", script.short_src, script.currentline);
  else
    lua_pushliteral(L, "");
  return 1;
}

static int is_array(lua_State *L) {
  lua_pushboolean(L, neap_lua_test_array(L, 1) != NULL);
  return 1;
}

/* Whether a 0-d result stays an array depends on the nearest Lua function, which from here is the
 * script's. So np.at, the second upvalue, gives what any function of neap would. */
static int call_for_script(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  for (int i = 1; i <= lua_gettop(L); i++) {
    const neap_array *x = neap_lua_test_array(L, i);
    if (!x || neap_ndim(x) > 0) continue;
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_pushvalue(L, i);
    lua_call(L, 1, 1);
    lua_replace(L, i);
  }
  return lua_gettop(L);
}

static int publish(lua_State *L) {
  lua_settop(L, 2);
  lua_pushcclosure(L, call_for_script, 2);
  return 1;
}

/* ---- The module's own Lua ---- */

/* Its `require`. The upvalue is its environment, which keeps each part under its dotted name. */
static int require_part(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  if (lua_getfield(L, lua_upvalueindex(1), name) != LUA_TNIL) return 1;
  const char *path = lua_pushfstring(L, "%s.lua", luaL_gsub(L, name, ".", "/"));
  const embedded_file *file = embedded_dist;
  while (file->path && strcmp(file->path, path) != 0) file++;
  if (!file->path) return luaL_error(L, "%s was not built into neap.dist", path);
  const char *chunk = lua_pushfstring(L, DIST_CHUNK_PREFIX "%s", path);
  if (luaL_loadbufferx(L, file->text, strlen(file->text), chunk, "t") != LUA_OK) lua_error(L);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_setupvalue(L, -2, 1);
  lua_call(L, 0, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, lua_upvalueindex(1), name);
  return 1;
}

static void push_natives(lua_State *L, const dist_world *world) {
  static const luaL_Reg own[] = {
      {"where", where}, {"is_array", is_array}, {"publish", publish}, {0}};
  lua_newtable(L);
  luaL_setfuncs(L, own, 0);
  luaL_setfuncs(L, dist_world_natives, 0);
  luaL_setfuncs(L, dist_transport_natives, 0);
  luaL_setfuncs(L, dist_file_natives, 0);
  lua_pushinteger(L, world->rank + 1);
  lua_setfield(L, -2, "rank");
  lua_pushinteger(L, world->size);
  lua_setfield(L, -2, "size");
  lua_pushboolean(L, world->cuda_aware);
  lua_setfield(L, -2, "cuda_aware");
}

static void push_environment(lua_State *L, const dist_world *world) {
  fields_push_globals(L);
  luaL_requiref(L, "neap", luaopen_neap, false);
  lua_setfield(L, -2, "neap");
  push_natives(L, world);
  lua_setfield(L, -2, "src.dist.native");
  lua_pushvalue(L, -1);
  lua_pushcclosure(L, require_part, 1);
  lua_setfield(L, -2, "require");
}

NEAP_API int luaopen_neap_dist(lua_State *L) {
  lua_pop(L, luaopen_neap(L)); /* first, as it refuses a Lua that neither module can run in */
  neap_context *context = neap_lua_context(L);
  const dist_world *world = dist_join(L);
  if (neap_choose_gpu(context, world->rank_on_node) != NEAP_OK)
    return luaL_error(L, "neap.dist: %s; require it before any work", neap_message(context));
  push_environment(L, world);
  lua_getfield(L, -1, "require");
  lua_pushliteral(L, "src.dist.init");
  lua_call(L, 1, 1);
  return 1;
}
