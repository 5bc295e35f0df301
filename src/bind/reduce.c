/* Reductions, and the questions that Lua gets a plain answer to. */
#include "bind/bind.h"

enum { GIVES_ARRAY, GIVES_INTEGER, GIVES_BOOLEAN };

enum {
#define REDUCTION_RULE(id, of_mask, takes_dtype, needs_element, wide_total, in_lua)                \
  id##_TAKES_DTYPE = (takes_dtype), id##_GIVES = GIVES_##in_lua,
#include "kernels/reductions.def"
};

static const struct {
  bool takes_dtype;
  int gives;
} reductions[] = {
#define REDUCTION(id, name, rule, ...) [NEAP_##id] = {rule##_TAKES_DTYPE, rule##_GIVES},
#include "kernels/reductions.def"
};

/* The variant is the reduction. */
static int reduce(const bind_call *call) {
  neap_reduction reduction = call->function->variant;
  const neap_array *x = bind_array_operand(call, 1);
  bind_options options;
  bind_start_options(&options, BIND_AXIS | BIND_KEEPDIMS |
                                   (reductions[reduction].takes_dtype ? BIND_DTYPE : 0));
  bind_read_options(call, 2, &options);

  bind_handle *out = bind_new_handle(call);
  neap_status status = neap_reduce(reduction, x, &options.axes, options.spec.dtype, &out->array);
  if (options.axes.keepdims) return bind_give_array(call, status);
  if (reductions[reduction].gives == GIVES_INTEGER && options.axes.count < 0)
    return bind_give_element(call, status, out);
  return bind_give_reduced(call, status, out);
}

/* The variant tells whether there are tolerances, which may come bare, as in NumPy. */
static int compare_all(const bind_call *call) {
  bool tolerant = call->function->variant;
  neap_value pair[2];
  bind_operands(call, 1, 2, NEAP_DEVICE_DEFAULT, pair);
  bind_options options;
  bind_start_options(&options, BIND_AXIS | BIND_KEEPDIMS | BIND_EQUAL_NAN |
                                   (tolerant ? BIND_RTOL | BIND_ATOL : 0));
  int next = 3;
  for (; tolerant && next <= 4 && lua_type(call->L, next) == LUA_TNUMBER; next++) {
    *(next == 3 ? &options.rtol : &options.atol) = lua_tonumber(call->L, next);
    options.given |= next == 3 ? BIND_RTOL : BIND_ATOL;
  }
  bind_read_options(call, next, &options);

  neap_context *context = call->state->context;
  bind_handle *out = bind_new_handle(call);
  neap_status status = tolerant
                           ? neap_allclose(context, pair[0], pair[1], options.rtol, options.atol,
                                           options.equal_nan, &options.axes, &out->array)
                           : neap_array_equal(context, pair[0], pair[1], options.equal_nan,
                                              &options.axes, &out->array);
  return options.axes.keepdims ? bind_give_array(call, status) : bind_give(call, status, out);
}

const bind_function bind_reduction_methods[] = {
#define REDUCTION(id, name, rule, ...)                                                             \
  {name, reduce, .max_arguments = 3 + rule##_TAKES_DTYPE, .variant = NEAP_##id},
#include "kernels/reductions.def"
    {"allclose", compare_all, .max_arguments = 5, .variant = true},
    {"array_equal", compare_all, .max_arguments = 4, .variant = false},
    {0},
};
