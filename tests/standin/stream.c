/* Streams and events. Work runs as late as it may, so that a missing wait reads stale memory. */
#include "driver.h"

#include <stdint.h>
#include <stdlib.h>

enum { MAX_QUEUED = 1024 }; /* a GPU's queue, too, makes the host wait once it is full */

struct CUstream_st {
  stream_work *first, *last;
  uint64_t queued, done;
  bool destroyed;
  CUstream next;
};

struct CUevent_st {
  CUstream stream;
  uint64_t position;
};

/* Heads the list of streams. None leaves it, since an event may outlive its stream. */
static struct CUstream_st default_stream;

static CUstream resolve(CUstream stream) {
  return stream ? stream : &default_stream;
}

static CUresult run_until(CUstream stream, uint64_t position) {
  for (; stream->done < position; stream->done++) {
    stream_work *work = stream->first;
    stream->first = work->next;
    if (driver_fault() == CUDA_SUCCESS) driver_set_fault(work->run(work));
    free(work);
  }
  return driver_fault();
}

/* A query lets the work run, and leaves it to the next one to say so. */
static CUresult query(CUstream stream, uint64_t position) {
  if (stream->done >= position) return CUDA_SUCCESS;
  CUresult status = run_until(stream, position);
  return status == CUDA_SUCCESS ? CUDA_ERROR_NOT_READY : status;
}

CUresult stream_enqueue(CUstream stream, stream_work *work) {
  stream = resolve(stream);
  if (stream->destroyed) {
    free(work);
    return driver_refuse(CUDA_ERROR_INVALID_HANDLE, "work queued on a destroyed stream");
  }
  work->next = NULL;
  *(stream->first ? &stream->last->next : &stream->first) = work;
  stream->last = work;
  stream->queued++;
  return stream->queued > MAX_QUEUED ? run_until(stream, stream->queued - MAX_QUEUED)
                                     : CUDA_SUCCESS;
}

CUresult stream_drain(CUstream stream) {
  return run_until(resolve(stream), resolve(stream)->queued);
}

CUresult stream_drain_all(void) {
  for (CUstream stream = &default_stream; stream; stream = stream->next) stream_drain(stream);
  return driver_fault();
}

CUresult standin_drain(void) {
  DRIVER_ENTER();
  return stream_drain_all();
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  DRIVER_ENTER();
  if (flags & ~(unsigned)CU_STREAM_NON_BLOCKING) return CUDA_ERROR_INVALID_VALUE;
  *stream = calloc(1, sizeof **stream);
  if (!*stream) return CUDA_ERROR_OUT_OF_MEMORY;
  (*stream)->next = default_stream.next;
  default_stream.next = *stream;
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  DRIVER_ENTER();
  if (!stream || stream->destroyed) return CUDA_ERROR_INVALID_HANDLE;
  stream->destroyed = true;
  return stream_drain(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
  DRIVER_ENTER();
  return stream_drain(stream);
}

CUresult cuStreamQuery(CUstream stream) {
  DRIVER_ENTER();
  return query(resolve(stream), resolve(stream)->queued);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  (void)flags;
  DRIVER_ENTER();
  *event = malloc(sizeof **event);
  if (!*event) return CUDA_ERROR_OUT_OF_MEMORY;
  **event = (struct CUevent_st){&default_stream, 0};
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  DRIVER_ENTER();
  if (!event) return CUDA_ERROR_INVALID_HANDLE;
  *event = (struct CUevent_st){resolve(stream), resolve(stream)->queued};
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  DRIVER_ENTER();
  return event ? query(event->stream, event->position) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventSynchronize(CUevent event) {
  DRIVER_ENTER();
  return event ? run_until(event->stream, event->position) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventDestroy(CUevent event) {
  DRIVER_ENTER();
  if (!event) return CUDA_ERROR_INVALID_HANDLE;
  free(event);
  return CUDA_SUCCESS;
}
