/* What np.help reads: the embedded Lua sources, and the tables of operations and of scans. */
#include "bind/embedded.h"

static void set_text(lua_State *L, const char *name, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, name);
}

static int sources(const bind_call *call) {
  lua_newtable(call->L);
  for (const embedded_file *file = embedded_lua; file->path; file++)
    set_text(call->L, file->path, file->text);
  return 1;
}

static int operations(const bind_call *call) {
  lua_State *L = call->L;
  lua_newtable(L);
  for (int i = 0; neap_op_at(i); i++) {
    const neap_op *op = neap_op_at(i);
    lua_newtable(L);
    set_text(L, "name", neap_op_name(op));
    set_text(L, "summary", neap_op_summary(op));
    set_text(L, "example", neap_op_example(op));
    lua_pushinteger(L, neap_op_arity(op));
    lua_setfield(L, -2, "arity");
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static void add_scan(lua_State *L, const char *name, const char *summary, const char *example) {
  lua_newtable(L);
  set_text(L, "name", name);
  set_text(L, "summary", summary);
  set_text(L, "example", example);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

static int scans(const bind_call *call) {
  lua_newtable(call->L);
#define CALL(...)
#define SCAN(id, name, rule, identity, summary, operand, result)                                   \
  add_scan(call->L, #name, summary, "print(np." #name operand ") --> " result);
#include "ir/calls.def"
  return 1;
}

const bind_function bind_help_natives[] = {
    {"sources", sources, .max_arguments = 0},
    {"operations", operations, .max_arguments = 0},
    {"scans", scans, .max_arguments = 0},
    {0},
};
