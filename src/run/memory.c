#include "run/memory.h"
#include "core/numeric.h"
#include "core/share.h"
#include "run/flush.h"
#include "run/interrupt.h"
#include "run/step.h"

#define LEAST_WORTH_COLLECTING MIB
/* Memory that is merely old garbage costs less than memory about to be written for nothing. */
#define OLD_BYTES_DISCOUNT 16

static pool *pool_of(neap_context *context, neap_device place) {
  if (place == NEAP_CUDA) return &context->cuda_pool;
  return place == NEAP_CPU_PINNED ? &context->pinned_pool : &context->host_pool;
}

static neap_device place_of(const buffer *buffer) {
  return buffer->pinned ? NEAP_CPU_PINNED : buffer->device;
}

static neap_status take(neap_context *context, neap_device place, size_t bytes, pool_block **out) {
  pool *pool = pool_of(context, place);
  if (pool_is_bloated(pool) && batch_is_empty(&context->batch)) pool_trim(pool);
  neap_status status = pool_take(pool, bytes, out);
  if (status) return status;
  neap_stats *stats = &context->stats;
  stats->bytes_in_use += bytes;
  if (stats->bytes_in_use > stats->peak_bytes) stats->peak_bytes = stats->bytes_in_use;
  return NEAP_OK;
}

void memory_give_scratch(neap_context *context, neap_device place, size_t bytes,
                         pool_block *block) {
  pool_give(pool_of(context, place), block);
  context->stats.bytes_in_use -= bytes;
}

neap_status memory_try(neap_context *context, buffer *buffer) {
  if (context->gpu_lost) buffer->pinned = false;
  neap_status status = take(context, place_of(buffer), buffer->bytes, &buffer->block);
  if (status) return status;
  buffer->data = buffer->block->address;
  context->bytes_since_collection += buffer->bytes;
  return NEAP_OK;
}

void memory_release(neap_context *context, buffer *buffer) {
  memory_give_scratch(context, place_of(buffer), buffer->bytes, buffer->block);
  size_t *charged = &context->bytes_since_collection;
  *charged -= buffer->bytes < *charged ? buffer->bytes : *charged;
  buffer->block = NULL;
  buffer->data = NULL;
}

static void ask_host_to_collect(neap_context *context, size_t bytes) {
  neap_host *host = &context->host;
  if (host->collect && host->collect(host->data, bytes)) context->bytes_since_collection = 0;
}

static void collect(neap_context *context, size_t bytes) {
  bytes += context->bytes_since_collection / OLD_BYTES_DISCOUNT;
  if (bytes >= LEAST_WORTH_COLLECTING) ask_host_to_collect(context, bytes);
}

/* Results that the host has released by itself are not at stake. It is still asked about the few
 * that may remain, so that what is stored does not depend on when it last looked. */
void memory_collect_before_flush(neap_context *context) {
  size_t bytes = context->tape.result_bytes;
  if (context->host.collect && bytes > LEAST_WORTH_COLLECTING)
    bytes = greater((int64_t)tape_held_result_bytes(&context->tape), LEAST_WORTH_COLLECTING);
  collect(context, bytes);
}

void memory_collect_within(neap_context *context, size_t bytes) {
  bool running = context->running;
  context->running = true;
  if (bytes == SIZE_MAX)
    ask_host_to_collect(context, bytes);
  else
    collect(context, bytes);
  context->running = running;
}

void memory_make_room(neap_context *context) {
  memory_collect_within(context, SIZE_MAX);
  /* Rows in the batch may still use blocks that have been given back. */
  if (!batch_is_empty(&context->batch)) return;
  /* If the GPU has failed, the next use of it will say so. */
  if (context->in_flight) (void)step_wait_for_gpu(context);
  share_tidy(context);
  pool *pools[] = {&context->host_pool, &context->pinned_pool, &context->cuda_pool};
  for (int i = 0; i < COUNT_OF(pools); i++) {
    pool_free_held(pools[i]);
    pool_trim(pools[i]);
  }
}

neap_status memory_report(neap_context *context, neap_device place, long double bytes) {
  const pool *pool = pool_of(context, place);
  size_t allowed = pool->limit - pool->reserved,
         there = pool->backend->table->free_bytes(pool->backend);
  bool limited = context->memory_limit && allowed <= there;
  return context_fail(context, NEAP_ERROR_MEMORY,
                      "out of memory on %s: %.0Lf bytes were asked for, and %zu are free%s",
                      place == NEAP_CUDA ? "cuda" : "cpu", bytes, allowed < there ? allowed : there,
                      limited ? " under the memory limit" : "");
}

neap_status neap_refuse_bytes(const neap_array *x, double bytes) {
  return memory_report(x->context, x->buffer->device, bytes);
}

neap_status memory_refuse_size(neap_context *context, neap_device place, long double bytes) {
  char refusal[MESSAGE_SIZE];
  memcpy(refusal, context->message, sizeof refusal);
  neap_status status = memory_report(context, place, bytes);
  return context_fail(context, status, "%s; %s", refusal, context->message);
}

neap_status memory_assign(neap_context *context, buffer *buffer) {
  /* Arrays made from host data pile up with no flush, so they are charged here. */
  memory_collect_within(context, buffer->bytes / OLD_BYTES_DISCOUNT);
  neap_status status = memory_try(context, buffer);
  if (status != NEAP_ERROR_MEMORY) return status;
  run_queued(context);
  if (!context->running && interrupt_is_pending(context)) return interrupt_take(context);
  memory_make_room(context);
  status = buffer->data ? NEAP_OK : memory_try(context, buffer);
  return status == NEAP_ERROR_MEMORY ? memory_report(context, place_of(buffer), buffer->bytes)
                                     : status;
}

neap_status memory_take_scratch(neap_context *context, neap_device place, size_t bytes,
                                pool_block **out) {
  neap_status status = take(context, place, bytes, out);
  if (status != NEAP_ERROR_MEMORY) return status;
  memory_make_room(context);
  status = take(context, place, bytes, out);
  return status == NEAP_ERROR_MEMORY ? memory_report(context, place, bytes) : status;
}
