/* What becomes of arrays when queued work cannot run.
 *
 * An array that the work was to make is lost, and any use of it is an error. One that it was to
 * store into keeps its values, but is behind until the failure is raised: until then, work that
 * names it is dropped too. So whatever can be read is something that the program did compute. */
#ifndef NEAP_RUN_POISON_H
#define NEAP_RUN_POISON_H

#include "run/context.h"

#define LOST_ARRAY_MESSAGE "the array has no values, as the work that was to compute it failed"

static inline bool loss_went_with_gpu(const neap_context *context, const buffer *buffer) {
  return context->gpu.lost &&
         (buffer->device == NEAP_CUDA || (buffer->pinned && context->gpu.inherited));
}

static inline bool loss_is_lost(const neap_context *context, const buffer *buffer) {
  return buffer->lost || loss_went_with_gpu(context, buffer);
}

static inline bool loss_stops_work(const neap_context *context, const buffer *buffer) {
  return loss_is_lost(context, buffer) || buffer->behind > context->failures_raised;
}

/* Gives up on what a node writes. With `torn`, some of that may have been written. */
void loss_drop_node(neap_context *context, const tape_node *node, bool torn);
/* Says why work that names the buffer cannot run. */
neap_status loss_explain(neap_context *context, const buffer *buffer);

#endif
