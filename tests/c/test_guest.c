/* What neap does to the process that it lives in: small stacks, OpenBLAS's settings, and forks. */
#include "hosting.h"
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORDER = 300, LENGTH = 4000000, DEADLINE_SECONDS = 120 };

static neap_context *open_on_cpu(int threads) {
  neap_context *context;
  if (neap_open(&(neap_options){.device = "cpu", .threads = threads}, &context) == NEAP_OK)
    return context;
  neap_close(context);
  return NULL;
}

static bool holds(const neap_array *x, const int64_t *index, double expected) {
  neap_value value;
  return neap_get(x, index, &value) == NEAP_OK && fabs(value.real - expected) < 1e-9;
}

/* A product and an inverse that OpenBLAS gives to its threads. cmocka's checks are for the main
 * thread alone, so this and the next give a verdict. */
static bool does_algebra(neap_context *context) {
  double *elements = calloc((size_t)ORDER * ORDER, sizeof *elements);
  if (!elements) return false;
  for (int i = 0; i < ORDER; i++) elements[i * ORDER + i] = 2;
  neap_array *a = NULL, *square = NULL, *inverse = NULL;
  neap_spec spec = {2, {ORDER, ORDER}, NEAP_FLOAT64, NEAP_CPU};
  bool right = !neap_from_data(context, &spec, elements, &a) && !neap_matmul(a, a, &square) &&
               !neap_inv(square, &inverse) && holds(inverse, (int64_t[]){ORDER, ORDER}, 0.25);
  neap_release(a);
  neap_release(square);
  neap_release(inverse);
  free(elements);
  return right;
}

/* Long enough for the context's own threads. */
static bool fills(neap_context *context) {
  neap_array *x = NULL;
  neap_spec spec = {1, {LENGTH}, NEAP_FLOAT64, NEAP_CPU};
  bool right = !neap_full(context, &spec, neap_real_value(7), &x) && !neap_sync(context) &&
               holds(x, (int64_t[]){LENGTH}, 7);
  neap_release(x);
  return right;
}

/* ---- Threads ---- */

typedef struct worker {
  int threads, rounds;
  atomic_bool stop;
  bool right;
  pthread_t thread;
} worker;

static void *work(void *data) {
  worker *self = data;
  neap_context *context = open_on_cpu(self->threads);
  self->right = context != NULL;
  for (int i = 0; i < self->rounds && self->right && !self->stop; i++)
    self->right = does_algebra(context);
  neap_close(context);
  return NULL;
}

static void finish(worker *self) {
  assert_int_equal(pthread_join(self->thread, NULL), 0);
  assert_true(self->right);
}

/* It comes first, so that OpenBLAS is also loaded on the smallest. */
static void a_small_stack_is_enough(void **state) {
  (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  skip(); /* they do not follow a change of stack */
#endif
  for (size_t kib = 64; kib <= 4096; kib *= 4) {
    worker small = {.threads = 2, .rounds = 2};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kib << 10);
    pthread_attr_setguardsize(&attributes, 8 << 20); /* a large frame would leap a page */
    assert_int_equal(pthread_create(&small.thread, &attributes, work, &small), 0);
    pthread_attr_destroy(&attributes);
    finish(&small);
  }
}

static void the_hosts_thread_count_is_kept(void **state) {
  (void)state;
  void *blas = dlopen("libopenblas.so.0", RTLD_NOW);
  assert_non_null(blas);
  void (*set_threads)(int) = (void (*)(int))dlsym(blas, "openblas_set_num_threads");
  int (*get_threads)(void) = (int (*)(void))dlsym(blas, "openblas_get_num_threads");
  for (int hosts = 1; hosts <= 2; hosts++) {
    set_threads(hosts);
    worker workers[] = {{.threads = 0}, {.threads = 1}, {.threads = 1}, {.threads = 3}};
    for (int i = 0; i < COUNT(workers); i++) {
      workers[i].rounds = 3;
      assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < COUNT(workers); i++) finish(&workers[i]);
    assert_int_equal(get_threads(), hosts);
  }
}

/* ---- Forks ---- */

/* The child closes the context after `check`. */
static void assert_in_child(neap_context *context, bool (*check)(neap_context *)) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0) {
    alarm(DEADLINE_SECONDS);
    bool right = !check || check(context);
    neap_close(context);
    _exit(!right);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static bool works_on_cpu(neap_context *context) {
  return fills(context) && does_algebra(context);
}

static void a_child_can_close_a_context_or_go_on(void **state) {
  (void)state;
  neap_context *context = open_on_cpu(2);
  assert_true(works_on_cpu(context));
  usleep(10000); /* for its threads to fall asleep */
  assert_in_child(context, NULL);
  assert_in_child(context, works_on_cpu);
  assert_true(works_on_cpu(context));
  neap_close(context);
}

static void a_fork_can_come_while_another_thread_multiplies(void **state) {
  (void)state;
  neap_context *context = open_on_cpu(2);
  assert_true(does_algebra(context));
  worker busy = {.threads = 2, .rounds = INT32_MAX};
  assert_int_equal(pthread_create(&busy.thread, NULL, work, &busy), 0);
  for (int i = 0; i < 5; i++) assert_in_child(context, does_algebra);
  busy.stop = true;
  finish(&busy);
  neap_close(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_small_stack_is_enough),
      cmocka_unit_test(the_hosts_thread_count_is_kept),
      cmocka_unit_test(a_child_can_close_a_context_or_go_on),
      cmocka_unit_test(a_fork_can_come_while_another_thread_multiplies),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
