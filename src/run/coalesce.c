#include "run/coalesce.h"
#include <string.h>

static bool same_words(const void *a, const void *b, int count) {
  return memcmp(a, b, count * sizeof(int64_t)) == 0;
}

static bool continues(const launch *first, const launch *at, int64_t number) {
  const program *program = first->program;
  if (!at->starts_iteration || at->program != program || at->rank != first->rank || at->reduced ||
      at->predicate != first->predicate || !same_words(at->extents, first->extents, at->rank) ||
      !same_words(at->strides, first->strides, program->access_count * at->rank) ||
      !same_words(at->scalars, first->scalars, program->scalar_count))
    return false;
  for (int access = 0; access < program->access_count; access++) {
    uint64_t base = first->bases[access];
    if (at->bases[access] != base + number * (first[1].bases[access] - base)) return false;
  }
  return true;
}

bool coalesce_launches(const launch *launches, int count, coalesced_launch *out) {
  const program *program = launches->program;
  int rank = launches->rank;
  if (count < 2 || rank == NEAP_MAX_AXES || program->reaches_host ||
      program->access_count * (rank + 2) + program->scalar_count > PROGRAM_MAX_WORDS)
    return false;
  for (int i = 1; i < count; i++)
    if (!continues(launches, &launches[i], i)) return false;
  for (const instruction *at = program->code; at < program->code + program->length; at++) {
    if (at->slot_kind != SLOT_ACCESS) continue;
    int64_t *strides = out->strides + (ptrdiff_t)at->slot * (rank + 1);
    int64_t step = (int64_t)(launches[1].bases[at->slot] - launches->bases[at->slot]);
    /* Any two bases are a step apart, even if one is 0 and stands for a skipped store. */
    if (instruction_writes(at) && !launches[0].bases[at->slot] != !launches[1].bases[at->slot])
      return false;
    strides[0] = at->code == CODE_POSITION ? step : step / dtype_size(at->dtype);
    memcpy(strides + 1, launch_strides(launches, at->slot), rank * sizeof *strides);
  }
  out->extents[0] = count;
  memcpy(out->extents + 1, launches->extents, rank * sizeof(int64_t));
  out->launch = *launches;
  out->launch.rank = rank + 1;
  out->launch.extents = out->extents;
  out->launch.strides = out->strides;
  return true;
}

/* The second row sets the pitch. */
static bool extend(open_transfer *open, const call *transfer) {
  const call_operand *sides = transfer->operands;
  int64_t size = dtype_size(sides->dtype), pitches[2];
  if (sides->shape[0] != 1 || sides->shape[1] != open->shape[1] ||
      sides->dtype != open->sides->dtype)
    return false;
  for (int side = 0; side < 2; side++) {
    int64_t distance = ((intptr_t)sides[side].data - (intptr_t)open->sides[side].data) / size;
    pitches[side] = open->shape[0] == 1 ? distance : open->strides[side][0];
    if (pitches[side] < open->shape[1] || distance != open->shape[0] * pitches[side]) return false;
  }
  open->shape[0]++;
  open->strides[0][0] = pitches[0];
  open->strides[1][0] = pitches[1];
  return true;
}

/* Open transfers share at most their sources, so they may be made in any order. */
bool coalesce_transfer(open_transfers *open, const call *transfer, const char *const buffers[2]) {
  for (open_transfer *at = open->items; at < open->items + open->count; at++) {
    if (at->buffers[0] == buffers[0] && at->buffers[1] == buffers[1]) return extend(at, transfer);
    if (at->buffers[0] == buffers[0] || at->buffers[0] == buffers[1] ||
        at->buffers[1] == buffers[0])
      return false;
  }
  if (open->count == MOST_OPEN_TRANSFERS) return false;
  open_transfer *added = &open->items[open->count++];
  memcpy(added->shape, transfer->operands->shape, sizeof added->shape);
  for (int side = 0; side < 2; side++) {
    added->sides[side] = transfer->operands[side];
    added->buffers[side] = buffers[side];
    memcpy(added->strides[side], transfer->operands[side].strides, sizeof added->strides[side]);
  }
  return true;
}

void open_transfer_as_call(const open_transfer *open, call *out) {
  out->id = CALL_TRANSFER;
  out->count = 2;
  out->predicate = NULL;
  out->producer = NULL;
  for (int side = 0; side < 2; side++) {
    out->operands[side] = open->sides[side];
    out->operands[side].shape = open->shape;
    out->operands[side].strides = open->strides[side];
  }
}
