/* All that a back end sees of the context that opened it. */
#ifndef NEAP_DEVICE_SERVICES_H
#define NEAP_DEVICE_SERVICES_H

#include "base/message.h"
#include "base/passes.h"
#include "base/text.h"
#include <stdatomic.h>

/* Fixed once the context is open. */
typedef struct settings {
  int threads;       /* 0 for one on each core */
  unsigned disabled; /* PASS_ bits */
  char *cache_dir;   /* NULL for the user's own */
} settings;

/* Which GPU the context uses, and whether it still can. This outlives the GPU's back end. */
typedef struct gpu_state {
  int ordinal;
  bool is_named;   /* or else opening the GPU works out its ordinal from these two */
  int turn, count; /* the count is 0 until then */
  bool lost;
  bool inherited; /* lost by a fork, with its pinned memory: the driver must not be called */
  char why_absent[MESSAGE_SIZE]; /* empty unless none was found, or it is lost */
} gpu_state;

/* Working memory, which counts in the totals. Its address is aligned to 256 bytes. */
typedef struct scratch {
  char *address;
  size_t bytes;
  neap_device place;
  struct pool_block *block;
} scratch;

typedef struct services {
  char *message; /* of MESSAGE_SIZE, for the latest failure */
  neap_stats *stats;
  const settings *settings;
  gpu_state *gpu;
  const atomic_bool *interrupted; /* the host has asked to stop */
  const bool *running;            /* the tape is being run, so a wait cannot be given up */
  text *dump; /* unless NULL, it takes the source of each kernel that is generated */

  neap_context *lender; /* opaque here */
  neap_status (*take_scratch)(neap_context *lender, neap_device place, size_t bytes, scratch *out);
  void (*give_scratch)(neap_context *lender, const scratch *taken);
} services;

/* Sets the message, and gives `status`. */
#define services_fail(services, ...) message_fail((services)->message, __VA_ARGS__)

static inline neap_status services_out_of_memory(const services *services) {
  return message_out_of_memory(services->message);
}

/* Any thread may ask. */
static inline bool services_interrupted(const services *services) {
  return atomic_load_explicit(services->interrupted, memory_order_relaxed);
}

static inline neap_status services_take_scratch(const services *services, neap_device place,
                                                size_t bytes, scratch *out) {
  return services->take_scratch(services->lender, place, bytes, out);
}

/* A device runs its work in order, so call this as soon as the work is queued. */
static inline void services_give_scratch(const services *services, const scratch *taken) {
  services->give_scratch(services->lender, taken);
}

static inline neap_status services_refuse_lost_gpu(const services *services) {
  return services_fail(services, NEAP_ERROR_DEVICE,
                       "the GPU is lost, with its arrays, but the CPU can still be used: %s",
                       services->gpu->why_absent);
}

#endif
