/* The text that goes with a failed status. */
#ifndef NEAP_BASE_MESSAGE_H
#define NEAP_BASE_MESSAGE_H

#include "neap.h"

#define MESSAGE_SIZE 1024

/* Both the library and the Lua binding raise this. The arguments are literals that show the
 * number's two readings. */
#define MESSAGE_AMBIGUOUS_SIGN(as_signed, as_unsigned)                                             \
  "beside uint64, " as_signed " could be negative or " as_unsigned                                 \
  "; say which, with np.array(n, \"int64\") or np.array(n, \"uint64\")"

/* Writes the message, and returns `status`. An argument may be the old message. */
neap_status message_fail(char message[MESSAGE_SIZE], neap_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline neap_status message_out_of_memory(char message[MESSAGE_SIZE]) {
  message_fail(message, NEAP_ERROR_MEMORY, "out of host memory");
  return NEAP_ERROR_MEMORY;
}

#endif
