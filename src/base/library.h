/* Shared libraries that are opened on first use, because loading them takes too long at start-up.
 * List the functions in an X macro, and make a struct of LIBRARY_FIELDs and an array of
 * LIBRARY_NAMEs from it. */
#ifndef NEAP_BASE_LIBRARY_H
#define NEAP_BASE_LIBRARY_H

#include "base/message.h"

#define LIBRARY_TEXT(name) #name
#define LIBRARY_NAME(name) LIBRARY_TEXT(name),
#define LIBRARY_FIELD(name) __typeof__(&(name)) name; /* NOLINT(bugprone-macro-parentheses) */

/* Looks for `soname` on the system's path, then in `directory` unless that is NULL, and fills the
 * struct of `functions` in the order of `names`. The library stays loaded for good: those that
 * start threads do not survive being unloaded. */
neap_status library_open(char message[MESSAGE_SIZE], const char *soname, const char *directory,
                         const char *const *names, int count, void *functions);

#endif
