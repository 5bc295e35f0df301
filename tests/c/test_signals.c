/* A host's signals outlive the first compile, in which NVRTC tries to take them. A process has one
 * such compile, so this suite has one test. */
#include "hosting.h"
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static const int numbers[] = {SIGINT, SIGTERM, SIGXFSZ};
static atomic_int sent, received;
static atomic_bool done;

static void on_signal(int number, siginfo_t *about, void *unused) {
  (void)number, (void)about, (void)unused;
  received++;
}

/* Sends each signal once the last has come, so that none merge. One that is lost ends the series,
 * and shows in the counts. SIGINT would not do: NVRTC drops one that is pending at one instant. */
static void *send_signals(void *unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  while (!done) {
    if (received == sent) {
      sent++;
      kill(getpid(), SIGTERM);
    }
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
  }
  return unused;
}

static void handlers_and_signals_survive(void **state) {
  (void)state;
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  sigemptyset(&action.sa_mask);
  sigaddset(&action.sa_mask, SIGUSR1);
  for (int i = 0; i < COUNT(numbers); i++)
    assert_int_equal(sigaction(numbers[i], &action, NULL), 0);
  neap_context *context = NULL;
  assert_ok(neap_open(&(neap_options){.cache_dir = "/dev/null"}, &context));
  neap_array *x = count_to(context, 3, NEAP_DEVICE_DEFAULT);
  add_in_place(context, x, INTEGER(1));

  pthread_t sender;
  assert_int_equal(pthread_create(&sender, NULL, send_signals, NULL), 0);
  while (!received) sched_yield();
  assert_holds(x, 2, 3, 4);
  done = true;
  assert_int_equal(pthread_join(sender, NULL), 0);

  for (int patience = 10000; received < sent && patience; patience--) usleep(1000);
  assert_int_equal(received, sent);
  for (int i = 0; i < COUNT(numbers); i++) {
    assert_int_equal(sigaction(numbers[i], NULL, &action), 0);
    assert_true(action.sa_sigaction == on_signal);
    assert_int_equal(action.sa_flags & (SA_SIGINFO | SA_RESTART), SA_SIGINFO);
    assert_true(sigismember(&action.sa_mask, SIGUSR1));
  }
  neap_release(x);
  neap_close(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(handlers_and_signals_survive)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
