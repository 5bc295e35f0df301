/* What the suites on embedding share. */
#ifndef NEAP_TESTS_HOSTING_H
#define NEAP_TESTS_HOSTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "neap.h"

#define ARRAY(x) ((neap_value){NEAP_ARRAY, .array = (x)})
#define INTEGER(n) ((neap_value){NEAP_INTEGER, .integer = (n)})
#define COUNT(list) ((int)(sizeof(list) / sizeof((list)[0])))
#define assert_ok(call) assert_int_equal(call, NEAP_OK)

static inline void assert_contains(const char *text, const char *words) {
  if (!strstr(text, words)) fail_msg("\"%s\" is not in \"%s\"", words, text);
}

/* The elements of an int64 array. */
#define assert_holds(x, ...)                                                                       \
  do {                                                                                             \
    const int64_t expected[] = {__VA_ARGS__};                                                      \
    int64_t found[COUNT(expected)];                                                                \
    assert_int_equal(neap_size(x), COUNT(expected));                                               \
    assert_ok(neap_read(x, found));                                                                \
    assert_memory_equal(found, expected, sizeof found);                                            \
  } while (0)

static inline neap_array *apply(neap_context *context, const char *name, neap_value a,
                                neap_value b) {
  neap_array *result = NULL;
  assert_ok(neap_apply(context, neap_op_named(name), (neap_value[]){a, b}, &result));
  return result;
}

static inline void add_in_place(neap_context *context, const neap_array *x, neap_value more) {
  neap_array *sum = apply(context, "add", ARRAY(x), more);
  assert_ok(neap_assign(x, 0, NULL, ARRAY(sum)));
  neap_release(sum);
}

/* 1 to `length`, as int64. */
static inline neap_array *count_to(neap_context *context, int64_t length, neap_device device) {
  neap_array *x = NULL;
  neap_spec spec = {.dtype = NEAP_INT64, .device = device};
  assert_ok(neap_range(context, INTEGER(1), INTEGER(length), INTEGER(1), &spec, &x));
  return x;
}

static inline int64_t element(const neap_array *x, int64_t index) {
  neap_value value = {0};
  assert_ok(neap_get(x, &index, &value));
  return value.integer;
}

static inline int close_context(void **state) {
  neap_close(*state);
  return 0;
}

/* Each suite has its own open_context. */
#define WITH_CONTEXT(test) cmocka_unit_test_setup_teardown(test, open_context, close_context)

#endif
