/* Points in the GPU's stream: for progress, for timing, and for order against a host's stream. */
#include "base/clock.h"
#include "cuda/entries.h"

static neap_status record(gpu *gpu, CUevent *event, unsigned flags, CUstream stream) {
  neap_status status = *event ? NEAP_OK : GPU_CALL(gpu, cuEventCreate, event, flags);
  return status ? status : GPU_CALL(gpu, cuEventRecord, *event, stream);
}

neap_status cuda_record_event(backend *self, backend_event **event) {
  gpu *gpu = (struct gpu *)self;
  return GPU_WITHIN(gpu, record(gpu, event, CU_EVENT_DEFAULT, gpu->stream));
}

bool cuda_has_passed(backend *self, backend_event *event) {
  gpu *gpu = (struct gpu *)self;
  if (gpu_enter(gpu)) return false;
  bool passed = gpu->driver.cuEventQuery(event) == CUDA_SUCCESS;
  return gpu_leave(gpu, NEAP_OK) == NEAP_OK && passed;
}

neap_status cuda_await_event(backend *self, backend_event *event) {
  return GPU_WITHIN((gpu *)self, gpu_await((gpu *)self, event));
}

static neap_status measure(gpu *gpu, CUevent start, CUevent end, float *milliseconds) {
  neap_status status = GPU_CALL(gpu, cuEventSynchronize, end);
  return status ? status : GPU_CALL(gpu, cuEventElapsedTime, milliseconds, start, end);
}

double cuda_time_between(backend *self, backend_event *start, backend_event *end) {
  gpu *gpu = (struct gpu *)self;
  float milliseconds = 0;
  if (GPU_WITHIN(gpu, measure(gpu, start, end, &milliseconds))) return 0;
  return (double)milliseconds * MILLISECOND;
}

void cuda_free_event(backend *self, backend_event *event) {
  gpu *gpu = (struct gpu *)self;
  if (!event || gpu_enter(gpu)) return;
  (void)gpu->driver.cuEventDestroy(event);
  (void)gpu_leave(gpu, NEAP_OK);
}

/* A wait holds on to the event's latest record, so one event serves every time. From here on a
 * host may write anywhere, so the mailbox's copy of a result is stale. */
static neap_status order(gpu *gpu, CUstream first, CUstream second) {
  gpu_note_work(gpu);
  neap_status status = record(gpu, &gpu->ordering, CU_EVENT_DISABLE_TIMING, first);
  return status ? status : GPU_CALL(gpu, cuStreamWaitEvent, second, gpu->ordering, 0);
}

neap_status cuda_lead(backend *self, CUstream stream) {
  gpu *gpu = (struct gpu *)self;
  return GPU_WITHIN(gpu, order(gpu, gpu->stream, stream));
}

neap_status cuda_follow(backend *self, CUstream stream) {
  gpu *gpu = (struct gpu *)self;
  return GPU_WITHIN(gpu, order(gpu, stream, gpu->stream));
}

neap_status cuda_wait_for_all(backend *self) {
  gpu *gpu = (struct gpu *)self;
  return GPU_WITHIN(gpu, gpu_check(gpu, gpu->driver.cuCtxSynchronize(), "cuCtxSynchronize"));
}

/* A kernel posts its result before it ends, and only its end shows its stores to other streams. */
void cuda_note_sharing(backend *self) {
  if (!self->services->gpu->lost) gpu_note_work((gpu *)self);
}

bool cuda_reaches(backend *self, const void *address) {
  gpu *gpu = (struct gpu *)self;
  int ordinal = -1;
  return GPU_WITHIN(gpu, GPU_CALL(gpu, cuPointerGetAttribute, &ordinal,
                                  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, gpu_address(address))) ==
             NEAP_OK &&
         ordinal == self->services->gpu->ordinal;
}
