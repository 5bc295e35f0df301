/* What np.help reads: the embedded Lua sources, and the rows of the .def tables. */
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

/* Leaves the row on the stack, for its other columns. */
static void add_row(lua_State *L, const char *name, const char *summary, const char *example) {
  lua_newtable(L);
  set_text(L, "name", name);
  set_text(L, "summary", summary);
  set_text(L, "example", example);
  lua_pushvalue(L, -1);
  lua_rawseti(L, -3, (lua_Integer)lua_rawlen(L, -3) + 1);
}

static int operations(const bind_call *call) {
  lua_State *L = call->L;
  lua_newtable(L);
  for (int i = 0; neap_op_at(i); i++) {
    const neap_op *op = neap_op_at(i);
    add_row(L, neap_op_name(op), neap_op_summary(op), neap_op_example(op));
    lua_pushinteger(L, neap_op_arity(op));
    lua_setfield(L, -2, "arity");
    lua_pop(L, 1);
  }
  return 1;
}

enum {
#define REDUCTION_RULE(id, ...) RULE_##id,
#include "kernels/reductions.def"
};

static const struct {
  bool takes_dtype;
  const char *gives;
} reduction_rules[] = {
#define REDUCTION_RULE(id, of_mask, takes_dtype, needs_element, wide_total, in_lua)                \
  {takes_dtype, #in_lua},
#include "kernels/reductions.def"
};

static const struct {
  const char *name, *summary, *example;
  int rule;
} reduction_rows[] = {
#define REDUCTION(id, name, rule, reducer, summary, example) {name, summary, example, RULE_##rule},
#include "kernels/reductions.def"
};

static int reductions(const bind_call *call) {
  lua_State *L = call->L;
  lua_newtable(L);
  for (int i = 0; i < BIND_COUNT(reduction_rows); i++) {
    add_row(L, reduction_rows[i].name, reduction_rows[i].summary, reduction_rows[i].example);
    set_text(L, "gives", reduction_rules[reduction_rows[i].rule].gives);
    lua_pushboolean(L, reduction_rules[reduction_rows[i].rule].takes_dtype);
    lua_setfield(L, -2, "takes_dtype");
    lua_pop(L, 1);
  }
  return 1;
}

static int scans(const bind_call *call) {
  lua_newtable(call->L);
#define CALL(...)
#define SCAN(id, name, rule, identity, summary, operand, result)                                   \
  add_row(call->L, #name, summary, "print(np." #name operand ") --> " result);                     \
  lua_pop(call->L, 1);
#include "ir/calls.def"
  return 1;
}

static const struct {
  const char *name, *summary, *example, *parameters;
  neap_dtype dtype;
} distribution_rows[] = {
#define TEXT_OF(name, fallback, fault) #name "=" #fallback " "
#define DISTRIBUTION(id, name, recorder, sampler, result, any_integer, required, summary, example, \
                     ...)                                                                          \
  {#name, summary, example, "" EACH_PARAMETER(TEXT_OF, __VA_ARGS__), NEAP_##result},
#include "kernels/samplers.def"
};

static int distributions(const bind_call *call) {
  lua_State *L = call->L;
  lua_newtable(L);
  for (int i = 0; i < BIND_COUNT(distribution_rows); i++) {
    add_row(L, distribution_rows[i].name, distribution_rows[i].summary,
            distribution_rows[i].example);
    set_text(L, "parameters", distribution_rows[i].parameters);
    set_text(L, "dtype", neap_dtype_name(distribution_rows[i].dtype));
    lua_pop(L, 1);
  }
  return 1;
}

const bind_function bind_help_natives[] = {
    {"sources", sources, .max_arguments = 0},
    {"operations", operations, .max_arguments = 0},
    {"scans", scans, .max_arguments = 0},
    {"reductions", reductions, .max_arguments = 0},
    {"distributions", distributions, .max_arguments = 0},
    {0},
};
