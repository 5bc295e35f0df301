/* Gives buffers their memory, and takes it back. */
#ifndef NEAP_RUN_MEMORY_H
#define NEAP_RUN_MEMORY_H

#include "core/context.h"

/* One try: NEAP_ERROR_MEMORY, with no message, if there is no room. */
neap_status memory_try(neap_context *context, buffer *buffer);
/* Collects garbage and empties the pools, so that another try may succeed. */
void memory_make_room(neap_context *context);
/* Says how much was asked for and how much is free. Returns NEAP_ERROR_MEMORY. */
neap_status memory_report(neap_context *context, neap_device place, long double bytes);
/* Adds the same to the message that has refused a size. */
neap_status memory_refuse_size(neap_context *context, neap_device place, long double bytes);
/* For use between flushes: if there is no room, runs the tape, makes room and tries again. */
neap_status memory_assign(neap_context *context, buffer *buffer);
void memory_release(neap_context *context, buffer *buffer);

/* Working memory for a back end, counted in the totals. Give it back once the work is queued. */
neap_status memory_take_scratch(neap_context *context, neap_device place, size_t bytes,
                                pool_block **out);
void memory_give_scratch(neap_context *context, neap_device place, size_t bytes, pool_block *block);

/* Asks the host to release unreachable handles, if the queued results make that worth its while. */
void memory_collect_before_flush(neap_context *context);
/* The same for `bytes`, while a step or a node may be half done, so finalizers may release handles
 * but not record. SIZE_MAX asks for all that can be found. */
void memory_collect_within(neap_context *context, size_t bytes);

#endif
