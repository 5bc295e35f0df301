/* What makes the binomial and gamma samplers exact, checked more finely than any sample could. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernels/random/random.h"

/* Test inputs: `which` names the input, and `i` the case. */
static double between(int which, int i, double low, double high) {
  return low + (high - low) * draw_unit_double(1, (uint64_t)which, i);
}

/* Every other mean is small, where the bounds are tightest. */
static binomial_setting setting_for_rejection(int i) {
  double mean = pow(10, between(0, i, 1, i % 2 ? 1.5 : i % 4 ? 4 : 15.6));
  double p = i % 3 ? between(1, i, 0.001, 0.5) : 0.5 * pow(10, between(1, i, -12, 0));
  double n = fmin(ceil(mean / p), BINOMIAL_TRIALS_MAX);
  return (binomial_setting){n, fmax(p, mean / n)};
}

static double offset_of(binomial_setting at, double count) {
  return -fma(at.n, at.p, -count);
}

static void test_log1p_and_exp_anywhere(void **state) {
  (void)state;
  for (int i = 0; i < 100000; i++) {
    double x = -pow(2, between(0, i, i % 2 ? -3 : -70, 0)), y = between(1, i, -760, 709.7);
    assert_true(fabsl(portable_log1p(x) / log1pl(x) - 1) <= 3 * 0x1p-52);
    assert_true(fabsl(portable_exp_anywhere(y) - expl(y)) <= 0x1p-52 * expl(y) + 0x1p-1074);
  }
  assert_true(portable_exp_anywhere(710) == INFINITY && portable_exp_anywhere(-INFINITY) == 0);
  assert_true(portable_exp_anywhere(0) == 1 && isnan(portable_exp_anywhere(NAN)));
}

/* Neighbouring probabilities have a ratio that cancels at no size. */
static void test_binomial_log_weight(void **state) {
  (void)state;
  for (int i = 0; i < 100000; i++) {
    binomial_setting at = setting_for_rejection(i);
    double mean = at.n * at.p;
    double k = floor(fmin(fmax(0, mean + sqrt(mean) * between(2, i, -8, 8)), at.n - 1));
    long double exact = logl((at.n - k) * (long double)at.p / ((k + 1) * (1.0L - at.p)));
    double step = binomial_log_weight(at, k + 1, offset_of(at, k + 1)) -
                  binomial_log_weight(at, k, offset_of(at, k));
    if (!(fabsl(step - exact) < 2e-13)) fail_msg("%.17g of %.17g at %.17g", k, at.n, at.p);
  }
}

/* The highest threshold for v among the u that give `count`: at the outer end, by a quadratic. */
static double highest_threshold(binomial_setting at, double count) {
  poisson_hat hat = binomial_hat_for(at);
  double a = hat.a, b = hat.b, offset = offset_of(at, count);
  double reach = fabs(offset) + 0.5, linear = 2 * a + b / 2 + reach;
  double rest = 0.5 - (linear - sqrt(linear * linear - 2 * b * reach)) / (2 * b);
  return exp(binomial_log_weight(at, count, offset)) * hat.scale * (a / (rest * rest) + b);
}

static void test_binomial_hat_covers(void **state) {
  (void)state;
  for (int i = 0; i < 40000; i++) {
    binomial_setting at = setting_for_rejection(i);
    double mean = at.n * at.p, deviation = sqrt(mean * (1 - at.p));
    int64_t step = 1 + (int64_t)(deviation / 15), last = (int64_t)fmin(mean + 8 * deviation, at.n);
    for (int64_t k = (int64_t)fmax(0, mean - 8 * deviation); k <= last; k += step)
      if (!(highest_threshold(at, (double)k) <= 1))
        fail_msg("%.9g for %lld of %.17g at %.17g", highest_threshold(at, (double)k), (long long)k,
                 at.n, at.p);
  }
}

/* How many levels of v get a verdict of at most `verdict`. */
static uint64_t levels_up_to(int32_t verdict, binomial_setting at, uint64_t u) {
  poisson_hat hat = binomial_hat_for(at);
  binomial_trial trial = binomial_propose(at, hat, u);
  uint64_t levels = 0;
  for (uint64_t step = UNIFORM_LEVELS; step > 0; step /= 2)
    if (levels + step <= UNIFORM_LEVELS &&
        binomial_screen(at, hat, trial, u + levels + step - 1) <= verdict)
      levels += step;
  return levels;
}

static void test_binomial_screen_is_safe(void **state) {
  (void)state;
  for (int i = 0; i < 300000; i++) {
    binomial_setting at = setting_for_rejection(i);
    uint64_t u = philox_first(2, 0, i);
    if (i % 5 == 0) u = (u >> i / 5 % 64) ^ (u & 1 ? UINT64_MAX : 0); /* far tails */
    u &= ~(uint64_t)(UNIFORM_LEVELS - 1);
    uint64_t accepted = levels_up_to(TRIAL_ACCEPTED, at, u),
             kept = levels_up_to(TRIAL_UNSURE, at, u);
    if (accepted > 0) assert_true(binomial_accepts(at, u + accepted - 1, UINT64_MAX));
    if (kept < UNIFORM_LEVELS) assert_false(binomial_accepts(at, u + kept, 0));
  }
}

static void test_binomial_inversion_ends(void **state) {
  (void)state;
  for (int i = 0; i < 300000; i++) {
    double n = floor(pow(10, between(0, i, 0, i % 2 ? 2 : 15.9)));
    binomial_setting at = {n, fmin(0.5, between(1, i, i % 3 ? 9 : 0, 10) / n)};
    poisson_search search = binomial_search_start(at, UINT64_MAX);
    for (int k = 1; k <= fmin(n, 50); k++)
      search = binomial_search_step(search, n, binomial_odds(at), k);
    assert_true(search.excess < 0);
    assert_true(binomial_invert(at, 0) == 0);
  }
}

/* By the series, where the definition would cancel. */
static long double exact_rest(long double t) {
  if (fabsl(t) > 0.5) return log1pl(t) - t + t * t / 2 - t * t * t / 3;
  long double sum = 0;
  for (int power = 70; power >= 4; power--) sum = 1.0L / power - t * sum;
  return -sum * t * t * t * t;
}

static void test_gamma_accepts_with_the_right_chance(void **state) {
  (void)state;
  for (int i = 0; i < 200000; i++) {
    double d = gamma_centre(pow(10, between(0, i, -1, i % 2 ? 1 : 300)));
    double t = gamma_step(d, between(1, i, -9.5, 9.5));
    uint64_t level = philox_first(3, 0, i);
    if (gamma_plainly_accepts(d, t, level)) assert_true(gamma_accepts(d, t, level, UINT64_MAX));
    if (t <= -1) continue;
    long double exact = 3 * exact_rest(t) * d;
    assert_true(fabsl(gamma_log_chance(d, t) - exact) <= 1e-13 * (1 + fabsl(exact)));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_log1p_and_exp_anywhere),
      cmocka_unit_test(test_binomial_log_weight),
      cmocka_unit_test(test_binomial_hat_covers),
      cmocka_unit_test(test_binomial_screen_is_safe),
      cmocka_unit_test(test_binomial_inversion_ends),
      cmocka_unit_test(test_gamma_accepts_with_the_right_chance),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
