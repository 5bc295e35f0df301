/* The whole of a suite that needs the CUDA back end, in a build that has none. */
#ifndef NEAP_TESTS_WITHOUT_CUDA_H
#define NEAP_TESTS_WITHOUT_CUDA_H

static void built_without_cuda(void **state) {
  (void)state;
  skip();
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(built_without_cuda)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
