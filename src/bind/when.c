/* np.when: a branch that the device decides. */
#include <string.h>

#include "bind/bind.h"
#include "loader/loader.h"

static const struct {
  const char *symbol, *op;
} comparisons[] = {{"==", "eq"}, {"~=", "ne"}, {"<", "lt"},
                   {"<=", "le"}, {">", "gt"},  {">=", "ge"}};

static neap_value read_operand(const bind_call *call, int index) {
  if (lua_isboolean(call->L, index))
    bind_fail(call, "the condition is a Lua boolean, which has already waited; write "
                    "np.when(a, \">\", b, fn), ask with {keepdims = true}, or use a plain if");
  neap_value value = {NEAP_ARRAY, .array = bind_test_array(call, index)};
  if (!value.array && !bind_test_plain(call->L, index, &value))
    bind_refuse(call, index, "the condition", "a number or an array of one element");
  if (value.kind == NEAP_ARRAY && neap_size(value.array) != 1)
    bind_fail(call,
              "the condition needs one element, not %I; reduce it first, as in "
              "mask:any{keepdims = true}",
              (lua_Integer)neap_size(value.array));
  return value;
}

static const neap_op *read_comparison(const bind_call *call, int index) {
  const char *symbol = lua_tostring(call->L, index);
  for (int i = 0; i < BIND_COUNT(comparisons); i++)
    if (strcmp(symbol, comparisons[i].symbol) == 0) return neap_op_named(comparisons[i].op);
  bind_refuse(call, index, "the comparison", "one of == ~= < <= > >=");
}

static void begin_compared(const bind_call *call, neap_value left) {
  neap_context *context = call->state->context;
  const neap_op *op = read_comparison(call, 2);
  neap_value operands[] = {left, read_operand(call, 3)};
  bind_handle *mask = bind_new_handle(call);
  bind_check(call, neap_apply(context, op, operands, &mask->array));
  neap_status status = neap_when_begin(context, (neap_value){NEAP_ARRAY, .array = mask->array});
  bind_drop(mask);
  bind_check(call, status);
}

static void check_branches(const bind_call *call, int first) {
  lua_State *L = call->L;
  if (!lua_isfunction(L, first)) bind_refuse(call, first, "the branch", "a function");
  if (!lua_isnoneornil(L, first + 1) && !lua_isfunction(L, first + 1))
    bind_refuse(call, first + 1, "the else branch", "a function");
  if (!lua_isnoneornil(L, first + 2)) bind_fail(call, "takes at most two branches");
  lua_settop(L, first + 1);
}

static bool is_refused_yield(lua_State *L) {
  static const char lua_says[] = "attempt to yield";
  return lua_type(L, -1) == LUA_TSTRING &&
         strncmp(lua_tostring(L, -1), lua_says, strlen(lua_says)) == 0;
}

/* The call has no continuation, so Lua turns a yield into an error. On an error, closes the branch
 * before passing it on. */
static void run_branch(const bind_call *call, int index) {
  lua_State *L = call->L;
  lua_pushvalue(L, index);
  call->state->open_branches++;
  int outcome = lua_pcall(L, 0, 0, 0);
  call->state->open_branches--;
  bind_enter(L, call->state, call->name); /* the branch may have resumed another thread */
  if (outcome == LUA_OK) return;
  (void)neap_when_end(call->state->context); /* the branch's own error is the one to report */
  if (is_refused_yield(L))
    bind_fail(call, "cannot yield inside a branch; yield before np.when or after it");
  lua_error(L);
}

/* Reads the condition, and runs just the branch that it picks. */
static int branch_on_host(const bind_call *call, neap_value left, bool compares, int branch) {
  lua_State *L = call->L;
  const neap_op *op = compares ? read_comparison(call, 2) : neap_op_named("ne");
  neap_value operands[] = {left, compares ? read_operand(call, 3) : neap_boolean_value(false)};
  if (call->state->open_branches && !bind_are_plain(operands, 2))
    bind_fail(call, "this branch changes a Lua variable or table, so it must read its condition, "
                    "which it cannot do inside another np.when; use a plain if for the outer one");
  neap_value holds;
  bind_check(call, neap_apply_number(call->state->context, op, operands, &holds));
  lua_settop(L, holds.boolean ? branch : branch + 1);
  if (!lua_isnil(L, -1)) lua_call(L, 0, 0);
  return 0;
}

int bind_when(const bind_call *call) {
  lua_State *L = call->L;
  neap_context *context = call->state->context;
  bool compares = lua_type(L, 2) == LUA_TSTRING;
  int branch = compares ? 4 : 2;
  neap_value first = read_operand(call, 1);
  check_branches(call, branch);
  if (loader_changes_lua_state(L, branch) || loader_changes_lua_state(L, branch + 1))
    return branch_on_host(call, first, compares, branch);
  if (compares)
    begin_compared(call, first);
  else
    bind_check(call, neap_when_begin(context, first));

  run_branch(call, branch);
  if (!lua_isnil(L, branch + 1)) {
    neap_status status = neap_when_otherwise(context);
    if (status != NEAP_OK) (void)neap_when_end(context);
    bind_check(call, status);
    run_branch(call, branch + 1);
  }
  bind_check(call, neap_when_end(context));
  return 0;
}
