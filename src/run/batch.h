/* The table of parameters that a plan fills in for its steps, on its way to a back end. */
#ifndef NEAP_RUN_BATCH_H
#define NEAP_RUN_BATCH_H

#include "ir/tape.h"
#include "run/coalesce.h"

typedef struct batch {
  launch *launches;
  int64_t *words;
  int count, word_count;
  neap_device device;                      /* of the launches */
  const tape_node *first_node, *last_node; /* that it holds work for; NULL if it is empty */
  batch_kind kind;
  bool starts_iteration;    /* the next launch does */
  open_transfers transfers; /* it holds either these or launches, never both */
  double cost;              /* of the launches, in additions */
  bool continues; /* its launches are the next slice of a loop that has begun on the CPU */
} batch;

/* A step's parameters as the tape gives them. */
typedef struct launch_parameters {
  program *program;
  const tape_node *nodes;  /* of its range */
  const uint32_t *numbers; /* of its own nodes there */
  uint32_t node_count;
  int ndim;
  unsigned reduced;
  const int64_t *shape;
  uint64_t predicate;
  int64_t gathered_bytes;
  uint64_t bases[PROGRAM_MAX_WORDS], scalars[PROGRAM_MAX_WORDS];
  const int64_t *strides[PROGRAM_MAX_WORDS];
  bool sets_order[PROGRAM_MAX_WORDS]; /* the access is one that the loops should run along */
} launch_parameters;

static inline bool batch_is_empty(const batch *batch) {
  return !batch->count && !batch->transfers.count;
}

/* The batch must be empty. Independent iterations must not share memory through the pool either,
 * so in such a batch freed blocks are held back until it is submitted. */
void batch_begin(neap_context *context, batch_kind kind);
size_t batch_held_bytes(const neap_context *context);
/* Simplifies the launch's axes, and adds it. */
neap_status batch_add(neap_context *context, const launch_parameters *parameters);
bool batch_is_long_for_cpu(const launch_parameters *parameters);
/* Runs such a launch at once. An interrupt stops it half way, with NEAP_ERROR_INTERRUPTED. */
neap_status batch_run_stoppable(neap_context *context, const launch_parameters *parameters);
/* `buffers` has the start of the target's buffer and of the source's. */
neap_status batch_add_transfer(neap_context *context, const call *transfer,
                               const char *const buffers[2], const tape_node *node);
/* Hands the launches so far to their back end. */
neap_status batch_submit(neap_context *context);
void batch_close(batch *batch);

#endif
