#include "run/flush.h"
#include "core/numeric.h"
#include "core/share.h"
#include "plan/prune.h"
#include "run/explain.h"
#include "run/interrupt.h"
#include "run/loss.h"
#include "run/memory.h"
#include "run/profile.h"
#include "run/segments.h"
#include "run/step.h"
#include <stdio.h>

#define MOST_PROGRAMS 8192
#define ENOUGH_ITERATIONS 100

static void forget_program(void *data, program *program) {
  neap_context *context = data;
  backend *backend = program->device == NEAP_CUDA ? context->cuda : context->cpu;
  backend->table->forget_program(backend, program);
}

static int64_t longest_body(const roller *roller) {
  int64_t longest = 0;
  for (size_t i = 0; i < roller->segments.count; i++)
    if (roller->segments.items[i].iterations > 1)
      longest = greater(longest, roller->segments.items[i].period);
  return longest;
}

/* A GPU should start on a loop while the host is still recording it. Each piece costs a launch, but
 * the host waits out the last one, so pieces grow with the `nodes_run` since the last read: by a
 * third until they hold enough iterations, and then by an eighth. */
static uint32_t next_piece(const roller *roller, int64_t nodes_run) {
  int64_t enough = ENOUGH_ITERATIONS * longest_body(roller);
  int64_t piece = lesser(nodes_run / 3, greater(nodes_run / 8, enough));
  return (uint32_t)lesser(greater(piece, TAPE_FIRST_DUE), INT32_MAX / 2);
}

/* False if it is better to go on recording. */
static bool choose_segments(neap_context *context, bool all) {
  tape *tape = &context->tape;
  bool rolled = roll_tape(&context->roller, tape, !(context->disabled & PASS_ROLL));
  if (rolled && all && !(context->disabled & (PASS_ROLL | PASS_FUSE)))
    rolled = recall_cut(&context->recall, tape, &context->plans, &context->roller);
  if (!rolled) roll_tape(&context->roller, tape, false);
  bool full = tape_is_full(tape);
  all |= tape->orphaned_bytes >= TAPE_ORPHANED_BYTES_LIMIT;
  if (all) tape->last_emptied = tape->nodes_run + tape->node_count;
  int64_t since = (int64_t)(tape->nodes_run + tape->node_count - tape->last_emptied);
  tape->nodes_due = next_piece(&context->roller, since);
  return all || segments_leave_open_loop(context, tape->node_count / 2) || full;
}

static void run(neap_context *context, bool all) {
  tape *tape = &context->tape;
  if (!tape->node_count || context->running) return;
  if (interrupt_is_pending(context)) {
    context->stopped = true;
    return;
  }
  if (context->profile) profile_charge(context);
  memory_collect_before_flush(context);
  /* A finalizer may have read something, and so emptied the tape. */
  if (!tape->node_count) return;
  if (!choose_segments(context, all)) {
    tape->nodes_due = (uint32_t)greater(2 * (int64_t)tape->node_count, TAPE_FIRST_DUE);
    context->bytes_passed_over = tape->result_bytes;
    return;
  }
  /* An operation that is failing may still flush, and its message must survive that. */
  char message[MESSAGE_SIZE];
  memcpy(message, context->message, strlen(context->message) + 1);
  context->running = context->unchecked = true;
  prune_tape(tape, ++context->stamps, context->disabled & PASS_PRUNE);
  segments_run(context);
  tape->nodes_due += tape->node_count;
  context->bytes_passed_over = tape->result_bytes;
  plan_cache_trim(&context->plans);
  if (context->plans.program_count > MOST_PROGRAMS)
    plan_cache_clear(&context->plans, forget_program, context);
  share_tidy(context);
  context->running = false;
  memcpy(context->message, message, strlen(message) + 1);
}

void run_queued(neap_context *context) {
  run(context, true);
}

void run_due(neap_context *context) {
  run(context, false);
}

neap_status run_make_ready(neap_context *context) {
  neap_status status = interrupt_take(context);
  while (!status && context->stopped && tape_is_full(&context->tape)) {
    run_due(context);
    status = interrupt_take(context);
  }
  if (!status) context->stopped = false;
  return status;
}

static void run_for_read(neap_context *context) {
  bool any = context->tape.node_count;
  run_queued(context);
  if (any && context->explanation) explain_read(context);
}

static bool has_fault(const backend *backend) {
  return backend && backend->fault->origin != NO_FAULT &&
         !(backend == backend->context->cuda && backend->context->gpu_lost);
}

static neap_status describe_fault(neap_context *context, fault_record fault) {
  const fault_info *info = &fault_table[fault.kind];
  char where[MESSAGE_SIZE / 2], what[MESSAGE_SIZE / 2], a[NUMBER_TEXT_SIZE], b[NUMBER_TEXT_SIZE];
  site_describe(&context->sites, fault.origin & ((1U << SITE_BITS) - 1), where, sizeof where);
  snprintf(what, sizeof what, info->message, number_text(neap_decode(info->type, &fault.a, 0), a),
           number_text(neap_decode(info->type, &fault.b, 0), b));
  const char *hint = fault.kind == FAULT_INDEX && fault.a == 0
                         ? ": indices count from 1 (gather and scatter_add take {base = 0})"
                         : "";
  return context_fail(context, NEAP_ERROR_DATA, "%s%s%s", where, what, hint);
}

/* Raises the earliest fault of either device, and forgets the others. */
static neap_status raise_fault(neap_context *context) {
  neap_status status = step_await_gpu(context);
  fault_record earliest = {.origin = NO_FAULT};
  backend *backends[] = {context->cpu, context->cuda};
  for (int i = 0; i < COUNT_OF(backends) && !status; i++) {
    if (!has_fault(backends[i])) continue;
    if (backends[i]->fault->origin < earliest.origin) earliest = *backends[i]->fault;
    status = backends[i]->table->clear_fault(backends[i]);
  }
  return status ? status : describe_fault(context, earliest);
}

/* What was queued before the program could know of the failure goes down with it. */
static neap_status raise_deferred(neap_context *context) {
  run_queued(context);
  neap_status status = context->deferred;
  if (!status) return NEAP_OK; /* a finalizer has heard it */
  context->deferred = NEAP_OK;
  context->failures_raised++;
  return context_fail(context, status, "%s", context->deferred_message);
}

neap_status run_report(neap_context *context, bool waited) {
  neap_status status = context->deferred ? raise_deferred(context) : NEAP_OK;
  if (status || !waited) return status;
  if (has_fault(context->cpu) || has_fault(context->cuda)) status = raise_fault(context);
  context->unchecked = status == NEAP_ERROR_INTERRUPTED;
  return status;
}

/* Every wait of the host's ends here. */
static neap_status end_wait(neap_context *context, neap_status status) {
  if (!status || (context->deferred && status != NEAP_ERROR_INTERRUPTED))
    status = run_report(context, true);
  if (status == NEAP_ERROR_INTERRUPTED) (void)interrupt_take(context);
  if (context->profile) profile_charge(context);
  return status;
}

static neap_status check_for_interrupt(const neap_context *context) {
  return interrupt_is_pending(context) ? NEAP_ERROR_INTERRUPTED : NEAP_OK;
}

static bool gpu_is_busy(const neap_context *context) {
  return context->cuda && context->cuda->busy;
}

neap_status run_read(neap_context *context, buffer *buffer, size_t offset, size_t bytes,
                     void *target) {
  bool on_gpu = buffer->device == NEAP_CUDA, queued = buffer->written > context->tape.nodes_run;
  context->stats.syncs += queued || ((on_gpu || buffer->in_flight) && gpu_is_busy(context));
  if (queued) run_for_read(context);
  neap_status status = check_for_interrupt(context);
  if (!status && buffer->in_flight) status = step_await_gpu(context);
  if (!status && !buffer->data && !loss_is_lost(context, buffer))
    status = memory_assign(context, buffer);
  if (!status && !loss_is_lost(context, buffer)) {
    backend *backend = on_gpu ? context->cuda : context->cpu;
    if (on_gpu && buffer->shared) backend->table->note_sharing(backend);
    status = backend->table->read(backend, target, buffer->data + offset, bytes);
  }
  status = end_wait(context, status);
  if (!status && loss_is_lost(context, buffer)) status = loss_explain(context, buffer);
  return status;
}

neap_status run_wait(neap_context *context) {
  neap_status status = check_for_interrupt(context);
  return end_wait(context, status ? status : step_await_gpu(context));
}

neap_status run_eagerly(neap_context *context) {
  run_queued(context);
  return run_wait(context);
}

neap_status run_and_wait(neap_context *context) {
  context->stats.syncs += context->tape.node_count || gpu_is_busy(context);
  run_for_read(context);
  share_begin_hand_over(context);
  neap_status status = run_eagerly(context);
  share_end_hand_over(context);
  return status;
}

neap_status run_what_can_fail(neap_context *context) {
  const tape *tape = &context->tape;
  if (share_any(context)) return neap_sync(context);
  for (uint32_t i = 0; i < tape->node_count; i++)
    if (tape->nodes[i].form.fault) return run_eagerly(context);
  return run_wait(context);
}

void run_close(neap_context *context) {
  plan_cache_clear(&context->plans, forget_program, context);
  batch_close(&context->batch);
  roller_close(&context->roller);
  recall_close(&context->recall);
  explain_close(context);
  profile_close(context);
  progress_close(context);
}
