/* Getting into a compiled loop: reads what it needs from Lua, and tests all that it assumes. */
#include "kernels/prelude.h"
#include "loader/library.h"
#include "loader/translate/translator.h"
#include "loop/evaluate.h"

static void push_source(const loop_site *site, const fetch *what, const uint64_t *inputs) {
  lua_State *L = site->L;
  int owner = site->first_fetch + what->owner;
  switch (what->source) {
  case FROM_REGISTER:
    if (!lua_getlocal(L, &site->frame, (int)what->key + 1)) lua_pushnil(L);
    break;
  case FROM_RUNNING_FUNCTION: lua_getinfo(L, "f", (lua_Debug *)&site->frame); break;
  case FROM_UPVALUE: lua_getupvalue(L, owner, (int)what->key + 1); break;
  case FROM_ITEM: lua_rawgeti(L, owner, what->key); break;
  case FROM_NAMED_ITEM: lua_rawgeti(L, owner, (lua_Integer)inputs[what->key]); break;
  case FROM_LENGTH: lua_pushinteger(L, (lua_Integer)lua_rawlen(L, owner)); break;
  case FROM_METATABLE:
    if (!lua_getmetatable(L, owner)) lua_pushnil(L);
    break;
  case FROM_FIELD:
    lua_rawgeti(L, site->table, what->key);
    lua_rawget(L, owner);
    break;
  case FROM_METHOD:
    lua_rawgeti(L, site->table, what->key);
    site->hooks->find_method(L, site->hook_data);
    break;
  }
}

static int16_t first_with(identities *known, const void *address, int number) {
  for (int n = 0; n < known->count; n++)
    if (known->addresses[n] == address) return known->fetches[n];
  known->addresses[known->count] = address;
  return known->fetches[known->count++] = (int16_t)number;
}

static uint8_t read_scalar(lua_State *L, int type, uint64_t *parts) {
  parts[PART_INTEGER] = parts[PART_FLOAT] = 0;
  if (type != LUA_TNUMBER) {
    parts[PART_TAG] = type == LUA_TNIL       ? LOOP_TAG_NIL
                      : lua_toboolean(L, -1) ? LOOP_TAG_TRUE
                                             : LOOP_TAG_FALSE;
    return type == LUA_TNIL ? TYPE_NIL : TYPE_BOOLEAN;
  }
  bool is_integer = lua_isinteger(L, -1);
  parts[PART_TAG] = is_integer ? LOOP_TAG_INTEGER : LOOP_TAG_FLOAT;
  if (is_integer) parts[PART_INTEGER] = (uint64_t)lua_tointeger(L, -1);
  parts[PART_FLOAT] = double_bits(lua_tonumber(L, -1));
  return is_integer ? TYPE_INTEGER : TYPE_FLOAT;
}

/* Gives what stands for its memory. */
static const void *read_array(const neap_array *x, sighting *seen, uint64_t *inputs) {
  loop_layout layout = neap_loop_layout(x);
  seen->kind = SEEN_ARRAY;
  seen->ndim = (uint8_t)layout.ndim;
  seen->variant = (int16_t)layout.dtype;
  seen->is_read_only = layout.is_read_only;
  seen->has_unit_stride = layout.ndim && layout.strides[layout.ndim - 1] == 1;
  for (int axis = 0; axis < layout.ndim; axis++) {
    *inputs++ = (uint64_t)layout.shape[axis];
    *inputs++ = (uint64_t)layout.strides[axis];
  }
  seen->is_on_gpu = neap_device_of(x) == NEAP_CUDA;
  return layout.memory;
}

/* A value of another kind may write past the fetch's own inputs, but never past them all. */
sighting guard_look(const loop_site *site, const fetch *what, int number, identities *known,
                    loop_arguments *arguments) {
  lua_State *L = site->L;
  uint64_t *inputs = arguments->inputs + what->first_input;
  sighting seen = {.kind = SEEN_SCALAR};
  push_source(site, what, arguments->inputs);
  if (what->source == FROM_UPVALUE)
    seen.first_of_upvalue = first_with(
        known, lua_upvalueid(L, site->first_fetch + what->owner, (int)what->key + 1), number);
  int type = lua_type(L, -1);
  if (type == LUA_TNUMBER || type <= LUA_TBOOLEAN) {
    seen.types = read_scalar(L, type, inputs);
  } else if (type == LUA_TSTRING) {
    seen.kind = SEEN_STRING;
  } else if (type == LUA_TTABLE) {
    seen.kind = SEEN_TABLE;
    *inputs = (uintptr_t)lua_topointer(L, -1);
    seen.first_of_value = first_with(known, lua_topointer(L, -1), number);
  } else if (type == LUA_TFUNCTION && !(seen.function = lua_tocfunction(L, -1))) {
    seen.kind = SEEN_LUA_FUNCTION;
  } else {
    thing found = site->hooks->describe(L, site->hook_data, lua_gettop(L));
    seen.kind = seen.function ? SEEN_C_FUNCTION : SEEN_USERDATA;
    seen.thing = (uint8_t)found.kind;
    seen.variant = (int16_t)found.variant;
    seen.name = found.name;
    seen.is_view = found.is_view;
    seen.waiting = found.waiting;
    if (found.array) {
      arguments->arrays[what->array] = found.array;
      seen.first_of_memory = first_with(known, read_array(found.array, &seen, inputs), number);
    }
    if (found.counter) {
      seen.first_of_value = first_with(known, found.counter, number);
      inputs[INPUT_COUNTER] = *found.counter;
      inputs[INPUT_CONSTANT] = found.constant;
    } else if (seen.function) {
      *inputs = (uintptr_t)library_random_state(L, -1);
    }
  }
  return seen;
}

static bool fits(const sighting *seen, const fetch *what, bool has_statements) {
  const sighting *wanted = &what->seen;
  if ((seen->waiting ^ wanted->waiting) & what->waiting) return false;
  if (has_statements && (seen->is_on_gpu != wanted->is_on_gpu || seen->is_view > wanted->is_view ||
                         seen->first_of_memory != wanted->first_of_memory))
    return false;
  return seen->kind == wanted->kind && seen->name == wanted->name &&
         !(seen->types & ~wanted->types) && seen->thing == wanted->thing &&
         seen->ndim == wanted->ndim && seen->has_unit_stride == wanted->has_unit_stride &&
         seen->is_read_only == wanted->is_read_only && seen->variant == wanted->variant &&
         seen->first_of_value == wanted->first_of_value &&
         seen->first_of_upvalue == wanted->first_of_upvalue && seen->function == wanted->function;
}

/* ---- Open upvalues. Lua does not say which register one names, but writing to it shows. ---- */

/* The fetch whose address the register holds, or NULL. */
static const fetch *marker_in(const loop_site *site, int reg) {
  lua_State *L = site->L;
  if (!lua_getlocal(L, &site->frame, reg + 1)) return NULL;
  const fetch *marker = lua_islightuserdata(L, -1) ? lua_touserdata(L, -1) : NULL;
  lua_pop(L, 1);
  return marker;
}

static void set_upvalue(const loop_site *site, const fetch *upvalue) {
  lua_setupvalue(site->L, site->first_fetch + upvalue->owner, (int)upvalue->key + 1);
}

int guard_find_alias(const loop_site *site, const translation *loop, const fetch *upvalue) {
  int alias = -1;
  lua_pushlightuserdata(site->L, (void *)upvalue);
  set_upvalue(site, upvalue);
  for (int n = 0; n < loop->captured_count; n++)
    if (marker_in(site, loop->captured[n]) == upvalue) alias = loop->captured[n];
  lua_pushvalue(site->L, -1);
  set_upvalue(site, upvalue);
  return alias;
}

static bool may_be_open(const translation *loop, int number) {
  const fetch *what = &loop->fetches[number];
  return what->is_needed && what->source == FROM_UPVALUE && what->seen.first_of_upvalue == number &&
         loop->fetches[what->owner].source != FROM_RUNNING_FUNCTION;
}

static bool has_same_aliases(const loop_site *site, const translation *loop) {
  int missing = 0;
  bool is_same = true;
  for (int n = 0; n < loop->fetch_count; n++) {
    if (!may_be_open(loop, n)) continue;
    missing += loop->fetches[n].alias >= 0;
    lua_pushlightuserdata(site->L, &loop->fetches[n]);
    set_upvalue(site, &loop->fetches[n]);
  }
  for (int n = 0; n < loop->captured_count; n++) {
    const fetch *marker = marker_in(site, loop->captured[n]);
    if ((uintptr_t)marker - (uintptr_t)loop->fetches >= loop->fetch_count * sizeof(fetch)) continue;
    is_same &= marker->alias == loop->captured[n];
    missing--;
  }
  for (int n = 0; n < loop->fetch_count; n++) {
    if (!may_be_open(loop, n)) continue;
    lua_pushvalue(site->L, site->first_fetch + n);
    set_upvalue(site, &loop->fetches[n]);
  }
  return is_same && !missing;
}

/* ---- The guard ---- */

typedef enum verdict { FITS, DIFFERS, MAY_HAVE_CHANGED } verdict;

/* The value is on top of the stack. Reading a new function's code may run finalizers. */
static verdict check_details(const loop_site *site, const fetch *what) {
  lua_State *L = site->L;
  bool is_same = true, was_known = true;
  if (what->string >= 0) {
    lua_rawgeti(L, site->table, what->string);
    is_same = lua_rawequal(L, -1, -2);
    lua_pop(L, 1);
  } else if (what->code) {
    const watch_code *code = watch_known_code(L, -1);
    was_known = code != NULL;
    if (!was_known) code = watch_push_code(L, -1);
    lua_pop(L, !was_known);
    is_same = code == what->code;
  }
  return !is_same ? DIFFERS : was_known ? FITS : MAY_HAVE_CHANGED;
}

static bool meets_assumptions(const loop_site *site, const translation *loop,
                              const uint64_t *inputs) {
  for (loop_value v = 0;
       (loop->assumption_count || loop->scratch_count) && v < loop->invariant_count; v++) {
    const loop_instruction *at = &loop->program.instructions[v];
    uint64_t operands[LOOP_MOST_OPERANDS];
    for (int n = 0; n < LOOP_MOST_OPERANDS; n++) operands[n] = loop->invariants[at->operands[n]];
    loop->invariants[v] = loop_evaluate_instruction(at, operands, inputs);
  }
  for (int n = 0; n < (site->goes_on ? loop->firm_assumptions : loop->assumption_count); n++)
    if (!loop->invariants[loop->assumptions[n]]) return false;
  return true;
}

/* They last from run to run, unless Lua is given one, or the collector takes it. */
static verdict push_scratch(const loop_site *site, const translation *loop, loop_arguments *out) {
  lua_State *L = site->L;
  verdict all = FITS;
  lua_rawgeti(L, site->table, TRANSLATION_SCRATCH);
  int kept = lua_gettop(L);
  for (int n = 0; n < loop->scratch_count; n++) {
    const scratch_array *wanted = &loop->scratch[n];
    int64_t size = loop_to_integer(fmax(double_from_bits(loop->invariants[wanted->capacity]), 1));
    lua_rawgeti(L, kept, n + 1);
    const neap_array *x = site->hooks->describe(L, site->hook_data, lua_gettop(L)).array;
    if (!x || neap_size(x) < size || neap_size(x) / 2 > size) {
      lua_pop(L, 1);
      site->hooks->push_array(L, wanted->dtype, loop->runs_on_gpu, size, NULL);
      lua_pushvalue(L, -1);
      lua_rawseti(L, kept, n + 1);
      all = MAY_HAVE_CHANGED;
    }
    out->arrays[wanted->array] = x;
  }
  lua_remove(L, kept);
  return all;
}

static verdict try_fetches(const loop_site *site, const translation *loop, loop_arguments *out) {
  identities known;
  known.count = 0;
  verdict all = FITS;
  for (int n = 0; n < loop->fetch_count; n++) {
    const fetch *what = &loop->fetches[n];
    if (!what->is_needed) {
      lua_pushnil(site->L);
      continue;
    }
    sighting seen = guard_look(site, what, n, &known, out);
    verdict one = fits(&seen, what, loop->has_statements) ? check_details(site, what) : DIFFERS;
    if (one == DIFFERS) return DIFFERS;
    if (one != FITS) all = one;
  }
  if (!meets_assumptions(site, loop, out->inputs)) return DIFFERS;
  if (all == FITS && loop->has_open_upvalues && !has_same_aliases(site, loop)) return DIFFERS;
  return all == FITS && loop->scratch_count ? push_scratch(site, loop, out) : all;
}

bool guard_admits(loop_site *site, const translation *loop, loop_arguments *out) {
  lua_State *L = site->L;
  site->first_fetch = lua_gettop(L) + 1;
  if (loop->has_statements && !site->compiles_statements) return false;
  if (!lua_checkstack(L, loop->fetch_count + loop->scratch_count + loop->most_values +
                             2 * LUA_MINSTACK))
    return false;
  for (int tries = 0; tries < 3; tries++) {
    verdict found = try_fetches(site, loop, out);
    if (found == FITS) return true;
    lua_settop(L, site->first_fetch - 1);
    if (found == DIFFERS) break;
  }
  return false;
}
