/* The interpreter's inner loop: every action of a job, over one block. */
#include "base/numeric.h"
#include "cpu/job.h"
#include "kernels/scalar.h"
#include <sched.h>

typedef struct block {
  const job *job;
  const cpu_loops *loops;
  cpu_worker *worker;
  const void **values;
  const int64_t *place;
  int rank;
} block;

static char *address(const block *block, const action *at) {
  return cursor_at(&at->cursor, block->place, block->rank);
}

static const void *load(const block *block, const action *at, void *out, const char *from,
                        int count) {
  if (at->cursor.stride == 1) return memcpy(out, from, (size_t)count * at->size);
  block->loops->move[at->size].load(out, from, at->cursor.stride, count);
  return out;
}

static const void *gather_row(const block *block, const action *at, void *out, int count) {
  int64_t offset = *(const int64_t *)block->values[at->in[0]];
  if (offset == NO_OFFSET) return memset(out, 0, (size_t)count * at->size);
  const char *row = address(block, at) + offset * at->size;
  return at->cursor.stride == 1 ? row : load(block, at, out, row, count);
}

static void draw(const block *block, const action *at, void *out, int count) {
  const uint64_t *key = &block->job->launch->scalars[at->instruction->slot];
  draw_block request = {.seed = key[0],
                        .draw = key[1],
                        .elements = block->values[at->in[0]],
                        .parameters = {block->values[at->in[1]], block->values[at->in[2]]},
                        .out = out,
                        .count = count};
  block->loops->draw[at->instruction->op](&request);
}

void cpu_report_fault(cpu *cpu, fault_record found) {
  while (atomic_exchange(&cpu->faults_locked, true)) sched_yield();
  fault_record *kept = &cpu->faults.slots[fault_slot(found.origin)];
  if (!kept->kind || kept->origin != found.origin || found.a < kept->a) *kept = found;
  cpu->faults.any = true;
  cpu->faults_locked = false;
}

static void check(const block *block, const action *at, int count) {
  check_loop *holds = block->loops->check[at->instruction->op];
  const uint64_t *a = block->values[at->in[0]], *b = block->values[at->in[1]];
  if (!holds(a, b, count)) return;
  fault_record least = {.origin = block->job->launch->scalars[at->instruction->slot]};
  for (int k = 0; k < count; k++) {
    fault_record found = {.origin = least.origin, .kind = at->instruction->op};
    memcpy(&found.a, a + k, sizeof found.a);
    memcpy(&found.b, b + k, sizeof found.b);
    if ((!least.kind || found.a < least.a) && holds(a + k, b + k, 1)) least = found;
  }
  cpu_report_fault(block->job->cpu, least);
}

static void write_out(const block *block, const action *at, int count) {
  const move_loops *move = &block->loops->move[at->size];
  const void *values = block->values[at->in[0]];
  char *target = address(block, at);
  if (at->kind == ACTION_SCATTER)
    move->scatter(target, values, at->cursor.stride, block->values[at->in[1]], count);
  else if (at->kind == ACTION_STREAM)
    block->loops->stream(target, values, (size_t)count * at->size);
  else if (at->cursor.stride == 1)
    memmove(target, values, (size_t)count * at->size);
  else
    move->store(target, values, at->cursor.stride, count);
}

static void reduce(const block *block, const action *at, int count) {
  (job_reduces_blocks(block->job) ? at->reduce->fold : at->reduce->accumulate)(
      worker_totals(block->worker, at), block->values[at->in[0]], block->values[at->in[1]], count);
}

/* Returns where the action's values are. */
static const void *act(const block *block, const action *at, void *out, int count) {
  const void **values = block->values;
  switch ((action_kind)at->kind) {
  case ACTION_POINT: return address(block, at);
  case ACTION_LOAD: return load(block, at, out, address(block, at), count);
  case ACTION_GATHER_ROW: return gather_row(block, at, out, count);
  case ACTION_GATHER:
    block->loops->move[at->size].gather(out, address(block, at), at->cursor.stride,
                                        values[at->in[0]], count);
    break;
  case ACTION_COUNT:
    block->loops->count_from(out, (int64_t)(intptr_t)address(block, at), at->cursor.stride, count);
    break;
  case ACTION_CAST: at->cast(out, values[at->in[0]], count); break;
  case ACTION_MAP:
    at->map(out, (const void *[]){values[at->in[0]], values[at->in[1]], values[at->in[2]]},
            at->moving, count);
    break;
  case ACTION_DRAW: draw(block, at, out, count); break;
  case ACTION_CHECK: check(block, at, count); break;
  case ACTION_REDUCE: reduce(block, at, count); break;
  case ACTION_STORE:
  case ACTION_STREAM:
  case ACTION_SCATTER: write_out(block, at, count); break;
  }
  return out;
}

/* What is left to ask for of an input's next block: a share of its lines before each action. */
typedef struct upcoming {
  const char *line;
  int lines, share;
} upcoming;

static upcoming next_block_of(const block *block, const cursor *input) {
  int bytes = block->job->block * input->size, lines = bytes / CACHE_LINE;
  return (upcoming){cursor_at(input, block->place, block->rank) + bytes, lines,
                    lines / block->job->action_count + 1};
}

/* This must change something: GCC drops the calls of a function that only prefetches. */
static void prefetch_share(upcoming *next) {
  int count = (int)lesser(next->share, next->lines);
  next->lines -= count;
  for (; count > 0; count--, next->line += CACHE_LINE) __builtin_prefetch(next->line, 0, 2);
}

void job_run_block(const job *job, cpu_worker *worker, const int64_t *place, int count) {
  const block block = {job, &job->cpu->loops, worker, worker->values, place, job->launch->rank};
  upcoming next[MOST_PREFETCHED];
  int prefetched = job->prefetched_count;
  for (int i = 0; i < prefetched; i++) next[i] = next_block_of(&block, job->prefetched[i]);
  for (const action *at = job->actions; at < job->actions + job->action_count; at++) {
    for (int i = 0; i < prefetched; i++) prefetch_share(&next[i]);
    char *out = at->direct ? address(&block, at) : worker_register(worker, at->home);
    worker->values[at->value] = act(&block, at, out, at->uniform ? 1 : count);
    if (at->spread) block.loops->move[at->size].fill(out, out, (int)lesser(at->spread, count));
  }
}
