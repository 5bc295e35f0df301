/* A simulation that hands its particles to a user's script each frame, with no copy. The host moves
 * them, and the script decides what the floor does.
 *
 *   cc embed_simulation.c $(pkg-config --cflags --libs neap-lua lua5.4)
 *   ./a.out embed_frame.lua */
#include <lauxlib.h>
#include <lualib.h>
#include <neap_lua.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 10000, FRAMES = 300 };

typedef struct particle {
  float height, speed;
} particle;

static particle particles[PARTICLES];

static void fall(float seconds) {
  for (particle *at = particles; at < particles + PARTICLES; at++) {
    at->speed -= 9.81F * seconds;
    at->height += at->speed * seconds;
  }
}

static int count_below_floor(void) {
  int count = 0;
  for (int i = 0; i < PARTICLES; i++) count += particles[i].height < 0;
  return count;
}

static void check(lua_State *L, neap_status status) {
  if (status != NEAP_OK) luaL_error(L, "%s", neap_message(neap_lua_context(L)));
}

/* Scripts get nothing that touches files or starts programs, from Lua or from neap. */
static void open_libraries(lua_State *L) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                       {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_MATHLIBNAME, luaopen_math}};
  for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
    luaL_requiref(L, libraries[i].name, libraries[i].func, true);
  if (luaL_dostring(L, "dofile, loadfile = nil")) lua_error(L);
  neap_options options = {.device = "cpu", .lua_omit = NEAP_LUA_NO_FILES | NEAP_LUA_NO_PROGRAMS};
  if (neap_lua_open(L, &options) != NEAP_OK) lua_error(L);
  lua_setglobal(L, "np");
}

static int simulate(lua_State *L) {
  const char *path = lua_touserdata(L, 1);
  open_libraries(L);
  neap_context *context = neap_lua_context(L);
  if (neap_lua_load_file(L, path, "t") != LUA_OK) lua_error(L);
  int script = lua_gettop(L);

  const neap_spec spec = {2, {PARTICLES, 2}, NEAP_FLOAT32, NEAP_CPU};
  check(L, neap_wrap(context, &spec, particles, NULL, neap_lua_new_array(L)));
  int array = lua_gettop(L);

  for (int frame = 1; frame <= FRAMES; frame++) {
    fall(1.0F / 60);
    lua_pushvalue(L, script);
    lua_pushvalue(L, array);
    lua_pushinteger(L, frame);
    lua_call(L, 2, 0);
    check(L, neap_sync(context)); /* the particles are the host's again */
    int lost = count_below_floor();
    if (lost) luaL_error(L, "frame %d: %d particles fell through the floor", frame, lost);
  }
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s SCRIPT.lua\n", argv[0]);
    return EXIT_FAILURE;
  }
  for (int i = 0; i < PARTICLES; i++) particles[i].height = 1 + 9 * (float)i / PARTICLES;

  lua_State *L = luaL_newstate();
  if (!L) return EXIT_FAILURE;
  lua_pushcfunction(L, simulate);
  lua_pushlightuserdata(L, argv[1]);
  int status = lua_pcall(L, 1, 0, 0);
  if (status != LUA_OK) fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return status == LUA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
