/* The steps that a call closed are independent of each other, so any of them can be put off until
 * the call. One that reduces nothing computes each row by itself, so it can run on a block of rows
 * at a time; and if only the call reads what it stores, each block can overwrite the last. */
#include "run/blockwise.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "run/interrupt.h"
#include "run/memory.h"
#include "run/step.h"

#define MOST_PRODUCERS 4

typedef struct produced_input {
  int operand; /* of the call */
  buffer *buffer;
  size_t row_bytes;
  scratch block;
} produced_input;

typedef struct blockwise {
  row_producer rows;
  neap_context *context;
  const plan *plan;
  const tape_range *part;
  const tape_node *call;
  int producer_count, input_count;
  bool may_stop; /* all of its steps can start again */
  const plan_step *producers[MOST_PRODUCERS];
  produced_input inputs[CALL_MAX_OPERANDS];
} blockwise;

static const tape_node *first_node(const blockwise *blockwise, const plan_step *step) {
  return &blockwise->part->nodes[blockwise->plan->nodes.items[step->first_node]];
}

/* Which of the call's operands is all that a store writes, and its only reader; or -1. */
static int sole_reader(const blockwise *blockwise, const plan_slot *slot) {
  const tape_operand *write = &blockwise->part->operands[slot->operand];
  const tape_operand *operands = range_operands_of(blockwise->part, blockwise->call);
  if (slot->code != CODE_STORE || write->role != OPERAND_RESULT || write->on_host ||
      write->buffer->handles || write->buffer->uses != slot->uses + 1 || !write->region.ndim ||
      write->region.strides[0] * write->region.shape[0] * dtype_size(write->dtype) !=
          (int64_t)write->buffer->bytes)
    return -1;
  for (int i = 0; i < blockwise->call->count; i++)
    if (operands[i].buffer == write->buffer && operands[i].role == OPERAND_READ)
      return regions_identical(&operands[i].region, &write->region) ? i : -1;
  return -1;
}

static bool try_producer(blockwise *blockwise, const plan_step *step) {
  int count = blockwise->input_count;
  for (int access = 0; access < step->program->access_count; access++) {
    const plan_slot *slot = &blockwise->plan->slots.items[step->first_slot + access];
    const tape_operand *operand = &blockwise->part->operands[slot->operand];
    if (operand->on_host || slot->code == CODE_REDUCE || slot->code == CODE_SCATTER) return false;
    if (slot->code != CODE_STORE || step_can_skip_write(operand, slot)) continue;
    int reader = sole_reader(blockwise, slot);
    if (reader < 0) return false;
    blockwise->inputs[count++] = (produced_input){
        reader, operand->buffer, operand->buffer->bytes / operand->region.shape[0], {0}};
  }
  if (count == blockwise->input_count) return false;
  blockwise->input_count = count;
  blockwise->producers[blockwise->producer_count++] = step;
  return true;
}

static bool is_produced(const blockwise *blockwise, const buffer *buffer) {
  for (int i = 0; i < blockwise->input_count; i++)
    if (blockwise->inputs[i].buffer == buffer) return true;
  return false;
}

static neap_status run_block(const blockwise *blockwise, const plan_step *step, int64_t first,
                             int64_t count) {
  launch_parameters parameters;
  neap_status status =
      step_bind(blockwise->context, blockwise->plan, step, blockwise->part, &parameters);
  if (status) return status;
  int64_t shape[NEAP_MAX_AXES];
  memcpy(shape, parameters.shape, parameters.ndim * sizeof *shape);
  shape[0] = count;
  parameters.shape = shape;
  for (int access = 0; access < step->program->access_count; access++) {
    const plan_slot *slot = &blockwise->plan->slots.items[step->first_slot + access];
    const tape_operand *operand = &blockwise->part->operands[slot->operand];
    if (!operand->buffer)
      parameters.bases[access] += first * parameters.strides[access][0];
    else if (parameters.bases[access] && !is_produced(blockwise, operand->buffer))
      parameters.bases[access] +=
          first * parameters.strides[access][0] * dtype_size(operand->dtype);
  }
  status = batch_add(blockwise->context, &parameters);
  return status ? status : batch_submit(blockwise->context);
}

static neap_status fill(row_producer *rows, int64_t first, int64_t count, call_operand *operands) {
  const blockwise *blockwise = (const struct blockwise *)rows;
  if (blockwise->may_stop && interrupt_is_pending(blockwise->context))
    return NEAP_ERROR_INTERRUPTED;
  for (int i = 0; i < blockwise->input_count; i++)
    operands[blockwise->inputs[i].operand].data = blockwise->inputs[i].block.address;
  neap_status status = NEAP_OK;
  for (int i = 0; i < blockwise->producer_count && !status; i++)
    status = run_block(blockwise, blockwise->producers[i], first, count);
  return status;
}

/* For the length of the call, each produced buffer's data is its block. */
static neap_status lend_blocks(blockwise *blockwise) {
  neap_status status = batch_submit(blockwise->context);
  for (produced_input *input = blockwise->inputs;
       input < blockwise->inputs + blockwise->input_count && !status; input++) {
    status = memory_take_scratch(blockwise->context, blockwise->call->signature.device,
                                 input->row_bytes * blockwise->rows.most_rows, &input->block);
    if (!status) input->buffer->data = input->block.address;
    blockwise->rows.produced |= 1U << input->operand;
  }
  return status;
}

/* False if an interrupt has stopped it. */
static bool run_call(blockwise *blockwise, const plan_step *call) {
  neap_context *context = blockwise->context;
  neap_status status = lend_blocks(blockwise);
  if (!status)
    status = step_call(context, blockwise->plan, call, blockwise->part, &blockwise->rows);
  context_defer(context, status);
  for (produced_input *input = blockwise->inputs;
       input < blockwise->inputs + blockwise->input_count && input->block.address; input++) {
    input->buffer->data = NULL;
    memory_give_scratch(context, &input->block);
  }
  if (status == NEAP_ERROR_INTERRUPTED) return false;
  for (int i = 0; i < blockwise->producer_count; i++)
    step_retire(context, blockwise->plan, blockwise->producers[i], blockwise->part, status);
  step_retire(context, blockwise->plan, call, blockwise->part, status);
  return true;
}

/* False if the inputs would fit one block anyway. */
static bool size_blocks(blockwise *blockwise) {
  size_t row_bytes = 0, bytes = 0;
  for (int i = 0; i < blockwise->input_count; i++) {
    row_bytes += blockwise->inputs[i].row_bytes;
    bytes += blockwise->inputs[i].buffer->bytes;
  }
  size_t block_bytes =
      blockwise->call->signature.device == NEAP_CUDA ? BLOCKWISE_GPU_BYTES : BLOCKWISE_CPU_BYTES;
  if (bytes <= block_bytes) return false;
  blockwise->rows.most_rows = greater((int64_t)(block_bytes / row_bytes) / 1024, 1) * 1024;
  return true;
}

bool blockwise_run(neap_context *context, const plan *plan, size_t first, const tape_range *part,
                   size_t *done) {
  const plan_step *steps = plan->steps.items + first, *call = steps;
  while (call->program && call->cut == CUT_CALL && call < steps + MOST_PRODUCERS) call++;
  blockwise blockwise = {.rows = {.fill = fill}, .context = context, .plan = plan, .part = part};
  blockwise.call = first_node(&blockwise, call);
  if (call == steps || call->program || !blockwise.call->signature.by_rows ||
      !blockwise.call->live || context->settings.disabled & PASS_PRUNE)
    return false;
  bool produces[MOST_PRODUCERS];
  for (const plan_step *step = steps; step < call; step++)
    produces[step - steps] = try_producer(&blockwise, step);
  if (!size_blocks(&blockwise)) return false;
  for (const plan_step *step = steps; step < call; step++)
    if (!produces[step - steps]) context_defer(context, step_run(context, plan, step, part, true));
  blockwise.may_stop =
      blockwise.producer_count == call - steps && step_can_restart(plan, call, part);
  *done = run_call(&blockwise, call) ? call - steps + 1 : 0;
  return true;
}
