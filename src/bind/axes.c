/* What composites need of C to work along an axis; see lua/types/native_axes.lua. */
#include <limits.h>
#include <stdlib.h>

#include "bind/bind.h"

enum { FEW_ARRAYS = 16 };

static neap_dtype optional_dtype(const bind_call *call, int index) {
  if (!lua_isnoneornil(call->L, index) && lua_type(call->L, index) != LUA_TSTRING)
    bind_refuse(call, index, "dtype", "the name of a type");
  bind_options options;
  bind_start_options(&options, BIND_DTYPE);
  bind_read_options(call, index, &options);
  return options.spec.dtype;
}

/* The array is the first argument, and the axis the second. */
static int give_part(const bind_call *call, neap_index index) {
  const neap_array *x = bind_check_array(call, 1);
  int64_t axis = bind_integer(call, 2, "axis");
  if (axis < 1 || axis > neap_ndim(x)) bind_refuse(call, 2, "axis", "one of the array's");
  neap_index indices[NEAP_MAX_AXES];
  for (int i = 0; i < axis; i++) indices[i] = (neap_index){.kind = NEAP_INDEX_ALL};
  indices[axis - 1] = index;
  return bind_give_array(call, neap_select(x, (int)axis, indices, &bind_new_handle(call)->array));
}

static int slice(const bind_call *call) {
  int64_t first = bind_integer(call, 3, "an index"), last = bind_integer(call, 4, "an index");
  int64_t step = lua_isnoneornil(call->L, 5) ? 1 : bind_integer(call, 5, "the step");
  return give_part(call, (neap_index){NEAP_INDEX_RANGE, first, last, step, NULL});
}

static int pick(const bind_call *call) {
  return give_part(call, (neap_index){NEAP_INDEX_AT, .first = bind_integer(call, 3, "an index")});
}

static int diagonal(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  int64_t offset = bind_integer(call, 2, "the offset");
  int64_t axis1 = bind_integer(call, 3, "axis1"), axis2 = bind_integer(call, 4, "axis2");
  return bind_give_array(call,
                         neap_diagonal(x, offset, axis1, axis2, &bind_new_handle(call)->array));
}

static int correlate(const bind_call *call) {
  const neap_array *signal = bind_check_array(call, 1), *taps = bind_check_array(call, 2);
  int64_t lead = bind_integer(call, 3, "the lead"), count = bind_integer(call, 4, "the count");
  return bind_give_array(call,
                         neap_correlate(signal, taps, lead, count, &bind_new_handle(call)->array));
}

static int sliding_window(const bind_call *call) {
  const neap_array *x = bind_check_array(call, 1);
  int64_t axis = bind_integer(call, 2, "axis"), length = bind_integer(call, 3, "a window");
  return bind_give_array(call, neap_sliding_window(x, axis, length, &bind_new_handle(call)->array));
}

static int axes_in_memory(const bind_call *call) {
  const neap_array *x = bind_check_array(call, 1);
  const int64_t *strides = neap_strides(x);
  int64_t axes[NEAP_MAX_AXES] = {0};
  for (int axis = 0; axis < neap_ndim(x); axis++) {
    int place = axis;
    for (; place > 0 && llabs(strides[axes[place - 1] - 1]) < llabs(strides[axis]); place--)
      axes[place] = axes[place - 1];
    axes[place] = axis + 1;
  }
  bind_push_shape(call, neap_ndim(x), axes);
  return 1;
}

static int ramp(const bind_call *call) {
  bind_options options;
  bind_start_options(&options, BIND_CREATION);
  bind_read_shape(call, 1, &options);
  int64_t steps[NEAP_MAX_AXES] = {0};
  bind_integers(call, 2, "a step", steps);
  int64_t first = bind_integer(call, 3, "the first value");
  bind_read_options(call, 4, &options);
  bind_handle *out = bind_new_handle(call);
  return bind_give_array(call,
                         neap_ramp(call->state->context, &options.spec, first, steps, &out->array));
}

static int integer_array(const bind_call *call) {
  const neap_array *beside = bind_test_array(call, 3);
  const char *what = luaL_checkstring(call->L, 2);
  const neap_array *x = bind_test_array(call, 1);
  if (!x && (lua_istable(call->L, 1) || lua_type(call->L, 1) == LUA_TNUMBER)) {
    neap_device device = beside ? neap_device_of(beside) : NEAP_DEVICE_DEFAULT;
    x = bind_convert_list(call, 1, (bind_list_request){NEAP_DTYPE_DEFAULT, device, NEAP_INT64});
  }
  if (!x || !dtype_is_integer(neap_dtype_of(x))) bind_refuse(call, 1, what, "integers");
  lua_settop(call->L, 1);
  return 1;
}

static int take_along_axis(const bind_call *call) {
  int64_t axis = bind_integer(call, 3, "axis");
  const neap_array *x = bind_check_array(call, 1), *ids = bind_check_array(call, 2);
  return bind_give_array(call, neap_take_along_axis(x, ids, axis, &bind_new_handle(call)->array));
}

/* The variant tells whether the axis is a new one. */
static int join(const bind_call *call) {
  lua_State *L = call->L;
  luaL_checktype(L, 1, LUA_TTABLE);
  int64_t axis = bind_integer(call, 2, "axis");
  neap_dtype dtype = optional_dtype(call, 3);
  size_t count = lua_rawlen(L, 1);
  const neap_array *few[FEW_ARRAYS];
  const neap_array **arrays = few;
  if (count > FEW_ARRAYS)
    arrays = (const neap_array **)lua_newuserdatauv(L, count * sizeof(const neap_array *), 0);
  bind_handle *out = bind_new_handle(call);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    arrays[i] = bind_check_array(call, lua_gettop(L));
    lua_pop(L, 1);
  }
  return bind_give_array(call, (call->function->variant ? neap_stack : neap_concatenate)(
                                   call->state->context, count, arrays, axis, dtype, &out->array));
}

static neap_dtype type_of_argument(const bind_call *call, int index) {
  const neap_array *x = bind_test_array(call, index);
  if (x) return neap_dtype_of(x);
  if (lua_type(call->L, index) != LUA_TSTRING)
    bind_refuse(call, index, "each argument", "the name of a type, an array or a number");
  lua_pushvalue(call->L, index);
  neap_dtype dtype = optional_dtype(call, lua_gettop(call->L));
  lua_pop(call->L, 1);
  return dtype;
}

static int result_type(const bind_call *call) {
  lua_State *L = call->L;
  if (lua_gettop(L) == 0) bind_fail(call, "needs a type, an array or a number");
  neap_dtype types[NEAP_DTYPE_COUNT] = {NEAP_BOOL}; /* a mask changes no type */
  neap_value number;
  for (int i = 1; i <= lua_gettop(L); i++) {
    if (bind_test_plain(L, i, &number)) continue;
    neap_dtype dtype = type_of_argument(call, i);
    types[dtype] = dtype;
  }
  neap_dtype common = neap_result_type(NEAP_DTYPE_COUNT, types);
  for (int i = 1; i <= lua_gettop(L); i++)
    if (bind_test_plain(L, i, &number)) common = neap_result_type_with(common, number);
  lua_pushstring(L, neap_dtype_name(common));
  return 1;
}

static int describe_type(const bind_call *call) {
#define ROW(id, name, T, kind, digits, ...) [NEAP_##id] = {#kind, digits},
  static const struct {
    const char *kind;
    int digits;
  } rows[] = {DTYPE_ALL(ROW, )};
  neap_dtype dtype = type_of_argument(call, 1);
  lua_pushstring(call->L, rows[dtype].kind);
  lua_pushinteger(call->L, 8 * (lua_Integer)neap_dtype_size(dtype));
  lua_pushinteger(call->L, rows[dtype].digits);
  return 3;
}

const bind_function bind_type_functions[] = {
    {"result_type", result_type, .max_arguments = INT_MAX},
    {0},
};

const bind_function bind_axes_natives[] = {
    {"slice", slice, .max_arguments = 5},
    {"pick", pick, .max_arguments = 3},
    {"diagonal", diagonal, .max_arguments = 4},
    {"correlate", correlate, .max_arguments = 4},
    {"sliding_window", sliding_window, .max_arguments = 3},
    {"describe_type", describe_type, .max_arguments = 1},
    {"axes_in_memory", axes_in_memory, .max_arguments = 1},
    {"ramp", ramp, .max_arguments = 4},
    {"integer_array", integer_array, .max_arguments = 3},
    {"take_along_axis", take_along_axis, .max_arguments = 3},
    {"concatenate", join, .max_arguments = 3, .variant = false},
    {"stack", join, .max_arguments = 3, .variant = true},
    {0},
};
