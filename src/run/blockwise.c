/* The steps that a call closed are independent of each other, so any of them can be put off until
 * the call. One that reduces nothing computes each row by itself, so it can run on a block of rows
 * at a time; and if only the call reads what it stores, each block can overwrite the last. */
#include "run/blockwise.h"
#include "base/numeric.h"
#include "run/interrupt.h"
#include "run/memory.h"
#include "run/step.h"

/* A block should still be in the cache when the call reads it. */
#define GPU_BLOCK_BYTES (24 * MIB)
#define CPU_BLOCK_BYTES (4 * MIB)
#define MOST_FEEDERS 4

typedef struct fed_input {
  int operand; /* of the call */
  buffer *buffer;
  size_t row_bytes;
  scratch block;
} fed_input;

typedef struct feed {
  row_feed rows;
  neap_context *context;
  const plan *plan;
  const stretch *part;
  const tape_node *call;
  int feeder_count, input_count;
  bool may_stop; /* all of its steps can start again */
  const plan_step *feeders[MOST_FEEDERS];
  fed_input inputs[CALL_MAX_OPERANDS];
} feed;

static const tape_node *first_node(const feed *feed, const plan_step *step) {
  return &feed->part->nodes[feed->plan->nodes.items[step->first_node]];
}

/* Which of the call's operands is all that a store writes, and its only reader; or -1. */
static int sole_reader(const feed *feed, const plan_slot *slot) {
  const tape_operand *write = &feed->part->operands[slot->operand];
  const tape_operand *operands = stretch_operands_of(feed->part, feed->call);
  if (slot->code != CODE_STORE || write->role != OPERAND_RESULT || write->on_host ||
      write->buffer->handles || write->buffer->mentions != slot->mentions + 1 ||
      !write->region.ndim ||
      write->region.strides[0] * write->region.shape[0] * dtype_size(write->dtype) !=
          (int64_t)write->buffer->bytes)
    return -1;
  for (int i = 0; i < feed->call->count; i++)
    if (operands[i].buffer == write->buffer && operands[i].role == OPERAND_READ)
      return regions_identical(&operands[i].region, &write->region) ? i : -1;
  return -1;
}

static bool try_feeder(feed *feed, const plan_step *step) {
  int count = feed->input_count;
  for (int access = 0; access < step->program->access_count; access++) {
    const plan_slot *slot = &feed->plan->slots.items[step->first_slot + access];
    const tape_operand *operand = &feed->part->operands[slot->operand];
    if (operand->on_host || slot->code == CODE_REDUCE || slot->code == CODE_SCATTER) return false;
    if (slot->code != CODE_STORE || step_can_skip_write(operand, slot)) continue;
    int reader = sole_reader(feed, slot);
    if (reader < 0) return false;
    feed->inputs[count++] = (fed_input){
        reader, operand->buffer, operand->buffer->bytes / operand->region.shape[0], {0}};
  }
  if (count == feed->input_count) return false;
  feed->input_count = count;
  feed->feeders[feed->feeder_count++] = step;
  return true;
}

static bool is_fed(const feed *feed, const buffer *buffer) {
  for (int i = 0; i < feed->input_count; i++)
    if (feed->inputs[i].buffer == buffer) return true;
  return false;
}

static neap_status run_block(const feed *feed, const plan_step *step, int64_t first,
                             int64_t count) {
  step_row row;
  neap_status status = step_bind(feed->context, feed->plan, step, feed->part, &row);
  if (status) return status;
  int64_t shape[NEAP_MAX_AXES];
  memcpy(shape, row.shape, row.ndim * sizeof *shape);
  shape[0] = count;
  row.shape = shape;
  for (int access = 0; access < step->program->access_count; access++) {
    const plan_slot *slot = &feed->plan->slots.items[step->first_slot + access];
    const tape_operand *operand = &feed->part->operands[slot->operand];
    if (!operand->buffer)
      row.bases[access] += first * row.strides[access][0];
    else if (row.bases[access] && !is_fed(feed, operand->buffer))
      row.bases[access] += first * row.strides[access][0] * dtype_size(operand->dtype);
  }
  status = batch_add(feed->context, &row);
  return status ? status : batch_submit(feed->context);
}

static neap_status fill(row_feed *rows, int64_t first, int64_t count, call_operand *operands) {
  const feed *feed = (const struct feed *)rows;
  if (feed->may_stop && interrupt_is_pending(feed->context)) return NEAP_ERROR_INTERRUPTED;
  for (int i = 0; i < feed->input_count; i++)
    operands[feed->inputs[i].operand].data = feed->inputs[i].block.address;
  neap_status status = NEAP_OK;
  for (int i = 0; i < feed->feeder_count && !status; i++)
    status = run_block(feed, feed->feeders[i], first, count);
  return status;
}

/* For the length of the call, each fed buffer's data is its block. */
static neap_status lend_blocks(feed *feed) {
  neap_status status = batch_submit(feed->context);
  for (fed_input *input = feed->inputs; input < feed->inputs + feed->input_count && !status;
       input++) {
    status = memory_take_scratch(feed->context, feed->call->form.device,
                                 input->row_bytes * feed->rows.most_rows, &input->block);
    if (!status) input->buffer->data = input->block.address;
    feed->rows.fed |= 1U << input->operand;
  }
  return status;
}

/* False if an interrupt has stopped it. */
static bool run_fed_call(feed *feed, const plan_step *call) {
  neap_context *context = feed->context;
  neap_status status = lend_blocks(feed);
  if (!status) status = step_call(context, feed->plan, call, feed->part, &feed->rows);
  context_defer(context, status);
  for (fed_input *input = feed->inputs;
       input < feed->inputs + feed->input_count && input->block.address; input++) {
    input->buffer->data = NULL;
    memory_give_scratch(context, &input->block);
  }
  if (status == NEAP_ERROR_INTERRUPTED) return false;
  for (int i = 0; i < feed->feeder_count; i++)
    step_let_go(context, feed->plan, feed->feeders[i], feed->part, status);
  step_let_go(context, feed->plan, call, feed->part, status);
  return true;
}

/* False if the inputs would fit one block anyway. */
static bool size_blocks(feed *feed) {
  size_t row_bytes = 0, bytes = 0;
  for (int i = 0; i < feed->input_count; i++) {
    row_bytes += feed->inputs[i].row_bytes;
    bytes += feed->inputs[i].buffer->bytes;
  }
  size_t block_bytes = feed->call->form.device == NEAP_CUDA ? GPU_BLOCK_BYTES : CPU_BLOCK_BYTES;
  if (bytes <= block_bytes) return false;
  feed->rows.most_rows = greater((int64_t)(block_bytes / row_bytes) / 1024, 1) * 1024;
  return true;
}

bool feed_run(neap_context *context, const plan *plan, size_t first, const stretch *part,
              size_t *done) {
  const plan_step *steps = plan->steps.items + first, *call = steps;
  while (call->program && call->cut == CUT_CALL && call < steps + MOST_FEEDERS) call++;
  feed feed = {.rows = {.fill = fill}, .context = context, .plan = plan, .part = part};
  feed.call = first_node(&feed, call);
  if (call == steps || call->program || !feed.call->form.by_rows || !feed.call->live ||
      context->settings.disabled & PASS_PRUNE)
    return false;
  bool feeds[MOST_FEEDERS];
  for (const plan_step *step = steps; step < call; step++)
    feeds[step - steps] = try_feeder(&feed, step);
  if (!size_blocks(&feed)) return false;
  for (const plan_step *step = steps; step < call; step++)
    if (!feeds[step - steps]) context_defer(context, step_run(context, plan, step, part, true));
  feed.may_stop = feed.feeder_count == call - steps && step_can_restart(plan, call, part);
  *done = run_fed_call(&feed, call) ? call - steps + 1 : 0;
  return true;
}
