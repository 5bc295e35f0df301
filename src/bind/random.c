/* np.random, and generators, which have the same functions as methods. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/random.h>

#include "bind/describe.h"
#include "bind/parameters.h"
#include "bind/random.h"

enum { MAX_PARAMETERS = 3, AFTER_PARAMETERS = 3 /* shape, type, options */ };

typedef struct distribution {
  const char *name;
  int parameters;
  double defaults[MAX_PARAMETERS]; /* NaN for none */
  const char *required;            /* what the parameters with no default are called */
} distribution;

static const distribution distributions[] = {
#define REQUIRED NAN
#define DEFAULT_OF(name, fallback, fault) fallback,
#define DISTRIBUTION(id, name, recorder, sampler, result, any_integer, required, summary, example, \
                     count, ...)                                                                   \
  [NEAP_##id] = {#name, count, {EACH_PARAMETER(DEFAULT_OF, count, __VA_ARGS__)}, required},
#include "kernels/samplers.def"
};

/* What np.random.generator makes. */
struct bind_generator {
  neap_generator state;
  int64_t first, last; /* its rows of each draw; `first` is 0 if it has them all */
};

static bind_generator *test_generator(lua_State *L, const bind_state *state, int index) {
  int top = lua_gettop(L);
  bool ours = lua_type(L, index) == LUA_TUSERDATA && lua_getmetatable(L, index) &&
              lua_rawgeti(L, LUA_REGISTRYINDEX, state->generator_ref) && lua_rawequal(L, -1, -2);
  lua_settop(L, top);
  return ours ? lua_touserdata(L, index) : NULL;
}

static bind_generator *check_generator(const bind_call *call) {
  bind_generator *ours = test_generator(call->L, call->state, 1);
  if (!ours) bind_fail(call, "call a generator's method with a colon, as in g:%s()", call->name);
  return ours;
}

/* A rehearsal leaves the script's generators as they are. */
static neap_generator *state_of(const bind_call *call, bind_generator *generator) {
  return call->state->rehearsal ? neap_default_generator(call->state->context) : &generator->state;
}

static void fill_in_defaults(const bind_call *call, const distribution *kind, int first) {
  lua_State *L = call->L;
  for (int i = 0; i < kind->parameters; i++) {
    if (!lua_isnoneornil(L, first + i)) continue;
    if (isnan(kind->defaults[i])) bind_fail(call, "needs %s", kind->required);
    if (lua_gettop(L) < first + i) lua_settop(L, first + i);
    lua_pushnumber(L, kind->defaults[i]);
    lua_replace(L, first + i);
  }
}

/* A type, or a table of options alone, may stand where the shape would. */
static bool is_shape(lua_State *L, int index) {
  int type = lua_type(L, index);
  if (type == LUA_TTABLE) return lua_rawlen(L, index) > 0 || !bind_has_other_keys(L, index, 0);
  return type != LUA_TNONE && type != LUA_TNIL && type != LUA_TSTRING;
}

/* The variant is the distribution, whose parameters start at `first`. `share` may be NULL. */
static int draw(const bind_call *call, neap_generator *generator, const bind_generator *share,
                int first) {
  const distribution *kind = &distributions[call->function->variant];
  fill_in_defaults(call, kind, first);
  int next = first + kind->parameters;
  bind_options options;
  bind_start_options(&options, BIND_CREATION);
  if (is_shape(call->L, next)) bind_read_shape(call, next++, &options);
  bind_read_options(call, next, &options);
  neap_value parameters[MAX_PARAMETERS];
  bind_operands(call, first, kind->parameters, options.spec.device, parameters);
  neap_context *context = call->state->context;
  neap_distribution id = call->function->variant;
  neap_value number;
  if (options.spec.ndim < 0 && !options.given && bind_are_plain(parameters, kind->parameters))
    return bind_give_value(call, neap_draw_number(context, generator, id, parameters, &number),
                           &number);
  bind_handle *out = bind_new_handle(call);
  neap_status status =
      share ? neap_draw_rows(context, generator, share->first, share->last, id, parameters,
                             &options.spec, &out->array)
            : neap_draw(context, generator, id, parameters, &options.spec, &out->array);
  return bind_give_reduced(call, status, out);
}

static int draw_from(const bind_call *call, bind_generator *generator, int first) {
  return draw(call, state_of(call, generator), generator->first ? generator : NULL, first);
}

/* Within a composite that was called as a generator's method, that generator is the default. */
static int draw_by_default(const bind_call *call) {
  const bind_state *state = call->state;
  if (state->composite && state->generator) return draw_from(call, state->generator, 1);
  return draw(call, neap_default_generator(state->context), NULL, 1);
}

static int draw_by_method(const bind_call *call) {
  return draw_from(call, check_generator(call), 2);
}

enum { COMPOSITE = 1, COMPOSITE_NAME }; /* upvalues */

/* The composite works on a copy, so that a call that fails has drawn nothing. */
static int composite_by_method(lua_State *L) {
  bind_state *state = bind_find_state(L);
  bind_call call = bind_enter(L, state, lua_tostring(L, lua_upvalueindex(COMPOSITE_NAME)));
  bind_generator *generator = check_generator(&call), copy = *generator, *outer = state->generator;
  lua_pushvalue(L, lua_upvalueindex(COMPOSITE));
  lua_insert(L, 2);
  state->generator = &copy;
  int outcome = lua_pcall(L, lua_gettop(L) - 2, 1, 0);
  state->generator = outer;
  if (outcome != LUA_OK) return lua_error(L);
  generator->state = copy.state;
  return 1;
}

static neap_generator read_seed(const bind_call *call, int index) {
  neap_generator generator = {0};
  if (!lua_isnoneornil(call->L, index))
    generator.seed = (uint64_t)bind_integer(call, index, "the seed");
  else if (getentropy(&generator.seed, sizeof generator.seed) != 0)
    bind_fail(call, "the system gave no seed: %s", strerror(errno));
  return generator;
}

static int seed(const bind_call *call, neap_generator *generator, int first) {
  *generator = read_seed(call, first);
  return 0;
}

static int get_state(const bind_call *call, neap_generator *generator, int first) {
  static const char *const formats[] = {"text", "array", NULL};
  BIND_PARAMETERS(call, first, "format");
  char state[NEAP_GENERATOR_STATE_SIZE];
  neap_generator_get_state(generator, state);
  if (bind_choice(call, first, "the format", formats) == 0) {
    lua_pushstring(call->L, state);
    return 1;
  }
  neap_spec spec = {1, {(int64_t)strlen(state)}, NEAP_UINT8, NEAP_CPU};
  bind_handle *out = bind_new_handle(call);
  return bind_give_array(call, neap_from_data(call->state->context, &spec, state, &out->array));
}

static int set_state(const bind_call *call, neap_generator *generator, int first) {
  lua_State *L = call->L;
  const neap_array *x = bind_test_array(call, first);
  if (x ? neap_dtype_of(x) != NEAP_UINT8 || neap_ndim(x) != 1 : lua_type(L, first) != LUA_TSTRING)
    bind_refuse(call, first, "the state", "the string or the uint8 vector that get_state gave");
  size_t length = x ? (size_t)neap_size(x) : lua_rawlen(L, first);
  void *bytes = x ? lua_newuserdatauv(L, length, 0) : NULL;
  if (x) bind_check(call, neap_read(x, bytes));
  const char *state = x ? bytes : lua_tostring(L, first);
  bind_check(call, neap_generator_set_state(call->state->context, generator, state, length));
  return 0;
}

/* What is not a distribution. The variant is a row of this table. */
static const struct {
  const char *name;
  bind_random_function *run;
  int max_arguments;
  bool needs_all_rows, draws;
} others[] = {
    {"seed", seed, 1, false, false},
    {"get_state", get_state, 1, false, false},
    {"set_state", set_state, 1, false, false},
    {"choice", bind_random_choice, 6, true, true},
    {"permutation", bind_random_permutation, 3, true, true},
    {"shuffle", bind_random_shuffle, 2, true, true},
    {"sobol", bind_random_sobol, 5, true, false},
};

static int other_by_default(const bind_call *call) {
  return others[call->function->variant].run(call, neap_default_generator(call->state->context), 1);
}

static int other_by_method(const bind_call *call) {
  bind_generator *generator = check_generator(call);
  if (generator->first && others[call->function->variant].needs_all_rows)
    bind_fail(call, "a generator for some rows has only the distributions; draw the whole from a "
                    "plain one, and take the rows");
  return others[call->function->variant].run(call, state_of(call, generator), 2);
}

/* A row of `others` that draws. */
static int variant_of_other(const bind_function *function) {
  return others[function->variant].draws ? DRAWN_BY_TEMPLATE - function->variant : 0;
}

static thing describe_generator(thing_kind kind, int variant, neap_generator *generator) {
  return (thing){kind, variant, .counter = &generator->draws, .constant = generator->seed};
}

static thing describe_composite(lua_State *L, const bind_state *state, int index) {
  static const char prefix[] = "random.";
  if (lua_tocfunction(L, index) == composite_by_method) {
    lua_getupvalue(L, index, COMPOSITE_NAME);
    thing method = {THING_DRAW_METHOD, DRAWN_BY_TEMPLATE, .name = lua_tostring(L, -1)};
    lua_pop(L, 1);
    return method;
  }
  const char *path = bind_composite_name(L, index);
  if (!path || strncmp(path, prefix, strlen(prefix)) != 0) return (thing){.kind = THING_NONE};
  thing found =
      describe_generator(THING_DRAW, DRAWN_BY_TEMPLATE, neap_default_generator(state->context));
  found.name = path + strlen(prefix);
  return found;
}

thing bind_describe_random(lua_State *L, const bind_state *state, int index) {
  bind_generator *generator = test_generator(L, state, index);
  if (generator)
    return describe_generator(THING_GENERATOR, generator->first != 0, &generator->state);
  const bind_function *function = bind_test_function(L, index);
  if (!function) return describe_composite(L, state, index);
  bool is_other = function->run == other_by_default || function->run == other_by_method;
  int variant = is_other ? variant_of_other(function) : function->variant;
  thing found = {THING_NONE, .variant = variant};
  if (is_other && !variant) return found;
  if (function->run == draw_by_default || function->run == other_by_default)
    found = describe_generator(THING_DRAW, variant, neap_default_generator(state->context));
  if (function->run == draw_by_method || function->run == other_by_method)
    found.kind = THING_DRAW_METHOD;
  found.name = function->name;
  return found;
}

static void read_rows(const bind_call *call, int index, bind_generator *generator) {
  BIND_PARAMETERS(call, index, "first", "last");
  if (lua_isnil(call->L, index) && lua_isnil(call->L, index + 1)) return;
  generator->first = bind_integer(call, index, "first");
  generator->last = bind_integer(call, index + 1, "last");
  if (generator->first < 1 || generator->last < generator->first - 1)
    bind_fail(call, "there are no rows %I to %I", (lua_Integer)generator->first,
              (lua_Integer)generator->last);
}

static int new_generator(const bind_call *call) {
  lua_State *L = call->L;
  bind_generator made = {.state = read_seed(call, 1)};
  read_rows(call, 2, &made);
  *(bind_generator *)lua_newuserdatauv(L, sizeof made, 0) = made;
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->state->generator_ref);
  lua_setmetatable(L, -2);
  return 1;
}

/* ---- What composites need of C; see lua/types/native_random.lua ---- */

static int require_parameter(const bind_call *call) {
  static const char *const names[] = {"alpha", "n", "pvals", "sum", "cov", NULL};
  static const struct {
    neap_requirement requirement;
    const char *sampler;
  } rows[] = {{NEAP_REQUIRE_SHAPES, "dirichlet"},
              {NEAP_REQUIRE_TRIALS, "multinomial"},
              {NEAP_REQUIRE_FRACTIONS, "multinomial"},
              {NEAP_REQUIRE_REMAINDERS, "multinomial"},
              {NEAP_REQUIRE_COVARIANCE, "multivariate_normal"}};
  int row = bind_choice(call, 2, "the name", names);
  bind_check(call,
             neap_require(bind_check_array(call, 1), rows[row].requirement, rows[row].sampler));
  return 0;
}

static int draw_whole(const bind_call *call) {
  if (call->state->generator) call->state->generator->first = 0;
  return 0;
}

static int generator_rows(const bind_call *call) {
  const bind_generator *generator = test_generator(call->L, call->state, 1);
  if (!generator) return 0;
  lua_pushinteger(call->L, generator->first);
  lua_pushinteger(call->L, generator->last);
  return 2;
}

const bind_function bind_random_natives[] = {
    {"generator_rows", generator_rows, .max_arguments = 1},
    {"require_parameter", require_parameter, .max_arguments = 2},
    {"draw_whole", draw_whole, .max_arguments = 0},
    {0},
};

/* ---- The tables ---- */

static void set_function(lua_State *L, bind_state *state, bind_function function) {
  bind_push_function(L, state, &function);
  lua_setfield(L, -2, function.name);
}

static void set_functions(lua_State *L, bind_state *state, bool methods) {
  for (int i = 0; i < BIND_COUNT(distributions); i++)
    set_function(L, state,
                 (bind_function){distributions[i].name, methods ? draw_by_method : draw_by_default,
                                 methods + distributions[i].parameters + AFTER_PARAMETERS, i,
                                 NULL});
  for (int i = 0; i < BIND_COUNT(others); i++)
    set_function(L, state,
                 (bind_function){others[i].name, methods ? other_by_method : other_by_default,
                                 methods + others[i].max_arguments, i, NULL});
}

static void set_composite_methods(lua_State *L, int random) {
  for (lua_pushnil(L); lua_next(L, random); lua_pop(L, 1)) {
    if (!bind_composite_name(L, -1)) continue;
    lua_pushvalue(L, -1);
    lua_pushvalue(L, -3);
    lua_pushcclosure(L, composite_by_method, COMPOSITE_NAME);
    lua_setfield(L, -4, lua_tostring(L, -3));
  }
}

void bind_set_random(lua_State *L, bind_state *state) {
  int random = lua_gettop(L);
  set_function(L, state, (bind_function){"generator", new_generator, .max_arguments = 3});
  set_functions(L, state, false);

  lua_createtable(L, 0, 2);
  lua_pushliteral(L, "neap.generator");
  lua_setfield(L, -2, "__name");
  lua_newtable(L);
  set_functions(L, state, true);
  set_composite_methods(L, random);
  lua_setfield(L, -2, "__index");
  state->generator_ref = luaL_ref(L, LUA_REGISTRYINDEX);
}
