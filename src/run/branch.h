/* The open branches of np.when, which a finalizer must not find itself inside. */
#ifndef NEAP_RUN_BRANCH_H
#define NEAP_RUN_BRANCH_H

#include "run/context.h"

/* An open `when`. It owns a handle on each of its masks, which are 0-d. */
typedef struct branch {
  struct branch *outer;
  uint64_t id;
  int depth;               /* the outermost has 1 */
  neap_array condition;    /* as it was given */
  neap_array predicate[2]; /* on the CPU and the GPU: it and all outer ones hold. Made on demand. */
  bool inverted;           /* this is the `otherwise` */
  bool in_finalizer;       /* it was opened by one */
} branch;

/* Suspends the open branches as a finalizer starts, and resumes them once it has ended. */
void branch_switch_for_finalizer(neap_context *context);

static inline void branch_follow_host(neap_context *context) {
  if (context->branch || context->suspended_branch) branch_switch_for_finalizer(context);
}

#endif
