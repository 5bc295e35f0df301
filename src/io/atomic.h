/* Writes a file so that others see the old one or all of the new one, even after a crash: the bytes
 * go to a draft in the same folder, which then takes the file's name.
 *
 * A symbolic link stays, and what it leads to is replaced. The new file gets the permissions of the
 * old, and a file that may not be written is refused. What cannot be replaced (a pipe, a device,
 * /dev/stdout) is written in place. Failures are NEAP_ERROR_FILE. */
#ifndef NEAP_IO_ATOMIC_H
#define NEAP_IO_ATOMIC_H

#include "neap.h"
#include <limits.h>

typedef struct atomic_file {
  neap_context *context;
  const char *operation, *path; /* borrowed, for messages */
  int descriptor;
  int folder; /* -1 if the file is written in place, when it may be unable to seek */
  char name[NAME_MAX + 1];
  char draft[32]; /* empty while the draft has no name */
} atomic_file;

/* On success, the caller ends with one of atomic_commit, atomic_abandon and atomic_finish. */
neap_status atomic_open(neap_context *context, const char *operation, const char *path,
                        atomic_file *file);
/* Appends all the bytes. There is no buffer, so pass large pieces. */
neap_status atomic_write(atomic_file *file, const void *data, size_t bytes);
/* If this fails, the draft has been abandoned. */
neap_status atomic_commit(atomic_file *file);
void atomic_abandon(atomic_file *file);
/* Commits if `status` is NEAP_OK; otherwise abandons, and returns it. */
neap_status atomic_finish(atomic_file *file, neap_status status);
/* Says why the file cannot be written, after its path. Returns NEAP_ERROR_FILE. */
neap_status atomic_fail(const atomic_file *file, const char *reason);

#endif
