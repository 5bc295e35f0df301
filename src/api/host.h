/* What a host needs besides operations: stopping, watching, and sharing memory. */
#ifndef NEAP_API_HOST_H
#define NEAP_API_HOST_H

#include "neap.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Interrupting ---- */

/* Asks the context to stop running or waiting. Alone of these functions, it may be called from any
 * thread, and from a signal handler. The call that is running queued work or waiting for it, or
 * else the next operation, returns NEAP_ERROR_INTERRUPTED, which uses up the request.
 *
 * Nothing is lost: work that had not finished stays queued, and a GPU goes on with what it was
 * given. Only a compile, a library call or a store in place on the CPU must finish first. */
NEAP_API void neap_interrupt(neap_context *context);
/* Withdraws a request that no call has used up. Returns whether there was one. */
NEAP_API bool neap_clear_interrupt(neap_context *context);

/* ---- Progress ---- */

/* Names the point that the queue has reached. Marks never decrease, and taking one changes nothing.
 */
NEAP_API uint64_t neap_mark(const neap_context *context);
/* All that was queued before a mark has finished once this is at least that mark. It neither waits
 * nor starts work. It asks the GPU's driver, so call it some times a second, not for each
 * operation.
 */
NEAP_API uint64_t neap_finished(neap_context *context);

/* ---- Reports ---- */

/* Between these two, the context counts time, launches, syncs and compiles for each source line
 * that neap_host.locate names. Both wait for queued work, and they do not nest. The text lasts
 * until the next neap_profile_end, which sets it even where it returns a failure of queued work,
 * unless memory has run out. */
NEAP_API neap_status neap_profile_begin(neap_context *context);
NEAP_API neap_status neap_profile_end(neap_context *context, const char **text);

/* Says what was found: the version, the CPU, the GPU or why there is none, the libraries and the
 * cache. It opens all of them to find out. The text lasts until the next call. */
NEAP_API neap_status neap_info(neap_context *context, const char **text);

/* ---- Sharing memory ----
 *
 * The host and neap take turns. A hand-over gives the host all shared memory, to read and write,
 * until its next call that uses an array over it. neap_sync and neap_finish hand over. So does
 * neap_hand_to_stream, for GPU memory and the work on one stream. At any other time, queued work
 * may have yet to read or write that memory. */

/* A CUstream or a cudaStream_t of the context's GPU. */
typedef struct CUstream_st *neap_stream;

/* All zeros, or NULL, is the default. */
typedef struct neap_wrap_options {
  const int64_t *strides; /* in elements, and of either sign; row-major by default */
  bool read_only;
  /* Called once, with `owner`, when neap has finished with the memory and all stores have reached
   * it: at the latest in the first neap_sync after the last array over it has gone, or in
   * neap_close. It must not call neap. */
  void (*release)(void *owner);
  void *owner;
} neap_wrap_options;

/* Makes an array over the host's memory, with no copy. `data` is its first element, aligned to the
 * type's size, and `spec` must name the type and the device. A bool is 0 or 1. An array whose
 * elements may overlap each other is read-only. After a failure, `release` is never called.
 *
 * Arrays over the same elements are views of each other. Unless all are read-only, they must have
 * one type, and none may start below the first that was shared. */
NEAP_API neap_status neap_wrap(neap_context *context, const neap_spec *spec, void *data,
                               const neap_wrap_options *options, neap_array **out);

/* Shares x's memory, hands over, and gives the address of its first element (NULL if it has none),
 * which holds for as long as `x` does. It waits, unless `x` is on the GPU and `stream` is not NULL:
 * then it hands over to that stream. */
NEAP_API neap_status neap_data(const neap_array *x, neap_stream stream, void **data);
NEAP_API const int64_t *neap_strides(const neap_array *x); /* in elements */
NEAP_API bool neap_is_read_only(const neap_array *x);

/* Starts all queued work, and makes whatever is put on `stream` from now on follow it. */
NEAP_API neap_status neap_hand_to_stream(neap_context *context, neap_stream stream);
/* Makes neap's later work follow what is on `stream` now. Neither of these waits. */
NEAP_API neap_status neap_take_from_stream(neap_context *context, neap_stream stream);

/* These are defined in the host's own dlpack.h: the first since DLPack 1.0. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Like neap_wrap. On success neap owns the tensor, and will call its deleter. */
NEAP_API neap_status neap_from_dlpack(neap_context *context,
                                      struct DLManagedTensorVersioned *tensor, neap_array **out);
NEAP_API neap_status neap_from_dlpack_legacy(neap_context *context, struct DLManagedTensor *tensor,
                                             neap_array **out);
/* Like neap_data, but the tensor keeps the memory alive, even past neap_close. Any thread may call
 * its deleter. The legacy form cannot say that an array is read-only, and so refuses one. */
NEAP_API neap_status neap_to_dlpack(const neap_array *x, neap_stream stream,
                                    struct DLManagedTensorVersioned **out);
NEAP_API neap_status neap_to_dlpack_legacy(const neap_array *x, neap_stream stream,
                                           struct DLManagedTensor **out);

#ifdef __cplusplus
}
#endif
#endif
