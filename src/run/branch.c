#include "run/branch.h"

void neap_set_finalizer_test(neap_context *context, bool (*in_finalizer)(void *data)) {
  context->in_finalizer = in_finalizer;
}

void branch_switch_for_finalizer(neap_context *context) {
  bool inside = context_in_finalizer(context);
  if (inside && context->branch && !context->branch->in_finalizer) {
    context->suspended_branch = context->branch;
    context->branch = NULL;
  } else if (!inside && context->suspended_branch) {
    context->branch = context->suspended_branch;
    context->suspended_branch = NULL;
  }
}
