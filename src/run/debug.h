/* What NEAP_DEBUG asks for: verifying each pass, and dumping what each stage makes. */
#ifndef NEAP_RUN_DEBUG_H
#define NEAP_RUN_DEBUG_H

#include "ir/verify.h"
#include "run/context.h"

enum { DEBUG_VERIFY = 1, DEBUG_DUMP = 2 };
#define DEBUG_NAMES "verify", "dump"

/* Defers an error for a defect in what `pass` has made. Returns whether there is none. */
bool debug_accept(neap_context *context, const char *pass, defect found);
/* For a tape that has been cut into segments and pruned. */
void debug_verify_tape(neap_context *context);

/* Call these only while context->services.dump is set. `part` is the start of the segment. */
void debug_dump_segment(neap_context *context, const segment *whole, const tape_range *part,
                        const plan *plan);
void debug_dump_launches(neap_context *context, const launch *launches, int count);

#endif
