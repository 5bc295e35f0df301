/* Cuts a job into tasks for the threads. The cuts depend only on the job, never on the number of
 * threads, and partial results are combined in order, so any number of threads gives the same bits.
 */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/job.h"

static void seek(const job *job, const axis_list *list, int64_t number, int64_t *place) {
  for (int i = list->count - 1; i >= 0; i--) {
    int axis = list->axes[i];
    int64_t index = i ? number % job->extents[axis] : number;
    place[axis] = axis == job->inner ? index * job->block : index;
    if (i) number /= job->extents[axis];
  }
}

static void advance(const job *job, const axis_list *list, int64_t *place) {
  for (int i = list->count - 1; i >= 0; i--) {
    int axis = list->axes[i];
    place[axis] += axis == job->inner ? job->block : 1;
    if (place[axis] < job->launch->extents[axis]) return;
    place[axis] = 0;
  }
}

static int block_length_at(const job *job, const int64_t *place) {
  return (int)lesser(job->block, job->launch->extents[job->inner] - place[job->inner]);
}

static int outputs_at(const job *job, const int64_t *place) {
  return job_reduces_blocks(job) ? 1 : block_length_at(job, place);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_REDUCTION(at, job)                                                                \
  for (const action *at = (job)->actions; at < (job)->actions + (job)->action_count; at++)         \
    if (at->kind == ACTION_REDUCE)
/* NOLINTEND(bugprone-macro-parentheses) */

static neap_dtype total_type(const job *job, const action *reduction) {
  neap_dtype input = job->launch->program->code[reduction->in[0]].dtype;
  return input == NEAP_FLOAT32 && reducer_has_wide_total(reduction->instruction->op) ? NEAP_FLOAT64
                                                                                     : input;
}

static double reduced_count(const launch *launch) {
  int64_t count = 1;
  for (int axis = 0; axis < launch->rank; axis++)
    if (launch->reduced >> axis & 1) count *= launch->extents[axis];
  return (double)count;
}

static void store_totals(const job *job, cpu_worker *worker, const action *at,
                         const int64_t *place) {
  const cpu_loops *loops = &job->cpu->loops;
  totals found = worker_totals(worker, at);
  int count = outputs_at(job, place), reducer = at->instruction->op;
  if (at->reduce->finish) at->reduce->finish(found, reduced_count(job->launch), count);
  if (!reducer_finds_position(reducer))
    loops->cast[total_type(job, at)][at->instruction->dtype](found.positions, found.values, count);
  loops->move[at->size].store(cursor_at(&at->cursor, place, job->launch->rank), found.positions,
                              at->cursor.stride, count);
}

static size_t partial_bytes(const job *job) {
  return sizeof(int64_t) * (job_reduces_blocks(job) ? 1 : job->block);
}

static totals partial(const job *job, int64_t task, int reduction) {
  size_t bytes = partial_bytes(job);
  char *start = job->partials + 2 * bytes * (task * job->code->reduction_count + reduction);
  return (totals){start, (int64_t *)(start + bytes)};
}

static void keep_partials(const job *job, cpu_worker *worker, int64_t task) {
  int reduction = 0;
  FOR_EACH_REDUCTION(at, job) {
    totals from = worker_totals(worker, at), to = partial(job, task, reduction++);
    memcpy(to.values, from.values, partial_bytes(job));
    memcpy(to.positions, from.positions, partial_bytes(job));
  }
}

static void combine_partials(const job *job, cpu_worker *worker, int64_t tile) {
  int64_t place[NEAP_MAX_AXES] = {0};
  seek(job, &job->kept, tile, place);
  int reduction = 0, count = outputs_at(job, place);
  FOR_EACH_REDUCTION(at, job) {
    const reduce_loops *loops = &job->cpu->loops.reduce[at->instruction->op][total_type(job, at)];
    loops->start(worker_totals(worker, at), count);
    for (int64_t split = 0; split < job->splits; split++) {
      totals part = partial(job, tile * job->splits + split, reduction);
      loops->merge(worker_totals(worker, at), part.values, part.positions, count);
    }
    store_totals(job, worker, at, place);
    reduction++;
  }
}

static bool gives_up(const job *job) {
  cpu *cpu = job->cpu;
  if (!cpu->backend.stoppable || !services_interrupted(cpu->backend.services)) return false;
  cpu->gave_up = true;
  return true;
}

static void visit_tile(const job *job, cpu_worker *worker, int64_t *place, int64_t split) {
  int64_t share = divide_up(job->reduced.places, job->splits);
  int64_t visits = lesser(share, job->reduced.places - split * share);
  FOR_EACH_REDUCTION(at, job) at->reduce->start(worker_totals(worker, at), outputs_at(job, place));
  seek(job, &job->reduced, split * share, place);
  for (; visits > 0 && !gives_up(job); visits--) {
    job_run_block(job, worker, place, block_length_at(job, place));
    advance(job, &job->reduced, place);
  }
  if (job->splits == 1) FOR_EACH_REDUCTION(at, job) store_totals(job, worker, at, place);
}

static void run_task(void *data, int member, int64_t task) {
  const job *job = data;
  cpu_worker *worker = job->cpu->workers.items[member];
  memcpy(worker->values, job->constants, job->launch->program->length * sizeof(void *));
  int64_t place[NEAP_MAX_AXES] = {0}, tile = task / job->splits * job->tiles_per_task;
  seek(job, &job->kept, tile, place);
  for (int64_t left = lesser(job->tiles_per_task, job->kept.places - tile);
       left > 0 && !gives_up(job); left--) {
    if (job->launch->reduced)
      visit_tile(job, worker, place, task % job->splits);
    else
      job_run_block(job, worker, place, block_length_at(job, place));
    advance(job, &job->kept, place);
  }
  if (job->splits > 1) keep_partials(job, worker, task);
  if (job->streams) job->cpu->loops.stream_fence();
}

static int64_t cut_into_tasks(job *job) {
  double cost = (double)job->cost * (double)launch_positions(job->launch);
  int64_t wanted = cost < CPU_TASK_COST * CPU_MOST_TASKS ? greater((int64_t)cost / CPU_TASK_COST, 1)
                                                         : CPU_MOST_TASKS;
  if (job->serial) wanted = 1;
  job->tiles_per_task = divide_up(job->kept.places, wanted);
  job->splits =
      greater(lesser(lesser(wanted, CPU_MOST_SPLITS) / job->kept.places, job->reduced.places), 1);
  return divide_up(job->kept.places, job->tiles_per_task) * job->splits;
}

static bool equip_workers(cpu *cpu, int count, int registers) {
  while (cpu->workers.count < (size_t)count) {
    if (!VECTOR_RESERVE(cpu->workers, 1)) return false;
    cpu_worker *worker = calloc(1, sizeof *worker);
    if (!worker) return false;
    cpu->workers.items[cpu->workers.count++] = worker;
  }
  for (int i = 0; i < count; i++) {
    cpu_worker *worker = cpu->workers.items[i];
    if (worker->register_count >= registers) continue;
    char *room = aligned_alloc(REGISTER_BYTES, (size_t)registers * REGISTER_BYTES);
    if (!room) return false;
    free(worker->registers);
    worker->registers = room;
    worker->register_count = registers;
  }
  return true;
}

neap_status cpu_run_launch(cpu *cpu, const launch *launch) {
  job job;
  if (!job_prepare(&job, cpu, launch)) return services_out_of_memory(cpu->backend.services);
  int64_t tasks = cut_into_tasks(&job);
  int workers = tasks > 1 ? thread_pool_size(cpu->pool) : 1;
  size_t kept = job.splits > 1 ? 2 * partial_bytes(&job) * tasks * job.code->reduction_count : 0;
  if (!equip_workers(cpu, workers, job.code->register_count + 1) ||
      !VECTOR_RESERVE(cpu->partials, kept))
    return services_out_of_memory(cpu->backend.services);
  job.partials = cpu->partials.items;
  thread_pool_run(cpu->pool, run_task, &job, tasks);
  for (int64_t tile = 0; job.splits > 1 && !cpu->gave_up && tile < job.kept.places; tile++)
    combine_partials(&job, cpu->workers.items[0], tile);
  if (!cpu->gave_up) return NEAP_OK;
  cpu->gave_up = false;
  return NEAP_ERROR_INTERRUPTED;
}
