/* A small pool of threads. They start when first needed, and one that cannot start is not missed.
 * A forked child starts its own. */
#ifndef NEAP_BASE_THREAD_POOL_H
#define NEAP_BASE_THREAD_POOL_H

#include <stdint.h>

typedef struct thread_pool thread_pool;
/* `member` counts from 0, for the calling thread, to below thread_pool_size. */
typedef void thread_pool_task(void *job, int member, int64_t task);

/* 0 threads means one for each core that the process may use. NULL if memory has run out. */
thread_pool *thread_pool_open(int threads);
void thread_pool_close(thread_pool *pool);
int thread_pool_size(const thread_pool *pool);
/* Runs tasks 0 to count - 1, and returns when all are done. */
void thread_pool_run(thread_pool *pool, thread_pool_task *task, void *job, int64_t count);
/* The same, with only the first `members` at work. */
void thread_pool_run_on(thread_pool *pool, int members, thread_pool_task *task, void *job,
                        int64_t count);
int usable_cores(void);

#endif
