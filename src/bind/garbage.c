/* When to run Lua's collector, so that the arrays of dead handles are neither stored nor kept. */
#include "bind/bind.h"
#include "bind/loader/loader.h"
#include "core/clock.h"

enum {
  /* The core's side of a handle is charged to the collector, a batch at a time. Uncharged, dead
   * handles pile up without bound: Lua counts an object awaiting its finalizer as live. */
  CHARGE_BATCH = 64,
  CHARGE_KIB = 8,
  /* A full collection must stand to save this many bytes for each byte of the Lua heap. */
  FULL_COLLECTION_RATIO = 16,
  /* More than this between two collections, or a quarter of all so far, is no gradual growth. */
  GRADUAL_BYTES = 64 * 1024,
  /* Young collections walk a huge table if, so many times in a row, they find a heap this large
   * still growing, and take a nanosecond for every so many of its bytes. */
  WALKS_IN_A_ROW = 4,
  WALKED_HEAP_BYTES = 4 << 20,
  WALKED_BYTES_PER_NANOSECOND = 64
};

/* Even live results, past this size, are worth a search for old arrays to make room. */
#define MOST_BYTES_TRUSTED ((size_t)2 << 30)

static bool collector_runs(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING) > 0;
}

void bind_charge_handle(const bind_call *call) {
  bind_garbage *garbage = &call->state->garbage;
  if (++garbage->handles_made % CHARGE_BATCH == 0 && collector_runs(call->L))
    lua_gc(call->L, LUA_GCSTEP, CHARGE_KIB);
  if (!garbage->needs_witness) return;
  garbage->needs_witness = false;
  garbage->witness = bind_new_handle(call);
  lua_pop(call->L, 1);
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
 * for as many bytes as the log has. Sizes decide, so that runs repeat, but only the clock can show
 * that the log is a table which was huge already. Then it stands for the whole heap. */
static void note_growth(bind_growth *growth, int64_t heap, int64_t nanoseconds) {
  int64_t more = heap - growth->heap;
  growth->heap = heap;
  if (more <= GRADUAL_BYTES || more <= growth->gradual / 4) growth->gradual += more;
  if (growth->gradual < 0) growth->gradual = 0;
  bool slow = heap > WALKED_HEAP_BYTES && nanoseconds > heap / WALKED_BYTES_PER_NANOSECOND;
  growth->walks = more > 0 && slow ? growth->walks + 1 : 0;
  growth->bytes_owed = growth->walks >= WALKS_IN_A_ROW ? heap : more > 0 ? growth->gradual : 0;
}

static bool young_collection_pays(bind_growth *growth, size_t bytes) {
  if (bytes >= growth->bytes_owed) return true;
  growth->bytes_owed -= bytes;
  return false;
}

/* The queued results that a full collection found live have been stored since, and count too. */
static void note_live_results(bind_state *state) {
  bind_garbage *garbage = &state->garbage;
  size_t in_use = bytes_in_use(state);
  if (garbage->just_full && in_use > garbage->bytes_found_live) garbage->bytes_found_live = in_use;
  garbage->just_full = false;
}

/* In generational mode one step is a whole young collection, finalizers included, and finds the
 * temporaries of recent expressions for next to nothing. It misses old handles, and in incremental
 * mode all of them, so what it does not release of `bytes` is in doubt. But a step that finalizes
 * the witness is the first to meet the handles made since, and so those that it leaves are live. */
static void collect_young(bind_garbage *garbage, lua_State *L, size_t bytes) {
  bool watched = garbage->witness;
  garbage->bytes_released = 0;
  int64_t start = clock_nanoseconds();
  lua_gc(L, LUA_GCSTEP, 0);
  note_growth(&garbage->growth, heap_bytes(L), clock_nanoseconds() - start);
  size_t explained = garbage->bytes_released;
  if (watched && !garbage->witness) explained += MOST_BYTES_TRUSTED;
  if (bytes > explained) garbage->bytes_in_doubt += bytes - explained;
}

/* Weighs the heap against what dead handles may cost: values stored for nothing, and whatever is
 * in use beyond twice what the last full collection left. */
static bool full_collection_pays(const bind_state *state, lua_State *L) {
  size_t heap = heap_bytes(L);
  size_t in_use = bytes_in_use(state), allowed = 2 * state->garbage.bytes_found_live;
  size_t excess = in_use > allowed ? in_use - allowed : 0;
  return (state->garbage.bytes_in_doubt + excess) / FULL_COLLECTION_RATIO > heap;
}

static void collect_fully(bind_state *state, lua_State *L) {
  bind_garbage *garbage = &state->garbage;
  lua_gc(L, LUA_GCCOLLECT);
  garbage->bytes_in_doubt = 0;
  garbage->bytes_found_live = bytes_in_use(state);
  garbage->just_full = true;
}

bool bind_collect(void *data, size_t bytes) {
  bind_state *state = data;
  lua_State *L = runnable_thread(state);
  bool exhausted = bytes == SIZE_MAX;
  note_live_results(state);
  if (exhausted ? bind_in_finalizer(L) : !collector_runs(L)) return false;
  if (!young_collection_pays(&state->garbage.growth, bytes) || !lua_checkstack(L, LUA_MINSTACK))
    return false;

  state->phase = BIND_COLLECTING;
  loader_clear_stale_registers(L);
  if (!exhausted) collect_young(&state->garbage, L, bytes);
  if (exhausted || full_collection_pays(state, L)) collect_fully(state, L);
  state->garbage.needs_witness = true;
  state->phase = BIND_OPEN;
  return true;
}
