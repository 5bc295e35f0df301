/* Moves an array's elements from and to a file a piece at a time, whatever the format. Beside the
 * array, either way holds at most two pieces in memory. An interrupt stops it between pieces. */
#ifndef NEAP_IO_STREAM_H
#define NEAP_IO_STREAM_H

#include "io/stored.h"
#include "record/operation.h"

typedef struct byte_source {
  /* Gives exactly the next `bytes`, or fails. */
  neap_status (*read)(struct byte_source *self, void *data, size_t bytes);
} byte_source;

/* A new array of the elements that `source` gives next. If they are column-major, so is it. */
neap_array stream_in(operation *op, byte_source *source, const stored_array *stored,
                     neap_device device);

/* Item `i` of a list, or NULL if that is no array. */
typedef const neap_array *array_in_list(const void *list, size_t i);
/* Runs all queued work, and raises any error that it has left in those arrays. */
bool stream_wait_for(operation *op, const void *list, size_t count, array_in_list *array_at);

/* Gives the elements of any view in row-major order. Nothing may be queued. */
typedef struct array_stream {
  neap_array x;
  int64_t given; /* elements so far */
  scratch staging;
} array_stream;

static inline array_stream stream_out(const neap_array *x) {
  return (array_stream){.x = *x};
}

/* The next piece, which lasts until the one after; after the last, one of no bytes. */
neap_status stream_next(array_stream *stream, const char **data, size_t *bytes);
void stream_close(array_stream *stream);

#endif
