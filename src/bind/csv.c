/* np.read_csv and np.write_csv. */
#include "bind/table_options.h"
#include "loader/chunk.h"

#include <limits.h>
#include <string.h>

enum { RECENT_STRINGS = 1024 };

static const char *const kind_names[] = {[NEAP_CSV_NUMBERS] = "number",
                                         [NEAP_CSV_TEXT] = "text",
                                         [NEAP_CSV_DATES] = "date",
                                         [NEAP_CSV_TIMES] = "time",
                                         NULL};

/* Pushes the weak set of the arrays that were read as dates, and so are to be written as such. */
static void push_known_dates(lua_State *L) {
  chunk_push_cache(L, kind_names, "k");
}

/* ---- Reading ---- */

static neap_csv_type read_type(const bind_call *call, int index, neap_column column) {
  const char *name =
      lua_type(call->L, index) == LUA_TSTRING ? bind_optional_string(call, index, "a type") : "";
  for (neap_csv_kind kind = NEAP_CSV_TEXT; kind_names[kind]; kind++)
    if (strcmp(name, kind_names[kind]) == 0) return (neap_csv_type){column, kind, NEAP_FLOAT64};
  for (int dtype = 0; dtype < NEAP_DTYPE_COUNT; dtype++)
    if (strcmp(name, neap_dtype_name(dtype)) == 0)
      return (neap_csv_type){column, NEAP_CSV_NUMBERS, dtype};
  bind_refuse(call, index, "a type",
              "\"text\", \"date\", \"time\" or a type of numbers, such as \"float64\"");
}

static neap_column read_key(const bind_call *call, int index) {
  if (lua_type(call->L, index) == LUA_TSTRING)
    return (neap_column){bind_optional_string(call, index, "a column's name"), 0};
  lua_Integer position = lua_isinteger(call->L, index) ? lua_tointeger(call->L, index) : 0;
  if (!position)
    bind_refuse(call, index, "a key of dtype", "a column's name, or its number from 1");
  return (neap_column){NULL, position};
}

/* Takes from dtype what is not one type for all the numbers. Leaves the owners on the stack: one is
 * a copy of the table, which no finalizer can change. */
static void read_types(const bind_call *call, neap_read_csv_options *o) {
  lua_State *L = call->L;
  bool is_table = lua_istable(L, TABLE_DTYPE);
  if (lua_isnil(L, TABLE_DTYPE)) return;
  if (!is_table && read_type(call, TABLE_DTYPE, (neap_column){0}).kind == NEAP_CSV_NUMBERS) return;
  lua_newtable(L);
  int copy = lua_gettop(L);
  size_t count = !is_table;
  for (lua_pushnil(L); is_table && lua_next(L, TABLE_DTYPE); count++) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, copy);
  }
  neap_csv_type *types = lua_newuserdatauv(L, count * sizeof *types, 0);
  o->types = types;
  o->types_count = count;
  if (!is_table) *types = read_type(call, TABLE_DTYPE, (neap_column){0});
  for (lua_pushnil(L); lua_next(L, copy); lua_pop(L, 1))
    *types++ = read_type(call, lua_gettop(L), read_key(call, lua_gettop(L) - 1));
  lua_pushnil(L);
  lua_replace(L, TABLE_DTYPE);
}

static int release_csv(lua_State *L) {
  neap_csv_release(lua_touserdata(L, 1));
  return 0;
}

/* Equal cells mostly share one string, which then need not be made again. */
static void push_strings(lua_State *L, const char *const *strings, int rows) {
  int recent_rows[RECENT_STRINGS] = {0};
  lua_createtable(L, rows, 0);
  for (int i = 0; i < rows; i++) {
    int *recent = &recent_rows[(uintptr_t)strings[i] % RECENT_STRINGS];
    if (*recent < i && strings[*recent] == strings[i]) {
      lua_rawgeti(L, -1, *recent + 1);
    } else {
      lua_pushlstring(L, strings[i], strlen(strings[i]));
      *recent = i;
    }
    lua_rawseti(L, -2, i + 1);
  }
}

static void push_array(const bind_call *call, neap_csv_column *column) {
  lua_State *L = call->L;
  bind_new_handle(call)->array = column->values;
  column->values = NULL;
  if (column->kind != NEAP_CSV_DATES) return;
  push_known_dates(L);
  lua_pushvalue(L, -2);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

static int read_csv(const bind_call *call) {
  enum { DATE_ORDER = TABLE_OWN_OPTIONS, FIRST_YEAR };
  lua_State *L = call->L;
  const char *path = bind_read_table_path(call);
  BIND_PARAMETERS(call, TABLE_DTYPE, TABLE_OPTION_NAMES, "date_order", "first_year");
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  neap_read_csv_options o = {.date_order = bind_optional_string(call, DATE_ORDER, "date_order")};
  bind_optional_integer(call, FIRST_YEAR, "first_year", &o.first_year);
  read_types(call, &o);
  bind_table_options shared;
  bind_read_table_options(call, &shared);
  o.table = shared.table;

  neap_csv *csv = bind_push_owner(L, sizeof *csv, release_csv);
  bind_check(call, neap_read_csv(call->state->context, path, &shared.spec, &o, csv));
  lua_newtable(L);
  lua_newtable(L);
  for (size_t i = 0; i < csv->count; i++) {
    if (csv->columns[i].kind != NEAP_CSV_TEXT)
      push_array(call, &csv->columns[i]);
    else if (csv->rows <= INT_MAX)
      push_strings(L, csv->columns[i].strings, (int)csv->rows);
    else
      bind_fail(call, "there are too many rows for a list of strings");
    lua_setfield(L, -3, csv->columns[i].name);
    lua_pushstring(L, csv->columns[i].name);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  neap_csv_release(csv);
  return 2;
}

/* ---- Writing ---- */

/* From an entry of what lua/neap/columns.lua gives, which is on top of the stack. The entry is made
 * the owner of what the result borrows. */
static neap_csv_column read_column(const bind_call *call, int64_t *rows) {
  lua_State *L = call->L;
  int entry = lua_gettop(L), name = entry + 1, kind = entry + 2, values = entry + 3;
  lua_getfield(L, entry, "name");
  lua_getfield(L, entry, "kind");
  lua_getfield(L, entry, "values");
  neap_csv_column column = {bind_optional_string(call, name, "a name"),
                            .kind = bind_choice(call, kind, "a kind", kind_names)};
  if (column.kind == NEAP_CSV_TEXT) {
    size_t count = 0;
    const char *what = lua_pushfstring(L, "each cell of column '%s'", column.name);
    column.strings = bind_read_strings(call, values, what, &count);
    lua_setfield(L, entry, "strings");
    *rows = (int64_t)count;
  } else {
    column.values = (neap_array *)bind_check_array(call, values);
    *rows = neap_size(column.values);
  }
  lua_settop(L, values);
  lua_setfield(L, entry, "values");
  lua_settop(L, entry);
  return column;
}

static int write_csv(const bind_call *call) {
  enum { COLUMNS = 2, NAMES, DATES, DELIMITER, DECIMAL, NEWLINE, BOM, VERBATIM, LIST };
  lua_State *L = call->L;
  const char *path = bind_read_path(call, COLUMNS);
  BIND_PARAMETERS(call, NAMES, "names", "dates", "delimiter", "decimal", "newline", "bom",
                  "verbatim");
  neap_write_csv_options o = {.delimiter = bind_optional_string(call, DELIMITER, "delimiter")};
  o.decimal = bind_optional_string(call, DECIMAL, "decimal");
  o.newline = bind_optional_string(call, NEWLINE, "newline");
  o.bom = bind_flag_or(call, BOM, "bom", false);
  o.verbatim = bind_flag_or(call, VERBATIM, "verbatim", false);

  bind_push_composite_call(call, "columns");
  for (int i = COLUMNS; i <= DATES; i++) lua_pushvalue(L, i);
  push_known_dates(L);
  lua_call(L, lua_gettop(L) - LIST, 1);
  neap_csv csv = {.count = lua_rawlen(L, LIST)};
  csv.columns = lua_newuserdatauv(L, csv.count * sizeof *csv.columns, 0);
  for (size_t i = 0; i < csv.count; i++, lua_pop(L, 1)) {
    int64_t rows;
    lua_rawgeti(L, LIST, (lua_Integer)i + 1);
    csv.columns[i] = read_column(call, &rows);
    if (i > 0 && rows != csv.rows)
      bind_fail(call, "column '%s' has %I rows, but '%s' has %I", csv.columns[i].name,
                (lua_Integer)rows, csv.columns[0].name, (lua_Integer)csv.rows);
    csv.rows = rows;
  }
  bind_check(call, neap_write_csv(call->state->context, path, &csv, &o));
  return 0;
}

const bind_function bind_csv_functions[] = {
    {"read_csv", read_csv, .max_arguments = 3},
    {"write_csv", write_csv, .max_arguments = 3},
    {0},
};
