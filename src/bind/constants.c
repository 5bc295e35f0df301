/* The module's constants, and the names of its types. */
#include <math.h>
#include <string.h>

#include "bind/bind.h"

static const struct {
  const char *name;
  double value;
} numbers[] = {{"pi", M_PI}, {"e", M_E}, {"inf", INFINITY}, {"nan", NAN}};

static const struct {
  const char *name, *value;
} strings[] = {{"version", NEAP_VERSION}, {"newaxis", "None"},   {"bool_", "bool"},
               {"half", "float16"},       {"single", "float32"}, {"double", "float64"},
               {"int_", "int64"},         {"intp", "int64"}};

/* A type that is nil would pass for no type at all, and the default would be used. */
static int refuse_missing_type(lua_State *L) {
  static const char *const stems[] = {"float",      "bfloat",   "int",     "intc",  "uint", "long",
                                      "short",      "longlong", "byte",    "ubyte", "bool", "str",
                                      "longdouble", "datetime", "complex", "object"};
  const char *name = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  size_t length = strcspn(name, "0123456789_");
  if (name[length + strspn(name + length, "0123456789_")]) return 0;
  for (int i = 0; i < BIND_COUNT(stems); i++)
    if (strlen(stems[i]) == length && strncmp(name, stems[i], length) == 0)
      return luaL_error(L, "there is no type np.%s; the types are " BIND_DTYPE_NAMES, name);
  return 0;
}

void bind_set_constants(lua_State *L) {
  for (int i = 0; i < BIND_COUNT(numbers); i++) {
    lua_pushnumber(L, numbers[i].value);
    lua_setfield(L, -2, numbers[i].name);
  }
  for (int i = 0; i < BIND_COUNT(strings); i++) {
    lua_pushstring(L, strings[i].value);
    lua_setfield(L, -2, strings[i].name);
  }
  for (int dtype = 0; dtype < NEAP_DTYPE_COUNT; dtype++) {
    lua_pushstring(L, neap_dtype_name(dtype));
    lua_setfield(L, -2, neap_dtype_name(dtype));
  }
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, refuse_missing_type);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}
