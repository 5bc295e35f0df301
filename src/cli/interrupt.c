/* A Ctrl-C goes two ways: to neap, which may be waiting, and to a hook in the running coroutine.
 * neap's request is the token, so whichever takes it first raises the one error. */
#include "cli/interrupt.h"

#include <lauxlib.h>
#include <lualib.h>
#include <signal.h>
#include <stdatomic.h>

#include "neap_lua.h"

/* A signal handler can reach nothing but globals. */
static neap_context *context;
static lua_State *_Atomic running;
static atomic_int presses;
static atomic_bool unanswered, is_patient;
static struct sigaction original_action;
static lua_CFunction original_resume;

static void raise_interrupt(lua_State *L, lua_Debug *unused) {
  (void)unused;
  unanswered = false;
  bool insists = presses > 1;
  if (!insists) lua_sethook(L, NULL, 0, 0);
  if (neap_clear_interrupt(context) || insists) {
    lua_pushliteral(L, "interrupted");
    lua_error(L);
  }
}

/* Setting a hook is the one thing that Lua allows a signal handler. */
static void set_hook(lua_State *L) {
  lua_sethook(L, raise_interrupt, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static void on_interrupt(int number) {
  if (unanswered && !is_patient) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  }
  presses++;
  unanswered = true;
  neap_interrupt(context);
  set_hook(running);
}

/* ---- Coroutines, which each have their own hook ---- */

static void switch_to(lua_State *L) {
  atomic_store_explicit(&running, L, memory_order_release);
  if (unanswered || presses > 1) set_hook(L);
}

static int resume(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTHREAD);
  switch_to(lua_tothread(L, 1));
  int results = original_resume(L);
  switch_to(L);
  return results;
}

static int resume_wrapped(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  int results = resume(L);
  if (lua_toboolean(L, -results)) return results - 1;
  lua_State *thread = lua_tothread(L, 1);
  if (lua_status(thread) > LUA_YIELD) {
    lua_xmove(L, thread, 1); /* its to-be-closed variables see the error, and may replace it */
#if LUA_VERSION_RELEASE_NUM == 50405 /* which alone has a second parameter */
    (void)lua_resetthread(thread, L);
#else
    (void)lua_resetthread(thread);
#endif
    lua_xmove(thread, L, 1);
  }
  if (lua_type(L, -1) == LUA_TSTRING) {
    luaL_where(L, 1);
    lua_insert(L, -2);
    lua_concat(L, 2);
  }
  return lua_error(L);
}

static int wrap(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_State *thread = lua_newthread(L);
  lua_pushvalue(L, 1);
  lua_xmove(L, thread, 1);
  lua_pushcclosure(L, resume_wrapped, 1);
  return 1;
}

static void follow_coroutines(lua_State *L) {
  lua_getglobal(L, LUA_COLIBNAME);
  lua_getfield(L, -1, "resume");
  original_resume = lua_tocfunction(L, -1);
  lua_pop(L, 1);
  luaL_setfuncs(L, (const luaL_Reg[]){{"resume", resume}, {"wrap", wrap}, {0}}, 0);
  lua_pop(L, 1);
}

/* ---- The command's side ---- */

void cli_catch_interrupts(lua_State *L) {
  context = neap_lua_context(L);
  running = L;
  follow_coroutines(L);
  struct sigaction action = {.sa_handler = on_interrupt}; /* no SA_RESTART, to end a read too */
  sigemptyset(&action.sa_mask);
  sigaction(SIGINT, &action, &original_action);
}

void cli_release_interrupts(void) {
  if (context) sigaction(SIGINT, &original_action, NULL);
}

void cli_set_patience(bool patient) {
  is_patient = patient;
}

bool cli_was_interrupted(void) {
  return presses > 0;
}

void cli_calm_interrupts(void) {
  if (!presses) return;
  presses = 1;
  unanswered = false;
  (void)neap_clear_interrupt(context); /* a hook that finds no request removes itself */
}

void cli_forget_interrupts(void) {
  cli_calm_interrupts();
  presses = 0;
}
