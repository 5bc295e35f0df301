/* The host's picture of a buffer that it cannot touch directly: one on a GPU, or one that queued
 * work still names. It makes a loop over elements wait a handful of times, not once an element. */
#ifndef NEAP_RUN_ELEMENT_CACHE_H
#define NEAP_RUN_ELEMENT_CACHE_H

#include "base/numeric.h"
#include "run/context.h"

/* Each window swallows those inside it. Past this many, the smallest makes way. */
#define MIRROR_MAX_WINDOWS 24

#define MIRROR_FIRST_WINDOW_BYTES (4 * KIB)
#define MIRROR_EVERYTHING ((region_span){0, INT64_MAX})

typedef struct mirror_window {
  int64_t first, count; /* in elements */
  char *data;
} mirror_window;

typedef struct mirror_write {
  int64_t offset;
  uint64_t bits;
} mirror_write;

typedef struct mirror {
  struct mirror *previous, *next;
  neap_context *context;
  buffer *buffer;
  neap_dtype dtype;
  int window_count;
  bool committing; /* the stores being recorded are its own writes, which the windows hold */
  /* What decides the size of the next window; see record/element_access.c. */
  int64_t next_window_bytes, earned_bytes, advance_bytes, last_read;
  int64_t misses; /* since the last array store */
  mirror_window windows[MIRROR_MAX_WINDOWS];
  /* Already in the windows, and later than every node on the tape that names the buffer. */
  VECTOR(mirror_write) writes;
} mirror;

/* Here and below, `offset` is from the start of the buffer. NULL if no window holds it. */
static inline mirror_window *mirror_window_at(const buffer *buffer, int64_t offset) {
  mirror *mirror = buffer->mirror;
  for (int i = mirror ? mirror->window_count : 0; i-- > 0;)
    if ((uint64_t)(offset - mirror->windows[i].first) < (uint64_t)mirror->windows[i].count)
      return &mirror->windows[i];
  return NULL;
}

/* In the bytes that could be fetched in the same time: a read from Lua, and a fetch itself. */
#define MIRROR_READ_COST 256
#define MIRROR_CPU_FETCH_COST 4096
#define MIRROR_GPU_FETCH_COST 32768
/* In elements: a read further than this from the last would have missed a small window. */
#define MIRROR_NEAR 512

static inline void mirror_note_read(const buffer *buffer, int64_t offset) {
  mirror *mirror = buffer->mirror;
  int64_t fetch = buffer->device == NEAP_CPU ? MIRROR_CPU_FETCH_COST : MIRROR_GPU_FETCH_COST;
  mirror->earned_bytes +=
      magnitude(offset - mirror->last_read) < MIRROR_NEAR ? MIRROR_READ_COST : fetch;
  mirror->last_read = offset;
}

void mirror_free_window(neap_context *context, neap_dtype dtype, const mirror_window *window);
/* Those that meet the span. Returns whether there were any. */
bool mirror_drop_windows(mirror *mirror, region_span span);
/* Forgets what a store to `target`, or for NULL to anywhere, may change. */
void mirror_invalidate(mirror *mirror, const neap_array *target);
void mirror_invalidate_all(neap_context *context);
void mirror_free(neap_context *context, buffer *buffer);
void mirror_free_all(neap_context *context);

#endif
