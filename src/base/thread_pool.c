/* Each member starts on its own share of the tasks, so that a loop's data stays in the same core's
 * cache from step to step, and then takes what is left of the others'. The caller never waits for
 * a helper to wake: one that comes late finds the job closed. */
#include "base/thread_pool.h"
#include "base/clock.h"
#include "base/numeric.h"
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define STACK_BYTES (1 << 20)
/* A step of a loop comes round sooner than a sleeping thread can be woken. */
#define SPIN_NANOSECONDS 300000

typedef struct member {
  _Alignas(64) _Atomic int64_t next;
  int64_t end;
  team *team;
  pthread_t thread;
} member;

struct team {
  int size, started; /* `started` counts the caller */
  int working;       /* on the open job */
  bool tried;
  unsigned forks; /* the process's count, when the threads were its own */
  team_task *task;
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
static void reset(team *team) {
  *team = (struct team){.size = team->size,
                        .started = 1,
                        .forks = forks,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .wake = PTHREAD_COND_INITIALIZER,
                        .members = team->members};
}

static void work(team *team, int self) {
  if (self >= team->working) return;
  for (int i = 0; i < team->working; i++) {
    member *owner = &team->members[(self + i) % team->working];
    while (atomic_load_explicit(&owner->next, memory_order_relaxed) < owner->end) {
      int64_t task = atomic_fetch_add_explicit(&owner->next, 1, memory_order_relaxed);
      if (task < owner->end) team->task(team->job, self, task);
    }
  }
}

static bool has_news(team *team, uint64_t seen) {
  return team->round != seen || team->closing;
}

static void await_news(team *team, uint64_t seen) {
  int64_t deadline = clock_nanoseconds() + SPIN_NANOSECONDS;
  for (int spins = 1; !has_news(team, seen); spins++) {
    spin_pause();
    if (spins % 64 || clock_nanoseconds() < deadline) continue;
    pthread_mutex_lock(&team->lock);
    team->asleep++;
    while (!has_news(team, seen)) pthread_cond_wait(&team->wake, &team->lock);
    team->asleep--;
    pthread_mutex_unlock(&team->lock);
  }
}

static void *serve(void *data) {
  member *self = data;
  team *team = self->team;
  for (uint64_t seen = 0; !team->closing;) {
    await_news(team, seen);
    seen = team->round;
    if (seen % 2 == 0) continue;
    team->inside++;
    if (team->round == seen) work(team, (int)(self - team->members));
    team->inside--;
  }
  return NULL;
}

/* Signals are the host's business, so the helpers take none. */
static void start_helpers(team *team) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_for_forks);
  team->tried = true;
  pthread_attr_t attributes;
  if (!counts_forks || pthread_attr_init(&attributes)) return;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  while (team->started < team->size) {
    member *helper = &team->members[team->started];
    if (pthread_create(&helper->thread, &attributes, serve, helper)) break;
    team->started++;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
}

static void wake_helpers(team *team) {
  pthread_mutex_lock(&team->lock);
  pthread_cond_broadcast(&team->wake);
  pthread_mutex_unlock(&team->lock);
}

void team_run_on(team *team, int members, team_task *task, void *job, int64_t count) {
  if (team->forks != forks) reset(team);
  if (count > 1 && !team->tried) start_helpers(team);
  if (count <= 1 || team->started == 1) {
    for (int64_t i = 0; i < count; i++) task(job, 0, i);
    return;
  }
  team->task = task;
  team->job = job;
  team->working = (int)lesser(members, team->started);
  for (int i = 0; i < team->working; i++) {
    atomic_store_explicit(&team->members[i].next, count * i / team->working, memory_order_relaxed);
    team->members[i].end = count * (i + 1) / team->working;
  }
  team->round++;
  if (team->asleep) wake_helpers(team);
  work(team, 0);
  team->round++;
  for (int spins = 1; team->inside; spins++) {
    spin_pause();
    if (spins % 4096 == 0) sched_yield();
  }
}

void team_run(team *team, team_task *task, void *job, int64_t count) {
  team_run_on(team, team->size, task, job, count);
}

int team_usable_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

team *team_open(int threads) {
  team *made = calloc(1, sizeof *made);
  if (!made) return NULL;
  made->size = threads ? threads : team_usable_cores();
  reset(made);
  made->members = aligned_alloc(_Alignof(member), made->size * sizeof(member));
  if (!made->members) {
    free(made);
    return NULL;
  }
  for (int i = 0; i < made->size; i++) made->members[i] = (member){.team = made};
  return made;
}

void team_close(team *team) {
  if (!team) return;
  if (team->forks != forks) reset(team);
  team->closing = true;
  wake_helpers(team);
  for (int i = 1; i < team->started; i++) pthread_join(team->members[i].thread, NULL);
  pthread_cond_destroy(&team->wake);
  pthread_mutex_destroy(&team->lock);
  free(team->members);
  free(team);
}

int team_size(const team *team) {
  return team->size;
}
