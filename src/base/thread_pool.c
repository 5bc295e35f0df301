/* Each member starts on its own share of the tasks, so that a loop's data stays in the same core's
 * cache from step to step, and then takes what is left of the others'. The caller never waits for
 * a helper to wake: one that comes late finds the job closed. */
#include "base/thread_pool.h"
#include "base/clock.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define STACK_BYTES (1 << 20)

typedef struct member {
  _Alignas(64) _Atomic int64_t next;
  int64_t end;
  thread_pool *pool;
  pthread_t thread;
} member;

struct thread_pool {
  int size, started; /* `started` counts the caller */
  int working;       /* on the open job */
  bool tried;
  unsigned forks; /* the process's count, when the threads were its own */
  thread_pool_task *task;
  void *job;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  member *members;
  _Atomic uint64_t round; /* odd while a job is open */
  _Atomic int inside, asleep;
  _Atomic bool closing;
};

static unsigned forks; /* that lie behind this process */
static bool counts_forks;

static void count_fork(void) {
  forks++;
}

static void watch_for_forks(void) {
  counts_forks = pthread_atfork(NULL, NULL, count_fork) == 0;
}

/* Also for a forked child, which lacks the helpers and may find their lock held. */
static void reset(thread_pool *pool) {
  *pool = (struct thread_pool){.size = pool->size,
                               .started = 1,
                               .forks = forks,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .wake = PTHREAD_COND_INITIALIZER,
                               .members = pool->members};
}

static void work(thread_pool *pool, int self) {
  if (self >= pool->working) return;
  for (int i = 0; i < pool->working; i++) {
    member *owner = &pool->members[(self + i) % pool->working];
    while (atomic_load_explicit(&owner->next, memory_order_relaxed) < owner->end) {
      int64_t task = atomic_fetch_add_explicit(&owner->next, 1, memory_order_relaxed);
      if (task < owner->end) pool->task(pool->job, self, task);
    }
  }
}

static bool has_news(thread_pool *pool, uint64_t seen) {
  return pool->round != seen || pool->closing;
}

static void await_news(thread_pool *pool, uint64_t seen) {
  int64_t deadline = clock_nanoseconds() + THREAD_SPIN_NANOSECONDS;
  for (int spins = 1; !has_news(pool, seen); spins++) {
    spin_pause();
    if (spins % 64 || clock_nanoseconds() < deadline) continue;
    pthread_mutex_lock(&pool->lock);
    pool->asleep++;
    while (!has_news(pool, seen)) pthread_cond_wait(&pool->wake, &pool->lock);
    pool->asleep--;
    pthread_mutex_unlock(&pool->lock);
  }
}

static void *serve(void *data) {
  member *self = data;
  thread_pool *pool = self->pool;
  for (uint64_t seen = 0; !pool->closing;) {
    await_news(pool, seen);
    seen = pool->round;
    if (seen % 2 == 0) continue;
    pool->inside++;
    if (pool->round == seen) work(pool, (int)(self - pool->members));
    pool->inside--;
  }
  return NULL;
}

/* Signals are the host's business, so the helpers take none. */
static void start_helpers(thread_pool *pool) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_for_forks);
  pool->tried = true;
  pthread_attr_t attributes;
  if (!counts_forks || pthread_attr_init(&attributes)) return;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  while (pool->started < pool->size) {
    member *helper = &pool->members[pool->started];
    if (pthread_create(&helper->thread, &attributes, serve, helper)) break;
    pool->started++;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
}

static void wake_helpers(thread_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->lock);
}

void thread_pool_run_on(thread_pool *pool, int members, thread_pool_task *task, void *job,
                        int64_t count) {
  if (pool->forks != forks) reset(pool);
  if (count > 1 && !pool->tried) start_helpers(pool);
  if (count <= 1 || pool->started == 1) {
    for (int64_t i = 0; i < count; i++) task(job, 0, i);
    return;
  }
  pool->task = task;
  pool->job = job;
  pool->working = (int)lesser(members, pool->started);
  for (int i = 0; i < pool->working; i++) {
    atomic_store_explicit(&pool->members[i].next, count * i / pool->working, memory_order_relaxed);
    pool->members[i].end = count * (i + 1) / pool->working;
  }
  pool->round++;
  if (pool->asleep) wake_helpers(pool);
  work(pool, 0);
  pool->round++;
  for (int spins = 1; pool->inside; spins++) {
    spin_pause();
    if (spins % 4096 == 0) sched_yield();
  }
}

void thread_pool_run(thread_pool *pool, thread_pool_task *task, void *job, int64_t count) {
  thread_pool_run_on(pool, pool->size, task, job, count);
}

int usable_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

thread_pool *thread_pool_open(int threads) {
  thread_pool *made = calloc(1, sizeof *made);
  if (!made) return NULL;
  made->size = threads ? threads : usable_cores();
  reset(made);
  made->members = aligned_alloc(_Alignof(member), made->size * sizeof(member));
  if (!made->members) {
    free(made);
    return NULL;
  }
  for (int i = 0; i < made->size; i++) made->members[i] = (member){.pool = made};
  return made;
}

void thread_pool_close(thread_pool *pool) {
  if (!pool) return;
  if (pool->forks != forks) reset(pool);
  pool->closing = true;
  wake_helpers(pool);
  for (int i = 1; i < pool->started; i++) pthread_join(pool->members[i].thread, NULL);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->lock);
  free(pool->members);
  free(pool);
}

int thread_pool_size(const thread_pool *pool) {
  return pool->size;
}
