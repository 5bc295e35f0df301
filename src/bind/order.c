/* Running totals, sorting, searching, counting, and what the statistics need of C. */
#include "base/message.h"
#include "bind/parameters.h"
#include "loader/loader.h"

/* NULL for nil. A list goes to the device of `beside`. */
static const neap_array *optional_array(const bind_call *call, int index, const char *what,
                                        const neap_array *beside) {
  if (lua_isnil(call->L, index)) return NULL;
  neap_value value = {.kind = NEAP_REAL};
  if (lua_istable(call->L, index) || lua_isuserdata(call->L, index))
    bind_operands(call, index, 1, neap_device_of(beside), &value);
  if (value.kind != NEAP_ARRAY) bind_refuse(call, index, what, "an array or a list");
  return value.array;
}

static neap_dtype optional_dtype(const bind_call *call, int index) {
  bind_options options;
  bind_start_options(&options, BIND_DTYPE);
  if (lua_isnil(call->L, index)) return options.spec.dtype;
  if (lua_type(call->L, index) != LUA_TSTRING) bind_refuse(call, index, "dtype", "a type's name");
  lua_pushvalue(call->L, index);
  bind_read_options(call, lua_gettop(call->L), &options);
  lua_pop(call->L, 1);
  return options.spec.dtype;
}

typedef neap_status scan_function(const neap_array *x, const int64_t *axis, neap_dtype dtype,
                                  bool include_initial, neap_array **out);

/* The variant tells whether all but a vector need an axis, as in the array API standard. */
static int accumulate(const bind_call *call, scan_function *scan) {
  lua_State *L = call->L;
  const neap_array *x = bind_array_operand(call, 1);
  if (lua_type(L, 2) == LUA_TSTRING) {
    lua_pushnil(L);
    lua_insert(L, 2);
  }
  BIND_PARAMETERS(call, 2, "axis", "dtype", "include_initial");
  bool has_axis = !lua_isnil(L, 2);
  if (!has_axis && call->function->variant && neap_ndim(x) > 1)
    bind_fail(call, "a %d-d array needs an axis", neap_ndim(x));
  int64_t axis = has_axis ? bind_integer(call, 2, "axis") : 0;
  neap_dtype dtype = optional_dtype(call, 3);
  bool initial = bind_flag_or(call, 4, "include_initial", false);
  bind_handle *out = bind_new_handle(call);
  return bind_give_array(call, scan(x, has_axis ? &axis : NULL, dtype, initial, &out->array));
}

#define CALL(...)
#define SCAN(id, name, ...)                                                                        \
  NEAP_API scan_function neap_##name;                                                              \
  static int name(const bind_call *call) {                                                         \
    return accumulate(call, neap_##name);                                                          \
  }
#include "ir/calls.def"

/* The variant tells whether positions are wanted. Every kind of sort is the one stable sort. */
static int sort(const bind_call *call) {
  static const char *const kinds[] = {"stable", "quicksort", "mergesort", "heapsort", NULL};
  const neap_array *x = bind_array_operand(call, 1);
  BIND_PARAMETERS(call, 2, "axis", "kind", "descending", "stable");
  int64_t axis = lua_isnil(call->L, 2) ? -1 : bind_integer(call, 2, "axis");
  bind_choice(call, 3, "kind", kinds);
  bool descending = bind_flag_or(call, 4, "descending", false);
  bind_flag_or(call, 5, "stable", true);
  bind_handle *out = bind_new_handle(call);
  bind_check(
      call, (call->function->variant ? neap_argsort : neap_sort)(x, axis, descending, &out->array));
  if (!call->function->variant && !call->state->composite &&
      loader_use_of_results(call->L, 0) == LOADER_DROPS_ALL)
    bind_fail(call, "gives a sorted copy, which this statement drops; to sort in place, write "
                    "x:set(x:sort())");
  return 1;
}

static int searchsorted(const bind_call *call) {
  const neap_array *pair[2];
  lua_Integer number = lua_isinteger(call->L, 2) ? lua_tointeger(call->L, 2) : 0;
  bind_array_pair(call, pair);
  if (number < 0 && neap_dtype_of(pair[0]) == NEAP_UINT64)
    bind_fail(call, MESSAGE_AMBIGUOUS_SIGN("%I", "2^64 more"), number);
  BIND_PARAMETERS(call, 3, "side", "sorter");
  bool right = bind_choice(call, 3, "side", (const char *const[]){"left", "right", NULL});
  const neap_array *sorter = optional_array(call, 4, "the sorter", pair[0]);
  bind_handle *out = bind_new_handle(call);
  neap_status status = neap_searchsorted(pair[0], pair[1], right, sorter, &out->array);
  return bind_give_reduced(call, status, out);
}

static int nonzero(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  int ndim = neap_ndim(x);
  bind_handle *handles[NEAP_MAX_AXES];
  neap_array *indices[NEAP_MAX_AXES];
  luaL_checkstack(call->L, NEAP_MAX_AXES + LUA_MINSTACK, NULL);
  for (int i = 0; i < ndim; i++) handles[i] = bind_new_handle(call);
  bind_check(call, neap_nonzero(x, indices));
  for (int i = 0; i < ndim; i++) handles[i]->array = indices[i];
  if (!call->state->composite) bind_note_indices(call, ndim, 0);
  return ndim;
}

/* Waits. It is at least 1 if there are values, so that those below 1 get their proper error. */
static int64_t greatest_value(const bind_call *call, const neap_array *x) {
  if (neap_size(x) == 0) return 0;
  bind_handle *greatest = bind_new_handle(call);
  neap_value value;
  bind_check(call, neap_reduce(NEAP_MAX, x, &(neap_axes){.count = -1}, NEAP_DTYPE_DEFAULT,
                               &greatest->array));
  bind_check(call, neap_item(greatest->array, &value));
  bind_drop(greatest);
  return value.kind == NEAP_INTEGER && value.integer > 1 ? value.integer : 1;
}

static int bincount(const bind_call *call) {
  lua_State *L = call->L;
  const neap_array *x = bind_array_operand(call, 1);
  BIND_PARAMETERS(call, 2, "weights", "minlength", "length");
  const neap_array *weights = optional_array(call, 2, "the weights", x);
  if (!lua_isnil(L, 3) && !lua_isnil(L, 4)) bind_fail(call, "takes length or minlength, not both");
  int64_t least = lua_isnil(L, 3) ? 0 : bind_integer(call, 3, "minlength");
  if (least < 0) bind_refuse(call, 3, "minlength", "0 or more");
  int64_t length = lua_isnil(L, 4) ? greatest_value(call, x) : bind_integer(call, 4, "length");
  if (least > 0 && least > length) length = least;
  bind_handle *out = bind_new_handle(call);
  return bind_give_array(call, neap_bincount(x, weights, length, &out->array));
}

static const double *optional_range(const bind_call *call, int index, double *room) {
  lua_State *L = call->L;
  if (lua_isnil(L, index)) return NULL;
  if (!lua_istable(L, index) || lua_rawlen(L, index) != 2)
    bind_refuse(call, index, "range", "a list of two numbers");
  for (int i = 0; i < 2; i++) {
    lua_rawgeti(L, index, i + 1);
    room[i] = bind_real(call, lua_gettop(L), "an end of the range");
    lua_pop(L, 1);
  }
  return room;
}

/* Reads arguments 2 and 3. */
static neap_bins read_bins(const bind_call *call, const neap_array *x, double *room) {
  neap_bins bins = {.count = 10, .range = optional_range(call, 3, room)};
  const neap_array *given = bind_test_array(call, 2);
  if (lua_istable(call->L, 2) || (given && neap_ndim(given) > 0))
    bins.edges = optional_array(call, 2, "bins", x);
  else if (!lua_isnil(call->L, 2))
    bins.count = bind_integer(call, 2, "bins");
  return bins;
}

static int histogram(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  BIND_PARAMETERS(call, 2, "bins", "range", "density", "weights");
  double room[2];
  neap_bins bins = read_bins(call, x, room);
  bool density = bind_flag_or(call, 4, "density", false);
  const neap_array *weights = optional_array(call, 5, "the weights", x);
  bind_handle *counts = bind_new_handle(call), *edges = bind_new_handle(call);
  neap_array *results[2];
  bind_check(call, neap_histogram(x, &bins, weights, density, results));
  counts->array = results[0];
  edges->array = results[1];
  return 2;
}

static int histogram_bin_edges(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  BIND_PARAMETERS(call, 2, "bins", "range");
  double room[2];
  neap_bins bins = read_bins(call, x, room);
  bind_handle *out = bind_new_handle(call);
  return bind_give_array(call, neap_histogram_bin_edges(x, &bins, &out->array));
}

/* The variant is the requirement. The library keeps the name, so it must be one of these. */
static int require(const bind_call *call) {
  static const char *const names[] = {"digitize",   "quantile",      "nanquantile",
                                      "percentile", "nanpercentile", "interp",
                                      "nanargmin",  "nanargmax",     NULL};
  const char *name = names[bind_choice(call, 2, "the name", names)];
  bind_check(call, neap_require(bind_check_array(call, 1), call->function->variant, name));
  return 0;
}

static int is_seen_to_ascend(const bind_call *call) {
  bool seen;
  bind_check(call, neap_is_seen_to_ascend(bind_check_array(call, 1), &seen));
  lua_pushboolean(call->L, seen);
  return 1;
}

/* variance(x, ddof, root, skip_nan, options) */
static int variance(const bind_call *call) {
  const neap_array *x = bind_check_array(call, 1);
  bind_options options;
  bind_start_options(&options, BIND_AXIS | BIND_KEEPDIMS | BIND_DTYPE);
  bind_read_options(call, 5, &options);
  neap_variance_options kind = {.ddof = bind_real(call, 2, "ddof"),
                                .root = lua_toboolean(call->L, 3),
                                .skip_nan = lua_toboolean(call->L, 4),
                                .dtype = options.spec.dtype};
  bind_handle *out = bind_new_handle(call);
  return bind_give_array(call, neap_variance(x, &options.axes, kind, &out->array));
}

const bind_function bind_order_natives[] = {
    {"variance", variance, .max_arguments = 5},
    {"is_seen_to_ascend", is_seen_to_ascend, .max_arguments = 1},
    {"require_ascending", require, .max_arguments = 2, .variant = NEAP_REQUIRE_ASCENDING},
    {"require_fractions", require, .max_arguments = 2, .variant = NEAP_REQUIRE_FRACTIONS},
    {"require_found", require, .max_arguments = 2, .variant = NEAP_REQUIRE_FOUND},
    {0},
};

const bind_function bind_order_methods[] = {
#define CALL(...)
#define SCAN(id, name, ...) {#name, name, .max_arguments = 4},
#include "ir/calls.def"
    {"cumulative_sum", cumsum, .max_arguments = 4, .variant = true},
    {"cumulative_prod", cumprod, .max_arguments = 4, .variant = true},
    {"sort", sort, .max_arguments = 4, .variant = false},
    {"argsort", sort, .max_arguments = 4, .variant = true},
    {"searchsorted", searchsorted, .max_arguments = 4},
    {"nonzero", nonzero, .max_arguments = 1},
    {"bincount", bincount, .max_arguments = 4},
    {"histogram", histogram, .max_arguments = 5},
    {"histogram_bin_edges", histogram_bin_edges, .max_arguments = 3},
    {0},
};
