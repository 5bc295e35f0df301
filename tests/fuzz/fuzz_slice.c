/* A slice string reads and stores what the model in slice.lua says, or both refuse it. */
#include "fuzz.h"
#include "neap_lua.h"
#include <lualib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static lua_State *L;
  if (!L) {
    L = luaL_newstate();
    luaL_openlibs(L);
    REQUIRE(neap_lua_open(L, &fuzz_options) == NEAP_OK);
    REQUIRE(luaL_loadfile(L, "tests/fuzz/slice.lua") == LUA_OK);
    fuzz_call(L, 0, 1);
  }
  lua_pushvalue(L, -1);
  lua_pushlstring(L, (const char *)data, size);
  fuzz_call(L, 1, 0);
  return 0;
}
