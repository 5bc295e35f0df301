/* Streams and events. Work runs as late as it may, so that a missing wait reads stale memory. */
#include "driver.h"

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_QUEUED = 1024 }; /* a GPU's queue, too, makes the host wait once it is full */

struct CUstream_st {
  stream_work *first, *last;
  uint64_t queued, done;
  int64_t busy_time; /* in nanoseconds */
  bool destroyed;
  CUstream next;
};

struct CUevent_st {
  CUstream stream;
  uint64_t position;
  bool timed;
  int64_t time; /* its stream's busy_time, once that has passed it */
};

/* These head the lists of streams. None is freed, since an event may outlive its stream. */
static struct CUstream_st default_stream, destroyed_streams;

/* The legacy and the per-thread default streams are one here. */
static CUstream resolve(CUstream stream) {
  return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD ? &default_stream
                                                                                 : stream;
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static CUresult run_until(CUstream stream, uint64_t position) {
  for (; stream->done < position; stream->done++) {
    stream_work *work = stream->first;
    stream->first = work->next;
    int64_t start = now();
    if (driver_fault() == CUDA_SUCCESS) driver_set_fault(work->run(work));
    stream->busy_time += now() - start;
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

CUresult cuCtxSynchronize(void) {
  return standin_drain();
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
  CUstream before = &default_stream;
  while (before->next != stream) before = before->next;
  before->next = stream->next;
  stream->next = destroyed_streams.next;
  destroyed_streams.next = stream;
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
  DRIVER_ENTER();
  *event = malloc(sizeof **event);
  if (!*event) return CUDA_ERROR_OUT_OF_MEMORY;
  **event = (struct CUevent_st){&default_stream, .timed = !(flags & CU_EVENT_DISABLE_TIMING)};
  return CUDA_SUCCESS;
}

typedef struct event_work {
  stream_work work;
  CUevent event; /* to stamp */
  CUstream stream;
  uint64_t position; /* to wait for */
} event_work;

static CUresult enqueue_copy(CUstream stream, event_work work) {
  event_work *copy = malloc(sizeof *copy);
  if (!copy) return CUDA_ERROR_OUT_OF_MEMORY;
  *copy = work;
  return stream_enqueue(stream, &copy->work);
}

static CUresult run_stamp(stream_work *work) {
  const event_work *stamp = (event_work *)work;
  stamp->event->time = stamp->stream->busy_time;
  return CUDA_SUCCESS;
}

static CUresult run_wait(stream_work *work) {
  const event_work *wait = (event_work *)work;
  return run_until(wait->stream, wait->position);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  DRIVER_ENTER();
  if (!event || flags) return CUDA_ERROR_INVALID_VALUE;
  return enqueue_copy(stream,
                      (event_work){{.run = run_wait}, NULL, event->stream, event->position});
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  DRIVER_ENTER();
  if (!start || !end || !start->timed || !end->timed) return CUDA_ERROR_INVALID_HANDLE;
  if (start->stream->done < start->position || end->stream->done < end->position)
    return CUDA_ERROR_NOT_READY;
  *milliseconds = (float)(end->time - start->time) / 1e6F;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  DRIVER_ENTER();
  if (!event) return CUDA_ERROR_INVALID_HANDLE;
  event->stream = resolve(stream);
  event->position = event->stream->queued + event->timed;
  return event->timed
             ? enqueue_copy(stream, (event_work){{.run = run_stamp}, event, event->stream, 0})
             : CUDA_SUCCESS;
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
  if (event->timed) run_until(event->stream, event->position);
  free(event);
  return CUDA_SUCCESS;
}
