#include "bind/table_options.h"

#include <string.h>

const char *bind_optional_string(const bind_call *call, int index, const char *what) {
  size_t length = 0;
  bool is_string = lua_type(call->L, index) == LUA_TSTRING;
  const char *string = is_string ? lua_tolstring(call->L, index, &length) : NULL;
  if (string ? strlen(string) != length : !lua_isnil(call->L, index))
    bind_refuse(call, index, what, is_string ? "a string with no NUL byte" : "a string");
  return string;
}

const char *bind_string_or_false(const bind_call *call, int index, const char *what) {
  bool is_false = lua_isboolean(call->L, index) && !lua_toboolean(call->L, index);
  return is_false ? "" : bind_optional_string(call, index, what);
}

const int64_t *bind_optional_integer(const bind_call *call, int index, const char *what,
                                     int64_t *room) {
  if (lua_isnil(call->L, index)) return NULL;
  *room = bind_integer(call, index, what);
  return room;
}

const char *bind_read_path(const bind_call *call, int last) {
  lua_State *L = call->L;
  lua_settop(L, last + 1);
  if (lua_isnil(L, 1)) bind_refuse(call, 1, "the path", "a string");
  if (!lua_isnil(L, -1) && (!lua_istable(L, -1) || lua_rawlen(L, -1) > 0))
    bind_refuse(call, -1, "the last argument", "a table of options by name");
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  return bind_optional_string(call, 1, "the path");
}

/* Replaces a list, or one item alone, by a list that no script can change. Returns its length. */
static size_t own_list(const bind_call *call, int index, const char *what) {
  lua_State *L = call->L;
  bool is_list = lua_istable(L, index);
  lua_Integer count = is_list ? (lua_Integer)lua_rawlen(L, index) : 1;
  if (is_list && bind_has_other_keys(L, index, count)) bind_refuse(call, index, what, "a list");
  lua_newtable(L);
  for (lua_Integer i = 1; i <= count; i++) {
    if (!is_list)
      lua_pushvalue(L, index);
    else if (lua_rawgeti(L, index, i) == LUA_TNIL)
      bind_fail(call, "item %I of %s is nil", i, what);
    lua_rawseti(L, -2, i);
  }
  lua_replace(L, index);
  return count;
}

const char *const *bind_read_strings(const bind_call *call, int index, const char *what,
                                     size_t *count) {
  if (lua_isnil(call->L, index)) return NULL;
  *count = own_list(call, index, what);
  const char **strings = lua_newuserdatauv(call->L, *count * sizeof *strings, 0);
  for (size_t i = 0; i < *count; i++, lua_pop(call->L, 1)) {
    lua_rawgeti(call->L, index, (lua_Integer)i + 1);
    strings[i] = bind_optional_string(call, lua_gettop(call->L), what);
  }
  return strings;
}

/* Leaves the owner of its result on the stack. */
static const neap_column *read_columns(const bind_call *call, int index, size_t *count) {
  lua_State *L = call->L;
  if (lua_isnil(L, index)) return NULL;
  *count = own_list(call, index, "usecols");
  neap_column *columns = lua_newuserdatauv(L, *count * sizeof *columns, 0);
  for (size_t i = 0; i < *count; i++, lua_pop(L, 1)) {
    bool named = lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TSTRING;
    int item = lua_gettop(L);
    columns[i].name = named ? bind_optional_string(call, item, "a column's name") : NULL;
    columns[i].position = named ? 0 : bind_integer(call, item, "a column that is not a name");
  }
  return columns;
}

static int64_t read_header(const bind_call *call, int index) {
  lua_State *L = call->L;
  if (lua_isnil(L, index)) return NEAP_HEADER_DETECT;
  if (lua_isboolean(L, index))
    return lua_toboolean(L, index) ? NEAP_HEADER_PRESENT : NEAP_HEADER_NONE;
  int64_t line = lua_type(L, index) == LUA_TNUMBER ? bind_integer(call, index, "header") : 0;
  if (line < 1) bind_refuse(call, index, "header", "true, false or a line, counted from 1");
  return line;
}

neap_spec bind_read_spec(const bind_call *call, int first) {
  static const char *const names[] = {"dtype", "device", "pinned"};
  lua_State *L = call->L;
  lua_newtable(L);
  for (int i = 0; i < BIND_COUNT(names); i++) {
    lua_pushvalue(L, first + i);
    lua_setfield(L, -2, names[i]);
  }
  bind_options options;
  bind_start_options(&options, BIND_CREATION);
  bind_read_options(call, lua_gettop(L), &options);
  lua_pop(L, 1);
  return options.spec;
}

const char *bind_read_table_path(const bind_call *call) {
  bool bare_dtype = lua_type(call->L, TABLE_DTYPE) == LUA_TSTRING;
  if (!bare_dtype && !lua_isnoneornil(call->L, TABLE_DTYPE + 1))
    bind_refuse(call, TABLE_DTYPE, "dtype", "the name of a type");
  return bind_read_path(call, 1 + bare_dtype);
}

void bind_read_table_options(const bind_call *call, bind_table_options *out) {
  enum {
    DELIMITER = TABLE_DTYPE + 3,
    DECIMAL,
    THOUSANDS,
    COMMENTS,
    QUOTECHAR,
    ENCODING,
    HEADER,
    SKIPROWS,
    MAX_ROWS,
    SKIP_FOOTER,
    USECOLS,
    MISSING,
    FILLING,
    RAGGED,
    UNPACK,
    NDMIN
  };
  _Static_assert(NDMIN + 1 == TABLE_OWN_OPTIONS, "TABLE_OPTION_NAMES must be in this order");
  lua_State *L = call->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  out->spec = bind_read_spec(call, TABLE_DTYPE);
  neap_loadtxt_options *o = &out->table;
  *o = (neap_loadtxt_options){.header = read_header(call, HEADER)};
  o->delimiter = bind_optional_string(call, DELIMITER, "delimiter");
  o->decimal = bind_optional_string(call, DECIMAL, "decimal");
  o->thousands = bind_optional_string(call, THOUSANDS, "thousands");
  o->comments = bind_string_or_false(call, COMMENTS, "comments");
  o->quotechar = bind_string_or_false(call, QUOTECHAR, "quotechar");
  o->encoding = bind_optional_string(call, ENCODING, "encoding");
  bind_optional_integer(call, SKIPROWS, "skiprows", &o->skiprows);
  o->max_rows = bind_optional_integer(call, MAX_ROWS, "max_rows", &out->max_rows);
  o->skip_footer = bind_optional_integer(call, SKIP_FOOTER, "skip_footer", &out->skip_footer);
  o->usecols = read_columns(call, USECOLS, &o->usecols_count);
  o->missing_values = bind_read_strings(call, MISSING, "missing_values", &o->missing_values_count);
  if (!lua_isnil(L, FILLING)) {
    if (!bind_test_plain(L, FILLING, &out->filling))
      out->filling = bind_number(call, FILLING, "filling_values");
    o->filling_values = &out->filling;
  }
  o->ragged = bind_flag_or(call, RAGGED, "ragged", false);
  o->unpack = bind_flag_or(call, UNPACK, "unpack", false);
  bind_optional_integer(call, NDMIN, "ndmin", &o->ndmin);
}

void *bind_push_owner(lua_State *L, size_t bytes, lua_CFunction release) {
  void *room = memset(lua_newuserdatauv(L, bytes, 0), 0, bytes);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, release);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  return room;
}
