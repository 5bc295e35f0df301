/* Random numbers as a host written in C uses them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "neap.h"

enum { LENGTH = 100003 };

static neap_context *open_cpu(int threads) {
  neap_context *context = NULL;
  assert_int_equal(neap_open(&(neap_options){.device = "cpu", .threads = threads}, &context),
                   NEAP_OK);
  return context;
}

static void read_and_release(neap_array *x, void *data) {
  assert_int_equal(neap_read(x, data), NEAP_OK);
  neap_release(x);
}

static void draw_with_threads(int threads, int distribution, double *out) {
  neap_context *context = open_cpu(threads);
  neap_value parameters[] = {{NEAP_REAL, .real = 90}, {NEAP_REAL, .real = 0.3}};
  neap_spec spec = {1, {LENGTH}, NEAP_FLOAT64, NEAP_CPU};
  neap_array *x = NULL;
  assert_int_equal(neap_draw(context, &(neap_generator){7, 0}, distribution, parameters, &spec, &x),
                   NEAP_OK);
  read_and_release(x, out);
  neap_close(context);
}

static void test_threads_do_not_change_the_bits(void **state) {
  (void)state;
  static double alone[LENGTH], together[LENGTH];
  const int distributions[] = {NEAP_GAMMA, NEAP_BETA, NEAP_BINOMIAL, NEAP_LOGNORMAL};
  for (int i = 0; i < 4; i++) {
    draw_with_threads(1, distributions[i], alone);
    draw_with_threads(3, distributions[i], together);
    assert_memory_equal(alone, together, sizeof alone);
    assert_true(alone[LENGTH - 1] > 0);
  }
}

static void test_a_restored_state_repeats_an_order(void **state) {
  (void)state;
  neap_context *context = open_cpu(1);
  neap_generator generator = {UINT64_MAX, UINT64_MAX - 1};
  char saved[NEAP_GENERATOR_STATE_SIZE];
  neap_generator_get_state(&generator, saved);
  neap_array *order = NULL, *x = NULL;
  assert_int_equal(neap_permutation(context, &generator, &(neap_population){.count = 8}, &order),
                   NEAP_OK);
  assert_int_equal(neap_generator_set_state(context, &generator, saved, strlen(saved) - 1),
                   NEAP_ERROR_ARGUMENT);
  assert_int_equal(generator.draws, UINT64_MAX);
  assert_int_equal(neap_generator_set_state(context, &generator, saved, strlen(saved)), NEAP_OK);
  int64_t shuffled[] = {1, 2, 3, 4, 5, 6, 7, 8}, permuted[8];
  assert_int_equal(
      neap_from_data(context, &(neap_spec){1, {8}, NEAP_INT64, NEAP_CPU}, shuffled, &x), NEAP_OK);
  assert_int_equal(neap_shuffle(&generator, x, 1), NEAP_OK);
  read_and_release(order, permuted);
  read_and_release(x, shuffled);
  assert_memory_equal(shuffled, permuted, sizeof permuted);
  neap_close(context);
}

static void test_a_choice_of_no_axes(void **state) {
  (void)state;
  neap_context *context = open_cpu(1);
  neap_array *p = NULL, *pick = NULL;
  assert_int_equal(neap_from_data(context, &(neap_spec){1, {3}, NEAP_FLOAT64, NEAP_CPU},
                                  (double[]){0, 1, 0}, &p),
                   NEAP_OK);
  assert_int_equal(neap_choice(context, neap_default_generator(context),
                               &(neap_population){.count = 3}, 0, NULL, true, p, &pick),
                   NEAP_OK);
  int64_t picked = 0;
  read_and_release(pick, &picked);
  assert_int_equal(picked, 2);
  neap_release(p);
  neap_close(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_threads_do_not_change_the_bits),
      cmocka_unit_test(test_a_restored_state_repeats_an_order),
      cmocka_unit_test(test_a_choice_of_no_axes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
