/* Foresees faults in operands whose values the host has, without running the tape. An operation
 * that would pass therefore still fuses and rolls. */
#ifndef NEAP_RUN_PRECHECK_H
#define NEAP_RUN_PRECHECK_H

#include "run/context.h"

/* Whether the operation that was queued since `mark` should run now: it is sure to fail, or only
 * what it computes from such operands can tell. Small operands that the CPU has yet to compute are
 * worth a run too, but only at a line's first visit, so that a loop still rolls. */
bool precheck_wants_run(neap_context *context, uint64_t mark);

#endif
