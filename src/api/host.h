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

#ifdef __cplusplus
}
#endif
#endif
