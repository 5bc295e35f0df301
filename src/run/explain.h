/* Keeps an account of what the tape became, for neap_explain_end. */
#ifndef NEAP_RUN_EXPLAIN_H
#define NEAP_RUN_EXPLAIN_H

#include "run/context.h"

/* Call before and after running the segments from `first` to `end` as one batch. */
void explain_batch(neap_context *context, const segment *first, const segment *end);
void explain_outcome(neap_context *context);
/* Says that the batch just run was cut short by a read, written where the host says it is now. */
void explain_read(neap_context *context);
void explain_close(neap_context *context);

#endif
