/* np.loadtxt and np.savetxt. */
#include "bind/table_options.h"

static int release_table(lua_State *L) {
  neap_table_release(lua_touserdata(L, 1));
  return 0;
}

static int push_table(const bind_call *call, const char *path, const neap_spec *spec,
                      const neap_loadtxt_options *options) {
  lua_State *L = call->L;
  neap_table *table = bind_push_owner(L, sizeof *table, release_table);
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
  const char *path = bind_read_table_path(call);
  BIND_PARAMETERS(call, TABLE_DTYPE, TABLE_OPTION_NAMES);
  bind_table_options options;
  bind_read_table_options(call, &options);
  return push_table(call, path, &options.spec, &options.table);
}

static int savetxt(const bind_call *call) {
  enum { ARRAY = 2, FMT, DELIMITER, NEWLINE, HEADER, FOOTER, COMMENTS, DECIMAL };
  lua_State *L = call->L;
  const char *path = bind_read_path(call, ARRAY);
  BIND_PARAMETERS(call, FMT, "fmt", "delimiter", "newline", "header", "footer", "comments",
                  "decimal");
  neap_savetxt_options o = {.delimiter = bind_optional_string(call, DELIMITER, "delimiter")};
  o.fmt = bind_read_strings(call, FMT, "fmt", &o.fmt_count);
  o.newline = bind_optional_string(call, NEWLINE, "newline");
  if (lua_istable(L, HEADER))
    o.names = bind_read_strings(call, HEADER, "a name in the header", &o.names_count);
  else
    o.header = bind_optional_string(call, HEADER, "a header that is not a list");
  o.footer = bind_optional_string(call, FOOTER, "footer");
  o.comments = bind_string_or_false(call, COMMENTS, "comments");
  o.decimal = bind_optional_string(call, DECIMAL, "decimal");
  bind_check(call, neap_savetxt(path, bind_array_operand(call, ARRAY), &o));
  return 0;
}

const bind_function bind_table_functions[] = {
    {"loadtxt", loadtxt, .max_arguments = 3},
    {"savetxt", savetxt, .max_arguments = 3},
    {0},
};
