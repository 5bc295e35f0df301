/* The C API as a host sees it, on the device that NEAP_DEVICE names. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "neap.h"

#define LENGTH 4
#define ARRAY(x) ((neap_value){NEAP_ARRAY, .array = (x)})
#define INTEGER(n) ((neap_value){NEAP_INTEGER, .integer = (n)})
#define assert_ok(call) assert_int_equal(call, NEAP_OK)

static const int64_t start[LENGTH] = {3, 1, 4, 2};
static const neap_spec vector = {1, {LENGTH}, NEAP_INT64, NEAP_DEVICE_DEFAULT};

static void assert_contains(const char *text, const char *words) {
  if (!strstr(text, words)) fail_msg("\"%s\" is not in \"%s\"", words, text);
}

static void assert_holds(const neap_array *x, const int64_t *expected) {
  int64_t found[LENGTH];
  assert_ok(neap_read(x, found));
  assert_memory_equal(found, expected, sizeof found);
}

static neap_array *new_vector(neap_context *context, const int64_t *values) {
  neap_array *x = NULL;
  assert_ok(neap_from_data(context, &vector, values, &x));
  return x;
}

static int open_context(void **state) {
  return neap_open(&(neap_options){0}, (neap_context **)state) != NEAP_OK;
}

/* Closing frees the arrays that a test has not released. */
static int close_context(void **state) {
  neap_close(*state);
  return 0;
}

/* x = (x + max(x)) ^ turn, in place, for each turn. */
static neap_status stir(neap_context *context, const neap_array *x, int turns) {
  const neap_op *add = neap_op_named("add"), *flip = neap_op_named("bitwise_xor");
  neap_status status = NEAP_OK;
  for (int turn = 0; turn < turns && !status; turn++) {
    neap_array *top = NULL, *sum = NULL, *next = NULL;
    status = neap_reduce(NEAP_MAX, x, NULL, NEAP_DTYPE_DEFAULT, &top);
    if (!status) status = neap_apply(context, add, (neap_value[]){ARRAY(x), ARRAY(top)}, &sum);
    if (!status)
      status = neap_apply(context, flip, (neap_value[]){ARRAY(sum), INTEGER(turn)}, &next);
    if (!status) status = neap_assign(x, 0, NULL, ARRAY(next));
    neap_release(top);
    neap_release(sum);
    neap_release(next);
  }
  return status;
}

static void stir_plainly(int64_t *x, int turns) {
  memcpy(x, start, sizeof start);
  for (int turn = 0; turn < turns; turn++) {
    int64_t top = x[0];
    for (int i = 1; i < LENGTH; i++) top = x[i] > top ? x[i] : top;
    for (int i = 0; i < LENGTH; i++) x[i] = (int64_t)((uint64_t)x[i] + (uint64_t)top) ^ turn;
  }
}

static void a_c_loop_rolls(void **state) {
  neap_context *context = *state;
  neap_array *x = new_vector(context, start);
  int64_t expected[LENGTH];
  stir_plainly(expected, 1000);
  assert_ok(neap_sync(context));
  neap_stats before = neap_get_stats(context);
  assert_ok(stir(context, x, 1000));
  assert_holds(x, expected);
  neap_stats after = neap_get_stats(context);
  assert_in_range(after.launches - before.launches, 1, 8);
  assert_in_range(after.syncs - before.syncs, 0, 1);
}

static bool locate(void *line, const char **file, int *out) {
  *file = "host.c";
  *out = *(int *)line;
  return true;
}

static void a_c_loop_is_explained(void **state) {
  neap_context *context = *state;
  neap_array *x = new_vector(context, start);
  const char *text = NULL;
  assert_int_equal(neap_explain_end(context, &text), NEAP_ERROR_ARGUMENT);
  assert_ok(neap_explain_begin(context));
  assert_ok(stir(context, x, 50));
  assert_ok(neap_when_begin(context, INTEGER(1)));
  assert_int_equal(neap_explain_end(context, &text), NEAP_ERROR_ARGUMENT);
  assert_null(text);
  assert_ok(neap_when_end(context));
  assert_ok(neap_explain_end(context, &text));
  assert_ptr_equal(strstr(text, "a loop of 50 iterations, in 1 launch"), strstr(text, "\n\n") + 2);
  assert_contains(text, "\n  add, bitwise_xor, set over {4}");
}

static void a_refused_call_changes_nothing(void **state) {
  neap_context *context = *state;
  neap_array *x = new_vector(context, start), *out = x;
  assert_int_equal(neap_reshape(x, 1, (int64_t[]){7}, &out), NEAP_ERROR_ARGUMENT);
  assert_contains(neap_message(context), "reshape");
  assert_contains(neap_message(context), "7");
  assert_ptr_equal(out, x);
  assert_int_equal(neap_set(x, (int64_t[]){0}, INTEGER(9)), NEAP_ERROR_ARGUMENT);
  assert_contains(neap_message(context), "from 1");
  assert_int_equal(neap_when_end(context), NEAP_ERROR_ARGUMENT);
  assert_null(neap_op_named("no_such_operation"));
  assert_holds(x, start);
}

static void bad_data_is_reported_with_its_line(void **state) {
  neap_context *context = *state;
  int line = 41;
  neap_set_host(context, &(neap_host){.data = &line, .locate = locate});
  neap_array *x = new_vector(context, start), *picked = NULL;
  assert_ok(neap_gather(x, new_vector(context, (int64_t[]){2, 99, 1, -1}), 1, 1, &picked));
  line++;
  assert_int_equal(neap_sync(context), NEAP_ERROR_DATA);
  assert_contains(neap_message(context), "host.c:41:");
  assert_contains(neap_message(context), "99");
  assert_ok(neap_sync(context));
  assert_int_equal(neap_read(picked, (int64_t[4]){0}), NEAP_ERROR_DATA);
  assert_int_equal(neap_get(picked, &(int64_t){1}, &(neap_value){0}), NEAP_ERROR_DATA);
  assert_int_equal(neap_data(picked, NULL, &(void *){NULL}), NEAP_ERROR_DATA);
  assert_contains(neap_message(context), "host.c:41:");
  assert_holds(x, start);
}

static void a_context_outlives_running_out_of_memory(void **state) {
  (void)state;
  neap_context *context = NULL;
  assert_ok(neap_open(&(neap_options){.memory_limit = "8M"}, &context));
  neap_array *x = new_vector(context, start), *large = NULL;
  neap_spec spec = {1, {1 << 24}, NEAP_INT64, NEAP_DEVICE_DEFAULT};
  neap_status status = neap_full(context, &spec, INTEGER(1), &large);
  assert_int_equal(status ? status : neap_sync(context), NEAP_ERROR_MEMORY);
  assert_contains(neap_message(context), "memory");
  assert_int_equal(neap_nbytes(large), 128 << 20);
  assert_int_equal(neap_refuse_bytes(x, 0x1p64), NEAP_ERROR_MEMORY);
  assert_contains(neap_message(context), "18446744073709551616 bytes were asked for");
  assert_contains(neap_message(context), "are free under the memory limit");
  neap_release(large);
  assert_holds(x, start);
  neap_close(context);
}

static void bad_options_leave_a_message(void **state) {
  (void)state;
  neap_context *context = NULL;
  assert_int_equal(neap_open(&(neap_options){.device = "abacus"}, &context), NEAP_ERROR_ARGUMENT);
  assert_contains(neap_message(context), "abacus");
  neap_close(context);
}

static void two_contexts_share_nothing(void **state) {
  neap_context *first = *state, *second = NULL;
  assert_ok(neap_open(&(neap_options){0}, &second));
  neap_array *x = new_vector(first, start), *y = new_vector(second, start), *out = NULL;
  assert_int_equal(
      neap_apply(first, neap_op_named("add"), (neap_value[]){ARRAY(x), ARRAY(y)}, &out),
      NEAP_ERROR_ARGUMENT);
  assert_contains(neap_message(first), "context");
  assert_int_equal(neap_assign(x, 0, NULL, ARRAY(y)), NEAP_ERROR_ARGUMENT);
  assert_string_equal(neap_message(second), "");
  assert_ok(stir(first, x, 50));
  assert_ok(stir(second, y, 50));
  assert_int_equal(neap_get_stats(second).launches, 0);
  neap_close(second);
  int64_t expected[LENGTH];
  stir_plainly(expected, 50);
  assert_holds(x, expected);
}

typedef struct worker {
  pthread_t thread;
  int turns;
  neap_status status;
  int64_t found[LENGTH];
} worker;

/* cmocka's assertions belong to the main thread. */
static void *work(void *data) {
  worker *self = data;
  neap_context *context = NULL;
  neap_array *x = NULL;
  self->status = neap_open(&(neap_options){0}, &context);
  if (!self->status) self->status = neap_from_data(context, &vector, start, &x);
  if (!self->status) self->status = stir(context, x, self->turns);
  if (!self->status) self->status = neap_read(x, self->found);
  if (context) neap_close(context);
  return NULL;
}

static void two_contexts_run_on_two_threads(void **state) {
  (void)state;
  worker workers[] = {{.turns = 700}, {.turns = 900}};
  for (int i = 0; i < 2; i++)
    assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  for (int i = 0; i < 2; i++) assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
  for (int i = 0; i < 2; i++) {
    int64_t expected[LENGTH];
    stir_plainly(expected, workers[i].turns);
    assert_ok(workers[i].status);
    assert_memory_equal(workers[i].found, expected, sizeof expected);
  }
}

static void a_misspelt_operation_is_refused(void **state) {
  neap_array *sum = NULL;
  const neap_value terms[] = {neap_boolean_value(true), neap_integer_value(2)};
  assert_int_equal(neap_apply(*state, neap_op_named("plus"), terms, &sum), NEAP_ERROR_ARGUMENT);
  assert_contains(neap_message(*state), "no such operation");
  assert_null(sum);
  neap_value value;
  assert_ok(neap_apply(*state, neap_op_named("add"), terms, &sum));
  assert_ok(neap_item(sum, &value));
  assert_int_equal(value.integer, 3);
}

#define WITH_CONTEXT(test) cmocka_unit_test_setup_teardown(test, open_context, close_context)

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_CONTEXT(a_c_loop_rolls),
      WITH_CONTEXT(a_c_loop_is_explained),
      WITH_CONTEXT(a_refused_call_changes_nothing),
      WITH_CONTEXT(a_misspelt_operation_is_refused),
      WITH_CONTEXT(bad_data_is_reported_with_its_line),
      cmocka_unit_test(a_context_outlives_running_out_of_memory),
      cmocka_unit_test(bad_options_leave_a_message),
      WITH_CONTEXT(two_contexts_share_nothing),
      cmocka_unit_test(two_contexts_run_on_two_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
