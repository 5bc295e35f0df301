/* The functions of np.random that take more than a distribution's parameters. */
#include "bind/parameters.h"
#include "bind/random.h"

/* Replaces the table at `index` by its list, and pushes a table of its other fields. */
static void split_table(lua_State *L, int index) {
  lua_newtable(L);
  lua_newtable(L);
  int list = lua_gettop(L), others = list - 1;
  for (lua_pushnil(L); lua_next(L, index);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, lua_isinteger(L, -2) ? list : others);
  }
  lua_replace(L, index);
}

/* As bind_place_parameters, where the first parameter is a shape, whose table may name the rest. */
static void place_after_shape(const bind_call *call, int shape, const char *const *names,
                              int count) {
  lua_State *L = call->L;
  lua_Integer length = lua_istable(L, shape) ? (lua_Integer)lua_rawlen(L, shape) : 0;
  if (length == 0 || !bind_has_other_keys(L, shape, length)) {
    bind_place_parameters(call, shape, names, count);
    return;
  }
  split_table(L, shape);
  lua_insert(L, shape);
  bind_place_parameters(call, shape + 1, names, count);
  lua_rotate(L, shape, -1);
  bind_place_parameters(call, shape, names, count);
}

static int64_t integer_or(const bind_call *call, int index, const char *what, int64_t otherwise) {
  return lua_isnil(call->L, index) ? otherwise : bind_integer(call, index, what);
}

static neap_device device_or(const bind_call *call, int index, neap_device otherwise) {
  return lua_isnil(call->L, index) ? otherwise : bind_device(call, index);
}

/* An array, or a list as one on `device`; NULL for anything else. */
static const neap_array *array_or_list(const bind_call *call, int index, neap_device device) {
  if (!lua_istable(call->L, index)) return bind_test_array(call, index);
  return bind_convert_list(call, index,
                           (bind_list_request){NEAP_DTYPE_DEFAULT, device, NEAP_DTYPE_DEFAULT});
}

static neap_population read_population(const bind_call *call, int index, int axis,
                                       neap_device device) {
  neap_population population = {.axis = integer_or(call, axis, "axis", 1), .device = device};
  const neap_array *x = array_or_list(call, index, device);
  if (!x && lua_type(call->L, index) != LUA_TNUMBER)
    bind_refuse(call, index, "what to pick from", "an array, a list or a count");
  if (x && device && neap_device_of(x) != device)
    bind_fail(call, "the array is on \"%s\", not \"%s\"; move it with :to()",
              bind_device_name(neap_device_of(x)), bind_device_name(device));
  if (x && neap_ndim(x) > 0) {
    population.array = x;
    return population;
  }
  if (population.axis != 1 && population.axis != -1)
    bind_fail(call, "a count has no axis %I", (lua_Integer)population.axis);
  population.count = bind_integer(call, index, "the count");
  return population;
}

int bind_random_choice(const bind_call *call, neap_generator *generator, int first) {
  enum { SHAPE = 1, REPLACE, P, AXIS, DEVICE };
  static const char *const names[] = {"shape", "replace", "p", "axis", "device"};
  lua_State *L = call->L;
  place_after_shape(call, first + SHAPE, names, BIND_COUNT(names));
  int64_t shape[NEAP_MAX_AXES] = {0};
  int ndim = lua_isnil(L, first + SHAPE) ? 0 : bind_integers(call, first + SHAPE, "a size", shape);
  bool replace = bind_flag_or(call, first + REPLACE, "replace", true);
  const neap_array *p = bind_test_array(call, first + P);
  neap_device device = device_or(call, first + DEVICE, p ? neap_device_of(p) : NEAP_DEVICE_DEFAULT);
  neap_population from = read_population(call, first, first + AXIS, device);
  p = array_or_list(call, first + P, from.array ? neap_device_of(from.array) : device);
  if (!p && !lua_isnil(L, first + P)) bind_refuse(call, first + P, "p", "an array or a list");
  neap_context *context = call->state->context;
  bool gives_number = lua_isnil(L, first + SHAPE) && lua_type(L, first) == LUA_TNUMBER && !device;
  if (gives_number && replace && !p && from.count > 0) {
    neap_value ends[] = {neap_integer_value(1), neap_integer_value(from.count)}, pick;
    return bind_give_value(call, neap_draw_number(context, generator, NEAP_INTEGERS, ends, &pick),
                           &pick);
  }
  bind_handle *out = bind_new_handle(call);
  return bind_give_reduced(
      call, neap_choice(context, generator, &from, ndim, shape, replace, p, &out->array), out);
}

int bind_random_permutation(const bind_call *call, neap_generator *generator, int first) {
  BIND_PARAMETERS(call, first + 1, "axis", "device");
  neap_population from =
      read_population(call, first, first + 1, device_or(call, first + 2, NEAP_DEVICE_DEFAULT));
  bind_handle *out = bind_new_handle(call);
  return bind_give_array(call,
                         neap_permutation(call->state->context, generator, &from, &out->array));
}

int bind_random_shuffle(const bind_call *call, neap_generator *generator, int first) {
  BIND_PARAMETERS(call, first + 1, "axis");
  int64_t axis = integer_or(call, first + 1, "axis", 1);
  const neap_array *x = bind_test_array(call, first);
  if (!x) bind_refuse(call, first, "what to shuffle", "an array");
  bind_refuse_temporary(call, first);
  bind_check(call, neap_shuffle(generator, x, axis));
  return 0;
}

int bind_random_sobol(const bind_call *call, neap_generator *generator, int first) {
  enum { SHAPE, DTYPE, SCRAMBLE, OFFSET, DEVICE };
  static const char *const names[] = {"shape", "dtype", "scramble", "offset", "device"};
  lua_State *L = call->L;
  place_after_shape(call, first + SHAPE, names, BIND_COUNT(names));
  bind_options options;
  bind_start_options(&options, BIND_DTYPE);
  bind_read_shape(call, first + SHAPE, &options);
  lua_newtable(L);
  lua_pushvalue(L, first + DTYPE);
  lua_setfield(L, -2, "dtype");
  bind_read_options(call, lua_gettop(L), &options);
  options.spec.device = device_or(call, first + DEVICE, NEAP_DEVICE_DEFAULT);
  bool scramble = bind_flag_or(call, first + SCRAMBLE, "scramble", true);
  int64_t offset = integer_or(call, first + OFFSET, "offset", 0);
  bind_handle *out = bind_new_handle(call);
  return bind_give_array(call, neap_sobol(call->state->context, generator, &options.spec, offset,
                                          scramble, &out->array));
}
