/* When the binding runs Lua's collector, given made-up sizes and durations. */
#include "bind/garbage_policy.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)
#define MILLISECOND ((int64_t)1000000)

/* A young collection that frees nothing, after the heap has changed by `growth`. */
static void step(garbage_policy *policy, int64_t growth, int64_t nanoseconds) {
  int64_t heap = policy->heap + growth;
  garbage_note_step(policy, (garbage_step){heap, heap, nanoseconds, false});
}

static garbage_policy with_heap(int64_t heap) {
  garbage_policy policy = {0};
  step(&policy, heap, 0);
  return policy;
}

static void assert_waits_for(garbage_policy policy, size_t bytes) {
  assert_true(garbage_young_pays(&policy, bytes));
  if (bytes > 0) assert_false(garbage_young_pays(&policy, bytes - 1));
}

/* The fewest bytes in use at which a full collection is made. */
static void assert_full_from(const garbage_policy *policy, int64_t heap, size_t bytes) {
  assert_true(garbage_full_pays(policy, heap, bytes));
  assert_false(garbage_full_pays(policy, heap, bytes - 1));
}

static size_t worth_a_full_collection(int64_t heap) {
  return 16 * (heap + 1);
}

/* 0 if no collection is due in a thousand. */
static int batches_until_due(garbage_policy *policy) {
  for (int count = 1; count <= 1000; count++)
    if (garbage_young_is_due(policy, policy->heap)) return count;
  return 0;
}

static void handles_in_a_small_heap_are_left_to_lua(void **state) {
  (void)state;
  garbage_policy policy = with_heap(4 * MIB);
  assert_int_equal(batches_until_due(&policy), 0);
}

static void handles_in_a_large_heap_are_collected_in_proportion_to_it(void **state) {
  (void)state;
  garbage_policy policy = with_heap(4 * MIB + 1);
  assert_int_equal(batches_until_due(&policy), 5);
  assert_int_equal(batches_until_due(&policy), 5);
  policy = with_heap(100 * MIB);
  assert_false(garbage_young_is_due(&policy, policy.heap));
  step(&policy, 0, 0); /* starts the count again */
  assert_int_equal(batches_until_due(&policy), 101);
}

static void handles_count_towards_a_wait(void **state) {
  (void)state;
  garbage_policy policy = with_heap(8 * MIB);
  for (int i = 0; i < 48; i++) step(&policy, 64 * KIB, 0);
  assert_int_equal(batches_until_due(&policy), 3 * 12); /* 3 MiB of growth, in a heap of 11 */
}

static void a_growing_log_delays_collections_by_its_size(void **state) {
  (void)state;
  garbage_policy policy = with_heap(MIB);
  for (int i = 0; i < 10; i++) step(&policy, 64 * KIB, 0);
  assert_waits_for(policy, 640 * KIB);
  assert_false(garbage_young_pays(&policy, 600 * KIB));
  assert_waits_for(policy, 40 * KIB);
  step(&policy, 0, 0);
  assert_waits_for(policy, 0);
  step(&policy, 160 * KIB, 0); /* a quarter more is still gradual */
  assert_waits_for(policy, 800 * KIB);
}

static void a_leap_in_the_heap_is_no_log(void **state) {
  (void)state;
  garbage_policy policy = with_heap(MIB);
  step(&policy, 64 * KIB + 1, 0);
  assert_waits_for(policy, 0);
  for (int i = 0; i < 10; i++) step(&policy, 64 * KIB, 0);
  step(&policy, 160 * KIB + 1, 0);
  assert_waits_for(policy, 640 * KIB);
}

static void a_log_that_is_dropped_is_forgotten(void **state) {
  (void)state;
  garbage_policy policy = with_heap(MIB);
  for (int i = 0; i < 10; i++) step(&policy, 64 * KIB, 0);
  step(&policy, -MIB, 0);
  assert_waits_for(policy, 0);
  step(&policy, KIB, 0);
  assert_waits_for(policy, KIB);
}

static void four_slow_steps_in_a_row_show_a_huge_table(void **state) {
  (void)state;
  garbage_policy policy = with_heap(64 * MIB);
  for (int i = 0; i < 3; i++) step(&policy, KIB, 2 * MILLISECOND);
  step(&policy, KIB, MILLISECOND); /* too quick to have walked the heap */
  for (int i = 0; i < 3; i++) step(&policy, KIB, 2 * MILLISECOND);
  assert_waits_for(policy, 7 * KIB);
  step(&policy, KIB, 2 * MILLISECOND);
  assert_waits_for(policy, 64 * MIB + 8 * KIB);
}

static void slow_steps_with_another_cause_show_nothing(void **state) {
  (void)state;
  garbage_policy small = with_heap(MIB), steady = with_heap(64 * MIB), busy = steady;
  for (int i = 0; i < 4; i++) {
    step(&small, KIB, 2 * MILLISECOND);
    step(&steady, 0, 2 * MILLISECOND);
    garbage_note_step(&busy,
                      (garbage_step){busy.heap + MIB, busy.heap + KIB, 2 * MILLISECOND, false});
  }
  assert_waits_for(small, 4 * KIB);
  assert_waits_for(steady, 0);
  assert_waits_for(busy, 4 * KIB);
}

static void an_incremental_step_costs_a_whole_large_heap(void **state) {
  (void)state;
  garbage_policy policy = with_heap(64 * MIB);
  garbage_note_step(&policy, (garbage_step){64 * MIB, 64 * MIB, 0, .was_incremental = true});
  assert_waits_for(policy, 64 * MIB);
  assert_true(garbage_young_pays(&policy, SIZE_MAX)); /* memory has run out */
  garbage_note_step(&policy, (garbage_step){64 * MIB, 4 * MIB, 0, .was_incremental = true});
  assert_waits_for(policy, 0);
}

static void memory_may_double_between_full_collections(void **state) {
  (void)state;
  garbage_policy policy = {0};
  assert_full_from(&policy, MIB, worth_a_full_collection(MIB));
  garbage_note_full(&policy, GIB);
  assert_full_from(&policy, 8 * MIB, 2 * GIB + worth_a_full_collection(8 * MIB));
}

static void what_young_collections_miss_adds_up_to_a_full_one(void **state) {
  (void)state;
  garbage_policy policy = {0};
  garbage_note_yield(&policy, (garbage_yield){.bytes_at_stake = MIB, .bytes_released = 8 * MIB});
  garbage_note_yield(&policy,
                     (garbage_yield){.bytes_at_stake = 9 * MIB, .bytes_released = 8 * MIB});
  assert_full_from(&policy, MIB, worth_a_full_collection(MIB));
  garbage_yield half = {.bytes_at_stake = 16 * MIB, .bytes_released = 8 * MIB};
  for (int i = 0; i < 2; i++) garbage_note_yield(&policy, half);
  assert_full_from(&policy, MIB, worth_a_full_collection(MIB) - 14 * MIB);
  garbage_note_yield(&policy, half);
  assert_true(garbage_full_pays(&policy, MIB, 0));
  garbage_note_full(&policy, 0);
  assert_full_from(&policy, MIB, worth_a_full_collection(MIB));
}

static void three_full_collections_in_a_row_call_for_a_witness(void **state) {
  (void)state;
  garbage_policy policy = {0};
  for (int i = 0; i < 3; i++) {
    assert_false(garbage_wants_witness(&policy));
    garbage_note_full(&policy, 0);
  }
  assert_true(garbage_wants_witness(&policy));
  garbage_note_young_sufficed(&policy);
  garbage_note_full(&policy, 0);
  assert_false(garbage_wants_witness(&policy));
}

static void a_finalized_witness_shows_that_results_are_live(void **state) {
  (void)state;
  garbage_policy policy = {0};
  garbage_yield yield = {.bytes_at_stake = 2 * GIB, .bytes_in_use = GIB, .finalized_witness = true};
  garbage_note_yield(&policy, yield);
  assert_full_from(&policy, MIB, 2 * GIB + worth_a_full_collection(MIB));
  yield.bytes_in_use = MIB; /* only a full collection lowers the estimate */
  garbage_note_yield(&policy, yield);
  assert_full_from(&policy, MIB, 2 * GIB + worth_a_full_collection(MIB));
  yield.bytes_at_stake++; /* too much to take on trust */
  garbage_note_yield(&policy, yield);
  assert_true(garbage_full_pays(&policy, MIB, 0));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(handles_in_a_small_heap_are_left_to_lua),
      cmocka_unit_test(handles_in_a_large_heap_are_collected_in_proportion_to_it),
      cmocka_unit_test(handles_count_towards_a_wait),
      cmocka_unit_test(a_growing_log_delays_collections_by_its_size),
      cmocka_unit_test(a_leap_in_the_heap_is_no_log),
      cmocka_unit_test(a_log_that_is_dropped_is_forgotten),
      cmocka_unit_test(four_slow_steps_in_a_row_show_a_huge_table),
      cmocka_unit_test(slow_steps_with_another_cause_show_nothing),
      cmocka_unit_test(an_incremental_step_costs_a_whole_large_heap),
      cmocka_unit_test(memory_may_double_between_full_collections),
      cmocka_unit_test(what_young_collections_miss_adds_up_to_a_full_one),
      cmocka_unit_test(three_full_collections_in_a_row_call_for_a_witness),
      cmocka_unit_test(a_finalized_witness_shows_that_results_are_live)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
