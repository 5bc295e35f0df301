/* How a profile learns the lines that have called the running one. This is exported for libneap-lua
 * alone. */
#ifndef NEAP_RUN_TRACER_H
#define NEAP_RUN_TRACER_H

#include "neap.h"

enum { TRACE_MOST_LINES = 128, TRACE_FILE_SIZE = 64 };

typedef struct traced_line {
  char file[TRACE_FILE_SIZE];
  int number;
  const char *function; /* that it is in, or NULL */
} traced_line;

/* Fills in the line that neap_host.locate would name, and then its callers, from the nearest on.
 * Gives their number. `data` is the host's. Functions are costly to name, so that is optional. */
typedef int neap_tracer(void *data, bool names_functions, traced_line *lines);

/* After neap_set_host, which removes it. It is called only during a profile. */
NEAP_API void neap_set_tracer(neap_context *context, neap_tracer *tracer);

#endif
