/* np.random, and generators, which have the same functions as methods. */
#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "api/samplers.h"
#include "bind/bind.h"

enum { MAX_PARAMETERS = 2, AFTER_PARAMETERS = 3 /* shape, type, options */, REQUIRED = -1 };

typedef struct distribution {
  const char *name;
  int parameters;
  double defaults[MAX_PARAMETERS];
  const char *required; /* what the parameters with no default are called */
} distribution;

static const distribution distributions[] = {
    [NEAP_RANDOM] = {"random", 0, {0}, NULL},
    [NEAP_UNIFORM] = {"uniform", 2, {0, 1}, NULL},
    [NEAP_NORMAL] = {"normal", 2, {0, 1}, NULL},
    [NEAP_INTEGERS] = {"integers", 2, {REQUIRED, REQUIRED}, "both low and high"},
    [NEAP_POISSON] = {"poisson", 1, {1}, NULL},
    [NEAP_STANDARD_NORMAL] = {"standard_normal", 0, {0}, NULL},
    [NEAP_LOGNORMAL] = {"lognormal", 2, {0, 1}, NULL},
    [NEAP_EXPONENTIAL] = {"exponential", 1, {1}, NULL},
    [NEAP_GAMMA] = {"gamma", 2, {REQUIRED, 1}, "the shape parameter"},
    [NEAP_BETA] = {"beta", 2, {REQUIRED, REQUIRED}, "both a and b"},
    [NEAP_CHISQUARE] = {"chisquare", 1, {REQUIRED}, "the degrees of freedom"},
    [NEAP_STANDARD_T] = {"standard_t", 1, {REQUIRED}, "the degrees of freedom"},
    [NEAP_BERNOULLI] = {"bernoulli", 1, {0.5}, NULL},
    [NEAP_BINOMIAL] = {"binomial", 2, {REQUIRED, REQUIRED}, "both n and p"},
    [NEAP_GEOMETRIC] = {"geometric", 1, {REQUIRED}, "the probability"},
};

static neap_generator *check_generator(const bind_call *call) {
  lua_State *L = call->L;
  int top = lua_gettop(L);
  bool ours = lua_type(L, 1) == LUA_TUSERDATA && lua_getmetatable(L, 1) &&
              lua_rawgeti(L, LUA_REGISTRYINDEX, call->state->generator_ref) &&
              lua_rawequal(L, -1, -2);
  lua_settop(L, top);
  if (!ours) bind_fail(call, "call a generator's method with a colon, as in g:%s()", call->name);
  return lua_touserdata(L, 1);
}

static void fill_in_defaults(const bind_call *call, const distribution *kind, int first) {
  lua_State *L = call->L;
  for (int i = 0; i < kind->parameters; i++) {
    if (!lua_isnoneornil(L, first + i)) continue;
    if (kind->defaults[i] == REQUIRED) bind_fail(call, "needs %s", kind->required);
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

/* The variant is the distribution, whose parameters start at `first`. */
static int draw(const bind_call *call, neap_generator *generator, int first) {
  const distribution *kind = &distributions[call->function->variant];
  fill_in_defaults(call, kind, first);
  int next = first + kind->parameters;
  bind_options options;
  bind_start_options(&options, BIND_CREATION);
  if (is_shape(call->L, next)) bind_read_shape(call, next++, &options);
  bind_read_options(call, next, &options);
  neap_value parameters[MAX_PARAMETERS];
  bind_operands(call, first, kind->parameters, options.spec.device, parameters);
  bind_handle *out = bind_new_handle(call);
  return bind_give(call,
                   neap_draw(call->state->context, generator, call->function->variant, parameters,
                             &options.spec, &out->array),
                   out);
}

static int draw_by_default(const bind_call *call) {
  return draw(call, neap_default_generator(call->state->context), 1);
}

static int draw_by_method(const bind_call *call) {
  return draw(call, check_generator(call), 2);
}

static neap_generator read_seed(const bind_call *call, int index) {
  neap_generator generator = {0};
  if (!lua_isnoneornil(call->L, index))
    generator.seed = (uint64_t)bind_integer(call, index, "the seed");
  else if (getentropy(&generator.seed, sizeof generator.seed) != 0)
    bind_fail(call, "the system gave no seed: %s", strerror(errno));
  return generator;
}

static int seed_default(const bind_call *call) {
  *neap_default_generator(call->state->context) = read_seed(call, 1);
  return 0;
}

static int seed_method(const bind_call *call) {
  neap_generator *generator = check_generator(call);
  *generator = read_seed(call, 2);
  return 0;
}

static int new_generator(const bind_call *call) {
  lua_State *L = call->L;
  neap_generator seeded = read_seed(call, 1);
  *(neap_generator *)lua_newuserdatauv(L, sizeof seeded, 0) = seeded;
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->state->generator_ref);
  lua_setmetatable(L, -2);
  return 1;
}

static void set_draws(lua_State *L, bind_state *state, bool methods) {
  for (int i = 0; i < BIND_COUNT(distributions); i++) {
    bind_function function = {distributions[i].name, methods ? draw_by_method : draw_by_default,
                              methods + distributions[i].parameters + AFTER_PARAMETERS, i, NULL};
    bind_push_function(L, state, &function);
    lua_setfield(L, -2, function.name);
  }
}

void bind_set_random(lua_State *L, bind_state *state) {
  static const bind_function functions[] = {
      {"seed", seed_default, .max_arguments = 1},
      {"generator", new_generator, .max_arguments = 1},
      {0},
  };
  static const bind_function methods[] = {{"seed", seed_method, .max_arguments = 2}, {0}};
  bind_set_functions(L, state, functions);
  set_draws(L, state, false);

  lua_createtable(L, 0, 2);
  lua_pushliteral(L, "neap.generator");
  lua_setfield(L, -2, "__name");
  lua_newtable(L);
  bind_set_functions(L, state, methods);
  set_draws(L, state, true);
  lua_setfield(L, -2, "__index");
  state->generator_ref = luaL_ref(L, LUA_REGISTRYINDEX);
}
