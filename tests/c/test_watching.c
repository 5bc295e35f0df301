/* Interrupts, marks, the profile and the report of what was found. */
#include "hosting.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

static int open_context(void **state) {
  return neap_open(&(neap_options){0}, (neap_context **)state) != NEAP_OK;
}

/* ---- Interrupts ---- */

/* A thread that interrupts after each pause, until it is told to stop. The pauses grow, because a
 * step that is stopped starts again, and on a slow machine would otherwise never end. */
typedef struct heckler {
  neap_context *context;
  long pause; /* in nanoseconds */
  atomic_bool done;
  pthread_t thread;
} heckler;

static void *heckle(void *data) {
  heckler *self = data;
  while (!nanosleep(&(struct timespec){.tv_nsec = self->pause}, NULL) && !self->done) {
    neap_interrupt(self->context);
    self->pause += self->pause / 1024;
  }
  return NULL;
}

static void start_heckling(heckler *self) {
  assert_int_equal(pthread_create(&self->thread, NULL, heckle, self), 0);
}

static void stop_heckling(heckler *self) {
  self->done = true;
  assert_int_equal(pthread_join(self->thread, NULL), 0);
  neap_clear_interrupt(self->context);
}

static void a_request_is_used_up_once(void **state) {
  neap_context *context = *state;
  neap_array *x = count_to(context, 3, NEAP_DEVICE_DEFAULT);
  neap_interrupt(context);
  neap_interrupt(context);
  assert_int_equal(neap_assign(x, 0, NULL, INTEGER(0)), NEAP_ERROR_INTERRUPTED);
  assert_string_equal(neap_message(context), "interrupted");
  assert_false(neap_clear_interrupt(context));
  neap_interrupt(context);
  assert_true(neap_clear_interrupt(context));
  assert_holds(x, 1, 2, 3);
}

static int interruptions;
#define RETRY(call)                                                                                \
  for (neap_status status; (status = (call)); interruptions++)                                     \
  assert_int_equal(status, NEAP_ERROR_INTERRUPTED)

/* Each turn has two steps and a value between them, so that a run can stop inside one. */
static void take_turn(neap_context *context, const neap_array *x, int turn) {
  neap_array *top = NULL, *sum = NULL, *next = NULL;
  RETRY(neap_reduce(NEAP_MAX, x, NULL, NEAP_DTYPE_DEFAULT, &top));
  RETRY(neap_apply(context, neap_op_named("add"), (neap_value[]){ARRAY(x), ARRAY(top)}, &sum));
  RETRY(neap_apply(context, neap_op_named("bitwise_xor"), (neap_value[]){ARRAY(sum), INTEGER(turn)},
                   &next));
  RETRY(neap_assign(x, 0, NULL, ARRAY(next)));
  neap_release(top);
  neap_release(sum);
  neap_release(next);
}

static void take_plain_turn(int64_t *x, int length, int turn) {
  int64_t top = x[0];
  for (int i = 1; i < length; i++) top = x[i] > top ? x[i] : top;
  for (int i = 0; i < length; i++) x[i] = (int64_t)((uint64_t)x[i] + (uint64_t)top) ^ turn;
}

static void interrupts_never_change_an_answer(void **state) {
  enum { LONG = 20000, SHORT = 16 };
  static int64_t expected[LONG], found[LONG];
  neap_context *context = *state;
  int length = neap_default_device(context) == NEAP_CPU ? LONG : SHORT, turn = 0;
  neap_array *x = count_to(context, length, NEAP_DEVICE_DEFAULT);
  for (int i = 0; i < length; i++) expected[i] = i + 1;
  heckler other = {.context = context, .pause = 700000};
  start_heckling(&other);
  for (interruptions = 0; interruptions < 50 || turn < 2000; turn++) take_turn(context, x, turn);
  stop_heckling(&other);
  for (int i = 0; i < turn; i++) take_plain_turn(expected, length, i);
  assert_ok(neap_read(x, found));
  assert_memory_equal(found, expected, length * sizeof *found);
}

/* The sum would take days. */
static void one_long_step_stops_and_stays_queued(void **state) {
  neap_context *context = *state;
  neap_array *x = count_to(context, 3, NEAP_CPU), *wide = NULL, *sum = NULL;
  assert_ok(neap_broadcast_to(x, 2, (int64_t[]){(int64_t)1 << 50, 3}, &wide));
  assert_ok(neap_reduce(NEAP_SUM, wide, NULL, NEAP_DTYPE_DEFAULT, &sum));
  add_in_place(context, x, INTEGER(10));
  heckler other = {.context = context, .pause = 20000000};
  start_heckling(&other);
  for (int i = 0; i < 3; i++)
    assert_int_equal(neap_item(sum, &(neap_value){0}), NEAP_ERROR_INTERRUPTED);
  stop_heckling(&other);
  neap_release(sum);
  assert_holds(x, 11, 12, 13);
}

static void a_stopped_step_starts_again(void **state) {
  enum { ROWS = 1 << 25 };
  neap_context *context = *state;
  neap_array *x = count_to(context, 2, NEAP_CPU), *wide = NULL, *sum = NULL;
  assert_ok(neap_broadcast_to(x, 2, (int64_t[]){ROWS, 2}, &wide));
  assert_ok(neap_reduce(NEAP_SUM, wide, NULL, NEAP_DTYPE_DEFAULT, &sum));
  heckler other = {.context = context, .pause = 1000000};
  start_heckling(&other);
  neap_value total = {0};
  (void)neap_item(sum, &total);
  stop_heckling(&other);
  assert_ok(neap_item(sum, &total));
  assert_int_equal(total.integer, (int64_t)3 * ROWS);
}

/* ---- Marks ---- */

static void marks_follow_finished_work(void **state) {
  neap_context *context = *state;
  neap_array *x = count_to(context, 3, NEAP_DEVICE_DEFAULT);
  uint64_t first = neap_mark(context);
  assert_true(neap_finished_mark(context) < first);
  for (int i = 0; i < 3000; i++) add_in_place(context, x, INTEGER(1));
  uint64_t last = neap_mark(context);
  while (neap_finished_mark(context) < first) continue;
  assert_true(neap_finished_mark(context) < last);
  assert_int_equal(neap_get_stats(context).syncs, 0);
  assert_ok(neap_sync(context));
  assert_true(neap_finished_mark(context) >= last);
}

/* ---- Reports ---- */

static bool locate(void *data, const char **file, int *line) {
  *file = "host.c";
  *line = *(int *)data;
  return true;
}

typedef struct counts {
  long launches, syncs, compiles;
} counts;

static counts counts_of(const char *report, const char *row_end) {
  char *at = strstr(report, row_end);
  assert_non_null(at);
  while (at[-1] != '\n') at--;
  at = strchr(at, '%') + 1;
  for (int times = 0; times < 3; times++) assert_true(strtod(at, &at) >= 0);
  counts found;
  found.launches = strtol(at, &at, 10);
  found.syncs = strtol(at, &at, 10);
  found.compiles = strtol(at, &at, 10);
  return found;
}

static void a_profile_counts_by_line(void **state) {
  neap_context *context = *state;
  int line = 1;
  neap_set_host(context, &(neap_host){.data = &line, .locate = locate});
  neap_array *x = count_to(context, 3, NEAP_DEVICE_DEFAULT);
  assert_ok(neap_profile_begin(context));
  assert_int_equal(neap_profile_begin(context), NEAP_ERROR_ARGUMENT);
  neap_stats before = neap_get_stats(context);
  for (int turn = 1; turn <= 20; turn++) {
    line = 7;
    add_in_place(context, x, INTEGER(1));
    line = 8;
    assert_int_equal(element(x, 1), 1 + turn);
  }
  const char *report = NULL;
  assert_ok(neap_profile_end(context, &report));
  counts queued = counts_of(report, "host.c:7\n"), read = counts_of(report, "host.c:8\n");
  assert_int_equal(queued.launches, 20);
  assert_int_equal(queued.syncs, 0);
  assert_int_equal(read.launches, 0);
  assert_int_equal(read.syncs, 20);
  assert_int_equal(counts_of(report, "total\n").compiles,
                   neap_get_stats(context).compiles - before.compiles);
  assert_contains(report, "host.c:8 waits 20 times");
  assert_contains(report, "read them after the loop");
  assert_int_equal(neap_profile_end(context, &report), NEAP_ERROR_ARGUMENT);
}

static void a_rolled_loop_gets_no_advice(void **state) {
  neap_context *context = *state;
  neap_array *x = count_to(context, 3, NEAP_DEVICE_DEFAULT);
  assert_ok(neap_profile_begin(context));
  uint64_t before = neap_get_stats(context).launches;
  for (int turn = 0; turn < 100; turn++) add_in_place(context, x, INTEGER(1));
  const char *report = NULL;
  assert_ok(neap_profile_end(context, &report));
  assert_int_equal(counts_of(report, "total\n").launches,
                   neap_get_stats(context).launches - before);
  assert_null(strstr(report, "waits"));
  assert_holds(x, 101, 102, 103);
}

static void info_says_what_was_found(void **state) {
  neap_context *context = *state;
  const char *text = NULL;
  assert_ok(neap_info(context, &text));
  assert_contains(text, NEAP_VERSION);
  assert_contains(text, "libopenblas");
  bool on_gpu = neap_default_device(context) == NEAP_CUDA;
  assert_contains(text, on_gpu ? "device    cuda" : "device    cpu");
  assert_contains(text, on_gpu ? "compute capability" : "GPU");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_CONTEXT(a_request_is_used_up_once),
      WITH_CONTEXT(interrupts_never_change_an_answer),
      WITH_CONTEXT(one_long_step_stops_and_stays_queued),
      WITH_CONTEXT(a_stopped_step_starts_again),
      WITH_CONTEXT(marks_follow_finished_work),
      WITH_CONTEXT(a_profile_counts_by_line),
      WITH_CONTEXT(a_rolled_loop_gets_no_advice),
      WITH_CONTEXT(info_says_what_was_found),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
