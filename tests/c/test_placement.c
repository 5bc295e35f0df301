/* Which GPU a context takes. It needs the stand-in, which can pretend to be three. */
#include "hosting.h"

static neap_context *open_among_three(const char *device) {
  if (!getenv("NEAP_TEST_STANDIN")) skip();
  assert_int_equal(setenv("CUDA_VISIBLE_DEVICES", "0,1,2", true), 0);
  neap_context *context = NULL;
  assert_ok(neap_open(&(neap_options){.device = device}, &context));
  return context;
}

static void assert_works_on(neap_context *context, const char *gpu) {
  assert_int_equal(element(count_to(context, 5, NEAP_CUDA), 5), 5);
  const char *text = NULL;
  assert_ok(neap_info(context, &text));
  assert_contains(text, gpu);
}

static void test_a_turn_goes_round_the_gpus(void **state) {
  static const char *const devices[] = {"auto", "cuda"}; /* the second has opened cuda:0 */
  (void)state;
  for (int i = 0; i < COUNT(devices); i++) {
    neap_context *context = open_among_three(devices[i]);
    assert_ok(neap_choose_gpu(context, 5));
    assert_works_on(context, "cuda:2");
    neap_close(context);
  }
}

static void test_a_named_gpu_stays(void **state) {
  (void)state;
  neap_context *context = open_among_three("cuda:0");
  assert_ok(neap_choose_gpu(context, 1));
  assert_works_on(context, "cuda:0");
  neap_close(context);
}

static void test_work_is_never_moved(void **state) {
  (void)state;
  neap_context *context = open_among_three("cuda");
  assert_works_on(context, "cuda:0");
  assert_ok(neap_choose_gpu(context, 3));
  assert_int_equal(neap_choose_gpu(context, 1), NEAP_ERROR_ARGUMENT);
  assert_contains(neap_message(context), "is to have cuda:1, but began its work on cuda:0");
  assert_works_on(context, "cuda:0");
  neap_close(context);
}

static void test_the_cpu_takes_any_turn_but_a_negative_one(void **state) {
  (void)state;
  neap_context *context = NULL;
  assert_ok(neap_open(&(neap_options){.device = "cpu"}, &context));
  assert_int_equal(neap_choose_gpu(context, -1), NEAP_ERROR_ARGUMENT);
  assert_ok(neap_choose_gpu(context, 7));
  assert_int_equal(neap_default_device(context), NEAP_CPU);
  neap_close(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_a_turn_goes_round_the_gpus), cmocka_unit_test(test_a_named_gpu_stays),
      cmocka_unit_test(test_work_is_never_moved),
      cmocka_unit_test(test_the_cpu_takes_any_turn_but_a_negative_one)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
