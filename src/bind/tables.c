/* np.loadtxt and np.savetxt. */
#include "bind/parameters.h"

#include <string.h>

/* The string lasts while it is on the stack. NULL for nil. */
static const char *optional_string(const bind_call *call, int index, const char *what) {
  size_t length = 0;
  bool is_string = lua_type(call->L, index) == LUA_TSTRING;
  const char *string = is_string ? lua_tolstring(call->L, index, &length) : NULL;
  if (string ? strlen(string) != length : !lua_isnil(call->L, index))
    bind_refuse(call, index, what, is_string ? "a string with no NUL byte" : "a string");
  return string;
}

static const char *string_or_false(const bind_call *call, int index, const char *what) {
  bool is_false = lua_isboolean(call->L, index) && !lua_toboolean(call->L, index);
  return is_false ? "" : optional_string(call, index, what);
}

static const int64_t *optional_integer(const bind_call *call, int index, const char *what,
                                       int64_t *room) {
  if (lua_isnil(call->L, index)) return NULL;
  *room = bind_integer(call, index, what);
  return room;
}

/* Checks the path, and that what follows `last` is a table of options or nothing. */
static const char *read_path(const bind_call *call, int last) {
  lua_State *L = call->L;
  lua_settop(L, last + 1);
  if (lua_isnil(L, 1)) bind_refuse(call, 1, "the path", "a string");
  if (!lua_isnil(L, -1) && (!lua_istable(L, -1) || lua_rawlen(L, -1) > 0))
    bind_refuse(call, -1, "the last argument", "a table of options by name");
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  return optional_string(call, 1, "the path");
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

/* This and the next leave the owner of their result on the stack. */
static const char *const *read_strings(const bind_call *call, int index, const char *what,
                                       size_t *count) {
  if (lua_isnil(call->L, index)) return NULL;
  *count = own_list(call, index, what);
  const char **strings = lua_newuserdatauv(call->L, *count * sizeof *strings, 0);
  for (size_t i = 0; i < *count; i++, lua_pop(call->L, 1)) {
    lua_rawgeti(call->L, index, (lua_Integer)i + 1);
    strings[i] = optional_string(call, lua_gettop(call->L), what);
  }
  return strings;
}

static const neap_column *read_columns(const bind_call *call, int index, size_t *count) {
  lua_State *L = call->L;
  if (lua_isnil(L, index)) return NULL;
  *count = own_list(call, index, "usecols");
  neap_column *columns = lua_newuserdatauv(L, *count * sizeof *columns, 0);
  for (size_t i = 0; i < *count; i++, lua_pop(L, 1)) {
    bool named = lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TSTRING;
    int item = lua_gettop(L);
    columns[i].name = named ? optional_string(call, item, "a column's name") : NULL;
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

/* From dtype, device and pinned, which stand in that order from `first` on. */
static neap_spec read_spec(const bind_call *call, int first) {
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

static int release_table(lua_State *L) {
  neap_table_release(lua_touserdata(L, 1));
  return 0;
}

/* The table has an owner before it exists, so that an error leaks nothing. */
static int push_table(const bind_call *call, const char *path, const neap_spec *spec,
                      const neap_loadtxt_options *options) {
  lua_State *L = call->L;
  neap_table *table = lua_newuserdatauv(L, sizeof *table, 0);
  *table = (neap_table){0};
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, release_table);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  bind_handle *result = bind_new_handle(call);
  neap_status status = neap_loadtxt(call->state->context, path, spec, options, table);
  result->array = table->values;
  table->values = NULL;
  bind_give_reduced(call, status, result);
  if (!table->names) return 1;
  lua_newtable(L);
  for (lua_Integer i = 0; table->names[i]; i++) {
    lua_pushstring(L, table->names[i]);
    lua_rawseti(L, -2, i + 1);
  }
  neap_table_release(table);
  return 2;
}

static int loadtxt(const bind_call *call) {
  enum {
    DTYPE = 2,
    DEVICE,
    PINNED,
    DELIMITER,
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
  lua_State *L = call->L;
  bool bare_dtype = lua_type(L, DTYPE) == LUA_TSTRING;
  if (!bare_dtype && !lua_isnoneornil(L, DTYPE + 1))
    bind_refuse(call, DTYPE, "dtype", "the name of a type");
  const char *path = read_path(call, 1 + bare_dtype);
  BIND_PARAMETERS(call, DTYPE, "dtype", "device", "pinned", "delimiter", "decimal", "thousands",
                  "comments", "quotechar", "encoding", "header", "skiprows", "max_rows",
                  "skip_footer", "usecols", "missing_values", "filling_values", "ragged", "unpack",
                  "ndmin");
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  neap_spec spec = read_spec(call, DTYPE);
  int64_t max_rows, skip_footer;
  neap_value filling;
  neap_loadtxt_options o = {.header = read_header(call, HEADER)};
  o.delimiter = optional_string(call, DELIMITER, "delimiter");
  o.decimal = optional_string(call, DECIMAL, "decimal");
  o.thousands = optional_string(call, THOUSANDS, "thousands");
  o.comments = string_or_false(call, COMMENTS, "comments");
  o.quotechar = string_or_false(call, QUOTECHAR, "quotechar");
  o.encoding = optional_string(call, ENCODING, "encoding");
  optional_integer(call, SKIPROWS, "skiprows", &o.skiprows);
  o.max_rows = optional_integer(call, MAX_ROWS, "max_rows", &max_rows);
  o.skip_footer = optional_integer(call, SKIP_FOOTER, "skip_footer", &skip_footer);
  o.usecols = read_columns(call, USECOLS, &o.usecols_count);
  o.missing_values = read_strings(call, MISSING, "missing_values", &o.missing_values_count);
  if (!lua_isnil(L, FILLING)) {
    if (!bind_test_plain(L, FILLING, &filling))
      filling = bind_number(call, FILLING, "filling_values");
    o.filling_values = &filling;
  }
  o.ragged = bind_flag_or(call, RAGGED, "ragged", false);
  o.unpack = bind_flag_or(call, UNPACK, "unpack", false);
  optional_integer(call, NDMIN, "ndmin", &o.ndmin);
  return push_table(call, path, &spec, &o);
}

static int savetxt(const bind_call *call) {
  enum { ARRAY = 2, FMT, DELIMITER, NEWLINE, HEADER, FOOTER, COMMENTS, DECIMAL };
  lua_State *L = call->L;
  const char *path = read_path(call, ARRAY);
  BIND_PARAMETERS(call, FMT, "fmt", "delimiter", "newline", "header", "footer", "comments",
                  "decimal");
  neap_savetxt_options o = {.delimiter = optional_string(call, DELIMITER, "delimiter")};
  o.fmt = read_strings(call, FMT, "fmt", &o.fmt_count);
  o.newline = optional_string(call, NEWLINE, "newline");
  if (lua_istable(L, HEADER))
    o.names = read_strings(call, HEADER, "a name in the header", &o.names_count);
  else
    o.header = optional_string(call, HEADER, "a header that is not a list");
  o.footer = optional_string(call, FOOTER, "footer");
  o.comments = string_or_false(call, COMMENTS, "comments");
  o.decimal = optional_string(call, DECIMAL, "decimal");
  bind_check(call, neap_savetxt(path, bind_array_operand(call, ARRAY), &o));
  return 0;
}

const bind_function bind_table_functions[] = {
    {"loadtxt", loadtxt, .max_arguments = 3},
    {"savetxt", savetxt, .max_arguments = 3},
    {0},
};
