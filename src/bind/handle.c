/* Arrays as Lua values: making and recognising handles, and getting dead ones released in time. */
#include "bind/bind.h"
#include "bind/loader/loader.h"

enum {
  /* The core's side of a handle is charged to the collector, a batch at a time. Uncharged, dead
   * handles pile up without bound: Lua counts an object awaiting its finalizer as live. */
  CHARGE_BATCH = 64,
  CHARGE_KIB = 8,
  /* A full collection must stand to save this many bytes for each byte of the Lua heap. */
  FULL_COLLECTION_RATIO = 16,
  /* More than this between two collections, or a quarter of all so far, is no gradual growth. */
  GRADUAL_BYTES = 64 * 1024
};

static bool collector_runs(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING) > 0;
}

static bool in_finalizer(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING) < 0;
}

bind_handle *bind_new_handle(const bind_call *call) {
  lua_State *L = call->L;
  if (++call->state->handles_made % CHARGE_BATCH == 0 && collector_runs(L))
    lua_gc(L, LUA_GCSTEP, CHARGE_KIB);
  bind_handle *handle = lua_newuserdatauv(L, sizeof *handle, 0);
  *handle = (bind_handle){.state = call->state};
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->state->array_ref);
  lua_setmetatable(L, -2);
  return handle;
}

/* Quicker than comparing metatables. No other userdata of this size starts with the state. */
bind_handle *bind_test_handle(lua_State *L, const bind_state *state, int index) {
  bind_handle *handle = lua_touserdata(L, index);
  return handle && lua_rawlen(L, index) == sizeof *handle && handle->state == state ? handle : NULL;
}

void bind_fail_freed(const bind_call *call) {
  bind_fail(call, "the array has been freed");
}

const neap_array *bind_test_array(const bind_call *call, int index) {
  const bind_handle *handle = bind_test_handle(call->L, call->state, index);
  if (!handle) return NULL;
  if (!handle->array) bind_fail_freed(call);
  return handle->array;
}

const neap_array *bind_check_array(const bind_call *call, int index) {
  const neap_array *x = bind_test_array(call, index);
  if (!x) bind_refuse(call, index, "the argument", "an array");
  return x;
}

static void release(bind_state *state, neap_array **slot) {
  neap_array *x = *slot;
  *slot = NULL;
  if (!x || state->phase == BIND_CLOSED) return;
  if (state->phase == BIND_COLLECTING)
    state->bytes_released += (size_t)neap_size(x) * neap_dtype_size(neap_dtype_of(x));
  neap_release(x);
}

void bind_drop(bind_handle *handle) {
  release(handle->state, &handle->array);
}

/* The metatable is hidden from scripts, so only Lua calls this, with a handle. */
int bind_finalize(lua_State *L) {
  bind_handle *handle = lua_touserdata(L, 1);
  release(handle->state, &handle->array);
  release(handle->state, &handle->retired);
  return 0;
}

int bind_free(lua_State *L) {
  bind_call call = {L, lua_touserdata(L, lua_upvalueindex(1)), "free", NULL};
  bind_handle *handle = bind_test_handle(L, call.state, 1);
  if (!handle) bind_refuse(&call, 1, "the argument", "an array");
  if (handle->shared || !handle->array) return 0; /* a shared row is the collector's to free */
  if (in_finalizer(L)) {
    handle->retired = handle->array;
    handle->array = NULL;
  }
  bind_drop(handle);
  return 0;
}

/* Finalizers need a thread that can run. A host that calls the C API itself may do so after the
 * last thread to call neap has yielded. */
static lua_State *runnable_thread(const bind_state *state) {
  return lua_status(state->thread) == LUA_OK ? state->thread : state->main_thread;
}

static size_t bytes_in_use(const bind_state *state) {
  return neap_get_stats(state->context).bytes_in_use;
}

static int64_t heap_bytes(lua_State *L) {
  return (int64_t)lua_gc(L, LUA_GCCOUNT) * 1024 + lua_gc(L, LUA_GCCOUNTB);
}

/* A young collection walks all of each old table that has been given a new object, so a loop that
 * appends to a log would take quadratic time. While the heap grows in that way, collections wait
 * for as many bytes as the log has. Timing them would tell more, but runs would not repeat. */
static void note_growth(bind_growth *growth, int64_t heap) {
  int64_t more = heap - growth->heap;
  growth->heap = heap;
  if (more <= GRADUAL_BYTES || more <= growth->gradual / 4) growth->gradual += more;
  if (growth->gradual < 0) growth->gradual = 0;
  growth->bytes_owed = more > 0 ? growth->gradual : 0;
}

static bool young_collection_pays(bind_growth *growth, size_t bytes) {
  if (bytes >= growth->bytes_owed) return true;
  growth->bytes_owed -= bytes;
  return false;
}

/* Weighs the heap against what dead handles may cost: values stored for nothing, and whatever is
 * in use beyond twice what the last full collection left. */
static bool full_collection_pays(const bind_state *state, lua_State *L) {
  size_t heap = heap_bytes(L);
  size_t in_use = bytes_in_use(state), allowed = 2 * state->bytes_found_live;
  size_t excess = in_use > allowed ? in_use - allowed : 0;
  return (state->bytes_in_doubt + excess) / FULL_COLLECTION_RATIO > heap;
}

/* In generational mode one step is a whole young collection, finalizers included, and finds the
 * temporaries of recent expressions for next to nothing. It misses old handles, and in incremental
 * mode all of them, so what it leaves at stake adds up until a full collection is worth its cost.
 */
bool bind_collect(void *data, size_t bytes) {
  bind_state *state = data;
  lua_State *L = runnable_thread(state);
  bool exhausted = bytes == SIZE_MAX;
  if (exhausted ? in_finalizer(L) : !collector_runs(L)) return false;
  if (!young_collection_pays(&state->growth, bytes) || !lua_checkstack(L, LUA_MINSTACK))
    return false;

  /* An awaited array that is stored already, or is a broadcast view, adds nothing to the memory. */
  size_t wanted = exhausted ? 0 : bytes < state->bytes_wanted ? bytes : state->bytes_wanted;
  state->phase = BIND_COLLECTING;
  loader_clear_stale_registers(L);
  if (!exhausted) {
    state->bytes_released = 0;
    lua_gc(L, LUA_GCSTEP, 0);
    note_growth(&state->growth, heap_bytes(L));
    size_t explained = state->bytes_released + wanted;
    if (bytes > explained) state->bytes_in_doubt += bytes - explained;
  }
  if (exhausted || full_collection_pays(state, L)) {
    lua_gc(L, LUA_GCCOLLECT);
    state->bytes_in_doubt = 0;
    state->bytes_found_live = bytes_in_use(state) + wanted;
  }
  state->phase = BIND_OPEN;
  return true;
}
