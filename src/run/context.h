/* All the state of the library. */
#ifndef NEAP_RUN_CONTEXT_H
#define NEAP_RUN_CONTEXT_H

#include "base/recycler.h"
#include "device/backend.h"
#include "ir/site.h"
#include "ir/tape.h"
#include "plan/cache.h"
#include "plan/known_loops.h"
#include "run/batch.h"
#include "run/history.h"
#include "run/pool.h"
#include "run/progress.h"
#include <stdatomic.h>

#define MESSAGE_SIZE 1024

/* An open `when`. It owns a handle on each of its masks, which are 0-d. */
typedef struct branch {
  struct branch *outer;
  uint64_t id;
  int depth;               /* the outermost has 1 */
  neap_array condition;    /* as it was given */
  neap_array predicate[2]; /* on the CPU and the GPU: it and all outer ones hold. Made on demand. */
  bool inverted;           /* this is the `otherwise` */
  bool in_finalizer;       /* it was opened by one */
} branch;

/* Optimisations that NEAP_DISABLE can switch off. */
enum {
  PASS_FUSE = 1,
  PASS_PRUNE = 2,
  PASS_ROLL = 4,
  PASS_COALESCE = 8,
  PASS_POOL = 16,
  PASS_AVX2 = 32,
  PASS_AVX512 = 64
};

struct neap_context {
  tape tape;
  recycler handles, buffers;
  branch *branch;
  branch *suspended_branch; /* by a finalizer, until the next call from outside it */
  uint64_t branches_opened;
  struct mirror *mirrors;
  site_table sites;
  neap_generator generator;

  plan_cache plans;
  batch batch;
  roller roller;
  recall recall;
  history history;
  uint64_t stamps; /* counts the passes that leave marks on buffers */
  struct explanation *explanation;
  char *explained;
  bool running;    /* the tape is being run, so a finalizer cannot add to it */
  bool stopped;    /* an interrupt has left work on the tape, which may be full */
  bool committing; /* gathered writes are being recorded, so a finalizer cannot add to the tape */
  enum { COLLECTION_POSSIBLE, COLLECTION_WANTED, COLLECTION_MADE } collection; /* in this run */
  atomic_bool interrupted; /* the host has asked to stop */
  struct profile *profile;
  char *profiled, *info; /* the latest reports */
  progress progress;
  struct shares *shares; /* NULL until memory is first shared with the host */

  backend *cpu, *cuda; /* the second is NULL until a GPU is first wanted */
  pool host_pool, pinned_pool, cuda_pool;
  memory_budget host_budget, cuda_budget;
  buffer *in_flight;
  size_t in_flight_bytes, bytes_since_collection;
  size_t bytes_passed_over; /* the tape's result_bytes when it was last due */

  neap_device default_device; /* NEAP_DEVICE_DEFAULT until "auto" has been settled */
  int cuda_ordinal, threads;
  bool gpu_is_named;       /* or else opening the GPU works out its ordinal from these two */
  int gpu_turn, gpu_count; /* the count is 0 until then */
  size_t memory_limit;
  char *cache_dir;
  bool eager, prechecks;
  unsigned disabled;
  neap_host host;
  bool (*in_finalizer)(void *data);

  neap_stats stats;
  char message[MESSAGE_SIZE];
  char no_gpu_reason[MESSAGE_SIZE]; /* empty unless none was found, or it is lost */
  bool unchecked;                   /* work has run since errors were last looked for */
  neap_status deferred;             /* a failure of queued work, kept for the next read */
  char deferred_message[MESSAGE_SIZE];
  uint32_t failures_raised; /* of those */
  uint64_t first_dropped;   /* the number of the first node that the kept one cost, plus one */
  uint64_t last_dropped;    /* and of the latest; both are 0 for none */
  uint32_t dropped_task;    /* of the first */
  bool gpu_lost;
  bool gpu_is_parents; /* lost by a fork, with its pinned memory: the driver must not be called */
  failure_list failures;
};

/* Sets the message, and returns `status`. */
neap_status context_fail(neap_context *context, neap_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline neap_status context_out_of_memory(neap_context *context) {
  context_fail(context, NEAP_ERROR_MEMORY, "out of host memory");
  return NEAP_ERROR_MEMORY;
}

static inline bool context_in_finalizer(const neap_context *context) {
  return context->in_finalizer && context->in_finalizer(context->host.data);
}

/* Keeps the first failure of queued work, with its message, for the next read. */
void context_defer(neap_context *context, neap_status status);
/* The site of the running operation. */
uint32_t context_site(neap_context *context, const char *operation);
/* Opens the GPU if that has not been tried; if there is none, the message says what is missing. */
neap_status context_need_gpu(neap_context *context);
/* The end of neap_close, which waits for the last exported tensor to be deleted. */
void context_free(neap_context *context);

#endif
