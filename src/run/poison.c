#include "run/poison.h"
#include "run/element_cache.h"

/* A batch fails after the tape has released its buffers, but the history keeps them to the end of
 * the run. */
static void drop_write(const neap_context *context, buffer *buffer, bool poisons) {
  buffer->poisoned |= poisons;
  buffer->stale_until = context->failures_raised + 1;
  if (buffer->cache) element_cache_invalidate(buffer->cache, NULL);
}

void poison_outputs(neap_context *context, const tape_node *node, bool torn) {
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
  buffer->poisoned |= buffer->stale_until > context->failures_raised;
  if (context->tape.last_fallible > mark && !history_add_dependency(x, mark)) {
    buffer->poisoned = true;
    context_defer(context, context_out_of_memory(context));
  }
  uint64_t number = buffer->last_use;
  for (uint32_t i = 0; i < buffer->uses; i++) {
    tape_operand *operand = &context->tape.operands[number - context->tape.operands_run];
    operand->makes = true;
    number -= operand->back;
  }
}

neap_status poison_explain(neap_context *context, const buffer *buffer) {
  if (poison_is_from_gpu(context, buffer)) return services_refuse_lost_gpu(&context->services);
  return context_fail(context, NEAP_ERROR_ARGUMENT, POISONED_MESSAGE);
}
