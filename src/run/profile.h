/* Counts time, launches, syncs and compiles by source line and its callers. Call these only while
 * context->profile is set. */
#ifndef NEAP_RUN_PROFILE_H
#define NEAP_RUN_PROFILE_H

#include "run/call_tree.h"
#include "run/loop_report.h"

/* An operation begins, or with a `site` the compiled loop there: it is charged with the host's time
 * since the last one. */
void profile_enter(neap_context *context, uint32_t site);
/* The loop at this site is left to Lua, and so takes the time until the next operation too. */
void profile_enter_lua_loop(neap_context *context, uint32_t site);
/* Charges the running operation with the time, the syncs and the nodes since the last charge. */
void profile_charge(neap_context *context);

/* The same for a compiled loop. With `is_work`, its time was spent computing, and not waiting. */
void profile_charge_loop(neap_context *context, bool is_work);
loop_report *profile_loops(const neap_context *context);

/* Says that the latest node of the tape repeats this one, and so belongs to its line. */
void profile_note_copy(neap_context *context, const tape_node *original);
/* Says that the next work is to compile or launch a kernel of the loop at this site. */
void profile_note_kernel(neap_context *context, uint32_t site, bool is_launch);
/* Says that the next work holds a step of these nodes, which `numbers` picks unless it is NULL. */
void profile_note_step(neap_context *context, const tape_node *nodes, const uint32_t *numbers,
                       uint32_t count, double positions);
/* Around each hand-over to a back end. The steps noted so far share what it costs. */
void profile_start_work(neap_context *context, backend *backend);
void profile_end_work(neap_context *context, backend *backend);

/* Waits for the times of the GPU's work, and adds them to the totals. */
void profile_await_timings(neap_context *context);
const call_tree *profile_calls(const neap_context *context);

/* Sets context->profile. */
neap_status profile_open(neap_context *context);
/* Safe at any time. */
void profile_close(neap_context *context);

#endif
