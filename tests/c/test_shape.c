/* The C functions on axes, where they allow what Lua never asks of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "neap.h"

static int open_context(void **state) {
  return (int)neap_open(&(neap_options){.device = "cpu"}, (neap_context **)state);
}

static int close_context(void **state) {
  neap_close(*state);
  return 0;
}

static void assert_holds(const neap_array *x, const int8_t expected[6]) {
  int8_t values[6];
  assert_int_equal(neap_size(x), 6);
  assert_int_equal(neap_read(x, values), NEAP_OK);
  assert_memory_equal(values, expected, sizeof values);
}

static void ramps_and_rolls(void **state) {
  neap_spec spec = {.ndim = 2, .shape = {2, 3}, .dtype = NEAP_INT8};
  neap_array *ramp, *along, *in_order;
  assert_int_equal(neap_ramp(*state, &spec, 1, (int64_t[]){-10, 2}, &ramp), NEAP_OK);
  assert_int_equal(neap_roll(ramp, 1, (int64_t[]){1}, (int64_t[]){-1}, &along), NEAP_OK);
  assert_int_equal(neap_roll(ramp, 2, (int64_t[]){INT64_MAX, INT64_MAX}, NULL, &in_order), NEAP_OK);
  assert_holds(ramp, (int8_t[]){1, 3, 5, -9, -7, -5});
  assert_holds(along, (int8_t[]){5, 1, 3, -5, -9, -7});
  assert_holds(in_order, (int8_t[]){-7, -5, 1, 3, 5, -9});
}

static void a_ramp_must_fit_its_type(void **state) {
  neap_spec spec = {.ndim = 1, .shape = {3}, .dtype = NEAP_INT8};
  neap_array *ramp = NULL;
  assert_int_equal(neap_ramp(*state, &spec, 0, (int64_t[]){100}, &ramp), NEAP_ERROR_ARGUMENT);
  assert_non_null(strstr(neap_message(*state), "200"));
  spec.dtype = NEAP_DTYPE_DEFAULT;
  assert_int_equal(neap_ramp(*state, &spec, 0, (int64_t[]){INT64_MAX}, &ramp), NEAP_ERROR_ARGUMENT);
  assert_null(ramp);
}

static void no_types_have_no_common_type(void **state) {
  (void)state;
  assert_true(neap_result_type(0, NULL) == NEAP_DTYPE_DEFAULT);
  assert_true(neap_result_type(2, (neap_dtype[]){NEAP_INT8, NEAP_DTYPE_DEFAULT}) ==
              NEAP_DTYPE_DEFAULT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ramps_and_rolls),
      cmocka_unit_test(a_ramp_must_fit_its_type),
      cmocka_unit_test(no_types_have_no_common_type),
  };
  return cmocka_run_group_tests(tests, open_context, close_context);
}
