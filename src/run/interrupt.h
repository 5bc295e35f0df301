/* Stops queued work at the host's request. Whatever notices a request leaves it standing, and the
 * public call on whose behalf it ran uses it up. */
#ifndef NEAP_RUN_INTERRUPT_H
#define NEAP_RUN_INTERRUPT_H

#include "run/context.h"

/* Any thread may ask. */
static inline bool interrupt_is_pending(const neap_context *context) {
  return atomic_load_explicit(&context->interrupted, memory_order_relaxed);
}

/* Uses up a request and gives NEAP_ERROR_INTERRUPTED, or gives NEAP_OK if there is none. */
neap_status interrupt_take(neap_context *context);

/* How far a run has come: through the nodes before `first`, and, unless `plan` is NULL, through
 * `steps` of the plan for the range that starts there. */
typedef struct stopping_place {
  uint32_t first;
  const plan *plan;
  size_t steps;
} stopping_place;

/* Takes off the tape what has run. */
void interrupt_stop_at(neap_context *context, stopping_place place);

#endif
