#include "cuda/step.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "ir/cost.h"

#define WIDEST_LOAD 16

region_span step_access_span(const launch *launch, int access) {
  region accessed = {0, launch->extents, launch_strides(launch, access), launch->rank};
  return region_bounds(&accessed);
}

static bool needs_wide_index(const launch *launch) {
  if (launch_positions(launch) > INT32_MAX / 2) return true;
  for (int access = 0; access < launch->program->access_count; access++) {
    int64_t reach = 0;
    for (int axis = 0; axis < launch->rank; axis++)
      reach += magnitude(launch_strides(launch, access)[axis]) * (launch->extents[axis] - 1);
    if (reach > INT32_MAX) return true;
  }
  return false;
}

static bool moves_memory(const instruction *at) {
  return at->slot_kind == SLOT_ACCESS && at->code != CODE_POSITION && at->code != CODE_REDUCE;
}

int step_totals(const program *program) {
  int totals = 0;
  for (int i = 0; i < program->length; i++) totals += program->code[i].code == CODE_REDUCE;
  return totals;
}

static int choose_lanes(const launch *launch) {
  const program *program = launch->program;
  if (launch_positions(launch) < LEAST_POSITIONS_FOR_LANES || program->cost > MOST_COST_FOR_LANES)
    return 1;
  int widest = 0, loads = 0, last = launch->rank - 1;
  for (const instruction *at = program->code; at < program->code + program->length; at++) {
    if (at->code == CODE_DRAW || at->code == CODE_SCATTER) return 1;
    if (!moves_memory(at) || instruction_is_optional(at)) continue;
    int64_t stride = launch_strides(launch, at->slot)[last];
    if (magnitude(stride) > 1) return 1;
    if (stride) widest = (int)greater(widest, dtype_size(at->dtype));
    loads += !instruction_writes(at);
  }
  if (!widest || loads > MOST_LOADS_FOR_LANES) return 1;
  int lanes = WIDEST_LOAD / widest;
  int code_size = program->code_size;
  /* Each lane of a kept axis has totals of its own. */
  if (launch->reduced && !(launch->reduced >> last & 1)) {
    lanes = (int)lesser(lanes, 4);
    code_size += TOTAL_CODE_SIZE * step_totals(program);
  }
  while (launch->rank > 1 && launch->extents[last] % lanes) lanes /= 2;
  while (lanes > 1 && lanes * code_size > MOST_CODE_SIZE_IN_LANES) lanes /= 2;
  return lanes;
}

/* Narrow loads, one to a thread, leave too few bytes in flight to keep the memory busy. */
static int choose_ahead(const launch *launch, int lanes) {
  if (launch->reduced || lanes > 2 || launch_positions(launch) < LEAST_POSITIONS_FOR_LOADING_AHEAD)
    return 1;
  int ahead = 4 / lanes;
  return ahead * lanes * launch->program->code_size <= MOST_CODE_SIZE_IN_LANES ? ahead : 1;
}

/* A gather's offset is a sum of multiples of the strides that its OP_OFFSETs were given. */
static bool offsets_are_aligned(const launch *launch, int offset, int lanes) {
  const instruction *code = launch->program->code;
  for (; code[offset].code == CODE_MAP; offset = code[offset].in[0])
    if ((int64_t)launch->scalars[code[code[offset].in[2]].slot] % lanes) return false;
  return true;
}

static access_kind classify(const launch *launch, const instruction *at, int lanes) {
  const int64_t *strides = launch_strides(launch, at->slot);
  int last = launch->rank - 1;
  if (strides[last] == 0) return ACCESS_UNIFORM;
  if (strides[last] != 1 || !moves_memory(at)) return ACCESS_STRIDED;
  if (launch->bases[at->slot] % lesser(WIDEST_LOAD, (int64_t)lanes * dtype_size(at->dtype)))
    return ACCESS_STRIDED;
  for (int axis = 0; axis < last; axis++)
    if (strides[axis] % lanes) return ACCESS_STRIDED;
  bool aligned = at->code != CODE_GATHER || offsets_are_aligned(launch, at->in[0], lanes);
  return aligned ? ACCESS_ALIGNED : ACCESS_STRIDED;
}

static void choose_variant(const gpu *gpu, const launch *launch, bool in_sequence,
                           step_variant *variant) {
  const program *program = launch->program;
  variant->rank = launch->rank;
  variant->reduced = launch->reduced;
  variant->lanes = in_sequence ? 1 : choose_lanes(launch);
  variant->ahead = in_sequence ? 1 : choose_ahead(launch, variant->lanes);
  variant->wide = needs_wide_index(launch);
  variant->streamed = variant->lanes > 1 && launch->gathered_bytes &&
                      launch_positions(launch) / variant->lanes * WIDEST_LOAD > gpu->l2_bytes;
  memset(variant->accesses, ACCESS_STRIDED, (uint16_t)program->access_count);
  if (variant->lanes == 1) return;
  for (const instruction *at = program->code; at < program->code + program->length; at++)
    if (at->slot_kind == SLOT_ACCESS)
      variant->accesses[at->slot] = classify(launch, at, variant->lanes);
}

gpu_step *step_for(const gpu *gpu, const launch *launch, bool in_sequence) {
  program *program = launch->program;
  step_variant variant;
  choose_variant(gpu, launch, in_sequence, &variant);
  size_t telling = offsetof(step_variant, accesses) + program->access_count;
  for (gpu_step *known = program->compiled; known; known = known->next)
    if (memcmp(&known->variant, &variant, telling) == 0) return known;
  gpu_step *made = calloc(1, sizeof *made);
  if (!made) return NULL;
  made->next = program->compiled;
  made->program = program;
  memcpy(&made->variant, &variant, telling);
  return program->compiled = made;
}

static int64_t reduced_count(const launch *launch) {
  int64_t count = 1;
  for (int axis = 0; axis < launch->rank; axis++)
    if (launch->reduced >> axis & 1) count *= launch->extents[axis];
  return count;
}

static int64_t kept_count(const launch *launch) {
  int64_t count = 1;
  for (int axis = 0; axis < launch->rank; axis++)
    if (!(launch->reduced >> axis & 1)) count *= launch->extents[axis];
  return count;
}

/* Neighbouring threads must read neighbouring elements. Beyond that, outputs get more threads only
 * while there are too few outputs to keep the GPU busy, since combining is not free. */
static int64_t group_size(bool reduces_lanes, int64_t outputs, int64_t each, int threads,
                          int64_t blocks) {
  int64_t to_fill = power_of_two_above(divide_up(blocks * threads, outputs));
  int64_t useful = power_of_two_above(each);
  if (!reduces_lanes)
    return lesser(lesser(to_fill, useful), threads / lesser(32, power_of_two_above(outputs)));
  /* Long rows are cut into several waves of blocks, or the last wave leaves most of the GPU idle.
   */
  if (blocks > 1) to_fill = greater(to_fill, lesser(REDUCTION_WAVES * to_fill, useful / 16));
  return lesser(lesser(greater(to_fill, lesser(32, useful / 4)), useful), threads);
}

work_split step_split_work(const gpu_step *step, const launch *launch, int threads,
                           int64_t blocks) {
  if (!launch->reduced) return (work_split){1, 1, 1};
  bool reduces_lanes = variant_reduces_lanes(&step->variant);
  int64_t kept = kept_count(launch), lanes = step->variant.lanes;
  int64_t outputs = reduces_lanes ? kept : kept / lanes;
  int64_t each = reduced_count(launch) / (reduces_lanes ? lanes : 1);
  work_split split = {greater(group_size(reduces_lanes, outputs, each, threads, blocks), 1), 1, 1};
  split.tiles = divide_up(outputs, threads / split.group);
  if (2 * split.tiles > lesser(blocks, MOST_TILES)) return split;
  /* A light step gains less from more blocks than it loses in combining them. */
  int64_t least = step->program->cost > REDUCTION_LIGHT_COST ? 1 : REDUCTION_LEAST_PER_THREAD;
  int64_t room = PARTIAL_BYTES / (TOTAL_BYTES * kept * greater(step_totals(step->program), 1));
  split.splits = lesser(blocks / split.tiles, divide_up(each, split.group * least));
  split.splits = greater(lesser(split.splits, lesser(room, 32 * split.group)), 1);
  return split;
}

/* See split_off in kernels/pack.cuh. */
static uint64_t with_multiplier(int64_t extent) {
  uint64_t multiplier = ((uint64_t)(power_of_two_above(extent) - extent) << 32) / extent + 1;
  return multiplier << 32 | (uint64_t)extent;
}

void step_fill_params(const gpu_step *step, const launch *launch, work_split split,
                      uint64_t *params) {
  const program *program = launch->program;
  int rank = launch->rank;
  params[PARAM_CONTROL] = 0;
  params[PARAM_PREDICATE] = launch->predicate;
  params[PARAM_KEPT] = kept_count(launch);
  params[PARAM_REDUCED] = reduced_count(launch);
  params[PARAM_SPLIT] = (uint64_t)split.splits << 32 | (uint64_t)split.group;
  params += PARAM_HEAD;
  for (int axis = 0; axis < rank; axis++)
    *params++ = step->variant.wide || !axis ? (uint64_t)launch->extents[axis]
                                            : with_multiplier(launch->extents[axis]);
  memcpy(params, launch->bases, program->access_count * sizeof *params);
  params += program->access_count;
  memcpy(params, launch->strides, (size_t)program->access_count * rank * sizeof *params);
  params += (ptrdiff_t)program->access_count * rank;
  memcpy(params, launch->scalars, program->scalar_count * sizeof *params);
}
