/* All the state of the library. */
#ifndef NEAP_RUN_CONTEXT_H
#define NEAP_RUN_CONTEXT_H

#include "base/recycler.h"
#include "device/backend.h"
#include "ir/site.h"
#include "ir/tape.h"
#include "plan/cache.h"
#include "plan/roll.h"
#include "run/batch.h"
#include "run/buffer.h"
#include "run/history.h"
#include "run/pool.h"
#include "run/progress.h"
#include "run/tracer.h"
#include <stdatomic.h>

struct neap_context {
  /* Recording */
  tape tape;
  recycler handles, buffers;
  struct branch *branch;
  struct branch *suspended_branch; /* by a finalizer, until the next call from outside it */
  uint64_t branches_opened;
  struct element_cache *element_caches;
  site_table sites;
  neap_generator generator;

  /* Planning and running */
  plan_cache plans;
  batch batch;
  roller roller;
  uint64_t stamps; /* counts the passes that leave marks on buffers */
  bool running;    /* the tape is being run, so a finalizer cannot add to it */
  bool stopped;    /* an interrupt has left work on the tape, which may be full */
  bool committing; /* gathered writes are being recorded, so a finalizer cannot add to the tape */
  atomic_bool interrupted; /* the host has asked to stop */
  enum { COLLECTION_POSSIBLE, COLLECTION_WANTED, COLLECTION_MADE } collection; /* in this run */
  progress progress;
  struct native_cache *native; /* of compiled loops; NULL until one is first wanted */

  /* Devices and their memory */
  backend *cpu, *cuda; /* the second is NULL until a GPU is first wanted */
  services services;   /* that those are lent */
  gpu_state gpu;
  pool host_pool, pinned_pool, cuda_pool;
  memory_budget host_budget, cuda_budget;
  buffer *in_flight;
  size_t in_flight_bytes, bytes_since_collection;
  size_t bytes_passed_over; /* the tape's result_bytes when it was last due */
  struct shares *shares;    /* NULL until memory is first shared with the host */

  /* What the host has chosen */
  settings settings;
  size_t memory_limit;
  neap_host host;
  bool (*in_finalizer)(void *data);
  neap_tracer *tracer;
  neap_device default_device; /* NEAP_DEVICE_DEFAULT until "auto" has been settled */
  bool eager, prechecks;
  bool is_rehearsal; /* it only records; see host/rehearsal.c */
  unsigned debug;    /* DEBUG_ bits */

  /* Errors */
  neap_status deferred;     /* a failure of queued work, kept for the next read */
  uint32_t failures_raised; /* of those */
  uint32_t dropped_task;    /* of the next */
  uint64_t first_dropped;   /* the number of the first node that the kept one cost, plus one */
  uint64_t last_dropped;    /* and of the latest; both are 0 for none */
  bool unchecked;           /* work has run since errors were last looked for */
  char message[MESSAGE_SIZE], deferred_message[MESSAGE_SIZE];
  history history;
  failure_list failures;

  /* Reports */
  neap_stats stats;
  struct explanation *explanation;
  struct profile *profile;
  char *explained, *profiled, *info; /* the latest of each */
};

/* Sets the message, and gives `status`. */
#define context_fail(context, ...) message_fail((context)->message, __VA_ARGS__)

static inline neap_status context_out_of_memory(neap_context *context) {
  return message_out_of_memory(context->message);
}

static inline bool context_in_finalizer(const neap_context *context) {
  return context->in_finalizer && context->in_finalizer(context->host.data);
}

/* Keeps the first failure of queued work, with its message, for the next read. */
void context_defer(neap_context *context, neap_status status);
/* The site of the running operation. */
uint32_t context_site(neap_context *context, const char *operation);
/* Lends the back ends their services, and opens the first of them. */
neap_status context_open_cpu(neap_context *context);
/* Opens the GPU if that has not been tried; if there is none, the message says what is missing. */
neap_status context_need_gpu(neap_context *context);

#endif
