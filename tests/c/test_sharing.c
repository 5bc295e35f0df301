/* Arrays over the host's memory, pointers to neap's, and DLPack. */
#include "host/dlpack.h"
#include "hosting.h"
#include <pthread.h>

static int open_context(void **state) {
  return neap_open(&(neap_options){0}, (neap_context **)state) != NEAP_OK;
}

static void count_release(void *count) {
  ++*(int *)count;
}

static neap_status try_wrap(neap_context *context, int64_t *data, int64_t length, int64_t stride,
                            neap_wrap_options options, neap_array **out) {
  options.strides = &stride;
  return neap_wrap(context, &(neap_spec){1, {length}, NEAP_INT64, NEAP_CPU}, data, &options, out);
}

static neap_array *wrap(neap_context *context, int64_t *data, int64_t length, int64_t stride) {
  neap_array *x = NULL;
  assert_ok(try_wrap(context, data, length, stride, (neap_wrap_options){0}, &x));
  return x;
}

#define assert_memory(data, ...)                                                                   \
  assert_memory_equal(data, ((int64_t[]){__VA_ARGS__}), sizeof((int64_t[]){__VA_ARGS__}))

static void assert_refused(neap_context *context, neap_status status, const char *words) {
  assert_int_equal(status, NEAP_ERROR_ARGUMENT);
  assert_contains(neap_message(context), words);
}

/* ---- Wrapping ---- */

static void strides_pick_the_elements(void **state) {
  neap_context *context = *state;
  static int64_t data[] = {1, 2, 3, 4, 5, 6, 7, 8};
  neap_array *x = NULL, *moved = NULL;
  assert_ok(neap_wrap(context, &(neap_spec){2, {3, 2}, NEAP_INT64, NEAP_CPU}, &data[4],
                      &(neap_wrap_options){.strides = (int64_t[]){1, -4}}, &x));
  assert_int_equal(neap_get_stats(context).bytes_in_use, 0);
  assert_ok(neap_to(x, NEAP_DEVICE_DEFAULT, &moved));
  add_in_place(context, x, INTEGER(10));
  assert_holds(moved, 5, 1, 6, 2, 7, 3);
  assert_ok(neap_sync(context));
  assert_memory(data, 11, 12, 13, 4, 15, 16, 17, 8);
}

static void the_host_takes_turns_with_element_reads(void **state) {
  neap_context *context = *state;
  static int64_t data[] = {0, 0};
  neap_array *x = wrap(context, data, 2, 1);
  for (int64_t turn = 1; turn <= 3; turn++) {
    data[0] = 100 * turn;
    neap_array *before = apply(context, "add", ARRAY(x), INTEGER(0));
    add_in_place(context, x, INTEGER(1));
    assert_int_equal(element(x, 1), 100 * turn + 1);
    assert_ok(neap_set(x, &(int64_t){2}, INTEGER(turn)));
    assert_ok(neap_sync(context));
    assert_memory(data, 100 * turn + 1, turn);
    data[0] = -1;
    assert_int_equal(element(before, 1), 100 * turn);
    /* Work on other arrays has run unchecked, so this read goes through the element cache. */
    for (int i = 0; i < 600; i++) add_in_place(context, before, INTEGER(1));
    assert_int_equal(element(x, 1), -1);
    assert_ok(neap_sync(context));
  }
}

typedef struct witness {
  int64_t data[20], seen[20];
  int releases;
} witness;

static void note_release(void *owner) {
  witness *self = owner;
  memcpy(self->seen, self->data, sizeof self->seen);
  self->releases++;
}

static neap_array *wrap_witness(neap_context *context, witness *self) {
  neap_array *x = NULL;
  assert_ok(try_wrap(context, self->data, COUNT(self->data), 1,
                     (neap_wrap_options){.release = note_release, .owner = self}, &x));
  return x;
}

static void stores_outlive_the_last_handle(void **state) {
  neap_context *context = *state;
  for (int64_t writes = 0; writes <= 18; writes += 6) {
    witness memory = {0};
    neap_array *x = wrap_witness(context, &memory);
    add_in_place(context, x, INTEGER(7));
    for (int64_t i = 1; i <= writes; i++) assert_ok(neap_set(x, &i, INTEGER(-i)));
    neap_release(x);
    assert_int_equal(memory.releases, 0);
    assert_ok(neap_sync(context));
    assert_int_equal(memory.releases, 1);
    for (int i = 0; i < COUNT(memory.seen); i++)
      assert_int_equal(memory.seen[i], i < writes ? -i - 1 : 7);
  }
}

static void release_waits_for_readers_and_views(void **state) {
  neap_context *context = *state;
  witness memory = {.data = {5}};
  neap_array *x = wrap_witness(context, &memory), *view = NULL;
  neap_array *twice = apply(context, "add", ARRAY(x), ARRAY(x));
  assert_ok(neap_transpose(x, 0, NULL, &view));
  neap_release(x);
  assert_int_equal(element(twice, 1), 10);
  assert_int_equal(memory.releases, 0);
  neap_release(view);
  assert_int_equal(memory.releases, 1);
}

static void closing_makes_the_stores_and_releases(void **state) {
  witness memory = {0};
  add_in_place(*state, wrap_witness(*state, &memory), INTEGER(3));
  neap_close(*state);
  *state = NULL;
  assert_int_equal(memory.releases, 1);
  assert_int_equal(memory.seen[19], 3);
}

static void overlapping_wraps_are_views(void **state) {
  enum { LENGTH = 50000 };
  static int64_t data[LENGTH + 1];
  neap_context *context = *state;
  for (int i = 0; i <= LENGTH; i++) data[i] = i;
  neap_array *low = wrap(context, data, LENGTH, 1), *high = wrap(context, data + 1, LENGTH, 1);
  neap_array *old = apply(context, "add", ARRAY(high), INTEGER(0));
  assert_ok(neap_assign(high, 0, NULL, ARRAY(low)));
  assert_int_equal(element(low, 3), 1);
  assert_ok(neap_set(high, &(int64_t){2}, INTEGER(1)));
  assert_int_equal(element(high, LENGTH), LENGTH - 1);
  assert_int_equal(element(old, 2), 2);
  assert_ok(neap_sync(context));
  for (int i = 1; i <= LENGTH; i++) assert_int_equal(data[i], i - 1);
}

static void fields_of_structs_are_separate_arrays(void **state) {
  neap_context *context = *state;
  static struct {
    int64_t id;
    double mass;
  } items[] = {{1, 0.5}, {2, 1.5}, {3, 2.5}};
  neap_array *masses = NULL;
  assert_ok(neap_wrap(context, &(neap_spec){1, {3}, NEAP_FLOAT64, NEAP_CPU}, &items->mass,
                      &(neap_wrap_options){.strides = &(int64_t){2}}, &masses));
  neap_array *ids = wrap(context, &items->id, 3, 2);
  add_in_place(context, masses, ARRAY(ids));
  add_in_place(context, ids, INTEGER(10));
  assert_ok(neap_sync(context));
  assert_true(items[2].mass == 5.5 && items[2].id == 13);
}

static void an_overlap_that_is_no_view_is_refused(void **state) {
  neap_context *context = *state;
  static int64_t data[] = {1, 2, 3, 4};
  const neap_spec bytes = {1, {8}, NEAP_UINT8, NEAP_CPU};
  int releases = 0;
  neap_wrap_options counted = {.release = count_release, .owner = &releases};
  neap_array *tail = wrap(context, data + 1, 3, 1), *x = NULL, *y = NULL;
  assert_refused(context, try_wrap(context, data, 4, 1, counted, &x), "from a higher address");
  assert_refused(context, neap_wrap(context, &bytes, data + 1, &counted, &x), "as another type");
  add_in_place(context, tail, INTEGER(1));
  neap_release(tail);
  assert_ok(try_wrap(context, data, 4, 1, (neap_wrap_options){.read_only = true}, &x));
  assert_holds(x, 1, 3, 4, 5);
  assert_ok(neap_wrap(context, &bytes, data, &(neap_wrap_options){.read_only = true}, &y));
  assert_refused(context, try_wrap(context, data, 4, 1, counted, &y), "as several arrays");
  assert_int_equal(releases, 0);
}

static void bad_descriptions_are_refused(void **state) {
  neap_context *context = *state;
  static int64_t data[4];
  neap_array *x = NULL;
  const neap_wrap_options plain = {0};
  assert_refused(context, try_wrap(context, NULL, 2, 1, plain, &x), "NULL");
  assert_refused(context, try_wrap(context, data, -2, 1, plain, &x), "negative extent");
  assert_refused(context, try_wrap(context, data, 2, INT64_MIN, plain, &x), "beyond any memory");
  neap_spec spec = {1, {2}, NEAP_INT64, NEAP_CPU};
  assert_refused(context, neap_wrap(context, &spec, (char *)data + 4, NULL, &x), "not aligned");
  spec.device = NEAP_DEVICE_DEFAULT;
  assert_refused(context, neap_wrap(context, &spec, data, NULL, &x), "must name");
  spec.device = NEAP_CUDA;
  assert_int_not_equal(neap_wrap(context, &spec, data, NULL, &x), NEAP_OK);
  assert_null(x);
  assert_int_equal(neap_size(wrap(context, NULL, 0, 1)), 0);
  assert_refused(context, neap_assign(wrap(context, data, 3, 0), 0, NULL, INTEGER(1)), "read-only");
}

/* ---- neap's own memory ---- */

static void a_pointer_reaches_an_array(void **state) {
  neap_context *context = *state;
  neap_array *x = count_to(context, 4, NEAP_CPU), *reversed = NULL;
  neap_index backwards = {.kind = NEAP_INDEX_RANGE, .first = 4, .last = 1, .step = -1};
  assert_ok(neap_select(x, 1, &backwards, &reversed));
  assert_ok(neap_set(x, &(int64_t){4}, INTEGER(40)));
  void *data = NULL;
  assert_ok(neap_data(reversed, NULL, &data));
  int64_t *last = data;
  assert_int_equal(neap_strides(reversed)[0], -1);
  assert_memory(last - 3, 1, 2, 3, 40);
  last[-1] = 30;
  assert_holds(x, 1, 2, 30, 40);
  neap_release(x);
  neap_release(reversed);
  assert_int_equal(neap_get_stats(context).bytes_in_use, 0);
}

/* ---- DLPack ---- */

static void a_round_trip_copies_and_keeps_nothing(void **state) {
  neap_context *context = *state;
  neap_array *x = count_to(context, 3, NEAP_DEVICE_DEFAULT), *back = NULL, *again = NULL;
  dlpack_versioned *tensor = NULL;
  dlpack_legacy *legacy = NULL;
  assert_ok(neap_to_dlpack(x, NULL, &tensor));
  assert_int_equal(tensor->tensor.device_type,
                   neap_device_of(x) == NEAP_CUDA ? DLPACK_CUDA : DLPACK_CPU);
  assert_ok(neap_from_dlpack(context, tensor, &back));
  assert_ok(neap_to_dlpack_legacy(back, NULL, &legacy));
  assert_ok(neap_from_dlpack_legacy(context, legacy, &again));
  add_in_place(context, again, INTEGER(1));
  assert_holds(x, 2, 3, 4);
  neap_release(x);
  neap_release(back);
  neap_release(again);
  assert_ok(neap_sync(context));
  assert_int_equal(neap_get_stats(context).bytes_in_use, 0);
}

static void *delete_tensor(void *data) {
  dlpack_versioned *tensor = data;
  tensor->deleter(tensor);
  return NULL;
}

static void a_tensor_keeps_its_memory_from_the_pool(void **state) {
  neap_context *context = *state;
  dlpack_versioned *tensors[2];
  for (int i = 0; i < 2; i++) {
    neap_array *x = count_to(context, 3, NEAP_CPU);
    assert_ok(neap_to_dlpack(x, NULL, &tensors[i]));
    neap_release(x);
  }
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, delete_tensor, tensors[0]), 0);
  neap_array *y = count_to(context, 3, NEAP_CPU);
  add_in_place(context, y, INTEGER(5));
  assert_holds(y, 6, 7, 8);
  neap_close(context);
  *state = NULL;
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_memory(tensors[1]->tensor.data, 1, 2, 3);
  delete_tensor(tensors[1]);
}

static void count_deletion(dlpack_versioned *self) {
  count_release(self->manager);
}

static void foreign_tensors_are_checked(void **state) {
  neap_context *context = *state;
  int64_t data[] = {1, 2, 3};
  int deletions = 0;
  enum { DLPACK_INT = 0 };
  const dlpack_tensor plain = {data, DLPACK_CPU, 0, 1, DLPACK_INT, 64, 1, &(int64_t){2}, NULL, 8};
  dlpack_versioned given = {2, 0, &deletions, count_deletion, DLPACK_READ_ONLY, plain};
  neap_array *x = NULL;
  assert_refused(context, neap_from_dlpack(context, &given, &x), "DLPack 2.0");
  given.major = 1;
  given.tensor.lanes = 4;
  assert_refused(context, neap_from_dlpack(context, &given, &x), "lanes 4");
  given.tensor = plain;
  given.tensor.device_type = 7;
  assert_refused(context, neap_from_dlpack(context, &given, &x), "device type 7");
  given.tensor = plain;
  given.tensor.ndim = 9;
  assert_refused(context, neap_from_dlpack(context, &given, &x), "9 axes");
  given.tensor = plain;
  assert_ok(neap_from_dlpack(context, &given, &x));
  assert_holds(x, 2, 3);
  assert_true(neap_is_read_only(x));
  assert_refused(context, neap_to_dlpack_legacy(x, NULL, &(dlpack_legacy *){0}), "read-only");
  assert_int_equal(deletions, 0);
  neap_release(x);
  assert_int_equal(deletions, 1);
}

static void an_order_is_forgotten_once_the_host_can_write(void **state) {
  neap_context *context = *state;
  neap_array *x = NULL;
  assert_ok(neap_range(context, INTEGER(1), INTEGER(9), INTEGER(1),
                       &(neap_spec){.dtype = NEAP_FLOAT64, .device = NEAP_CPU}, &x));
  assert_ok(neap_sync(context));
  bool seen = false;
  assert_ok(neap_is_seen_to_ascend(x, &seen));
  assert_true(seen);
  void *data = NULL;
  assert_ok(neap_data(x, NULL, &data));
  ((double *)data)[2] = 100;
  assert_ok(neap_is_seen_to_ascend(x, &seen));
  assert_false(seen);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_CONTEXT(strides_pick_the_elements),
      WITH_CONTEXT(the_host_takes_turns_with_element_reads),
      WITH_CONTEXT(stores_outlive_the_last_handle),
      WITH_CONTEXT(release_waits_for_readers_and_views),
      WITH_CONTEXT(closing_makes_the_stores_and_releases),
      WITH_CONTEXT(overlapping_wraps_are_views),
      WITH_CONTEXT(fields_of_structs_are_separate_arrays),
      WITH_CONTEXT(an_overlap_that_is_no_view_is_refused),
      WITH_CONTEXT(bad_descriptions_are_refused),
      WITH_CONTEXT(a_pointer_reaches_an_array),
      WITH_CONTEXT(a_round_trip_copies_and_keeps_nothing),
      WITH_CONTEXT(a_tensor_keeps_its_memory_from_the_pool),
      WITH_CONTEXT(foreign_tensors_are_checked),
      WITH_CONTEXT(an_order_is_forgotten_once_the_host_can_write),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
