/* Branches that are decided on the device. */
#ifndef NEAP_RECORD_WHEN_H
#define NEAP_RECORD_WHEN_H

#include "record/operation.h"

/* The 0-d mask on `device` that says whether the innermost open branch is taken. */
const neap_array *when_predicate(operation *op, neap_device device);
/* Refuses a read inside a branch. Returns whether all is well. */
bool when_allows_read(operation *op);

/* Suspends the open branches as a finalizer starts, and resumes them once it has ended. */
void when_switch_for_finalizer(neap_context *context);

static inline void when_follow_host(neap_context *context) {
  if (context->branch || context->suspended_branch) when_switch_for_finalizer(context);
}

#endif
