/* What the names in a chunk say about its values. */
#include "bind/loader/flow.h"

flow_names flow_push_names(chunk_arena *arena) {
  lua_newtable(arena->L);
  return (flow_names){arena, lua_gettop(arena->L)};
}

flow_symbol *flow_named(const flow_names *names, chunk_bytes name, bool is_global) {
  lua_State *L = names->arena->L;
  lua_pushlstring(L, name.data, name.size);
  lua_pushvalue(L, -1);
  lua_rawget(L, names->table);
  flow_symbol *pair = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (!pair) pair = chunk_allocate(names->arena, 2, sizeof *pair);
  lua_pushlightuserdata(L, pair);
  lua_rawset(L, names->table);
  return pair + is_global;
}

/* The name of the table that the instruction at `pc` takes a field from. */
static chunk_bytes names_owner(const chunk_function *f, int pc) {
  vm_instruction i = f->code[pc];
  if (vm_op(i) == VM_GETTABUP) return f->upvalues[vm_b(i)].name;
  if (vm_op(i) != VM_GETFIELD) return (chunk_bytes){0};
  const chunk_local *local = code_local(f, pc, vm_b(i));
  int fetch = local ? -1 : code_definition(f, pc, vm_b(i));
  return local ? local->name : fetch < 0 ? (chunk_bytes){0} : code_name(f, fetch);
}

/* clang-format off */
static const char *const plain_libraries[] = {"math", "string", "os", "io", "utf8", NULL};
static const char *const plain_functions[] = {"tonumber", "tostring", "type", NULL};
static const char *const plain_methods[] = {
    "item", "byte", "find", "format", "gsub", "len", "lower", "match", "read", "rep", "sub",
    "upper", NULL};
/* These hand on what they were given, or else nil. */
static const char *const relays[] = {
    "next", "pcall", "rawget", "remove", "resume", "select", "unpack", "xpcall", "yield", NULL};
static const char *const reductions[] = {
    "at", "sum", "prod", "mean", "min", "max", "argmin", "argmax", "count_nonzero", "ptp", "var",
    "std", "average", "median", "quantile", "percentile", "nansum", "nanprod", "nanmean", "nanmin",
    "nanmax", "nanargmin", "nanargmax", "nanvar", "nanstd", "nanmedian", "nanquantile",
    "nanpercentile", "logsumexp", "dot", "inner", "vecdot", "matmul", "trace", "norm", "det",
    "matrix_rank", "trapezoid", "searchsorted", "digitize", "choice", NULL};
/* clang-format on */

flow_facts flow_call_origins(const chunk_function *f, int pc, const flow_symbol *callee, int result,
                             flow_facts passed, flow_facts items) {
  int fetch = code_definition(f, pc, vm_a(f->code[pc]));
  chunk_bytes name = fetch < 0 ? (chunk_bytes){0} : code_name(f, fetch);
  chunk_bytes owner = name.data ? names_owner(f, fetch) : name;
  bool is_method = name.data && vm_op(f->code[fetch]) == VM_SELF;
  if (code_name_among(owner, plain_libraries)) return 0;
  /* A script's own `eq` or `max` must not hide neap's. */
  if (is_method || owner.data) {
    if (code_name_among(name, reductions)) return FLOW_COMPUTED | FLOW_REDUCED;
    if (code_calls_comparison(f, pc) && !code_name_is(owner, "_ENV")) return FLOW_COMPUTED;
  }
  if (callee && callee->is_function)
    return FLOW_COMPUTED | (callee->results[result > 0] & FLOW_ORIGINS);
  if (code_name_among(name, plain_functions)) return 0;
  if (code_name_among(name, plain_methods)) return FLOW_COMPUTED;
  if (code_name_among(name, relays))
    return FLOW_OPTIONAL | FLOW_FOREIGN | ((passed | items) & FLOW_REDUCED);
  return FLOW_COMPUTED | FLOW_FOREIGN | (passed & FLOW_REDUCED);
}
