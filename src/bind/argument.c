/* Arguments that are not operands: sizes, shapes, types, devices and options. */
#include <string.h>

#include "bind/bind.h"

static const struct {
  const char *name;
  bind_option flag;
} option_names[] = {
    {"dtype", BIND_DTYPE},       {"device", BIND_DEVICE},       {"pinned", BIND_PINNED},
    {"axis", BIND_AXIS},         {"keepdims", BIND_KEEPDIMS},   {"base", BIND_BASE},
    {"endpoint", BIND_ENDPOINT}, {"rtol", BIND_RTOL},           {"atol", BIND_ATOL},
    {"rcond", BIND_RCOND},       {"equal_nan", BIND_EQUAL_NAN}, {"num", BIND_NUM},
};

neap_value bind_number(const bind_call *call, int index, const char *what) {
  neap_value value = {.kind = NEAP_BOOLEAN};
  if (!bind_test_plain(call->L, index, &value)) {
    const neap_array *x = bind_test_array(call, index);
    if (x && neap_ndim(x) == 0) bind_check(call, neap_item(x, &value));
  }
  if (value.kind == NEAP_BOOLEAN) bind_refuse(call, index, what, "a number");
  return value;
}

double bind_real(const bind_call *call, int index, const char *what) {
  neap_value value = bind_number(call, index, what);
  return value.kind == NEAP_REAL ? value.real : (double)value.integer;
}

int64_t bind_integer(const bind_call *call, int index, const char *what) {
  lua_State *L = call->L;
  if (lua_isinteger(L, index)) return lua_tointeger(L, index);
  lua_pushvalue(L, index);
  bind_read_scalar(call, -1);
  int whole = 0;
  lua_Integer integer = lua_type(L, -1) == LUA_TNUMBER ? lua_tointegerx(L, -1, &whole) : 0;
  if (!whole) bind_refuse(call, -1, what, "an integer");
  lua_pop(L, 1);
  return integer;
}

int bind_integers(const bind_call *call, int index, const char *what, int64_t *out) {
  lua_State *L = call->L;
  if (!lua_istable(L, index)) {
    out[0] = bind_integer(call, index, what);
    return 1;
  }
  lua_Integer count = (lua_Integer)lua_rawlen(L, index);
  if (count > NEAP_MAX_AXES)
    bind_fail(call, "an array has at most %d axes, not %I", NEAP_MAX_AXES, count);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, index, i + 1);
    out[i] = bind_integer(call, -1, what);
    lua_pop(L, 1);
  }
  return (int)count;
}

static bool is_list_key(lua_State *L, int index, lua_Integer length) {
  return lua_isinteger(L, index) && lua_tointeger(L, index) >= 1 &&
         lua_tointeger(L, index) <= length;
}

/* Lua walks a list's items first, so only what follows the last need be looked at. */
bool bind_has_other_keys(lua_State *L, int table, lua_Integer length) {
  if (length > 0)
    lua_pushinteger(L, length);
  else
    lua_pushnil(L);
  while (lua_next(L, table)) {
    lua_pop(L, 1);
    if (!is_list_key(L, -1, length)) {
      lua_pop(L, 1);
      return true;
    }
  }
  return false;
}

/* "" for anything but a string without embedded zeros. */
static const char *read_name(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING) return "";
  size_t length;
  const char *name = lua_tolstring(L, index, &length);
  return strlen(name) == length ? name : "";
}

static neap_dtype read_dtype(const bind_call *call, int index) {
  const char *name = read_name(call->L, index);
  for (int dtype = 0; dtype < NEAP_DTYPE_COUNT; dtype++)
    if (strcmp(name, neap_dtype_name(dtype)) == 0) return dtype;
  bind_refuse(call, index, "dtype", BIND_DTYPE_NAMES);
}

const char *bind_device_name(neap_device device) {
  return device == NEAP_CUDA ? "cuda" : "cpu";
}

neap_device bind_device(const bind_call *call, int index) {
  const char *name = read_name(call->L, index);
  if (strcmp(name, "cpu") == 0) return NEAP_CPU;
  if (strcmp(name, "cuda") == 0) return NEAP_CUDA;
  bind_refuse(call, index, "device", "\"cpu\" or \"cuda\"");
}

static bool read_flag(const bind_call *call, int index, const char *what) {
  if (!lua_isboolean(call->L, index)) bind_refuse(call, index, what, "true or false");
  return lua_toboolean(call->L, index);
}

static void read_option(const bind_call *call, int index, bind_option flag, const char *name,
                        bind_options *options) {
  if (options->given & flag) bind_fail(call, "%s is given twice", name);
  options->given |= flag;
  switch (flag) {
  case BIND_DTYPE: options->spec.dtype = read_dtype(call, index); break;
  case BIND_DEVICE: options->spec.device = bind_device(call, index); break;
  case BIND_PINNED: options->pinned = read_flag(call, index, name); break;
  case BIND_AXIS: options->axes.count = bind_integers(call, index, name, options->axes.axis); break;
  case BIND_KEEPDIMS: options->axes.keepdims = read_flag(call, index, name); break;
  case BIND_BASE: options->base = bind_integer(call, index, name); break;
  case BIND_ENDPOINT: options->endpoint = read_flag(call, index, name); break;
  case BIND_NUM: options->num = bind_integer(call, index, name); break;
  case BIND_RTOL: options->rtol = bind_real(call, index, name); break;
  case BIND_ATOL: options->atol = bind_real(call, index, name); break;
  case BIND_RCOND: options->rcond = bind_real(call, index, name); break;
  case BIND_EQUAL_NAN: options->equal_nan = read_flag(call, index, name); break;
  }
}

static _Noreturn void fail_unknown_option(const bind_call *call, int key, unsigned allowed) {
  lua_State *L = call->L;
  const char *name = luaL_tolstring(L, key, NULL);
  if (!allowed) bind_fail(call, "unknown option '%s'; it takes none", name);
  luaL_Buffer known;
  luaL_buffinit(L, &known);
  for (int i = 0; i < BIND_COUNT(option_names); i++) {
    if (!(allowed & option_names[i].flag)) continue;
    if (luaL_bufflen(&known) > 0) luaL_addstring(&known, ", ");
    luaL_addstring(&known, option_names[i].name);
  }
  luaL_pushresult(&known);
  bind_fail(call, "unknown option '%s'; it takes %s", name, lua_tostring(L, -1));
}

/* The key and its value are on top of the stack. */
static void read_field(const bind_call *call, bind_options *options) {
  int value = lua_gettop(call->L);
  const char *name = read_name(call->L, value - 1);
  for (int i = 0; i < BIND_COUNT(option_names); i++) {
    if ((options->allowed & option_names[i].flag) && strcmp(name, option_names[i].name) == 0) {
      read_option(call, value, option_names[i].flag, name, options);
      return;
    }
  }
  fail_unknown_option(call, value - 1, options->allowed);
}

/* Skips the first `length` items of the table's list. */
static void read_fields(const bind_call *call, int table, int length, bind_options *options) {
  lua_State *L = call->L;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
    if (!is_list_key(L, -2, length)) read_field(call, options);
}

void bind_start_options(bind_options *options, unsigned allowed) {
  *options = (bind_options){.allowed = allowed,
                            .spec = {.ndim = -1, .dtype = NEAP_DTYPE_DEFAULT},
                            .axes.count = -1,
                            .base = 1,
                            .rtol = 1e-5,
                            .atol = 1e-8,
                            .endpoint = true};
}

void bind_read_shape(const bind_call *call, int index, bind_options *options) {
  if (lua_isnoneornil(call->L, index)) bind_refuse(call, index, "the shape", "a list of sizes");
  options->spec.ndim = bind_integers(call, index, "a size", options->spec.shape);
  if (lua_istable(call->L, index)) read_fields(call, index, options->spec.ndim, options);
}

static void read_argument(const bind_call *call, int index, bind_options *options) {
  lua_State *L = call->L;
  int type = lua_type(L, index);
  bool takes_axis = options->allowed & BIND_AXIS;
  if (type == LUA_TTABLE) {
    bool lists_axes = takes_axis && lua_rawlen(L, index) > 0;
    if (lists_axes) read_option(call, index, BIND_AXIS, "axis", options);
    read_fields(call, index, lists_axes ? options->axes.count : 0, options);
  } else if (type == LUA_TSTRING && (options->allowed & BIND_DTYPE)) {
    read_option(call, index, BIND_DTYPE, "dtype", options);
  } else if (takes_axis && (type == LUA_TNUMBER || type == LUA_TUSERDATA)) {
    read_option(call, index, BIND_AXIS, "axis", options);
  } else if (type == LUA_TNUMBER && options->spec.ndim == 1) {
    bind_fail(call, "a shape is one table, as in {%I, %s}", (lua_Integer)options->spec.shape[0],
              lua_tostring(L, index));
  } else if (type != LUA_TNIL) {
    bind_refuse(call, index, lua_pushfstring(L, "argument %d", index), "a table of options");
  }
}

void bind_read_options(const bind_call *call, int first, bind_options *options) {
  for (int index = first, last = lua_gettop(call->L); index <= last; index++)
    read_argument(call, index, options);
  if (!options->pinned) return;
  if (options->spec.device == NEAP_CUDA)
    bind_fail(call, "pinned memory is on \"cpu\", not \"cuda\"");
  options->spec.device = NEAP_CPU_PINNED;
}
