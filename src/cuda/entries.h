/* The entries of the back end's table that have files of their own. */
#ifndef NEAP_CUDA_ENTRIES_H
#define NEAP_CUDA_ENTRIES_H

#include "cuda/gpu.h"

/* Each entry makes the device's primary context current, and then puts back whichever the host had.
 */
neap_status gpu_enter(gpu *gpu);
neap_status gpu_leave(gpu *gpu, neap_status status);
/* Refuses a GPU that is lost, which may be entered only to free things. */
neap_status gpu_enter_to_work(gpu *gpu);
#define GPU_WITHIN(gpu, work) (gpu_enter_to_work(gpu) ? NEAP_ERROR_DEVICE : gpu_leave(gpu, work))

neap_status cuda_record_event(backend *self, backend_event **event);
bool cuda_has_passed(backend *self, backend_event *event);
neap_status cuda_await_event(backend *self, backend_event *event);
double cuda_time_between(backend *self, backend_event *start, backend_event *end);
void cuda_free_event(backend *self, backend_event *event);
neap_status cuda_lead(backend *self, struct CUstream_st *stream);
neap_status cuda_follow(backend *self, struct CUstream_st *stream);
neap_status cuda_wait_for_all(backend *self);
void cuda_note_sharing(backend *self);
bool cuda_reaches(backend *self, const void *address);
void cuda_describe(backend *self, text *out);

#endif
