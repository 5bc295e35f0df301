/* Runs the tape's segments: straight code step by step, and loops as one batch. */
#ifndef NEAP_RUN_SEGMENTS_H
#define NEAP_RUN_SEGMENTS_H

#include "run/context.h"

/* Runs the roller's segments, as far as an interrupt allows, and takes them off the tape. Failures
 * are deferred. */
void segments_run(neap_context *context);
/* Drops from the segments what should wait for more of the tape, so that a loop still being
 * recorded is cut between iterations. False, dropping nothing, if that would leave too much. */
bool segments_leave_open_loop(neap_context *context, uint32_t most_left);

#endif
