/* Memory that the host can reach too.
 *
 * A shared buffer has one handle more, which stands for the host, so that no store to it is spared.
 * The planner tells memory apart by buffer, so no element that can be written is ever in two. */
#ifndef NEAP_RUN_SHARE_H
#define NEAP_RUN_SHARE_H

#include "run/context.h"
#include <pthread.h>

/* The bytes of some elements, as a region whose offset is an address. */
typedef struct footprint {
  int64_t address;
  int ndim;
  int64_t shape[NEAP_MAX_AXES + 1], strides[NEAP_MAX_AXES + 1];
} footprint;

/* A call that the host is owed once neap has finished with its memory. */
typedef struct release_callback {
  struct release_callback *next;
  void (*release)(void *owner);
  void *owner;
} release_callback;

typedef struct share {
  struct share *next;
  buffer *buffer;
  neap_dtype dtype;
  bool wrapped;   /* the memory is the host's */
  bool read_only; /* through every array */
  footprint used; /* with no axes: all of the buffer */
  release_callback *callbacks;
  int exports;
  bool parting; /* `last_use` has been recorded */
  backend_event *last_use;
} share;

/* Starts a block from malloc that keeps a buffer alive for a consumer on any thread. */
typedef struct share_export {
  struct share_export *next;
  neap_context *context;
  share *share;
} share_export;

typedef struct shares {
  share *first;
  bool needs_sweep; /* some may have no array left */
  /* Other threads touch the rest. */
  pthread_mutex_t lock;
  _Atomic(share_export *) returned;
  size_t exports;
  bool closed;
} shares;

static inline bool share_any(const neap_context *context) {
  return context->shares && context->shares->first;
}

size_t share_borrowed_bytes(const neap_context *context);
/* Only the host's handle is left. */
void share_abandon(neap_context *context, const buffer *buffer);
/* Releases what neither an array nor any work still needs. The batch must be empty. */
void share_sweep(neap_context *context);
/* Before and after the wait that hands memory to the host. */
void share_begin_hand_over(neap_context *context);
void share_end_hand_over(neap_context *context);

/* For when the host may have written to any of it. */
void share_forget_windows(const neap_context *context);

/* Returns whether the context can be freed now. If not, the last export's end does that. */
bool share_close(neap_context *context);
void share_free_all(neap_context *context);

#endif
