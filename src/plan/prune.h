/* Finds the work that nothing can observe. */
#ifndef NEAP_PLAN_PRUNE_H
#define NEAP_PLAN_PRUNE_H

#include "ir/tape.h"

/* Sets each node's `live` and each write's `wanted`. `round` must differ on every call. */
void prune_tape(tape *tape, uint64_t round, bool keep_all);

#endif
