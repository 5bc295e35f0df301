#include "bind/parameters.h"

#include <string.h>

static int position_among(lua_State *L, int index, const char *const *names, int count) {
  if (lua_type(L, index) != LUA_TSTRING) return -1;
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  for (int i = 0; i < count; i++)
    if (strlen(names[i]) == length && strcmp(text, names[i]) == 0) return i;
  return -1;
}

static const char *push_list(lua_State *L, const char *const *names, int count,
                             const char *format) {
  for (int i = 0; i < count; i++) {
    lua_pushstring(L, i > 0 ? ", " : "");
    lua_pushfstring(L, format, names[i]);
    lua_concat(L, i > 0 ? 3 : 2);
  }
  return lua_tostring(L, -1);
}

/* The table is on top of the stack, above the parameters. */
static void spread(const bind_call *call, int first, const char *const *names, int count) {
  lua_State *L = call->L;
  int table = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, table);) {
    int position = position_among(L, -2, names, count);
    if (position < 0) {
      const char *name = luaL_tolstring(L, -2, NULL);
      bind_fail(call, "unknown option '%s'; it takes %s", name, push_list(L, names, count, "%s"));
    }
    if (!lua_isnil(L, first + position)) bind_fail(call, "%s is given twice", names[position]);
    lua_replace(L, first + position);
  }
  lua_pop(L, 1);
}

void bind_place_parameters(const bind_call *call, int first, const char *const *names, int count) {
  lua_State *L = call->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  int last = lua_gettop(L), end = first + count;
  while (last >= first && lua_isnil(L, last)) last--;
  lua_Integer length =
      last >= first && lua_istable(L, last) ? (lua_Integer)lua_rawlen(L, last) : -1;
  bool named = length == 0 || (length > 0 && bind_has_other_keys(L, last, length));
  lua_settop(L, named ? end : end - 1);
  if (!named) return;
  lua_rotate(L, last, -1);
  spread(call, first, names, count);
}

bool bind_flag_or(const bind_call *call, int index, const char *what, bool otherwise) {
  if (lua_isnil(call->L, index)) return otherwise;
  if (!lua_isboolean(call->L, index)) bind_refuse(call, index, what, "true or false");
  return lua_toboolean(call->L, index);
}

const double *bind_optional_real(const bind_call *call, int index, const char *what, double *room) {
  if (lua_isnil(call->L, index)) return NULL;
  *room = bind_real(call, index, what);
  return room;
}

int bind_choice(const bind_call *call, int index, const char *what, const char *const *choices) {
  if (lua_isnil(call->L, index)) return 0;
  int count = 0;
  while (choices[count]) count++;
  int position = position_among(call->L, index, choices, count);
  if (position >= 0) return position;
  const char *list = push_list(call->L, choices, count, "\"%s\"");
  bind_refuse(call, index, what, lua_pushfstring(call->L, "one of %s", list));
}
