/* Runs gnuplot, with no shell and none of the user's settings. */
#ifndef NEAP_BIND_GNUPLOT_H
#define NEAP_BIND_GNUPLOT_H

#include <stdbool.h>
#include <stddef.h>

/* Files in memory, in the order of the descriptors that gnuplot gets. Unlike pipes, they never fill
 * up and raise no SIGPIPE. */
enum { GNUPLOT_SCRIPT, GNUPLOT_OUTPUT, GNUPLOT_ERRORS, GNUPLOT_PIXELS, GNUPLOT_FILES };

typedef struct gnuplot_bytes {
  const char *data;
  size_t size;
} gnuplot_bytes;

/* All zeros is a fresh one. */
typedef struct gnuplot_job {
  int files[GNUPLOT_FILES]; /* owned; 0 until open */
  gnuplot_bytes output;     /* owned */
  char message[512];        /* one line of ASCII, after a failure */
} gnuplot_job;

/* Waits for gnuplot to run `script`, which finds `pixels` at /dev/fd/3. Those are kept apart so
 * that no failure can have them read as commands. Whatever the outcome, close the job afterwards.
 */
bool gnuplot_run(gnuplot_job *job, gnuplot_bytes script, gnuplot_bytes pixels);
/* Leaves the message. */
void gnuplot_close(gnuplot_job *job);

#endif
