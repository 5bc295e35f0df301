#include "cli/dist.h"

#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef NEAP_LIBDIR_FROM_BINDIR
#define NEAP_LIBDIR_FROM_BINDIR "../lib"
#endif

/* From the command's folder: in the build tree, and installed. */
static const char *const places[] = {".libs/dist.so",
                                     NEAP_LIBDIR_FROM_BINDIR "/lua/5.4/neap/dist.so", NULL};

static const char *push_path(lua_State *L) {
  char folder[PATH_MAX];
  if (!realpath("/proc/self/exe", folder))
    luaL_error(L, "neap.dist: /proc/self/exe does not say where neap is installed");
  *strrchr(folder, '/') = '\0';
  for (const char *const *place = places; *place; place++) {
    const char *path = lua_pushfstring(L, "%s/%s", folder, *place);
    if (access(path, F_OK) == 0) return path;
  }
  luaL_error(L,
             "neap.dist: this neap was built without MPI (there is no %s); install MPI's "
             "development files, and build neap again",
             lua_tostring(L, -1));
  return NULL;
}

/* The upvalue is package.loadlib. */
static int load_dist(lua_State *L) {
  const char *path = push_path(L);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushstring(L, path);
  lua_pushliteral(L, "luaopen_neap_dist");
  lua_call(L, 2, 2);
  if (lua_isnil(L, -2))
    return luaL_error(L, "neap.dist: cannot load %s: %s", path, lua_tostring(L, -1));
  lua_pop(L, 1);
  lua_call(L, 0, 1);
  return 1;
}

void cli_offer_dist(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_getglobal(L, LUA_LOADLIBNAME);
  lua_getfield(L, -1, "loadlib");
  lua_pushcclosure(L, load_dist, 1);
  lua_setfield(L, -3, "neap.dist");
  lua_pop(L, 2);
}
