/* A chunk does the same under the loader as under Lua's own. This file gives loader.lua, which
 * compares them, the loader and a userdata that stands for a 0-d array. */
#include "fuzz.h"
#include "loader/loader.h"
#include <lualib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

#define BOX "box"

static bool is_box(lua_State *L, int index) {
  return luaL_testudata(L, index, BOX);
}

static void unbox(lua_State *L, int index) {
  index = lua_absindex(L, index);
  if (!is_box(L, index)) return;
  lua_getiuservalue(L, index, 1);
  lua_replace(L, index);
}

static bool equal(lua_State *L, int a, int b) {
  loader_clear_stale_registers(L);
  unbox(L, a);
  unbox(L, b);
  return lua_rawequal(L, a, b);
}

static bool is_no_mask(lua_State *L, int index) {
  (void)L, (void)index;
  return false;
}

/* userdata(value, metatable) */
static int make_userdata(lua_State *L) {
  lua_newuserdatauv(L, 0, 1);
  lua_insert(L, 1);
  lua_setmetatable(L, 1);
  lua_setiuservalue(L, 1, 1);
  return 1;
}

/* A metamethod that clears its caller's stale registers, and then calls its upvalue. */
static int clear_and_call(lua_State *L) {
  loader_clear_stale_registers(L);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 1);
  return 1;
}

static int make_clearing(lua_State *L) {
  lua_pushcclosure(L, clear_and_call, 1);
  return 1;
}

/* load(chunk), which gives the function or a message. */
static int load_adapted(lua_State *L) {
  size_t size;
  const char *text = lua_tolstring(L, 1, &size);
  loader_load(L, text, size, "=chunk", NULL);
  return 1;
}

/* Leaves loader.lua's functions on the stack. */
static lua_State *state(void) {
  static const loader_hooks hooks = {is_box, equal, unbox, is_box, is_no_mask, NULL};
  static const luaL_Reg natives[] = {
      {"userdata", make_userdata}, {"clearing", make_clearing}, {"load", load_adapted}, {0}};
  static lua_State *L;
  if (L) return L;
  L = luaL_newstate();
  luaL_openlibs(L);
  loader_open(L, &hooks);
  REQUIRE(luaL_loadfile(L, "tests/fuzz/loader.lua") == LUA_OK);
  luaL_newlib(L, natives);
  luaL_newmetatable(L, BOX);
  fuzz_call(L, 2, 1);
  return L;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  lua_State *L = state();
  lua_getfield(L, 1, "check");
  lua_pushlstring(L, (const char *)data, size);
  fuzz_call(L, 1, 0);
  return 0;
}

/* Random bytes seldom compile, so most mutations follow the grammar. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  if (seed % 8 == 0) return LLVMFuzzerMutate(data, size, room);
  lua_State *L = state();
  lua_getfield(L, 1, "mutate");
  lua_pushlstring(L, (const char *)data, size);
  lua_pushinteger(L, seed);
  fuzz_call(L, 2, 1);
  size_t length;
  const char *text = lua_tolstring(L, -1, &length);
  if (length <= room) memcpy(data, text, size = length);
  lua_pop(L, 1);
  return size;
}
