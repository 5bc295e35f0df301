/* The lives of shared buffers, and the hand-overs between neap and the host. */
#include "run/share.h"
#include "record/when.h"
#include "run/element_cache.h"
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

size_t share_borrowed_bytes(const neap_context *context) {
  size_t bytes = 0;
  for (const share *at = context->shares ? context->shares->first : NULL; at; at = at->next)
    if (at->loans && at->buffer->handles > 1) bytes += at->buffer->bytes;
  return bytes;
}

/* ---- Letting go ---- */

static void end_share(neap_context *context, share **link) {
  share *gone = *link;
  *link = gone->next;
  if (gone->last_use) context->cuda->table->free_event(context->cuda, gone->last_use);
  gone->buffer->shared = false;
  buffer_drop_handle(context, gone->buffer);
  for (loan *at = gone->loans, *next; at; at = next) {
    next = at->next;
    at->release(at->owner);
    free(at);
  }
  free(gone);
}

static bool has_work_left(const buffer *buffer) {
  return buffer->mentions || buffer->in_flight || (buffer->mirror && buffer->mirror->writes.count);
}

/* Memory that goes back to the pool is next used in the stream's order, so it need not wait. */
static bool gpu_has_finished_with(neap_context *context, share *share) {
  backend *gpu = context->cuda;
  if (share->buffer->device != NEAP_CUDA || !share->loans) return true;
  if (!share->parting) share->parting = gpu->table->record_event(gpu, &share->last_use) == NEAP_OK;
  return share->parting && gpu->table->has_passed(gpu, share->last_use);
}

/* A consumer may delete a tensor while its own kernels still use it, on streams that are unknown
 * here. If the wait for them fails, the next use of the GPU will say so. */
static void take_back_exports(neap_context *context) {
  shares *all = context->shares;
  if (!all->returned) return;
  bool waited = false;
  for (share_export *at = atomic_exchange(&all->returned, NULL), *next; at; at = next) {
    next = at->next;
    buffer *buffer = at->share->buffer;
    if (!waited && context->cuda && (buffer->device == NEAP_CUDA || buffer->pinned)) {
      (void)context->cuda->table->wait_for_all(context->cuda);
      waited = true;
    }
    at->share->exports--;
    buffer->handles--;
    all->untidy = true;
    free(at);
  }
}

static void tidy(neap_context *context, bool gpu_is_idle) {
  shares *all = context->shares;
  if (!all) return;
  take_back_exports(context);
  if (!all->untidy) return;
  all->untidy = false;
  for (share **link = &all->first; *link;) {
    bool abandoned = (*link)->buffer->handles == 1;
    if (abandoned && !has_work_left((*link)->buffer) &&
        (gpu_is_idle || gpu_has_finished_with(context, *link))) {
      end_share(context, link);
    } else {
      all->untidy |= abandoned;
      link = &(*link)->next;
    }
  }
}

void share_tidy(neap_context *context) {
  tidy(context, false);
}

void share_abandon(neap_context *context, const buffer *buffer) {
  if (buffer->mentions) context->tape.orphaned_bytes += buffer->bytes;
  context->shares->untidy = true;
  if (!context->running) share_tidy(context);
}

/* ---- Hand-overs ---- */

static void forget_windows(const neap_context *context) {
  for (const share *at = context->shares ? context->shares->first : NULL; at; at = at->next)
    if (at->buffer->mirror) mirror_invalidate(at->buffer->mirror, NULL);
}

void share_begin_hand_over(neap_context *context) {
  if (share_any(context) && context->cuda) context->cuda->table->note_sharing(context->cuda);
}

void share_end_hand_over(neap_context *context) {
  forget_windows(context);
  tidy(context, !context->cuda || !context->cuda->busy);
}

static void hand_to_stream(operation *op, neap_stream stream) {
  neap_context *context = op->context;
  if (op->status || !operation_adopt(op, mirror_commit_all(context))) return;
  run_queued(context);
  forget_windows(context);
  if (operation_adopt(op, interrupt_take(context)) &&
      operation_adopt(op, context->cuda->table->lead(context->cuda, stream)))
    operation_adopt(op, run_raise_deferred(context));
  share_tidy(context);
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
  forget_windows(context);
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

static void free_shares(neap_context *context) {
  shares *all = context->shares;
  take_back_exports(context);
  while (all->first) end_share(context, &all->first);
  pthread_mutex_destroy(&all->lock);
  free(all);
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
  free_shares(context);
  context_free(context);
}

/* Giving back one loan may end the export that it was made of. */
static void end_unexported_shares(neap_context *context) {
  do {
    take_back_exports(context);
    for (share **link = &context->shares->first; *link;) {
      if ((*link)->exports)
        link = &(*link)->next;
      else
        end_share(context, link);
    }
  } while (context->shares->returned);
}

bool share_close(neap_context *context) {
  shares *all = context->shares;
  if (!all) return true;
  end_unexported_shares(context);
  pool_trim(&context->host_pool);
  pool_trim(&context->cuda_pool);
  pthread_mutex_lock(&all->lock);
  all->closed = true;
  bool last = all->exports == 0;
  pthread_mutex_unlock(&all->lock);
  if (last) free_shares(context);
  return last;
}
