/* np.plot and its kin, which lua/neap/plot draws, and what that needs of C. */
#include "bind/gnuplot.h"
#include "bind/watch.h"

/* A plot for the terminal comes back as text, and is printed once the composite has ended, since
 * `print` may be the script's own. */
static int run_plot(const bind_call *call, const char *module) {
  lua_State *L = call->L;
  if (call->state->open_branches > 0)
    bind_fail(call, "cannot read an array inside np.when, whose function runs before the condition "
                    "is known; draw after it");
  lua_pushstring(L, call->name);
  lua_insert(L, 1);
  bind_call_as_composite(call, module);
  if (lua_type(L, 1) != LUA_TSTRING) return 0;
  if (lua_getglobal(L, "print") == LUA_TNIL)
    bind_fail(call, "there is no 'print' to show the plot with; give a file");
  lua_insert(L, 1);
  lua_call(L, 1, 0);
  return 0;
}

static int draw(const bind_call *call) {
  return run_plot(call, "plot/call");
}

static int run_method(const bind_call *call) {
  return run_plot(call, "plot/objects");
}

static int subplots(const bind_call *call) {
  run_method(call);
  lua_rawgeti(call->L, 1, 1);
  lua_rawgeti(call->L, 1, 2);
  return 2;
}

/* These start a program and write files. `plot` lets in a format string, to say what to write. */
const bind_function bind_plot_methods[] = {
    {"plot", draw, .max_arguments = 4},     {"scatter", draw, .max_arguments = 3},
    {"errorbar", draw, .max_arguments = 4}, {"bar", draw, .max_arguments = 3},
    {"hist", draw, .max_arguments = 3},     {"contour", draw, .max_arguments = 4},
    {"imshow", draw, .max_arguments = 2},   {0},
};

const bind_function bind_plot_functions[] = {
    {"subplots", subplots, .max_arguments = 3},
    {0},
};

/* Of figures and their panels. They are in C so as to run as composites do, under their names. */
static const bind_function figure_methods[] = {
    {"savefig", run_method, .max_arguments = 3},
    {"show", run_method, .max_arguments = 2},
    {"set", run_method, .max_arguments = 2},
    {"legend", run_method, .max_arguments = 2},
    {"plot", run_method, .max_arguments = 5},
    {"scatter", run_method, .max_arguments = 4},
    {"errorbar", run_method, .max_arguments = 5},
    {"fill_between", run_method, .max_arguments = 5},
    {"bar", run_method, .max_arguments = 4},
    {"hist", run_method, .max_arguments = 4},
    {"contour", run_method, .max_arguments = 5},
    {"imshow", run_method, .max_arguments = 3},
    {"axhline", run_method, .max_arguments = 3},
    {"axvline", run_method, .max_arguments = 3},
    {0},
};

/* ---- Natives; see lua/types/native_plot.lua ---- */

static gnuplot_bytes check_bytes(lua_State *L, int index) {
  gnuplot_bytes bytes;
  bytes.data = luaL_checklstring(L, index, &bytes.size);
  return bytes;
}

static int push_output(lua_State *L) {
  const gnuplot_job *job = lua_touserdata(L, 1);
  lua_pushlstring(L, job->output.data, job->output.size);
  return 1;
}

static int run_gnuplot(const bind_call *call) {
  lua_State *L = call->L;
  gnuplot_job job = {0};
  bool drew = gnuplot_run(&job, check_bytes(L, 1), check_bytes(L, 2));
  lua_pushcfunction(L, push_output);
  lua_pushlightuserdata(L, &job);
  int outcome = lua_pcall(L, 1, 1, 0); /* so that a lack of memory still closes the job */
  gnuplot_close(&job);
  if (outcome != LUA_OK) return lua_error(L);
  if (!drew) bind_fail(call, "%s", job.message);
  return 1;
}

static int write_picture(const bind_call *call) {
  const char *path = luaL_checkstring(call->L, 1);
  gnuplot_bytes bytes = check_bytes(call->L, 2);
  bind_check(call, neap_save_bytes(call->state->context, path, bytes.data, bytes.size));
  return 0;
}

static int read_bytes(const bind_call *call) {
  const neap_array *x = bind_check_array(call, 1);
  size_t size = neap_nbytes(x);
  void *data = lua_newuserdatauv(call->L, size, 0);
  bind_check(call, neap_read(x, data));
  lua_pushlstring(call->L, data, size);
  return 1;
}

/* A `print` written in Lua may lead anywhere, so it gets what a pipe would. */
static int describe_screen(const bind_call *call) {
  lua_State *L = call->L;
  lua_getglobal(L, "print");
  int descriptor = lua_iscfunction(L, -1) ? STDOUT_FILENO : -1;
  struct winsize size = watch_terminal_size(descriptor);
  bool coloured = watch_is_terminal(descriptor) && watch_wants_colour();
  bool exact =
      watch_variable_is("COLORTERM", "truecolor") || watch_variable_is("COLORTERM", "24bit");
  lua_pushinteger(L, size.ws_col);
  lua_pushinteger(L, size.ws_row);
  lua_pushinteger(L, !coloured ? 0 : exact ? 24 : 8);
  return 3;
}

static int list_figure_methods(const bind_call *call) {
  lua_newtable(call->L);
  bind_set_functions(call->L, call->state, figure_methods);
  return 1;
}

const bind_function bind_plot_natives[] = {
    {"figure_methods", list_figure_methods, .max_arguments = 0},
    {"gnuplot", run_gnuplot, .max_arguments = 2},
    {"write_picture", write_picture, .max_arguments = 2},
    {"read_bytes", read_bytes, .max_arguments = 1},
    {"screen", describe_screen, .max_arguments = 0},
    {"progress", bind_progress, .max_arguments = 3},
    {0},
};
