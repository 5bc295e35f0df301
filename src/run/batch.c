#include "run/batch.h"
#include "core/context.h"
#include "core/numeric.h"

#define LAUNCH_ROOM 8192
#define WORD_ROOM (32 * LAUNCH_ROOM)

/* Whether `outer` moves less in memory than `inner`, for every access that moves along both. */
static bool belongs_inside(const step_row *row, int outer, int inner) {
  bool any = false;
  for (int access = 0; access < row->program->access_count; access++) {
    int64_t a = magnitude(row->strides[access][outer]), b = magnitude(row->strides[access][inner]);
    if (!row->sets_order[access] || !a || !b) continue;
    if (a >= b) return false;
    any = true;
  }
  return any;
}

static int axes_in_memory_order(const step_row *row, int *axes) {
  int count = 0;
  for (int axis = 0; axis < row->ndim; axis++) {
    if (row->shape[axis] == 1) continue;
    int place = count++;
    for (; place > 0 && belongs_inside(row, axes[place - 1], axis); place--)
      axes[place] = axes[place - 1];
    axes[place] = axis;
  }
  return count;
}

static bool can_merge(const step_row *row, int outer, int inner) {
  if ((row->reduced >> outer ^ row->reduced >> inner) & 1) return false;
  for (int access = 0; access < row->program->access_count; access++)
    if (row->strides[access][outer] != row->strides[access][inner] * row->shape[inner])
      return false;
  return true;
}

/* Leaves in `axes` the innermost of each merged run, whose strides serve for the run. */
static int merge_axes(const step_row *row, int *axes, int64_t *extents) {
  int count = axes_in_memory_order(row, axes), rank = 0;
  for (int i = 0; i < count; i++) {
    if (!rank || !can_merge(row, axes[rank - 1], axes[i])) extents[rank++] = 1;
    extents[rank - 1] *= row->shape[axes[i]];
    axes[rank - 1] = axes[i];
  }
  return rank;
}

static int64_t *append_words(batch *batch, const void *words, int count) {
  int64_t *place = batch->words + batch->word_count;
  batch->word_count += count;
  return words ? memcpy(place, words, count * sizeof *place) : place;
}

static void append(batch *batch, const step_row *row) {
  int axes[NEAP_MAX_AXES], accesses = row->program->access_count;
  int64_t extents[NEAP_MAX_AXES] = {1};
  int moving = merge_axes(row, axes, extents), rank = moving ? moving : 1;
  launch *added = &batch->launches[batch->count++];
  *added = (launch){.program = row->program, .rank = rank, .predicate = row->predicate, .gathered_bytes = row->gathered_bytes};
  for (int i = 0; i < moving; i++) added->reduced |= (row->reduced >> axes[i] & 1) << i;
  added->extents = append_words(batch, extents, rank);
  added->bases = (uint64_t *)append_words(batch, row->bases, accesses);
  int64_t *strides = append_words(batch, NULL, accesses * rank);
  added->strides = strides;
  for (int access = 0; access < accesses; access++)
    for (int i = 0; i < rank; i++) *strides++ = moving ? row->strides[access][axes[i]] : 0;
  added->scalars = (uint64_t *)append_words(batch, row->scalars, row->program->scalar_count);
}

neap_status batch_add(neap_context *context, const step_row *row) {
  batch *batch = &context->batch;
  if (!batch->launches) batch->launches = malloc(sizeof(launch[LAUNCH_ROOM]));
  if (!batch->words) batch->words = malloc(sizeof(int64_t[WORD_ROOM]));
  if (!batch->launches || !batch->words) return context_out_of_memory(context);
  bool full = batch->count == LAUNCH_ROOM || batch->word_count > WORD_ROOM - 4 * PROGRAM_MAX_WORDS;
  if (full || (batch->count && batch->launches[0].program->device != row->program->device)) {
    neap_status status = batch_submit(context);
    if (status) return status;
  }
  append(batch, row);
  return NEAP_OK;
}

neap_status batch_submit(neap_context *context) {
  batch *batch = &context->batch;
  int count = batch->count;
  if (!count) return NEAP_OK;
  backend *backend = batch->launches[0].program->device == NEAP_CUDA ? context->cuda : context->cpu;
  neap_status status = backend->table->run(backend, batch->launches, count, false);
  batch->count = batch->word_count = 0;
  return status;
}

void batch_close(batch *batch) {
  free(batch->launches);
  free(batch->words);
}
