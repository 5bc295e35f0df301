/* The `neap` command: a Lua interpreter with neap built in. It calls only the public API. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/dist.h"
#include "cli/heap.h"
#include "cli/interrupt.h"
#include "cli/modules.h"
#include "cli/options.h"
#include "cli/run.h"
#include "neap_lua.h"

/* os.exit, which first hears what queued work has to report. Upvalues: Lua's own, and the options.
 */
static int finish_and_exit(lua_State *L) {
  if (!lua_isboolean(L, 1)) (void)luaL_optinteger(L, 1, 0); /* refuse before ending anything */
  lua_settop(L, 2);
  if (!cli_end(L, lua_touserdata(L, lua_upvalueindex(2)), false)) {
    lua_pushinteger(L, CLI_EXIT_ERROR);
    lua_replace(L, 1);
  }
  return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

static void replace_exit(lua_State *L, const cli_options *options) {
  lua_getglobal(L, LUA_OSLIBNAME);
  lua_getfield(L, -1, "exit");
  lua_pushlightuserdata(L, (void *)options);
  lua_pushcclosure(L, finish_and_exit, 2);
  lua_setfield(L, -2, "exit");
  lua_pop(L, 1);
}

/* The upvalue is np.help. */
static int print_help(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 1);
  (void)puts(lua_tostring(L, -1));
  return 0;
}

/* The module is on top of the stack. */
static void set_help(lua_State *L) {
  lua_getfield(L, -1, "help");
  lua_pushcclosure(L, print_help, 1);
  lua_setglobal(L, "help");
}

/* The script is arg[0], or else the command is. */
static void set_arg(lua_State *L, const cli_options *options) {
  lua_newtable(L);
  for (int i = 0; i < options->argc; i++) {
    lua_pushstring(L, options->argv[i]);
    lua_rawseti(L, -2, i - options->script);
  }
  lua_setglobal(L, "arg");
}

/* Returns an exit status. */
static int set_up(lua_State *L, const cli_options *options) {
  luaL_openlibs(L);
  neap_status status = neap_lua_open(L, &options->neap);
  if (status == NEAP_ERROR_ARGUMENT) {
    cli_usage_error("%s", lua_tostring(L, -1));
    return CLI_EXIT_USAGE;
  }
  if (!cli_report(L, status == NEAP_OK ? LUA_OK : LUA_ERRRUN)) return CLI_EXIT_ERROR;
  if (!options->script || options->interactive) set_help(L); /* a script keeps that name free */
  lua_setglobal(L, "np");
  if (options->has_seed)
    *neap_default_generator(neap_lua_context(L)) = (neap_generator){.seed = options->seed};
  replace_exit(L, options);
  neap_lua_take_over(L);
  set_arg(L, options);
  cli_open_modules(L);
  cli_offer_dist(L);
  if (options->warnings) lua_warning(L, "@on", 0);
  lua_gc(L, LUA_GCGEN, 0, 0);
  return CLI_EXIT_OK;
}

static bool run_statement(lua_State *L, const char *text) {
  int status = neap_lua_load(L, text, strlen(text), "=(command line)", "t");
  return cli_report(L, status == LUA_OK ? cli_call(L, 0, 0) : status);
}

/* `text` is "module" or "global=module". */
static bool require_library(lua_State *L, const char *text) {
  const char *equals = strchr(text, '=');
  const char *global = lua_pushlstring(L, text, equals ? (size_t)(equals - text) : strlen(text));
  lua_getglobal(L, "require");
  lua_pushstring(L, equals ? equals + 1 : text);
  bool ok = cli_report(L, cli_call(L, 1, 1));
  if (ok) lua_setglobal(L, global);
  lua_pop(L, 1);
  return ok;
}

/* A NULL path is standard input. */
static bool run_script(lua_State *L, const char *path, int count, char **arguments) {
  if (!cli_report(L, neap_lua_load_file(L, path, NULL))) return false;
  luaL_checkstack(L, count + LUA_MINSTACK, "too many arguments to the script");
  for (int i = 0; i < count; i++) lua_pushstring(L, arguments[i]);
  return cli_report(L, cli_call(L, count, 0));
}

static bool run_everything(lua_State *L, const cli_options *options) {
  bool idle = !options->script && !options->has_statement && !options->version && !options->info;
  bool interactive = options->interactive || (idle && isatty(STDIN_FILENO));
  if (options->version || interactive) (void)puts("neap " NEAP_VERSION " (" LUA_RELEASE ")");
  for (int i = 0; i < options->action_count; i++) {
    cli_action action = options->actions[i];
    if (!(action.letter == 'e' ? run_statement : require_library)(L, action.text)) return false;
  }
  if (options->script) {
    char **words = options->argv + options->script;
    int count = options->argc - options->script - 1;
    if (!run_script(L, options->script_is_stdin ? NULL : words[0], count, words + 1)) return false;
  }
  if (interactive)
    cli_repl(L);
  else if (idle && !run_script(L, NULL, 0, NULL))
    return false;
  return true;
}

/* A script that fails is explained and profiled too, as far as it went. */
static bool run_to_end(lua_State *L, const cli_options *options) {
  if (options->info && !cli_print_info(L)) return false;
  if (!cli_begin(L, options)) return false;
  cli_catch_interrupts(L);
  return cli_end(L, options, !run_everything(L, options));
}

/* Takes the options, and returns the exit status. */
static int protected_main(lua_State *L) {
  const cli_options *options = lua_touserdata(L, 1);
  int status = set_up(L, options);
  if (status == CLI_EXIT_OK && !run_to_end(L, options)) status = CLI_EXIT_ERROR;
  lua_pushinteger(L, status);
  return 1;
}

static int out_of_memory(void) {
  (void)fputs("neap: not enough memory\n", stderr);
  return CLI_EXIT_ERROR;
}

static int run_command(cli_options *options) {
  if (!cli_parse_options(options)) return CLI_EXIT_USAGE;
  if (options->help) {
    cli_print_help();
    return CLI_EXIT_OK;
  }
  cli_heap heap = {0};
  lua_State *L = cli_heap_new_state(&heap);
  if (!L) return out_of_memory();
  lua_pushcfunction(L, protected_main);
  lua_pushlightuserdata(L, options);
  int status = cli_report(L, lua_pcall(L, 1, 1, 0)) ? (int)lua_tointeger(L, -1) : CLI_EXIT_ERROR;
  cli_release_interrupts();
  lua_close(L);
  cli_heap_close(&heap);
  return status;
}

int main(int argc, char **argv) {
  cli_action *actions = calloc((size_t)argc + 1, sizeof *actions);
  if (!actions) return out_of_memory();
  int status = run_command(&(cli_options){.argc = argc, .argv = argv, .actions = actions});
  free(actions);
  return status;
}
