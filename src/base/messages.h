/* Formats of the errors that both the core and the Lua binding raise. */
#ifndef NEAP_BASE_MESSAGES_H
#define NEAP_BASE_MESSAGES_H

/* The arguments are literals that show the number's two readings. */
#define MESSAGE_AMBIGUOUS_SIGN(as_signed, as_unsigned)                                             \
  "beside uint64, " as_signed " could be negative or " as_unsigned                                 \
  "; say which, with np.array(n, \"int64\") or np.array(n, \"uint64\")"

#endif
