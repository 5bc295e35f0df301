/* neap in a host's own Lua state; and contexts that come and go, on one thread and on two. */
#include "lua_hosting.h"
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>

static int reverse(lua_State *L) {
  const neap_array *x = neap_lua_check_array(L, 1);
  neap_index backwards = {.kind = NEAP_INDEX_RANGE, .first = -1, .last = 1, .step = -1};
  if (neap_select(x, 1, &backwards, neap_lua_new_array(L)) != NEAP_OK)
    return luaL_error(L, "%s", neap_message(neap_lua_context(L)));
  return 1;
}

static void arrays_cross_both_ways(void **state) {
  (void)state;
  lua_State *L = open_sandbox(NULL);
  neap_array *x = count_to(neap_lua_context(L), 3, NEAP_DEVICE_DEFAULT);
  neap_lua_push_array(L, x);
  lua_setglobal(L, "x");
  lua_register(L, "reverse", reverse);
  run(L, "x[1] = 10; local y = reverse(x) * 2; x:free(); return y, select(2, pcall(reverse, 5))");
  assert_holds(neap_lua_check_array(L, 1), 6, 4, 20);
  assert_null(neap_lua_test_array(L, 2));
  assert_contains(lua_tostring(L, 2), "neap.array expected, got number");
  assert_holds(x, 10, 2, 3);
  lua_close(L);
}

static int push_array(lua_State *L) {
  neap_lua_push_array(L, lua_touserdata(L, 1));
  return 1;
}

static void an_array_of_another_context_is_refused(void **state) {
  (void)state;
  lua_State *L = open_sandbox(NULL), *other = open_sandbox(NULL);
  neap_array *x = count_to(neap_lua_context(other), 3, NEAP_CPU);
  assert_ptr_equal(neap_context_of(x), neap_lua_context(other));
  lua_pushcfunction(L, push_array);
  lua_pushlightuserdata(L, x);
  assert_int_equal(lua_pcall(L, 1, 1, 0), LUA_ERRRUN);
  assert_contains(lua_tostring(L, -1), "another context");
  lua_close(other);
  lua_close(L);
}

static void a_sandbox_computes_and_prints(void **state) {
  (void)state;
  lua_State *L = open_sandbox(NULL);
  run(L, "assert(io == nil and os == nil and require == nil)\n"
         "local x = np.array{1, -1}\n"
         "assert(not (x:sum() ~= 0) and math.abs(x:min()) == 1)\n"
         "return tostring(np.concatenate{x, x})");
  assert_contains(lua_tostring(L, -1), "-1");
  lua_close(L);
}

static void a_host_leaves_out_files_and_programs(void **state) {
  (void)state;
  static const struct {
    unsigned omit;
    const char *left;
  } cases[] = {{0, "load save loadtxt savetxt read_csv write_csv dofile plot hist subplots sum "},
               {NEAP_LUA_NO_PROGRAMS, "load save loadtxt savetxt read_csv write_csv dofile sum "},
               {NEAP_LUA_NO_FILES, "sum "}};
  for (int i = 0; i < COUNT(cases); i++) {
    lua_State *L = open_sandbox(&(neap_options){.lua_omit = cases[i].omit});
    run(L,
        "return (('load save loadtxt savetxt read_csv write_csv dofile plot hist subplots sum ')\n"
        "  :gsub('([%a_]+) ',\n"
        "  function(name) return not rawget(np, name) and '' end))");
    assert_string_equal(lua_tostring(L, -1), cases[i].left);
    lua_close(L);
  }
}

static void options_are_checked(void **state) {
  (void)state;
  lua_State *L = luaL_newstate();
  assert_int_equal(neap_lua_open(L, &(neap_options){.device = "abacus"}), NEAP_ERROR_ARGUMENT);
  assert_contains(lua_tostring(L, -1), "abacus");
  assert_int_equal(neap_lua_open(L, &(neap_options){.lua_omit = 1U << 20}), NEAP_ERROR_ARGUMENT);
  assert_int_equal(neap_lua_open(L, &(neap_options){.reserved = {1}}), NEAP_ERROR_ARGUMENT);
  assert_ok(neap_lua_open(L, &(neap_options){.device = "cpu"}));
  assert_int_equal(neap_lua_open(L, &(neap_options){0}), NEAP_ERROR_ARGUMENT);
  assert_contains(lua_tostring(L, -1), "already");
  lua_close(L);
}

static void the_end_reports_queued_errors(void **state) {
  (void)state;
  lua_State *L = open_sandbox(NULL);
  run(L, "local x = np.array{1, 2}\nlocal y = x[np.array{5}]");
  assert_int_equal(neap_lua_finish(L), NEAP_ERROR_DATA);
  assert_contains(lua_tostring(L, -1), "script:2:");
  lua_close(L);
}

static void either_collector_frees_arrays_in_time(void **state) {
  (void)state;
  enum { ARRAY_BYTES = 8 << 20 };
  for (int generational = 0; generational < 2; generational++) {
    lua_State *L = open_sandbox(&(neap_options){.device = "cpu"});
    lua_gc(L, generational ? LUA_GCGEN : LUA_GCINC, 0, 0, 0);
    run(L, "local x = np.zeros{1 << 20}\n"
           "for i = 1, 40 do x = x + 1; assert(x[1] == i) end");
    assert_true(neap_get_stats(neap_lua_context(L)).peak_bytes <= (uint64_t)6 * ARRAY_BYTES);
    assert_int_equal(lua_gc(L, LUA_GCINC, 0, 0, 0), generational ? LUA_GCGEN : LUA_GCINC);
    lua_close(L);
  }
}

static int frames_lent;

static void free_frame(void *frame) {
  frames_lent--;
  free(frame);
}

static void lend_frames(bool generational, const char *script) {
  const neap_spec spec = {1, {1 << 20}, NEAP_INT64, NEAP_CPU};
  lua_State *L = open_sandbox(NULL);
  lua_gc(L, generational ? LUA_GCGEN : LUA_GCINC, 0, 0, 0);
  for (int i = 0; i < 40; i++) {
    void *frame = calloc(spec.shape[0], sizeof(int64_t));
    neap_wrap_options options = {.release = free_frame, .owner = frame};
    frames_lent++;
    assert_ok(neap_wrap(neap_lua_context(L), &spec, frame, &options, neap_lua_new_array(L)));
    lua_setglobal(L, "frame");
    run(L, script);
    assert_true(frames_lent <= 6);
    assert_in_range(neap_get_stats(neap_lua_context(L)).bytes_borrowed >> 23, 1, frames_lent);
  }
  lua_close(L);
  assert_int_equal(frames_lent, 0);
}

/* A frame grows old while the script has it, and its views die young. */
static void dead_handles_do_not_hoard_the_hosts_memory(void **state) {
  (void)state;
  for (int generational = 0; generational < 2; generational++) {
    lend_frames(generational, "frame[1] = 1");
    lend_frames(generational, "frame:sum():item()");
    lend_frames(generational, "frame:reshape{2, -1}");
  }
}

static void closing_the_state_makes_its_stores(void **state) {
  (void)state;
  int64_t data[] = {1, 2, 3};
  lua_State *L = open_sandbox(NULL);
  assert_ok(neap_wrap(neap_lua_context(L), &(neap_spec){1, {3}, NEAP_INT64, NEAP_CPU}, data, NULL,
                      neap_lua_new_array(L)));
  lua_setglobal(L, "x");
  run(L, "x:set(x * 2); x[3] = 0; x = nil; collectgarbage()");
  lua_close(L);
  assert_memory_equal(data, ((int64_t[]){2, 4, 0}), sizeof data);
}

/* ---- Many contexts ---- */

typedef struct script {
  lua_State *L;
  pthread_t thread;
  int status;
} script;

static void *run_script(void *data) {
  static const char text[] = "local x, total = np.zeros{np.device() == 'cpu' and 400000 or 8}, 0\n"
                             "for i = 1, 40 do x:set(x + 1); total = total + x:max():item() end\n"
                             "return total";
  script *self = data;
  self->status = neap_lua_load(self->L, text, sizeof text - 1, "=script", "t");
  if (!self->status) self->status = lua_pcall(self->L, 0, 1, 0);
  return NULL;
}

static void two_states_run_on_two_threads(void **state) {
  (void)state;
  script scripts[2];
  for (script *at = scripts; at < scripts + 2; at++) {
    at->L = open_sandbox(&(neap_options){.threads = 2});
    assert_int_equal(pthread_create(&at->thread, NULL, run_script, at), 0);
  }
  for (script *at = scripts; at < scripts + 2; at++) {
    assert_int_equal(pthread_join(at->thread, NULL), 0);
    assert_int_equal(at->status, LUA_OK);
    assert_int_equal(lua_tointeger(at->L, -1), 820);
    lua_close(at->L);
  }
}

static void live_briefly(void) {
  neap_context *context = NULL;
  int64_t data[] = {1, 2};
  neap_array *shared = NULL;
  assert_ok(neap_open(&(neap_options){.device = "cpu", .threads = 2}, &context));
  neap_array *x = count_to(context, 100000, NEAP_CPU);
  assert_int_equal(element(x, 5), 5);
  assert_ok(neap_wrap(context, &(neap_spec){1, {2}, NEAP_INT64, NEAP_CPU}, data, NULL, &shared));
  assert_ok(neap_profile_begin(context));
  add_in_place(context, shared, INTEGER(1));
  neap_close(context);
}

static int count_entries(const char *path) {
  DIR *listing = opendir(path);
  assert_non_null(listing);
  int count = 0;
  while (readdir(listing)) count++;
  closedir(listing);
  return count;
}

static size_t heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

/* The first rounds fill the C library's caches. The least leak would be 32 bytes a round. */
static void a_thousand_contexts_leak_nothing(void **state) {
  (void)state;
  enum { ROUNDS = 1000 };
  for (int i = 0; i < 50; i++) live_briefly();
  int files = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
  size_t before = heap_in_use();
  for (int i = 0; i < ROUNDS; i++) live_briefly();
  assert_true(heap_in_use() < before + (size_t)16 * ROUNDS);
  assert_int_equal(count_entries("/proc/self/fd"), files);
  /* A thread that has been joined may be listed for a moment longer. */
  assert_true(count_entries("/proc/self/task") <= threads + 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(arrays_cross_both_ways),
      cmocka_unit_test(an_array_of_another_context_is_refused),
      cmocka_unit_test(a_sandbox_computes_and_prints),
      cmocka_unit_test(a_host_leaves_out_files_and_programs),
      cmocka_unit_test(options_are_checked),
      cmocka_unit_test(the_end_reports_queued_errors),
      cmocka_unit_test(either_collector_frees_arrays_in_time),
      cmocka_unit_test(dead_handles_do_not_hoard_the_hosts_memory),
      cmocka_unit_test(closing_the_state_makes_its_stores),
      cmocka_unit_test(two_states_run_on_two_threads),
      cmocka_unit_test(a_thousand_contexts_leak_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
