/* One launch, made ready for the interpreter.
 *
 * One axis is cut into blocks that fit the L1 cache, and each instruction runs over a whole block
 * before the next. The blocks and the other axes are then either kept or reduced. A tile is one
 * place on the kept axes, and is visited once for each place on the reduced ones. */
#ifndef NEAP_CPU_JOB_H
#define NEAP_CPU_JOB_H

#include "cpu/cpu.h"

#define MOST_PREFETCHED 8
/* A page, and aligned to one: a store just ahead of a load, modulo a page, would stall it. */
#define REGISTER_BYTES 4096

/* What depends on the program alone. */
typedef struct cpu_program {
  int register_count, reduction_count;
  struct cpu_value {
    int16_t last_use, home; /* `home` is a register; for a reduction, the first of two */
  } values[];
} cpu_program;

typedef enum action_kind {
  ACTION_POINT, /* a load that needs no copy */
  ACTION_LOAD,
  ACTION_GATHER_ROW, /* at one offset for the whole block */
  ACTION_GATHER,
  ACTION_COUNT,
  ACTION_CAST,
  ACTION_MAP,
  ACTION_DRAW,
  ACTION_CHECK,
  ACTION_STORE,
  ACTION_STREAM,
  ACTION_SCATTER,
  ACTION_REDUCE
} action_kind;

/* Where an access is, for a given place on the job's axes. */
typedef struct cursor {
  uint64_t base;
  int64_t stride; /* in elements, along the block */
  int size;       /* of an element; 1 for positions */
  const int64_t *strides;
} cursor;

typedef struct action {
  uint8_t kind, moving;
  bool uniform; /* one value stands for the whole block */
  bool direct;  /* the result goes straight to `cursor`, and its store is left out */
  bool paired;  /* it also does the work of the action that made its first input */
  int16_t value, home, in[OP_MAX_ARITY];
  int spread; /* how many copies of a uniform value its users need */
  int size;
  cursor cursor;
  const instruction *instruction;
  union {
    map_loop *map;
    cast_loop *cast;
    const reduce_loops *reduce;
  };
} action;

typedef struct axis_list {
  int count;
  int axes[NEAP_MAX_AXES];
  int64_t places; /* the product of their extents */
} axis_list;

typedef struct job {
  cpu *cpu;
  const launch *launch;
  const cpu_program *code;
  int inner, block; /* the axis that is cut, and the length of its blocks */
  int64_t extents[NEAP_MAX_AXES];
  axis_list kept, reduced;
  bool streams, serial;
  int64_t cost; /* at each position, in additions */

  action *actions;
  int action_count;
  const void **constants; /* for each value: its copies if it is a scalar, else NULL */

  /* Large inputs. A block reads each in one burst, and would leave memory idle as it computes. */
  const cursor *prefetched[MOST_PREFETCHED];
  int prefetched_count;

  int64_t splits, tiles_per_task; /* a tile's visits may be split between tasks */
  char *partials;                 /* what each split found */
} job;

/* One thread's registers. */
typedef struct cpu_worker {
  int register_count;
  const void *values[PROGRAM_MAX_LENGTH];
  char *registers;
} cpu_worker;

static inline char *worker_register(const cpu_worker *worker, int number) {
  return worker->registers + (size_t)number * REGISTER_BYTES;
}

static inline totals worker_totals(const cpu_worker *worker, const action *reduction) {
  return (totals){worker_register(worker, reduction->home),
                  (int64_t *)worker_register(worker, reduction->home + 1)};
}

static inline bool job_reduces_blocks(const job *job) {
  return job->launch->reduced >> job->inner & 1;
}

/* `place` has an element's index on each axis. */
static inline char *cursor_at(const cursor *cursor, const int64_t *place, int rank) {
  int64_t offset = place[0] * cursor->strides[0];
  for (int axis = 1; axis < rank; axis++) offset += place[axis] * cursor->strides[axis];
  return (char *)(uintptr_t)(cursor->base + (uint64_t)(offset * cursor->size));
}

/* NULL if memory has run out. */
cpu_program *cpu_compile(const program *program);
/* Chooses the axes and the actions. The job borrows memory from the back end until the next one. */
bool job_prepare(job *job, cpu *cpu, const launch *launch);
void job_pair_actions(job *job);
/* Runs the actions over `count` elements, from `place` on. */
void job_run_block(const job *job, cpu_worker *worker, const int64_t *place, int count);
neap_status cpu_run_launch(cpu *cpu, const launch *launch);

#endif
