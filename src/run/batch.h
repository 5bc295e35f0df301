/* The table of parameters that a plan fills in for its steps, on its way to a back end. */
#ifndef NEAP_RUN_BATCH_H
#define NEAP_RUN_BATCH_H

#include "run/backend.h"

typedef struct batch {
  launch *launches;
  int64_t *words;
  int count, word_count;
} batch;

/* A step's parameters as the tape gives them. */
typedef struct step_row {
  program *program;
  int ndim;
  unsigned reduced;
  const int64_t *shape;
  uint64_t predicate;
  int64_t gathered_bytes;
  uint64_t bases[PROGRAM_MAX_WORDS], scalars[PROGRAM_MAX_WORDS];
  const int64_t *strides[PROGRAM_MAX_WORDS];
  bool sets_order[PROGRAM_MAX_WORDS]; /* the access is one that the loops should run along */
} step_row;

/* Simplifies the row's axes, and adds it. */
neap_status batch_add(neap_context *context, const step_row *row);
/* Hands the rows so far to their back end. */
neap_status batch_submit(neap_context *context);
void batch_close(batch *batch);

#endif
