/* The watcher of loader/watch.h: at the head of an iteration, it runs the rest of the loop
 * compiled, if it can. */
#include "base/thresholds.h"
#include "bind/loops/loops.h"

#define STATE lua_upvalueindex(1)
#define LISTS lua_upvalueindex(2)
#define KEPT_ERROR lua_upvalueindex(3)

/* Queued work may run finalizers that queue more, so the tries are bounded. */
enum { MOST_TRIES = 4, TRY_AGAIN = -1 };

/* ---- What a running loop asks of Lua ---- */

typedef struct running_loop {
  lua_State *L;
  owed_boxes *owed;
  int progress; /* the stack index of the iterator of np.progress, or 0 */
  uint64_t first_iteration;
  bool has_error; /* which a hook has raised */
} running_loop;

/* A hook is how Ctrl-C comes, and it runs only once Lua does. */
static bool should_stop(void *data, uint64_t iterations) {
  const running_loop *run = data;
  if (run->progress) bind_show_progress(run->L, run->progress, run->first_iteration + iterations);
  return lua_gethookmask(run->L);
}

static bool list_insert(void *data, loop_list *list, int64_t key, loop_cell value) {
  running_loop *run = data;
  if (lua_gethookmask(run->L)) return false;
  bool is_box = value.tag & LOOP_BOX;
  if (is_box && run->owed->count == MOST_OWED_BOXES) return false;
  int status =
      cells_insert(run->L, LISTS, list, key, is_box ? (loop_cell){0, LOOP_TAG_POINTER} : value);
  if (status == LUA_OK && is_box)
    run->owed->items[run->owed->count++] = (owed_box){list, key, value};
  if (status != LUA_OK) lua_replace(run->L, KEPT_ERROR);
  run->has_error = status != LUA_OK && status != LUA_ERRMEM;
  return status == LUA_OK;
}

static int64_t list_length(void *data, loop_list *list) {
  return cells_length(((const running_loop *)data)->L, LISTS, list);
}

/* ---- Reports ---- */

static void note(const visit *at, bool sometimes, const char *why) {
  lua_Debug where = at->site.frame;
  lua_getinfo(at->site.L, "S", &where);
  bind_enter(at->site.L, at->state, "loop"); /* so a profile finds this thread's callers */
  neap_loop_note(at->state->context, where.short_src, at->watched->loop->line, sometimes, why);
}

static void note_cause(const visit *at, const translation *loop, const exit_cause *cause) {
  if (!at->settings.is_reported) return;
  note(at, !loop->is_refused, translate_push_cause(at->site.L, loop, cause));
  lua_pop(at->site.L, 1);
}

/* ---- One run ---- */

/* With a hook, it is the hook's to raise the error. */
static void raise_if_interrupted(const visit *at, const running_loop *run, neap_status status) {
  lua_State *L = run->L;
  if (run->has_error) {
    lua_pushvalue(L, KEPT_ERROR);
    lua_error(L);
  }
  if (status != NEAP_ERROR_INTERRUPTED || lua_gethookmask(L)) return;
  bind_call call = bind_enter(L, at->state, "loop");
  bind_check(&call, neap_loop_take_interrupt(at->state->context));
}

static void note_uses(const visit *at, const translation *loop) {
  for (int n = 0; n < loop->fetch_count; n++) {
    if (loop->fetches[n].seen.kind != SEEN_ARRAY) continue;
    bind_handle *handle = bind_test_handle(at->site.L, at->state, at->site.first_fetch + n);
    if (handle) handle->used = true;
  }
  if (loop->has_assignments) bind_forget_used_views(at->state);
}

/* Gives the watcher's results, or TRY_AGAIN. */
static int run_version(visit *at, loop_version *version, const loop_arguments *arguments) {
  const translation *loop = version->translation;
  owed_boxes owed;
  owed.count = 0; /* the rest is large */
  running_loop run = {at->site.L, .owed = &owed};
  if (loop->progress >= 0) {
    run.progress = at->site.first_fetch + loop->progress;
    run.first_iteration = arguments->inputs[loop->fetches[loop->progress].first_input];
  }
  bind_call call = bind_enter(run.L, at->state, "loop");
  loop_host host = {&run, should_stop, list_insert, list_length};
  loop_request request = {arguments->inputs, arguments->arrays, version->outputs, &host};
  loop_outcome outcome = neap_loop_run(version->compiled, &request);
  boxes_leave_numbers(run.L, LISTS, &owed);
  if (outcome.status != NEAP_ERROR_INTERRUPTED) bind_check(&call, outcome.status);
  if (outcome.verdict == LOOP_TRY_AGAIN) return TRY_AGAIN;
  if (outcome.verdict == LOOP_DECLINED) {
    policy_rest(at);
    return 0;
  }
  note_uses(at, loop);
  const exit_cause *cause = &loop->causes[outcome.exit];
  int snapshot = loop->program.exits[outcome.exit].snapshot;
  bool pays = policy_judge_run(at, version, &outcome);
  /* Making an array would answer a request, and leave the variables half written. */
  bool is_interrupted = loop->has_statements && neap_clear_interrupt(at->state->context);
  boxes_make(run.L, LISTS, &owed);
  int results = resume_from(&at->site, loop, snapshot, version->outputs);
  if (is_interrupted) neap_interrupt(at->state->context);
  raise_if_interrupted(at, &run, outcome.status);
  if (!pays && cause->reason == REASON_FINISHED)
    note(at, false, "its runs have been too short to repay the way in");
  else if (!pays || cause->reason > REASON_LIST_ITEM)
    note_cause(at, loop, cause);
  /* So native code takes over, with no iteration left to Lua. */
  bool restarts = cause->reason == REASON_POLLED && cause->restarts &&
                  loop->snapshots[snapshot].is_simple && !lua_gethookmask(run.L);
  at->paused = restarts ? version : NULL;
  return restarts ? TRY_AGAIN : results;
}

/* A refusal that is new, or of a first iteration, waits for the next, by which a variable may have
 * found its type. So does a loop that leaves a store to Lua for the sake of a view from before. */
static int enter(visit *at) {
  loop_arguments arguments;
  loop_version *version = loops_find_version(at, &arguments);
  bool is_new = !version;
  if (is_new && loops_add_version(at)) version = loops_find_version(at, &arguments);
  if (version && version->translation->has_waiting_view && at->is_first) return 0;
  if (version && version->compiled) return run_version(at, version, &arguments);
  if (!version) policy_charge(at, WATCH_COMPILE_NANOSECONDS);
  if (!version) return 0;
  bool is_final =
      !is_new && !(at->is_first && version->translation->refusal.reason == REASON_MIXED_KINDS);
  if (is_final) policy_give_up(at);
  if (!is_final && !is_new) policy_charge(at, WATCH_CROSSING_NANOSECONDS);
  if (is_final || at->remaining == 0)
    note_cause(at, version->translation, &version->translation->refusal);
  return 0;
}

static bool has_statements(visit *at) {
  loop_arguments arguments;
  const loop_version *version = loops_add_version(at) ? loops_find_version(at, &arguments) : NULL;
  return version && version->translation->has_statements &&
         (version->compiled || version->translation->has_waiting_view);
}

static double count_remaining(const visit *at) {
  lua_State *L = at->site.L;
  int reg = at->watched->count_register;
  if (reg < 0) return -1;
  lua_getlocal(L, &at->site.frame, reg + 1);
  double remaining = lua_isinteger(L, -1) ? (double)(lua_Unsigned)lua_tointeger(L, -1) : -1;
  lua_pop(L, 1);
  return remaining;
}

static int watch(lua_State *L) {
  visit at = {.state = lua_touserdata(L, STATE)};
  if (at.state->phase != BIND_OPEN || lua_gethookmask(L) || bind_in_finalizer(L)) return 0;
  int loop = (int)lua_tointeger(L, WATCHER_LOOP);
  at.is_first = loop < 0;
  at.site.L = L;
  at.site.hooks = &loops_hooks;
  at.site.hook_data = at.state;
  at.site.loop = at.is_first ? ~loop : loop;
  at.site.lists = lua_isnil(L, LISTS) ? 0 : LISTS;
  lua_getstack(L, 1, &at.site.frame);
  at.settings = neap_loop_settings(at.state->context);
  at.site.compiles_statements = at.settings.compiles_statements && !at.state->open_branches;
  at.site.prefers_gpu = at.settings.prefers_gpu;
  at.site.defaults_to_gpu = neap_default_device(at.state->context) == NEAP_CUDA;
  at.watched = loops_push_record(&at);
  if (at.is_first) at.watched->views_before = at.state->views_noted;
  at.state->views_before_loop = at.watched->views_before;
  if (at.watched->rests) {
    at.watched->rests--;
    return 0;
  }
  at.remaining = count_remaining(&at);
  bool is_hot = policy_is_hot(&at);
  if (!is_hot && policy_may_start_early(&at) && (is_hot = has_statements(&at)))
    at.watched->heat = at.watched->heat_needed;
  if (!is_hot) {
    if (at.settings.is_reported && at.remaining == 0) note(&at, false, NULL);
    return 0;
  }
  int results = TRY_AGAIN;
  for (int tries = 0; results == TRY_AGAIN && tries < MOST_TRIES; tries++) {
    lua_settop(L, WATCHER_RECORD);
    results = enter(&at);
  }
  return results == TRY_AGAIN ? 0 : results;
}

void bind_open_loops(lua_State *L, bind_state *state) {
  if (!neap_loop_settings(state->context).is_enabled) return;
  lua_pushlightuserdata(L, state);
  cells_push_holder(L);
  lua_pushnil(L);
  lua_pushcclosure(L, watch, 3);
  watch_open(L);
}
