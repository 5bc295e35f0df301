/* When to run Lua's collector, so that the arrays of dead handles are neither stored nor kept. */
#include "bind/bind.h"
#include "bind/loader/loader.h"
#include "core/clock.h"

enum {
  /* The core's side of a handle is charged to the collector, a batch at a time. Uncharged, dead
   * handles pile up without bound: Lua counts an object awaiting its finalizer as live. */
  CHARGE_BATCH = 64,
  CHARGE_KIB = 8,
  /* A large heap gets a young collection after a batch for every so many of its bytes. */
  LARGE_HEAP_BYTES = 4 << 20,
  HEAP_BYTES_PER_BATCH = 1 << 20,
  /* A full collection must stand to save this many bytes for each byte of the Lua heap. */
  FULL_COLLECTION_RATIO = 16,
  /* More than this between two collections, or a quarter of all so far, is no gradual growth. */
  GRADUAL_BYTES = 64 * 1024,
  /* Young collections walk a huge table if, so many times in a row, they find a large heap still
   * growing, and take a time that fits its size and is too long for the new objects alone. */
  WALKS_IN_A_ROW = 4,
  WALKED_BYTES_PER_NANOSECOND = 64,
  NANOSECONDS_PER_NEW_BYTE = 8,
  /* So many full collections in a row are taken to be causing each other. */
  FULL_IN_A_CYCLE = 3
};

/* Results larger than this hide the cost of such a cycle, and need the room that it makes. */
#define MOST_BYTES_EXCUSED ((size_t)2 << 30)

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

static bool walked_much(int64_t heap, int64_t new_bytes, int64_t nanoseconds) {
  return heap > LARGE_HEAP_BYTES &&
         nanoseconds > heap / WALKED_BYTES_PER_NANOSECOND + new_bytes * NANOSECONDS_PER_NEW_BYTE;
}

/* A young collection walks all of each old table that has been given a new object, so a loop that
 * appends to a log would take quadratic time. While the heap grows in that way, collections wait
 * for as many bytes as the log has. Sizes decide, so that runs repeat, but only the clock can show
 * that the log is a table which was huge already. Then it stands for the whole heap. */
static void step_and_note_growth(lua_State *L, bind_growth *growth) {
  int64_t new_bytes = heap_bytes(L) - growth->heap, start = clock_nanoseconds();
  step_now(L);
  int64_t nanoseconds = clock_nanoseconds() - start;
  int64_t heap = heap_bytes(L), more = heap - growth->heap;
  growth->heap = heap;
  growth->batches = 0;
  if (more <= GRADUAL_BYTES || more <= growth->gradual / 4) growth->gradual += more;
  if (growth->gradual < 0) growth->gradual = 0;
  growth->walks = more > 0 && walked_much(heap, new_bytes, nanoseconds) ? growth->walks + 1 : 0;
  growth->bytes_owed = growth->walks >= WALKS_IN_A_ROW ? heap : more > 0 ? growth->gradual : 0;
}

static bool young_collection_pays(bind_growth *growth, size_t bytes) {
  if (bytes >= growth->bytes_owed) return true;
  growth->bytes_owed -= bytes;
  return false;
}

/* Lua waits for a fifth of its heap to be new. In a large one, that many dead handles would have
 * left the processor's caches. An incremental step would free none, and end Lua's pause. */
static void collect_handles(lua_State *L, bind_garbage *garbage) {
  bind_growth *growth = &garbage->growth;
  int64_t heap = heap_bytes(L);
  bool due = heap > LARGE_HEAP_BYTES && ++growth->batches > heap / HEAP_BYTES_PER_BATCH;
  if (due) growth->batches = 0;
  if (due && young_collection_pays(growth, HEAP_BYTES_PER_BATCH) && is_generational(L, garbage))
    step_and_note_growth(L, growth);
  else
    lua_gc(L, LUA_GCSTEP, CHARGE_KIB);
}

void bind_charge_handle(const bind_call *call) {
  bind_garbage *garbage = &call->state->garbage;
  if (++garbage->handles_made % CHARGE_BATCH == 0 && collector_runs(call->L)) {
    interrupted_call outer = begin_collection(call->state);
    collect_handles(call->L, garbage);
    end_collection(call->L, call->state, outer);
  }
  if (!garbage->needs_witness) return;
  garbage->needs_witness = false;
  garbage->witness = bind_new_handle(call);
  lua_pop(call->L, 1);
}

/* A full collection makes the live results old, so the next young one cannot release them, which
 * calls for a full one again. A step that finalizes the witness has met all the newer handles, and
 * may break that cycle. The results have been stored by now, and count as found live. */
static bool breaks_cycle(bind_garbage *garbage, bool watched, size_t in_use, size_t bytes) {
  if (!watched || garbage->witness || bytes > MOST_BYTES_EXCUSED) return false;
  if (in_use > garbage->bytes_found_live) garbage->bytes_found_live = in_use;
  return true;
}

/* In generational mode one step is a whole young collection, finalizers included, and finds the
 * temporaries of recent expressions for next to nothing. It misses old handles, and in incremental
 * mode all of them, so what it does not release of `bytes` is in doubt. An eighth is to spare,
 * as the core adds a share of what it has stored since the last time. */
static void collect_young(bind_state *state, lua_State *L, size_t bytes) {
  bind_garbage *garbage = &state->garbage;
  bool watched = garbage->witness;
  size_t in_use = bytes_in_use(state);
  garbage->bytes_released = 0;
  /* Before the step. After fast growth Lua makes no young collections: setting the mode resumes
   * them in one walk of the heap, where steps would take two. */
  bool incremental = heap_bytes(L) > LARGE_HEAP_BYTES && !is_generational(L, garbage);
  step_and_note_growth(L, &garbage->growth);
  /* An incremental step may begin a cycle, which goes on to walk the whole heap. */
  if (incremental && garbage->growth.heap > LARGE_HEAP_BYTES)
    garbage->growth.bytes_owed = garbage->growth.heap;
  size_t explained = garbage->bytes_released + garbage->bytes_released / 8;
  if (!breaks_cycle(garbage, watched, in_use, bytes) && bytes > explained)
    garbage->bytes_in_doubt += bytes - explained;
}

/* Weighs the heap against what dead handles may cost: values stored for nothing, and whatever is
 * in use beyond twice what the last full collection left. */
static bool full_collection_pays(const bind_state *state, lua_State *L) {
  size_t heap = heap_bytes(L);
  size_t in_use = bytes_in_use(state), allowed = 2 * state->garbage.bytes_found_live;
  size_t excess = in_use > allowed ? in_use - allowed : 0;
  return (state->garbage.bytes_in_doubt + excess) / FULL_COLLECTION_RATIO > heap;
}

bool bind_collect(void *data, size_t bytes) {
  bind_state *state = data;
  bind_garbage *garbage = &state->garbage;
  lua_State *L = runnable_thread(state);
  bool exhausted = bytes == SIZE_MAX;
  if (exhausted ? bind_in_finalizer(L) : !collector_runs(L)) return false;
  if (!young_collection_pays(&garbage->growth, bytes) || !lua_checkstack(L, LUA_MINSTACK))
    return false;

  interrupted_call outer = begin_collection(state);
  state->phase = BIND_COLLECTING;
  loader_clear_stale_registers(L);
  if (!exhausted) collect_young(state, L, bytes);
  bool full = exhausted || full_collection_pays(state, L);
  if (full) {
    lua_gc(L, LUA_GCCOLLECT);
    garbage->bytes_in_doubt = 0;
    garbage->bytes_found_live = bytes_in_use(state);
  }
  garbage->full_in_a_row = full ? garbage->full_in_a_row + 1 : 0;
  garbage->needs_witness = garbage->full_in_a_row >= FULL_IN_A_CYCLE;
  state->phase = BIND_OPEN;
  end_collection(L, state, outer);
  return true;
}
