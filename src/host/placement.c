/* Spreads the processes of one machine over its GPUs. */
#include "cuda/backend.h"
#include "run/context.h"

static bool has_begun(const neap_context *context) {
  return context->stats.launches || context->stats.copies || context->shares ||
         context->cuda_pool.most_taken || context->pinned_pool.most_taken;
}

/* Keeps the old GPU if the new one cannot be opened. */
static neap_status reopen_gpu(neap_context *context) {
  backend *old = context->cuda, *chosen = NULL;
  int old_ordinal = context->gpu.ordinal;
  neap_status status = cuda_open(&context->services, &chosen);
  if (status) {
    context->gpu.ordinal = old_ordinal;
    return status;
  }
  old->table->close(old);
  context->cuda = context->cuda_pool.backend = context->pinned_pool.backend = chosen;
  return NEAP_OK;
}

neap_status neap_choose_gpu(neap_context *context, int turn) {
  if (turn < 0)
    return context_fail(context, NEAP_ERROR_ARGUMENT, "choose_gpu: the turn %d is negative", turn);
  context->gpu.turn = turn;
  if (!context->cuda || context->gpu.is_named) return NEAP_OK;
  int ordinal = turn % context->gpu.count;
  if (ordinal == context->gpu.ordinal) return NEAP_OK;
  if (!has_begun(context)) return reopen_gpu(context);
  return context_fail(context, NEAP_ERROR_ARGUMENT,
                      "choose_gpu: this process is to have cuda:%d, but began its work on cuda:%d",
                      ordinal, context->gpu.ordinal);
}
