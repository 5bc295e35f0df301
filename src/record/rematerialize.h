/* Computes a view of a queued value in the view's own shape, so that the two fuse. */
#ifndef NEAP_RECORD_REMATERIALIZE_H
#define NEAP_RECORD_REMATERIALIZE_H

#include "base/thresholds.h"
#include "record/operation.h"

static inline bool rematerialize_may_apply(const neap_array *x) {
  return x->buffer && x->buffer->bytes >= REMATERIALIZE_LEAST_BYTES && !x->buffer->data;
}

/* Gives a new array with the values of `x` broadcast to `domain`, if computing that is better than
 * storing what `x` is a view of. */
bool rematerialize_view(operation *op, const neap_array *x, const neap_array *domain,
                        neap_array *out);

#endif
