#include "cuda/fork.h"
#include <pthread.h>

#define REASON "this process was forked from one that had opened the GPU"

/* Forks belong to the process, and so this does too. */
static struct {
  pthread_mutex_t lock;
  bool has_handlers;
  bool is_child; /* even if the parent had closed its GPUs, which does not end the driver */
  gpu *first;
} watched = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void) {
  pthread_mutex_lock(&watched.lock);
}

static void unlock(void) {
  pthread_mutex_unlock(&watched.lock);
}

static void lose_gpus(void) {
  static fault_log no_faults; /* the real one is in pinned memory */
  watched.is_child = true;
  for (gpu *gpu = watched.first; gpu; gpu = gpu->next_watched) {
    const services *services = gpu->backend.services;
    services->gpu->lost = services->gpu->inherited = true;
    memcpy(services->gpu->why_absent, REASON, sizeof REASON);
    gpu->backend.faults = &no_faults;
  }
  unlock();
}

neap_status gpu_refuse_in_child(const services *services) {
  return watched.is_child ? services_fail(services, NEAP_ERROR_DEVICE, REASON) : NEAP_OK;
}

neap_status gpu_watch_for_forks(gpu *gpu) {
  const services *services = gpu->backend.services;
  lock();
  if (!watched.has_handlers) watched.has_handlers = pthread_atfork(lock, unlock, lose_gpus) == 0;
  bool is_watched = watched.has_handlers;
  if (is_watched) {
    gpu->next_watched = watched.first;
    watched.first = gpu;
  }
  unlock();
  return is_watched ? NEAP_OK : services_out_of_memory(services);
}

void gpu_stop_watching(gpu *gpu) {
  lock();
  struct gpu **link = &watched.first;
  while (*link && *link != gpu) link = &(*link)->next_watched;
  if (*link) *link = gpu->next_watched;
  unlock();
}
