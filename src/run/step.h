/* Runs the steps of a plan. */
#ifndef NEAP_RUN_STEP_H
#define NEAP_RUN_STEP_H

#include "run/context.h"

/* Whether nothing outside its step can read what a store or a reduction writes. */
static inline bool step_can_skip_write(const tape_operand *write, const plan_slot *slot) {
  return !write->wanted || (!write->buffer->handles && write->buffer->uses == slot->uses);
}

/* Gives the step's buffers memory, and adds it to the batch or makes its call; with `at_once`,
 * submits the batch too. Whether a node runs or fails (see run/poison.h), the tape releases it.
 */
neap_status step_run(neap_context *context, const plan *plan, const plan_step *step,
                     const tape_range *part, bool at_once);
/* The same, or NEAP_ERROR_INTERRUPTED, and then the step is still to be run. */
neap_status step_run_or_stop(neap_context *context, const plan *plan, const plan_step *step,
                             const tape_range *part, bool at_once);
/* Whether a step that was stopped half way would still find what it reads as it was. */
bool step_can_restart(const plan *plan, const plan_step *step, const tape_range *part);
/* The parts of step_run: binding a fused step or making a call, and retiring it. */
neap_status step_bind(neap_context *context, const plan *plan, const plan_step *step,
                      const tape_range *part, launch_parameters *parameters);
neap_status step_call(neap_context *context, const plan *plan, const plan_step *step,
                      const tape_range *part, row_producer *producer);
void step_retire(neap_context *context, const plan *plan, const plan_step *step,
                 const tape_range *part, neap_status outcome);
/* Releases a range that cannot be run. */
void step_abandon(neap_context *context, const tape_range *part);

/* Waits for the GPU, and releases the host buffers that it was copying. */
neap_status step_wait_for_gpu(neap_context *context);
/* The same, but gives NEAP_ERROR_INTERRUPTED, with no message, once the host has asked to stop. */
neap_status step_await_gpu(neap_context *context);
/* Whether a step would wait for the GPU, when that has so much to do that the wait could be long.
 */
bool step_may_block(const neap_context *context, const plan *plan, const plan_step *step,
                    const tape_range *part);

#endif
