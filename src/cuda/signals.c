#include "cuda/signals.h"
#include "base/thresholds.h"

#include "base/vector.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static const int seized[] = {SIGINT, SIGTERM, SIGXFSZ};

typedef struct guarded_job {
  void (*function)(const void *);
  const void *argument;
  atomic_bool done;
} guarded_job;

static void *run_job(void *data) {
  guarded_job *job = data;
  job->function(job->argument);
  job->done = true;
  return NULL;
}

/* Blocking alone would pass a signal to some other thread, such as the driver's. But Linux offers
 * it to the main thread first, and a thread that waits for it takes it without a handler. */
static void run_and_collect(guarded_job *job, const sigset_t *awaited, sigset_t *collected) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_job, job)) {
    run_job(job);
    return;
  }
  while (!job->done) {
    int number =
        sigtimedwait(awaited, NULL, &(struct timespec){.tv_nsec = SIGNAL_POLL_NANOSECONDS});
    if (number > 0) sigaddset(collected, number);
  }
  pthread_join(thread, NULL);
}

static void guard(guarded_job *job) {
  sigset_t all, before, awaited, collected;
  struct sigaction actions[COUNT_OF(seized)];
  sigfillset(&all);
  sigemptyset(&awaited);
  sigemptyset(&collected);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (int i = 0; i < COUNT_OF(seized); i++) {
    sigaction(seized[i], NULL, &actions[i]);
    if (!sigismember(&before, seized[i])) sigaddset(&awaited, seized[i]);
  }
  run_and_collect(job, &awaited, &collected);
  for (int i = 0; i < COUNT_OF(seized); i++) {
    sigaction(seized[i], &actions[i], NULL);
    if (sigismember(&collected, seized[i])) kill(getpid(), seized[i]);
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void signals_guard_once(void (*first_compile)(const void *), const void *argument) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static bool has_run;
  pthread_mutex_lock(&lock);
  if (!has_run) guard(&(guarded_job){.function = first_compile, .argument = argument});
  has_run = true;
  pthread_mutex_unlock(&lock);
}
