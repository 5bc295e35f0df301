/* Teaches Lua's string library about 0-d arrays. Loops over text call `byte` and `sub` for each
 * character, so as in library_math.c, their usual calls are answered here. */
#include "loader/library.h"
#include "loader/wrap.h"

#include <lualib.h>

/* NULL unless the first argument is a string. */
static inline const char *string_subject(lua_State *L, size_t *length) {
  return lua_type(L, 1) == LUA_TSTRING ? lua_tolstring(L, 1, length) : NULL;
}

/* These see 0 for anything but a number, and leave that to the original. */
static int string_byte(lua_State *L) {
  size_t length = 0;
  const char *text = lua_gettop(L) == 2 ? string_subject(L, &length) : NULL;
  lua_Unsigned at = (lua_Unsigned)lua_tointeger(L, 2) - 1;
  if (!text || at >= length) return library_call(L);
  lua_pushinteger(L, (unsigned char)text[at]);
  return 1;
}

static int string_sub(lua_State *L) {
  size_t length = 0;
  const char *text = string_subject(L, &length);
  lua_Integer first = lua_tointeger(L, 2), last = lua_tointeger(L, 3);
  if (first < 1 || last < first || (lua_Unsigned)last > length) return library_call(L);
  lua_pushlstring(L, text + first - 1, (size_t)(last - first) + 1);
  return 1;
}

void library_adapt_string(lua_State *L) {
  wrap_push_library(L, LUA_STRLIBNAME);
  wrap_field(L, "byte", string_byte);
  wrap_field(L, "sub", string_sub);
  wrap_fields(L, library_call);
  lua_pop(L, 1);
}
