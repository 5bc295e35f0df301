/* Turns a program, and then each launch of it, into the interpreter's actions. */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/job.h"
#include "ir/cost.h"

static bool needs_register(const instruction *at) {
  return at->code != CODE_SCALAR && at->code != CODE_CHECK && !instruction_writes(at);
}

static void find_last_uses(cpu_program *code, const program *program) {
  for (int i = 0; i < program->length; i++) {
    code->values[i].last_use = i;
    for (int k = 0; k < OP_MAX_ARITY; k++)
      if (program->code[i].in[k] != NO_VALUE) code->values[program->code[i].in[k]].last_use = i;
  }
}

/* A result never takes an input's register: a uniform input would be overwritten while in use. */
cpu_program *cpu_compile(const program *program) {
  cpu_program *code = calloc(1, sizeof *code + program->length * sizeof code->values[0]);
  if (!code) return NULL;
  find_last_uses(code, program);
  int16_t spare[PROGRAM_MAX_LENGTH];
  int spare_count = 0;
  for (int i = 0; i < program->length; i++) {
    const instruction *at = &program->code[i];
    if (at->code == CODE_REDUCE) {
      code->values[i].home = (int16_t)code->register_count;
      code->register_count += 2;
      code->reduction_count++;
    } else if (needs_register(at)) {
      code->values[i].home = (int16_t)(spare_count ? spare[--spare_count] : code->register_count++);
    }
    for (int k = 0; k < OP_MAX_ARITY; k++) {
      int in = at->in[k];
      bool repeated = (k > 0 && in == at->in[0]) || (k > 1 && in == at->in[1]);
      if (in != NO_VALUE && !repeated && code->values[in].last_use == i &&
          needs_register(&program->code[in]))
        spare[spare_count++] = code->values[in].home;
    }
  }
  return code;
}

static int choose_inner_axis(const launch *launch) {
  int inner = launch->rank - 1;
  for (int axis = inner - 1; axis >= 0 && launch->extents[inner] < CPU_SHORTEST_GOOD_AXIS; axis--)
    if (launch->extents[axis] > launch->extents[inner]) inner = axis;
  return inner;
}

static void list_axes(job *job) {
  const launch *launch = job->launch;
  job->kept = job->reduced = (axis_list){.places = 1};
  for (int axis = 0; axis < launch->rank; axis++) {
    int64_t extent = launch->extents[axis];
    job->extents[axis] = axis == job->inner ? divide_up(extent, job->block) : extent;
    axis_list *list = launch->reduced >> axis & 1 ? &job->reduced : &job->kept;
    list->axes[list->count++] = axis;
    list->places *= job->extents[axis];
  }
}

static cursor cursor_for(const job *job, const instruction *at) {
  const int64_t *strides = launch_strides(job->launch, at->slot);
  return (cursor){job->launch->bases[at->slot], strides[job->inner],
                  at->code == CODE_POSITION ? 1 : dtype_size(at->dtype), strides};
}

static bool is_skipped(const action *at) {
  return (at->kind == ACTION_STORE || at->kind == ACTION_REDUCE) && !at->cursor.base;
}

static const uint8_t plain_kinds[] = {
    [CODE_LOAD] = ACTION_LOAD,       [CODE_GATHER] = ACTION_GATHER, [CODE_POSITION] = ACTION_COUNT,
    [CODE_SCALAR] = ACTION_POINT,    [CODE_CAST] = ACTION_CAST,     [CODE_MAP] = ACTION_MAP,
    [CODE_DRAW] = ACTION_DRAW,       [CODE_CHECK] = ACTION_CHECK,   [CODE_STORE] = ACTION_STORE,
    [CODE_SCATTER] = ACTION_SCATTER, [CODE_REDUCE] = ACTION_REDUCE};

/* Until they are packed, the actions are numbered like the instructions. */
static void start_action(job *job, int16_t i) {
  const instruction *code = job->launch->program->code, *at = &code[i];
  action *made = &job->actions[i];
  *made = (action){.kind = plain_kinds[at->code],
                   .value = i,
                   .home = job->code->values[i].home,
                   .size = dtype_size(at->dtype),
                   .instruction = at};
  if (at->slot_kind == SLOT_ACCESS) made->cursor = cursor_for(job, at);
  for (int k = 0; k < OP_MAX_ARITY; k++) {
    made->in[k] = (int16_t)(at->in[k] == NO_VALUE ? i : at->in[k]);
    if (at->in[k] != NO_VALUE && !job->actions[at->in[k]].uniform) made->moving |= 1 << k;
  }
  made->uniform = !made->moving && !made->cursor.stride && !instruction_writes(at);
  const cpu_loops *loops = &job->cpu->loops;
  neap_dtype first = code[made->in[0]].dtype;
  if (at->code == CODE_MAP)
    made->map = loops->map[at->op][op_table[at->op].rule == RULE_COMPARE ? first : at->dtype];
  if (at->code == CODE_CAST) made->cast = loops->cast[first][at->dtype];
  if (at->code == CODE_REDUCE) made->reduce = &loops->reduce[at->op][first];
  if (at->code == CODE_GATHER && !made->moving) made->kind = ACTION_GATHER_ROW;
}

static void spread_inputs(job *job, const action *user) {
  if (user->uniform || user->kind == ACTION_GATHER_ROW || is_skipped(user)) return;
  for (int k = 0; k < OP_MAX_ARITY; k++) {
    action *in = &job->actions[user->in[k]];
    if (in->uniform)
      in->spread = (int)greater(in->spread, user->kind == ACTION_MAP ? LANES : job->block);
  }
}

/* Whether the step writes what `load` reads before the value has been used for the last time. */
static bool is_overwritten_in_use(const job *job, const action *load) {
  for (const action *at = load + 1; at < job->actions + job->code->values[load->value].last_use;
       at++)
    if (at->kind == ACTION_STORE && at->cursor.base == load->cursor.base) return true;
  return false;
}

static bool is_also_loaded(const job *job, const action *store) {
  for (const action *at = job->actions; at < store; at++)
    if (at->instruction->code == CODE_LOAD && at->cursor.base == store->cursor.base) return true;
  return false;
}

static void refine_store(job *job, action *store, int64_t positions) {
  if (store->cursor.stride != 1) return;
  if (positions * store->size >= CPU_LEAST_STREAMED_BYTES && !is_also_loaded(job, store)) {
    store->kind = ACTION_STREAM;
    job->streams = true;
    return;
  }
  action *source = &job->actions[store->in[0]];
  if (source->uniform || source->direct ||
      (source->kind != ACTION_MAP && source->kind != ACTION_CAST))
    return;
  for (const action *between = source + 1; between < store; between++)
    if (!is_skipped(between)) return;
  source->direct = true;
  source->cursor = store->cursor;
  store->cursor.base = 0;
}

/* The cost decides how a sum is split, so it must not tell which stores the collector has spared.
 */
static int64_t job_cost(const job *job) {
  const program *program = job->launch->program;
  int64_t cost = program->cost;
  for (const action *at = job->actions; at < job->actions + program->length; at++)
    if ((magnitude(at->cursor.stride) > 1 || at->kind == ACTION_GATHER) &&
        !instruction_is_optional(at->instruction))
      cost += STRIDED_ACCESS_TIME;
  return cost;
}

static void refine_actions(job *job) {
  const launch *launch = job->launch;
  int64_t positions = launch_positions(launch);
  for (action *at = job->actions; at < job->actions + launch->program->length; at++) {
    if (is_skipped(at)) continue;
    spread_inputs(job, at);
    if (at->kind == ACTION_LOAD && at->cursor.stride == 1 && !is_overwritten_in_use(job, at))
      at->kind = ACTION_POINT;
    if (at->kind == ACTION_STORE) refine_store(job, at, positions);
    /* Repeated indices store equal values, but two threads doing so is still a data race. */
    if (at->kind == ACTION_SCATTER) job->serial = true;
  }
}

static int block_length(const job *job) {
  int widest = job->code->reduction_count && !job_reduces_blocks(job) ? 8 : 2;
  for (const action *at = job->actions; at < job->actions + job->launch->program->length; at++) {
    bool takes_offsets = at->kind == ACTION_GATHER || at->kind == ACTION_SCATTER;
    if (at->uniform) continue;
    /* A reduction may be narrower than its input, which fills a block even if it is uniform. */
    int size = (int)greater(at->size, job->actions[at->in[0]].size);
    widest = (int)greater(widest, takes_offsets ? 8 : size);
  }
  return REGISTER_BYTES / widest;
}

/* Spreads out the scalars, once for all blocks, and drops the actions that have nothing to do. */
static bool pack_actions(job *job) {
  cpu *cpu = job->cpu;
  int length = job->launch->program->length,
      most = (int)lesser(job->block, job->launch->extents[job->inner]);
  size_t words = 0;
  for (action *at = job->actions; at < job->actions + length; at++) {
    at->spread = (int)lesser(at->spread, most);
    if (at->instruction->code == CODE_SCALAR) words += at->spread;
  }
  cpu->constants.count = 0;
  if (!VECTOR_RESERVE(cpu->constants, words)) return false;
  uint64_t *room = cpu->constants.items;
  for (int i = 0; i < length; i++) {
    const action *at = &job->actions[i];
    job->constants[i] = NULL;
    if (at->instruction->code == CODE_SCALAR) {
      const uint64_t *scalar = &job->launch->scalars[at->instruction->slot];
      job->constants[i] = at->spread ? room : scalar;
      cpu->loops.move[at->size].fill(room, scalar, at->spread);
      room += at->spread;
    } else if (!is_skipped(at)) {
      job->actions[job->action_count++] = *at;
    }
  }
  return true;
}

static void choose_prefetched(job *job) {
  if (job->launch->extents[job->inner] < 4 * (int64_t)job->block || job->action_count < 3) return;
  for (const action *at = job->actions; at < job->actions + job->action_count; at++)
    if (at->instruction->code == CODE_LOAD && at->cursor.stride == 1 &&
        launch_positions(job->launch) * at->size >= CPU_LEAST_PREFETCHED_BYTES &&
        job->prefetched_count < MOST_PREFETCHED)
      job->prefetched[job->prefetched_count++] = &at->cursor;
}

bool job_prepare(job *job, cpu *cpu, const launch *launch) {
  int length = launch->program->length;
  if (!VECTOR_RESERVE(cpu->actions, (size_t)length) || !VECTOR_RESERVE(cpu->values, (size_t)length))
    return false;
  *job = (struct job){.cpu = cpu,
                      .launch = launch,
                      .code = launch->program->compiled,
                      .inner = choose_inner_axis(launch),
                      .actions = cpu->actions.items,
                      .constants = cpu->values.items};
  for (int i = 0; i < length; i++) start_action(job, (int16_t)i);
  job->block = block_length(job);
  list_axes(job);
  job->cost = job_cost(job);
  refine_actions(job);
  if (!pack_actions(job)) return false;
  if (launch->extents[job->inner] >= LANES) job_pair_actions(job);
  choose_prefetched(job);
  return true;
}
