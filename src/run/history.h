/* Which arrays a fault has reached.
 *
 * A kernel only notes that a node met a fault, so that work which does not fail pays nothing. The
 * host then replays the nodes, without their values, and carries the failure from what each one
 * read to what it wrote. In
 *
 *     picked = x[ids]; total = picked:sum(); other = x + 1
 *
 * a bad id reaches `picked` and `total`, fused or not, and leaves `other` alone.
 *
 * A GPU tells of its faults late, so the nodes that were launched since its first unfinished check
 * are kept. They are kept in two generations: when the younger is full, the host waits for the
 * older, while the GPU still has the younger to do. */
#ifndef NEAP_RUN_HISTORY_H
#define NEAP_RUN_HISTORY_H

#include "base/vector.h"
#include "device/backend.h"
#include "ir/tape.h"
#include "run/failure.h"

typedef struct generation {
  struct past_node *nodes;
  tape_operand *operands; /* as they were: their regions still point into the tape's words */
  int64_t *words;
  uint32_t node_count, operand_count, word_count;
  uint64_t end;         /* the tape's nodes_run after it */
  bool awaits_gpu;      /* it has a check that a GPU may not have finished */
  backend_event *event; /* follows its work, once it is the older */
  buffer *unused;       /* buffers that have ended, but which a kept node may name */
} generation;

/* Makes an array fail with any of the nodes from `first` up to `end`, though no value may flow from
 * them to it: a Cholesky factor fails with the check of its pivots. */
typedef struct dependency {
  buffer *buffer;
  int element_size;
  uint64_t first, end;
  uint64_t due; /* `end`, but after an interrupt has renumbered the nodes */
  failure *failure;
} dependency;

typedef struct history {
  generation older, younger;
  uint64_t first_operand;          /* the earliest that is kept or running; UINT64_MAX for none */
  VECTOR(dependency) dependencies; /* in the order of `due` */
} history;

bool history_open(history *history);
void history_close(neap_context *context);

/* Before the tape runs. False if an interrupt has ended the wait for room. */
bool history_begin_run(neap_context *context);
/* Before the tape forgets its first `count` nodes, which have run. */
void history_add(neap_context *context, uint32_t count);
/* The same for the nodes that have been struck out of a tape that stopped. */
void history_add_finished(neap_context *context);
void history_end_run(neap_context *context);

static inline bool history_awaits_gpu(const history *history) {
  return history->older.awaits_gpu || history->younger.awaits_gpu;
}

/* Brings every buffer's failures up to date with the work that has finished. It waits for a busy
 * GPU only with `waits`, or if something has failed. */
neap_status history_settle(neap_context *context, bool waits);

/* Makes `x` fail with any node queued since `mark`. False if memory has run out. */
bool history_add_dependency(const neap_array *x, uint64_t mark);
/* Whether the buffer depends on a node that is still on the tape. */
bool history_awaits_tape(const neap_context *context, const buffer *buffer);
/* Takes a buffer that nothing else names, and recycles it once no node that is kept does. */
void history_retire_buffer(neap_context *context, buffer *buffer);

#endif
