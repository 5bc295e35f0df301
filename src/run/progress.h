/* How much of the queue has finished. A mark is a count of the nodes that have been recorded. */
#ifndef NEAP_RUN_PROGRESS_H
#define NEAP_RUN_PROGRESS_H

#include "device/backend.h"

#define PROGRESS_MOST_EVENTS 32

typedef struct progress {
  uint64_t finished;
  /* An interrupt renumbers what is left. Till that has run, the count says nothing of old marks. */
  uint64_t stalled_at, stalled_until;
  struct progress_event {
    uint64_t mark;
    backend_event *event;
  } events[PROGRESS_MOST_EVENTS]; /* a ring of those that the GPU has yet to pass */
  int first, count;
} progress;

/* The latest mark whose work is all with a back end, once the nodes before `number` are. */
static inline uint64_t progress_started(const progress *progress, uint64_t number) {
  return number < progress->stalled_until ? progress->stalled_at : number;
}

void progress_close(neap_context *context);

#endif
