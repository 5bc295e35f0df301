/* Runs Lua's collector when garbage_policy.c says so, so that the arrays of dead handles are
 * neither stored nor kept. */
#include "base/clock.h"
#include "base/thresholds.h"
#include "bind/bind.h"
#include "loader/loader.h"

static bool collector_runs(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING) > 0;
}

/* What a collection interrupts. Finalizers are no part of that, and may call neap themselves. */
typedef struct interrupted_call {
  const char *composite;
  int open_branches;
} interrupted_call;

static interrupted_call begin_collection(bind_state *state) {
  interrupted_call outer = {state->composite, state->open_branches};
  state->composite = NULL;
  state->open_branches = 0;
  return outer;
}

/* A finalizer may have resumed another thread. */
static void end_collection(lua_State *L, bind_state *state, interrupted_call outer) {
  state->composite = outer.composite;
  state->open_branches = outer.open_branches;
  bind_enter(L, state, "neap");
}

/* Finalizers need a thread that can run. A host that calls the C API itself may do so after the
 * last thread to call neap has yielded. */
static lua_State *runnable_thread(const bind_state *state) {
  return lua_status(state->thread) == LUA_OK ? state->thread : state->main_thread;
}

static size_t bytes_in_use(const bind_state *state) {
  neap_stats stats = neap_get_stats(state->context);
  return stats.bytes_in_use + stats.bytes_borrowed;
}

static int64_t heap_bytes(lua_State *L) {
  return (int64_t)lua_gc(L, LUA_GCCOUNT) * 1024 + lua_gc(L, LUA_GCCOUNTB);
}

/* Lua tells its mode only when it is set, which mostly costs nothing if that changes nothing. */
static bool is_generational(lua_State *L, bind_garbage *garbage) {
  int expected = garbage->was_incremental ? LUA_GCINC : LUA_GCGEN;
  int mode = lua_gc(L, expected, 0, 0, 0);
  if (mode != expected) lua_gc(L, mode, 0, 0, 0);
  garbage->was_incremental = mode == LUA_GCINC;
  return mode == LUA_GCGEN;
}

/* A step of size 0 is never a major collection, and puts off Lua's own, so old garbage would stay.
 * Restarting clears the collector's credit, and then the least step is one of Lua's choosing. */
static void step_now(lua_State *L) {
  lua_gc(L, LUA_GCRESTART);
  lua_gc(L, LUA_GCSTEP, 1);
}

static void step_and_note(lua_State *L, garbage_policy *policy, bool incremental) {
  garbage_step step = {.heap_before = heap_bytes(L), .was_incremental = incremental};
  int64_t start = clock_nanoseconds();
  step_now(L);
  step.nanoseconds = clock_nanoseconds() - start;
  step.heap_after = heap_bytes(L);
  garbage_note_step(policy, step);
}

/* An incremental step would free no handle, and would end Lua's pause. */
static void collect_handles(lua_State *L, bind_garbage *garbage) {
  if (garbage_young_is_due(&garbage->policy, heap_bytes(L)) && is_generational(L, garbage))
    step_and_note(L, &garbage->policy, false);
  else
    lua_gc(L, LUA_GCSTEP, GC_CHARGE_KIB);
}

void bind_charge_handle(const bind_call *call) {
  bind_garbage *garbage = &call->state->garbage;
  if (++garbage->handles_made % GC_CHARGE_BATCH == 0 && collector_runs(call->L)) {
    interrupted_call outer = begin_collection(call->state);
    collect_handles(call->L, garbage);
    end_collection(call->L, call->state, outer);
  }
  if (!garbage->needs_witness) return;
  garbage->needs_witness = false;
  garbage->witness = bind_new_handle(call);
  lua_pop(call->L, 1);
}

/* In generational mode one step is a whole young collection, finalizers included. */
static void collect_young(bind_state *state, lua_State *L, size_t bytes) {
  bind_garbage *garbage = &state->garbage;
  garbage_yield yield = {.bytes_at_stake = bytes, .bytes_in_use = bytes_in_use(state)};
  bool had_witness = garbage->witness;
  garbage->bytes_released = 0;
  /* Before the step. After fast growth Lua makes no young collections: setting the mode resumes
   * them in one walk of the heap, where steps would take two. */
  bool incremental = garbage_heap_is_large(heap_bytes(L)) && !is_generational(L, garbage);
  step_and_note(L, &garbage->policy, incremental);
  yield.bytes_released = garbage->bytes_released;
  yield.finalized_witness = had_witness && !garbage->witness;
  garbage_note_yield(&garbage->policy, yield);
}

bool bind_collect(void *data, size_t bytes) {
  bind_state *state = data;
  garbage_policy *policy = &state->garbage.policy;
  lua_State *L = runnable_thread(state);
  bool exhausted = bytes == SIZE_MAX;
  if (exhausted ? bind_in_finalizer(L) : !collector_runs(L)) return false;
  if (!garbage_young_pays(policy, bytes) || !lua_checkstack(L, LUA_MINSTACK)) return false;

  interrupted_call outer = begin_collection(state);
  state->phase = BIND_COLLECTING;
  loader_clear_stale_registers(L);
  if (!exhausted) collect_young(state, L, bytes);
  if (exhausted || garbage_full_pays(policy, heap_bytes(L), bytes_in_use(state))) {
    lua_gc(L, LUA_GCCOLLECT);
    garbage_note_full(policy, bytes_in_use(state));
  } else {
    garbage_note_young_sufficed(policy);
  }
  state->garbage.needs_witness = garbage_wants_witness(policy);
  state->phase = BIND_OPEN;
  end_collection(L, state, outer);
  return true;
}
