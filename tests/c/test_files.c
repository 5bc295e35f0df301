/* Array files through the C API, on the device that NEAP_DEVICE names. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "neap.h"

#define assert_ok(call) assert_int_equal(call, NEAP_OK)

static const int32_t values[2][3] = {{1, 2, 3}, {4, 5, 6}};

typedef struct fixture {
  neap_context *context;
  neap_array *x;
  char folder[32], path[64];
} fixture;

static int set_up(void **state) {
  static fixture it;
  it = (fixture){.folder = "/tmp/neap-XXXXXX"};
  *state = &it;
  return !mkdtemp(it.folder) || neap_open(&(neap_options){0}, &it.context) ||
         neap_from_data(it.context, &(neap_spec){2, {2, 3}, NEAP_INT32, NEAP_DEVICE_DEFAULT},
                        values, &it.x);
}

static int tear_down(void **state) {
  fixture *it = *state;
  if (it->context) neap_close(it->context);
  (void)unlink(it->path);
  return rmdir(it->folder);
}

static const char *name_file(fixture *it, const char *name) {
  snprintf(it->path, sizeof it->path, "%s/%s", it->folder, name);
  return it->path;
}

static void assert_holds_values(const neap_array *x) {
  int32_t found[2][3];
  assert_int_equal(neap_size(x), 6);
  assert_ok(neap_read(x, found));
  assert_memory_equal(found, values, sizeof found);
}

static void test_one_array(void **state) {
  fixture *it = *state;
  const char *path = name_file(it, "x.npy");
  neap_array *loaded = NULL;
  assert_int_equal(neap_load(it->context, path, NULL, NEAP_CPU, &loaded), NEAP_ERROR_FILE);
  assert_null(loaded);
  assert_ok(neap_save(path, it->x));
  assert_ok(neap_load(it->context, path, NULL, NEAP_DEVICE_DEFAULT, &loaded));
  assert_holds_values(loaded);
}

static void test_looking_into_a_file(void **state) {
  fixture *it = *state;
  const char *path = name_file(it, "x.safetensors");
  const neap_named_array arrays[] = {{"w", it->x}, {"b", it->x}};
  const neap_save_options options = {.metadata = &(neap_metadata){"step", "7"}, 1};
  assert_ok(neap_save_named(it->context, path, 2, arrays, &options));

  neap_file *file;
  size_t count;
  assert_ok(neap_file_open(it->context, path, &file));
  assert_string_equal(neap_file_names(file, &count)[0], "b");
  assert_int_equal(count, 2);
  assert_string_equal(neap_file_metadata(file, &count)->value, "7");
  assert_int_equal(count, 1);

  neap_spec spec;
  neap_array *loaded;
  assert_ok(neap_file_describe(file, "w", &spec));
  assert_true(spec.dtype == NEAP_INT32 && spec.ndim == 2 && spec.shape[1] == 3);
  assert_int_equal(neap_file_load(file, NULL, NEAP_CPU, &loaded), NEAP_ERROR_ARGUMENT);
  assert_ok(neap_file_load(file, "w", NEAP_DEVICE_DEFAULT, &loaded));
  assert_holds_values(loaded);

  neap_close(it->context);
  it->context = NULL;
  neap_file_close(file);
}

static void test_plain_bytes(void **state) {
  fixture *it = *state;
  const char *path = name_file(it, "x.txt");
  assert_ok(neap_save_bytes(it->context, path, "longer", 6));
  assert_ok(neap_save_bytes(it->context, path, "a\0b", 3));
  char found[8];
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  assert_int_equal(fread(found, 1, sizeof found, file), 3);
  assert_int_equal(fclose(file), 0);
  assert_memory_equal(found, "a\0b", 3);
  assert_int_equal(neap_save_bytes(it->context, it->folder, "a", 1), NEAP_ERROR_FILE);
}

static void test_a_name_given_twice(void **state) {
  fixture *it = *state;
  const char *path = name_file(it, "x.npz");
  const neap_named_array arrays[] = {{"w", it->x}, {"b", it->x}, {"w", it->x}};
  assert_int_equal(neap_save_named(it->context, path, 3, arrays, NULL), NEAP_ERROR_ARGUMENT);
  assert_non_null(strstr(neap_message(it->context), "'w' is given twice"));
  assert_int_not_equal(access(path, F_OK), 0);
}

static void test_a_file_that_shrinks_while_it_is_open(void **state) {
  fixture *it = *state;
  const char *path = name_file(it, "x.safetensors");
  assert_ok(neap_save_named(it->context, path, 1, &(neap_named_array){"w", it->x}, NULL));
  neap_file *file;
  neap_array *loaded;
  assert_ok(neap_file_open(it->context, path, &file));
  assert_int_equal(truncate(path, 0), 0);
  assert_int_equal(neap_file_load(file, "w", NEAP_DEVICE_DEFAULT, &loaded), NEAP_ERROR_FILE);
  assert_non_null(strstr(neap_message(it->context), "cut off"));
  neap_file_close(file);
}

/* Called when a large array gets its memory, which is after the load or the save has begun. */
static bool interrupt(void *context, size_t bytes) {
  (void)bytes;
  neap_interrupt(context);
  return false;
}

static void test_interrupts(void **state) {
  fixture *it = *state;
  const char *path = name_file(it, "x.npy");
  const neap_spec large = {1, {20 << 20}, NEAP_UINT8, NEAP_CPU};
  neap_array *saved, *unwritten, *loaded;
  assert_ok(neap_full(it->context, &large, (neap_value){NEAP_INTEGER, .integer = 7}, &saved));
  assert_ok(neap_save(path, saved));
  assert_ok(neap_empty(it->context, &large, &unwritten));

  neap_set_host(it->context, &(neap_host){it->context, .collect = interrupt});
  assert_int_equal(neap_save(path, unwritten), NEAP_ERROR_INTERRUPTED);
  assert_int_equal(neap_load(it->context, path, NULL, NEAP_DEVICE_DEFAULT, &loaded),
                   NEAP_ERROR_INTERRUPTED);
  neap_set_host(it->context, &(neap_host){0});

  neap_value last;
  assert_ok(neap_load(it->context, path, NULL, NEAP_DEVICE_DEFAULT, &loaded));
  assert_ok(neap_get(loaded, &(int64_t){-1}, &last));
  assert_int_equal(last.integer, 7);
}

static neap_array *rows_of(neap_file *file, int64_t first, int64_t last) {
  neap_array *rows = NULL;
  assert_ok(neap_file_load_rows(file, NULL, first, last, NEAP_DEVICE_DEFAULT, &rows));
  assert_int_equal(neap_shape(rows)[0], last - first + 1);
  return rows;
}

static void test_a_file_by_rows(void **state) {
  fixture *it = *state;
  const char *path = name_file(it, "x.npy");
  const neap_spec spec = {2, {2, 3}, NEAP_INT32, NEAP_CPU};
  neap_file *file;
  neap_writer *writer;
  neap_array *loaded;
  assert_ok(neap_save(path, it->x));
  assert_ok(neap_file_open(it->context, path, &file));
  assert_int_equal(neap_file_load_rows(file, NULL, 2, 3, NEAP_CPU, &loaded), NEAP_ERROR_ARGUMENT);
  assert_int_equal(neap_file_load_rows(file, NULL, 0, 1, NEAP_CPU, &loaded), NEAP_ERROR_ARGUMENT);
  neap_array *upper = rows_of(file, 1, 1), *lower = rows_of(file, 2, 2),
             *none = rows_of(file, 3, 2);
  neap_file_close(file);

  assert_ok(neap_writer_open(it->context, path, &spec, &writer));
  assert_ok(neap_writer_append(writer, lower));
  assert_int_equal(neap_writer_commit(writer), NEAP_ERROR_ARGUMENT);
  assert_int_equal(neap_writer_append(writer, it->x), NEAP_ERROR_ARGUMENT);
  neap_writer_close(writer);
  assert_ok(neap_load(it->context, path, NULL, NEAP_CPU, &loaded));
  assert_holds_values(loaded);

  assert_int_equal(unlink(path), 0);
  assert_ok(neap_writer_open(it->context, path, &spec, &writer));
  assert_ok(neap_writer_append(writer, upper));
  assert_ok(neap_writer_append(writer, none));
  assert_ok(neap_writer_append(writer, lower));
  assert_ok(neap_writer_commit(writer));
  assert_int_equal(neap_writer_append(writer, none), NEAP_ERROR_ARGUMENT);
  neap_writer_close(writer);
  assert_ok(neap_load(it->context, path, NULL, NEAP_CPU, &loaded));
  assert_holds_values(loaded);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {TEST(test_one_array),
                                     TEST(test_looking_into_a_file),
                                     TEST(test_plain_bytes),
                                     TEST(test_a_name_given_twice),
                                     TEST(test_interrupts),
                                     TEST(test_a_file_by_rows),
                                     TEST(test_a_file_that_shrinks_while_it_is_open)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
