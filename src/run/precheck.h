/* Foresees faults in operands whose values the host has, without running the tape. An operation
 * that would pass therefore still fuses and rolls. */
#ifndef NEAP_RUN_PRECHECK_H
#define NEAP_RUN_PRECHECK_H

#include "core/context.h"

/* Whether the operation that was queued since `mark` should run now: it is sure to fail, or only
 * a library call on such operands can tell. */
bool precheck_wants_run(const tape *tape, uint64_t mark);

#endif
