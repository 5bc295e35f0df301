/* Computes a call's large, dead inputs a block of rows at a time, inside the call. */
#ifndef NEAP_RUN_BLOCKWISE_H
#define NEAP_RUN_BLOCKWISE_H

#include "run/context.h"

/* If the steps from `first` on lead up to a call that some of them can produce the inputs of, runs
 * them and the call, and sets `done` to how many steps that was: none if an interrupt stopped them.
 * Otherwise returns false. Failures are deferred. */
bool blockwise_run(neap_context *context, const plan *plan, size_t first, const tape_range *part,
                   size_t *done);

#endif
