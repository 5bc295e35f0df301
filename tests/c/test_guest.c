/* What neap does to the process that it lives in: small stacks, OpenBLAS's settings, and forks. */
#include "hosting.h"
#include <dlfcn.h>
#include <link.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORDER = 300, LENGTH = 4000000, DEADLINE_SECONDS = 120 };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#else
#define SANITIZED false
#endif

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
  if (SANITIZED) skip(); /* they do not follow a change of stack */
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
  if (SANITIZED) skip(); /* the child may find their allocator locked */
  neap_context *context = open_on_cpu(2);
  assert_true(does_algebra(context));
  worker busy = {.threads = 2, .rounds = INT32_MAX};
  assert_int_equal(pthread_create(&busy.thread, NULL, work, &busy), 0);
  for (int i = 0; i < 5; i++) assert_in_child(context, does_algebra);
  busy.stop = true;
  finish(&busy);
  neap_close(context);
}

static neap_array *on_gpu, *pinned, *on_cpu;

/* Any call of the driver then crashes. */
static int forbid_driver(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  if (!strstr(library->dlpi_name, "libcuda.so")) return 0;
  for (const ElfW(Phdr) *at = library->dlpi_phdr; at < library->dlpi_phdr + library->dlpi_phnum;
       at++) {
    if (at->p_type != PT_LOAD || !(at->p_flags & PF_X)) continue;
    uintptr_t start = library->dlpi_addr + at->p_vaddr, offset = start % getpagesize();
    return mprotect((void *)(start - offset), offset + at->p_memsz, PROT_READ) == 0;
  }
  return 0;
}

static bool is_refused(neap_context *context, neap_status status) {
  return status == NEAP_ERROR_DEVICE && strstr(neap_message(context), "forked");
}

static bool has_lost_only_the_gpu(neap_context *context) {
  if (!dl_iterate_phdr(forbid_driver, NULL)) return false;
  neap_value value;
  neap_array *made;
  const int64_t last[] = {5000};
  (void)neap_sync(context); /* it may report the work that the parent had queued */
  bool right = is_refused(context, neap_get(on_gpu, last, &value)) &&
               is_refused(context, neap_get(pinned, last, &value)) &&
               is_refused(context, neap_full(context, &(neap_spec){1, {9}, NEAP_FLOAT64, NEAP_CUDA},
                                             neap_real_value(1), &made)) &&
               !neap_get(on_cpu, last, &value) && value.integer == 5000 && works_on_cpu(context);
  neap_context *fresh;
  neap_status status = neap_open(&(neap_options){.device = "cuda"}, &fresh);
  right = right && is_refused(fresh, status);
  neap_close(fresh);
  return right;
}

static bool has_no_driver(neap_context *context) {
  (void)context;
  return dl_iterate_phdr(forbid_driver, NULL);
}

static void a_child_leaves_the_gpu_to_its_parent(void **state) {
  (void)state;
  neap_context *context;
  assert_ok(neap_open(&(neap_options){.threads = 2}, &context));
  if (neap_default_device(context) != NEAP_CUDA) {
    neap_close(context);
    skip();
  }
  on_gpu = count_to(context, 5000, NEAP_CUDA);
  pinned = count_to(context, 5000, NEAP_CPU_PINNED);
  on_cpu = count_to(context, 5000, NEAP_CPU);
  assert_ok(neap_sync(context));
  assert_in_child(context, has_no_driver);
  assert_in_child(context, has_lost_only_the_gpu);
  add_in_place(context, on_gpu, INTEGER(1));
  assert_in_child(context, has_no_driver);
  assert_in_child(context, has_lost_only_the_gpu);
  assert_int_equal(element(on_gpu, 5000), 5001);
  assert_int_equal(element(pinned, 5000), 5000);
  neap_close(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_small_stack_is_enough),
      cmocka_unit_test(the_hosts_thread_count_is_kept),
      cmocka_unit_test(a_child_can_close_a_context_or_go_on),
      cmocka_unit_test(a_fork_can_come_while_another_thread_multiplies),
      cmocka_unit_test(a_child_leaves_the_gpu_to_its_parent),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
