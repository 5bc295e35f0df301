/* A small pool of threads. They start when first needed, and one that cannot start is not missed.
 * A forked child starts its own. */
#ifndef NEAP_BASE_THREAD_POOL_H
#define NEAP_BASE_THREAD_POOL_H

#include <stdint.h>

typedef struct team team;
/* `member` counts from 0, for the calling thread, to below team_size. */
typedef void team_task(void *job, int member, int64_t task);

/* 0 threads means one for each core that the process may use. NULL if memory has run out. */
team *team_open(int threads);
void team_close(team *team);
int team_size(const team *team);
/* Runs tasks 0 to count - 1, and returns when all are done. */
void team_run(team *team, team_task *task, void *job, int64_t count);
/* The same, with only the first `members` at work. */
void team_run_on(team *team, int members, team_task *task, void *job, int64_t count);
int team_usable_cores(void);

#endif
