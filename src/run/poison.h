/* What becomes of arrays when queued work cannot run.
 *
 * An array that the work was to make is poisoned, and any use of it is an error. One that it was to
 * store into keeps its values, but is stale until the failure is raised: until then, work that
 * names it is dropped too. So whatever can be read is something that the program did compute. */
#ifndef NEAP_RUN_POISON_H
#define NEAP_RUN_POISON_H

#include "run/context.h"

#define POISONED_MESSAGE "the array has no values, as the work that was to compute it failed"

static inline bool poison_is_from_gpu(const neap_context *context, const buffer *buffer) {
  return context->gpu.lost &&
         (buffer->device == NEAP_CUDA || (buffer->pinned && context->gpu.inherited));
}

static inline bool poison_affects(const neap_context *context, const buffer *buffer) {
  return buffer->poisoned || poison_is_from_gpu(context, buffer);
}

static inline bool poison_stops_work(const neap_context *context, const buffer *buffer) {
  return poison_affects(context, buffer) || buffer->stale_until > context->failures_raised;
}

/* Gives up on what a node writes. With `torn`, some of that may have been written. */
void poison_outputs(neap_context *context, const tape_node *node, bool torn);
/* Says why work that names the buffer cannot run. */
neap_status poison_explain(neap_context *context, const buffer *buffer);

#endif
