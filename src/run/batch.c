#include "run/batch.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "ir/cost.h"
#include "run/context.h"
#include "run/debug.h"
#include "run/poison.h"
#include "run/profile.h"

#define LAUNCH_ROOM 8192
#define WORD_ROOM (32 * LAUNCH_ROOM)

/* Whether `outer` moves less in memory than `inner`, for every access that moves along both. */
static bool belongs_inside(const launch_parameters *parameters, int outer, int inner) {
  bool any = false;
  for (int access = 0; access < parameters->program->access_count; access++) {
    int64_t a = magnitude(parameters->strides[access][outer]),
            b = magnitude(parameters->strides[access][inner]);
    if (!parameters->sets_order[access] || !a || !b) continue;
    if (a >= b) return false;
    any = true;
  }
  return any;
}

static int axes_in_memory_order(const launch_parameters *parameters, int *axes) {
  int count = 0;
  for (int axis = 0; axis < parameters->ndim; axis++) {
    if (parameters->shape[axis] == 1) continue;
    int place = count++;
    for (; place > 0 && belongs_inside(parameters, axes[place - 1], axis); place--)
      axes[place] = axes[place - 1];
    axes[place] = axis;
  }
  return count;
}

static bool can_merge(const launch_parameters *parameters, int outer, int inner) {
  if ((parameters->reduced >> outer ^ parameters->reduced >> inner) & 1) return false;
  for (int access = 0; access < parameters->program->access_count; access++)
    if (parameters->strides[access][outer] !=
        parameters->strides[access][inner] * parameters->shape[inner])
      return false;
  return true;
}

/* Leaves in `axes` the innermost of each merged run, whose strides serve for the run. */
static int merge_axes(const launch_parameters *parameters, int *axes, int64_t *extents) {
  int count = axes_in_memory_order(parameters, axes), rank = 0;
  for (int i = 0; i < count; i++) {
    if (!rank || !can_merge(parameters, axes[rank - 1], axes[i])) extents[rank++] = 1;
    extents[rank - 1] *= parameters->shape[axes[i]];
    axes[rank - 1] = axes[i];
  }
  return rank;
}

static int64_t *append_words(batch *batch, const void *words, int count) {
  int64_t *place = batch->words + batch->word_count;
  batch->word_count += count;
  return words ? memcpy(place, words, count * sizeof *place) : place;
}

static void cover(batch *batch, const tape_node *first, const tape_node *last) {
  if (!batch->first_node || first < batch->first_node) batch->first_node = first;
  if (!batch->last_node || last > batch->last_node) batch->last_node = last;
}

static void append(batch *batch, const launch_parameters *parameters) {
  int axes[NEAP_MAX_AXES], accesses = parameters->program->access_count;
  int64_t extents[NEAP_MAX_AXES] = {1};
  int moving = merge_axes(parameters, axes, extents), rank = moving ? moving : 1;
  launch *added = &batch->launches[batch->count++];
  *added = (launch){.program = parameters->program,
                    .rank = rank,
                    .predicate = parameters->predicate,
                    .starts_iteration = batch->starts_iteration,
                    .gathered_bytes = parameters->gathered_bytes};
  batch->starts_iteration = false;
  batch->device = parameters->program->device;
  cover(batch, parameters->nodes + parameters->numbers[0],
        parameters->nodes + parameters->numbers[parameters->node_count - 1]);
  for (int i = 0; i < moving; i++) added->reduced |= (parameters->reduced >> axes[i] & 1) << i;
  added->extents = append_words(batch, extents, rank);
  added->bases = (uint64_t *)append_words(batch, parameters->bases, accesses);
  int64_t *strides = append_words(batch, NULL, accesses * rank);
  added->strides = strides;
  for (int access = 0; access < accesses; access++)
    for (int i = 0; i < rank; i++) *strides++ = moving ? parameters->strides[access][axes[i]] : 0;
  added->scalars =
      (uint64_t *)append_words(batch, parameters->scalars, parameters->program->scalar_count);
}

static int64_t positions_of(const launch_parameters *parameters) {
  int64_t positions = 1;
  for (int axis = 0; axis < parameters->ndim; axis++) positions *= parameters->shape[axis];
  return positions;
}

static double cost_of(const launch_parameters *parameters) {
  return cost_of_step(parameters->program, positions_of(parameters));
}

static neap_status submit_slice(neap_context *context) {
  batch *batch = &context->batch;
  bool continues = batch->count ? batch->device == NEAP_CPU : batch->continues;
  neap_status status = batch_submit(context);
  batch->continues = continues && batch->kind != BATCH_STRAIGHT;
  return status;
}

neap_status batch_add(neap_context *context, const launch_parameters *parameters) {
  batch *batch = &context->batch;
  if (!batch->launches) batch->launches = malloc(sizeof(launch[LAUNCH_ROOM]));
  if (!batch->words) batch->words = malloc(sizeof(int64_t[WORD_ROOM]));
  if (!batch->launches || !batch->words) return context_out_of_memory(context);
  bool full = batch->count == LAUNCH_ROOM || batch->word_count > WORD_ROOM - 4 * PROGRAM_MAX_WORDS;
  if (full || batch->transfers.count ||
      (batch->count && batch->device != parameters->program->device)) {
    neap_status status = batch_submit(context);
    if (status) return status;
  }
  append(batch, parameters);
  batch->cost += cost_of(parameters);
  if (context->profile)
    profile_note_step(context, parameters->nodes, parameters->numbers, parameters->node_count,
                      (double)positions_of(parameters));
  double most = batch->device == NEAP_CPU ? CPU_SLICE_COST : GPU_SLICE_COST;
  return batch->cost >= most ? submit_slice(context) : NEAP_OK;
}

bool batch_is_long_for_cpu(const launch_parameters *parameters) {
  return parameters->program->device == NEAP_CPU && cost_of(parameters) >= CPU_SLICE_COST;
}

neap_status batch_run_stoppable(neap_context *context, const launch_parameters *parameters) {
  neap_status status = submit_slice(context);
  if (status) return status;
  context->cpu->stoppable = true;
  status = batch_add(context, parameters);
  context->cpu->stoppable = false;
  return status;
}

neap_status batch_add_transfer(neap_context *context, const call *transfer,
                               const char *const buffers[2], const tape_node *node) {
  batch *batch = &context->batch;
  bool may_join = !batch->count && !(context->settings.disabled & PASS_COALESCE);
  if (!may_join || !coalesce_transfer(&batch->transfers, transfer, buffers)) {
    neap_status status = batch_submit(context);
    if (status) return status;
    coalesce_transfer(&batch->transfers, transfer, buffers);
  }
  cover(batch, node, node);
  return NEAP_OK;
}

static neap_status submit_transfers(neap_context *context) {
  open_transfers *open = &context->batch.transfers;
  neap_status status = NEAP_OK;
  for (int i = 0; i < open->count && !status; i++) {
    call transfer;
    open_transfer_as_call(&open->items[i], &transfer);
    context->cuda->torn = false;
    status = context->cuda->table->call(context->cuda, &transfer);
  }
  return status;
}

static neap_status run_launches(neap_context *context, backend *backend, const launch *launches,
                                int count, batch_kind kind) {
  if (context->services.dump) debug_dump_launches(context, launches, count);
  return backend->table->run(backend, launches, count, kind);
}

static neap_status submit_launches(neap_context *context, backend *backend) {
  const batch *batch = &context->batch;
  coalesced_launch one;
  if (batch->kind == BATCH_INDEPENDENT && coalesce_launches(batch->launches, batch->count, &one))
    return run_launches(context, backend, &one.launch, 1, BATCH_STRAIGHT);
  return run_launches(context, backend, batch->launches, batch->count, batch->kind);
}

/* Each launch ran whole or not at all, and in order, so the arrays that launches store into hold
 * values that they were meant to have at some point. */
static void drop_work(neap_context *context, const backend *failed) {
  neap_device device = failed == context->cpu ? NEAP_CPU : NEAP_CUDA;
  for (const tape_node *at = context->batch.first_node; at <= context->batch.last_node; at++) {
    bool copies = node_is_transfer(at->signature);
    if (at->signature.device == device) poison_outputs(context, at, copies && failed->torn);
  }
}

static neap_status dispatch(neap_context *context) {
  const batch *batch = &context->batch;
  backend *backend = batch->count && batch->device == NEAP_CPU ? context->cpu : context->cuda;
  uint64_t launches = context->stats.launches;
  backend->backlog = (backend->busy ? backend->backlog : 0) + batch->cost;
  if (context->profile) profile_start_work(context, backend);
  backend->torn = false;
  neap_status status = batch->count ? submit_launches(context, backend) : submit_transfers(context);
  if (status && status != NEAP_ERROR_INTERRUPTED) drop_work(context, backend);
  /* A loop is one launch, in however many slices. */
  if (batch->continues && backend == context->cpu) context->stats.launches = launches;
  if (context->profile) profile_end_work(context, backend);
  return status;
}

neap_status batch_submit(neap_context *context) {
  batch *batch = &context->batch;
  neap_status status = batch_is_empty(batch) ? NEAP_OK : dispatch(context);
  batch->first_node = batch->last_node = NULL;
  batch->cost = 0;
  batch->continues = false;
  batch->count = batch->word_count = batch->transfers.count = 0;
  pool_free_held(&context->host_pool);
  pool_free_held(&context->pinned_pool);
  pool_free_held(&context->cuda_pool);
  return status;
}

void batch_begin(neap_context *context, batch_kind kind) {
  context->batch.kind = kind;
  context->host_pool.holding = context->pinned_pool.holding = context->cuda_pool.holding =
      kind == BATCH_INDEPENDENT;
}

size_t batch_held_bytes(const neap_context *context) {
  return context->host_pool.held_bytes + context->cuda_pool.held_bytes;
}

void batch_close(batch *batch) {
  free(batch->launches);
  free(batch->words);
}
