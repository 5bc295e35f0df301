/* Runs the steps of a plan. */
#ifndef NEAP_RUN_STEP_H
#define NEAP_RUN_STEP_H

#include "core/context.h"

/* Gives the step's buffers memory, and adds it to the batch or makes its call; with `at_once`,
 * submits the batch too. If it fails, its results are marked as lost and nothing else is written. Either way the tape lets go of it. */
neap_status step_run(neap_context *context, const plan *plan, const plan_step *step,
                     const stretch *part, bool at_once);
/* Lets go of a stretch that cannot be run. */
void step_abandon(neap_context *context, const stretch *part);

/* Waits for the GPU, and lets go of the host buffers that it was copying. */
neap_status step_wait_for_gpu(neap_context *context);

#endif
