/* Hands neap's memory to the host, or to one of its streams. */
#include "host/sharing.h"
#include "host/context.h"
#include "record/element_access.h"
#include "record/when.h"
#include "run/flush.h"
#include "run/interrupt.h"
#include "run/memory.h"

static bool open_shares(neap_context *context) {
  if (context->shares) return true;
  shares *made = calloc(1, sizeof *made);
  if (made && pthread_mutex_init(&made->lock, NULL) == 0)
    context->shares = made;
  else
    free(made);
  return context->shares;
}

share *share_of(operation *op, const neap_array *x) {
  if (op->status) return NULL;
  neap_context *context = op->context;
  if (x->buffer->shared) {
    share *found = context->shares->first;
    while (found->buffer != x->buffer) found = found->next;
    return found;
  }
  share *made = open_shares(context) ? malloc(sizeof *made) : NULL;
  if (!made) {
    operation_adopt(op, context_out_of_memory(context));
    return NULL;
  }
  *made = (share){.next = context->shares->first, .buffer = x->buffer, .dtype = x->dtype};
  x->buffer->shared = true;
  x->buffer->ascending.size = 0;
  x->buffer->handles++;
  return context->shares->first = made;
}

static void hand_to_stream(operation *op, neap_stream stream) {
  neap_context *context = op->context;
  if (op->status || !operation_adopt(op, element_cache_commit_all(context))) return;
  run_queued(context);
  share_forget_windows(context);
  if (operation_adopt(op, interrupt_take(context)) &&
      operation_adopt(op, context->cuda->table->lead(context->cuda, stream)))
    operation_adopt(op, run_raise_deferred(context));
  share_sweep(context);
}

neap_status neap_hand_to_stream(neap_context *context, neap_stream stream) {
  operation op;
  operation_begin(&op, context, "hand_to_stream");
  when_allows_read(&op);
  operation_device(&op, NEAP_CUDA);
  hand_to_stream(&op, stream);
  return op.status;
}

neap_status neap_take_from_stream(neap_context *context, neap_stream stream) {
  operation op;
  operation_begin(&op, context, "take_from_stream");
  operation_device(&op, NEAP_CUDA);
  if (op.status) return op.status;
  share_forget_windows(context);
  return context->cuda->table->follow(context->cuda, stream);
}

share *share_expose(operation *op, const neap_array *x, neap_stream stream, void **data) {
  *data = NULL;
  if (!when_allows_read(op) || !operation_use(op, x) || x->size == 0) return NULL;
  operation_hold(op, x);
  buffer *buffer = x->buffer;
  share *share = share_of(op, x);
  if (share && !buffer->data) operation_adopt(op, memory_assign(op->context, buffer));
  if (stream && buffer->device == NEAP_CUDA)
    hand_to_stream(op, stream);
  else if (!op->status)
    operation_adopt(op, neap_sync(op->context));
  if (!operation_admit(op, x)) return NULL;
  region exposed = region_of(x);
  if (!operation_adopt(op, failure_raise_in(op->context, buffer, &exposed))) return NULL;
  *data = buffer->data + x->offset * dtype_size(x->dtype);
  return share;
}

neap_status neap_data(const neap_array *x, neap_stream stream, void **out) {
  operation op;
  operation_begin(&op, x->context, "data");
  void *data;
  share_expose(&op, x, stream, &data);
  neap_status status = operation_end(&op);
  if (!status) *out = data;
  return status;
}

/* ---- Exports ---- */

void share_start_export(neap_context *context, share *share, share_export *export) {
  *export = (share_export){.context = context, .share = share};
  if (!share) return;
  share->exports++;
  share->buffer->handles++;
  pthread_mutex_lock(&context->shares->lock);
  context->shares->exports++;
  pthread_mutex_unlock(&context->shares->lock);
}

void share_end_export(share_export *export) {
  if (!export->share) {
    free(export);
    return;
  }
  neap_context *context = export->context;
  shares *all = context->shares;
  pthread_mutex_lock(&all->lock);
  export->next = all->returned;
  while (!atomic_compare_exchange_weak(&all->returned, &export->next, export)) continue;
  bool last = --all->exports == 0 && all->closed;
  pthread_mutex_unlock(&all->lock);
  if (!last) return;
  share_free_all(context);
  context_free(context);
}
