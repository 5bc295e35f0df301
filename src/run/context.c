#include "run/context.h"
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "run/memory.h"

void context_defer(neap_context *context, neap_status status) {
  if (!status || status == NEAP_ERROR_INTERRUPTED || context->deferred) return;
  context->deferred = status;
  memcpy(context->deferred_message, context->message, MESSAGE_SIZE);
}

uint32_t context_site(neap_context *context, const char *operation) {
  const char *file = NULL;
  int line = 0;
  if (context->host.locate && !context->host.locate(context->host.data, &file, &line)) file = NULL;
  return site_intern(&context->sites, operation, file, line);
}

static pool pool_for(neap_context *context, backend *backend, neap_device place) {
  return (pool){.backend = backend,
                .place = place,
                .exact = context->settings.disabled & PASS_POOL,
                .budget = place == NEAP_CUDA ? &context->cuda_budget : &context->host_budget};
}

neap_status context_open_cpu(neap_context *context) {
  context->services = (services){.message = context->message,
                                 .stats = &context->stats,
                                 .settings = &context->settings,
                                 .gpu = &context->gpu,
                                 .interrupted = &context->interrupted,
                                 .running = &context->running,
                                 .lender = context,
                                 .take_scratch = memory_take_scratch,
                                 .give_scratch = memory_give_scratch};
  neap_status status = cpu_open(&context->services, &context->cpu);
  if (status) return status;
  memory_set_limits(context);
  context->host_pool = pool_for(context, context->cpu, NEAP_CPU);
  return NEAP_OK;
}

neap_status context_need_gpu(neap_context *context) {
  if (context->cuda)
    return context->gpu.lost ? services_refuse_lost_gpu(&context->services) : NEAP_OK;
  if (!context->gpu.why_absent[0]) {
    if (cuda_open(&context->services, &context->cuda) == NEAP_OK) {
      context->cuda_pool = pool_for(context, context->cuda, NEAP_CUDA);
      context->pinned_pool = pool_for(context, context->cuda, NEAP_CPU_PINNED);
      return NEAP_OK;
    }
    memcpy(context->gpu.why_absent, context->message, MESSAGE_SIZE);
  }
  return context_fail(context, NEAP_ERROR_DEVICE, "no CUDA device: %s", context->gpu.why_absent);
}

neap_device neap_default_device(neap_context *context) {
  if (context->default_device == NEAP_DEVICE_DEFAULT)
    context->default_device = context_need_gpu(context) == NEAP_OK ? NEAP_CUDA : NEAP_CPU;
  return context->default_device;
}
