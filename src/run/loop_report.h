/* What has become of the script's own loops, for explanations and profiles. */
#ifndef NEAP_RUN_LOOP_REPORT_H
#define NEAP_RUN_LOOP_REPORT_H

#include "base/text.h"
#include "run/context.h"

/* A loop over elements waits a handful of times, which is no cause for advice. */
#define LOOP_REPORT_FEWEST_SYNCS 10

/* X(id, the words before a remark) */
#define LOOP_REMARKS(X)                                                                            \
  X(NOT_NATIVE, "not native")                                                                      \
  X(NOT_PARALLEL, "not parallel")                                                                  \
  X(NOT_ON_GPU, "not on the GPU")                                                                  \
  X(GOES_BACK, "goes back to Lua")                                                                 \
  X(NOT_COMPILED, "not compiled")

#define LOOP_REMARK_ID(id, words) REMARK_##id,
typedef enum loop_remark { LOOP_REMARKS(LOOP_REMARK_ID) REMARK_COUNT } loop_remark;

/* Of one loop of the source, however many compiled loops it is part of. If it is not compiled and
 * has no remark, it had too few iterations. */
typedef struct loop_account {
  uint32_t site;
  bool is_compiled;
  bool was_interpreted, was_native; /* its serial code */
  bool was_one_kernel;
  uint64_t entries, threaded_runs, gpu_runs;
  int threads;
  const char *remarks[REMARK_COUNT]; /* the latest of each kind, or NULL */
} loop_account;

typedef struct loop_report {
  VECTOR(loop_account) accounts; /* which own their remarks */
  bool failed;
} loop_report;

static inline bool loop_report_is_wanted(const neap_context *context) {
  return context->explanation || context->profile;
}

uint32_t loop_report_site(neap_context *context, const char *file, int line);
/* Adds to every report that is open. */
void loop_report_add(neap_context *context, const loop_account *more);
typedef struct loop_counts {
  size_t compiled, parallel, on_gpu;
  size_t refused, cold; /* left to Lua: for a reason, or just for being short */
} loop_counts;

loop_counts loop_report_count(const loop_report *self);
void loop_report_write(const loop_report *self, const neap_context *context, text *out);
void loop_report_free(loop_report *self);

#endif
