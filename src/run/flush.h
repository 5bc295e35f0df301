/* Runs the tape, waits for it, and reports what it found wrong.
 *
 * The functions that return nothing keep any failure for the next of those that return a status:
 * it belongs to earlier work, not to the operation that happened to fill the tape. */
#ifndef NEAP_RUN_FLUSH_H
#define NEAP_RUN_FLUSH_H

#include "core/context.h"

/* Starts everything on the tape. */
void run_queued(neap_context *context);
/* For a tape that is due: starts its loops so far, or all of it if it is full and has none. */
void run_due(neap_context *context);

/* Copies bytes of a buffer to the host, first running and waiting for what writes it. */
neap_status run_read(neap_context *context, buffer *buffer, size_t offset, size_t bytes,
                     void *target);
neap_status run_and_wait(neap_context *context);
/* The same, but counted as no read. */
neap_status run_eagerly(neap_context *context);
neap_status run_what_can_fail(neap_context *context);
void run_close(neap_context *context);

#endif
