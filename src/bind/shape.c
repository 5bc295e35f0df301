/* Functions that give the same elements another shape, type or home. */
#include "bind/bind.h"

/* Reads the integers that follow the array: one table of them, or one in each argument. */
static int read_list(const bind_call *call, const char *what, int64_t *out) {
  lua_State *L = call->L;
  int count = lua_gettop(L) - 1;
  if (count > 1) {
    for (int i = 0; i < count; i++) out[i] = bind_integer(call, i + 2, what);
    return count;
  }
  count = bind_integers(call, 2, what, out);
  if (lua_istable(L, 2) && bind_has_other_keys(L, 2, count)) bind_fail(call, "takes no options");
  return count;
}

static int give(const bind_call *call, neap_status status, bind_handle *out) {
  bind_check(call, status);
  bind_derive(out, bind_source_at(call, 1), true);
  return bind_give(call, status, out);
}

/* The variant tells whether to broadcast. */
static int reshape(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  int64_t shape[NEAP_MAX_AXES];
  int ndim = read_list(call, "a size", shape);
  bind_handle *out = bind_new_handle(call);
  neap_status status =
      (call->function->variant ? neap_broadcast_to : neap_reshape)(x, ndim, shape, &out->array);
  return give(call, status, out);
}

static int transpose(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  int64_t axes[NEAP_MAX_AXES];
  bool reverses = lua_gettop(call->L) <= 2 && lua_isnoneornil(call->L, 2);
  int count = reverses ? 0 : read_list(call, "an axis", axes);
  bind_handle *out = bind_new_handle(call);
  return give(call, neap_transpose(x, count, reverses ? NULL : axes, &out->array), out);
}

/* They are axes of the result. Added from the first on, each stays where it was put. */
static void order_new_axes(const bind_call *call, int ndim, neap_axes *axes) {
  int total = ndim + axes->count;
  unsigned added = 0;
  for (int i = 0; i < axes->count; i++) {
    lua_Integer given = axes->axis[i], axis = given < 0 ? given + total + 1 : given;
    if (axis < 1 || axis > total)
      bind_fail(call, "axis %I is out of range for a result whose axes are 1 to %d", given, total);
    if (added >> axis & 1) bind_fail(call, "axis %I is repeated", axis);
    added |= 1U << axis;
  }
  for (int axis = 1, i = 0; axis <= total; axis++)
    if (added >> axis & 1) axes->axis[i++] = axis;
}

static int expand_dims(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  bind_options options;
  bind_start_options(&options, BIND_AXIS);
  bind_read_options(call, 2, &options);
  if (options.axes.count < 1) bind_fail(call, "needs an axis");
  if (options.axes.count > 1) order_new_axes(call, neap_ndim(x), &options.axes);
  bind_handle *out = bind_new_handle(call);
  neap_status status = neap_expand_dims(x, options.axes.axis[0], &out->array);
  for (int i = 1; i < options.axes.count && !status; i++) {
    neap_array *wider = NULL;
    status = neap_expand_dims(out->array, options.axes.axis[i], &wider);
    neap_release(out->array);
    out->array = wider;
  }
  return give(call, status, out);
}

/* A lone shift serves for every axis, and a lone axis for every shift. */
static int roll(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  int64_t shifts[NEAP_MAX_AXES];
  int count = bind_integers(call, 2, "the shift", shifts);
  if (lua_istable(call->L, 2) && bind_has_other_keys(call->L, 2, count))
    bind_fail(call, "the options come after the shift");
  bind_options options;
  bind_start_options(&options, BIND_AXIS);
  bind_read_options(call, 3, &options);
  neap_axes *axes = &options.axes;
  if (axes->count == 1)
    for (; axes->count < count; axes->count++) axes->axis[axes->count] = axes->axis[0];
  if (count == 1)
    for (; count < axes->count; count++) shifts[count] = shifts[0];
  if (options.given && count != axes->count)
    bind_fail(call, "there are %d shifts but %d axes", count, axes->count);
  bind_handle *out = bind_new_handle(call);
  return bind_give(
      call, neap_roll(x, count, shifts, options.given ? axes->axis : NULL, &out->array), out);
}

static int astype(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  bind_options options;
  bind_start_options(&options, BIND_DTYPE);
  bind_read_options(call, 2, &options);
  if (!options.given) bind_fail(call, "needs a type, such as \"float32\"");
  bind_handle *out = bind_new_handle(call);
  return bind_give(call, neap_astype(x, options.spec.dtype, &out->array), out);
}

static int copy(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  bind_handle *out = bind_new_handle(call);
  return bind_give(call, neap_copy(x, &out->array), out);
}

static int to(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  bind_options options;
  bind_start_options(&options, BIND_DEVICE | BIND_PINNED);
  bool bare = !lua_istable(call->L, 2);
  if (bare) {
    options.spec.device = bind_device(call, 2);
    options.given = BIND_DEVICE;
  }
  bind_read_options(call, bare ? 3 : 2, &options);
  if (options.spec.device == NEAP_DEVICE_DEFAULT) bind_fail(call, "needs a device");
  bind_handle *out = bind_new_handle(call);
  return give(call, neap_to(x, options.spec.device, &out->array), out);
}

const bind_function bind_shape_methods[] = {
    {"reshape", reshape, .max_arguments = 1 + NEAP_MAX_AXES},
    {"broadcast_to", reshape, .max_arguments = 1 + NEAP_MAX_AXES, .variant = true},
    {"transpose", transpose, .max_arguments = 1 + NEAP_MAX_AXES},
    {"expand_dims", expand_dims, .max_arguments = 2},
    {"roll", roll, .max_arguments = 3},
    {"astype", astype, .max_arguments = 2},
    {"copy", copy, .max_arguments = 1},
    {"to", to, .max_arguments = 3},
    {0},
};
