#include "run/poison.h"
#include "run/element_cache.h"

/* A batch fails after the tape has let go of its buffers, but the history keeps them to the end of
 * the run. */
static void drop_write(const neap_context *context, buffer *buffer, bool loses) {
  buffer->lost |= loses;
  buffer->behind = context->failures_raised + 1;
  if (buffer->mirror) mirror_invalidate(buffer->mirror, NULL);
}

void loss_drop_node(neap_context *context, const tape_node *node, bool torn) {
  ptrdiff_t place = node - context->tape.nodes;
  uint64_t next = context->tape.nodes_run + place + 1 - node->renumbered;
  context->tape.nodes[place].dropped = true;
  if (!context->first_dropped || next < context->first_dropped) {
    context->first_dropped = next;
    context->dropped_task = node->task;
  }
  if (next > context->last_dropped) context->last_dropped = next;
  const tape_operand *operands = context->tape.operands + node->first;
  for (const tape_operand *at = operands; at < operands + node->count; at++)
    if (operand_writes(at))
      drop_write(context, at->buffer, torn || at->makes || at->role == OPERAND_RESULT);
}

void neap_seal(const neap_array *x, uint64_t mark) {
  neap_context *context = x->context;
  buffer *buffer = x->buffer;
  if (buffer->written <= mark) return;
  buffer->lost |= buffer->behind > context->failures_raised;
  if (context->tape.last_fallible > mark && !history_add_dependency(x, mark)) {
    buffer->lost = true;
    context_defer(context, context_out_of_memory(context));
  }
  uint64_t number = buffer->last_mention;
  for (uint32_t i = 0; i < buffer->mentions; i++) {
    tape_operand *operand = &context->tape.operands[number - context->tape.operands_run];
    operand->makes = true;
    number -= operand->back;
  }
}

neap_status loss_explain(neap_context *context, const buffer *buffer) {
  if (loss_went_with_gpu(context, buffer)) return services_refuse_lost_gpu(&context->services);
  return context_fail(context, NEAP_ERROR_ARGUMENT, LOST_ARRAY_MESSAGE);
}
