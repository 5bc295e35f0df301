#include "bind/gnuplot.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUOTED_BYTES = 300 };

static bool fail(gnuplot_job *job, const char *what, int error) {
  char reason[128];
  (void)snprintf(job->message, sizeof job->message, "%s: %s", what,
                 strerror_r(error, reason, sizeof reason));
  return false;
}

/* The descriptor lies above those that it will be copied to, even if the host has closed its own.
 */
static bool open_file(int *file, gnuplot_bytes contents) {
  int low = memfd_create("gnuplot", MFD_CLOEXEC);
  if (low < 0) return false;
  int high = fcntl(low, F_DUPFD_CLOEXEC, GNUPLOT_FILES);
  close(low);
  if (high < 0) return false;
  *file = high;
  for (size_t done = 0; done < contents.size;) {
    ssize_t written = pwrite(high, contents.data + done, contents.size - done, (off_t)done);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) done += (size_t)written;
  }
  return true;
}

/* The host's variables, but for GNUTERM, which gnuplot would run as part of a command. */
static char **new_environment(void) {
  size_t count = 0, kept = 0;
  while (environ && environ[count]) count++;
  char **variables = (char **)calloc(count + 1, sizeof *variables);
  for (size_t i = 0; variables && i < count; i++)
    if (strncmp(environ[i], "GNUTERM=", strlen("GNUTERM=")) != 0) variables[kept++] = environ[i];
  return variables;
}

/* Returns an errno. Named as a file, the script ends at its first error; as plain input it would go
 * on. */
static int start(const gnuplot_job *job, pid_t *child) {
  char *arguments[] = {"gnuplot", "--default-settings", "/dev/stdin", NULL};
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  char **variables = new_environment();
  if (!variables) error = ENOMEM;
  for (int i = 0; i < GNUPLOT_FILES && !error; i++)
    error = posix_spawn_file_actions_adddup2(&actions, job->files[i], i);
  if (!error) error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, variables);
  free((void *)variables);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/* A host that ignores SIGCHLD, or reaps every child, leaves no status. Then the output must tell.
 */
static int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

static off_t size_of(int file) {
  struct stat about;
  return fstat(file, &about) == 0 ? about.st_size : 0;
}

/* Appends the end of what gnuplot said, which is where it gives its reason. */
static void quote_errors(gnuplot_job *job) {
  int file = job->files[GNUPLOT_ERRORS];
  char said[QUOTED_BYTES];
  off_t size = size_of(file);
  ssize_t count = pread(file, said, sizeof said, size > QUOTED_BYTES ? size - QUOTED_BYTES : 0);
  char *end = job->message + strlen(job->message);
  const char *separator = ": ";
  for (ssize_t i = 0; i < count; i++) {
    if (said[i] > ' ' && said[i] <= '~') {
      end = stpcpy(end, separator);
      *end++ = said[i];
      separator = "";
    } else if (!*separator) {
      separator = " ";
    }
  }
  *end = '\0';
}

static bool report(gnuplot_job *job, int status) {
  char *message = job->message;
  if (WIFSIGNALED(status))
    (void)snprintf(message, sizeof job->message, "gnuplot was ended by signal %d",
                   WTERMSIG(status));
  else if (status)
    (void)snprintf(message, sizeof job->message, "gnuplot failed with status %d",
                   WEXITSTATUS(status));
  else
    (void)snprintf(message, sizeof job->message, "gnuplot drew nothing");
  quote_errors(job);
  return false;
}

bool gnuplot_run(gnuplot_job *job, gnuplot_bytes script, gnuplot_bytes pixels) {
  const gnuplot_bytes contents[GNUPLOT_FILES] = {
      [GNUPLOT_SCRIPT] = script, [GNUPLOT_PIXELS] = pixels};
  for (int i = 0; i < GNUPLOT_FILES; i++)
    if (!open_file(&job->files[i], contents[i])) return fail(job, "cannot start gnuplot", errno);
  pid_t child;
  int error = start(job, &child);
  if (error == ENOENT) {
    (void)snprintf(job->message, sizeof job->message,
                   "gnuplot is not on the PATH; install it (Debian's package is gnuplot-nox)");
    return false;
  }
  if (error) return fail(job, "cannot start gnuplot", error);
  int status = wait_for(child);
  size_t size = (size_t)size_of(job->files[GNUPLOT_OUTPUT]);
  if (status || !size) return report(job, status);
  void *output = mmap(NULL, size, PROT_READ, MAP_PRIVATE, job->files[GNUPLOT_OUTPUT], 0);
  if (output == MAP_FAILED) return fail(job, "cannot read gnuplot's picture", errno);
  job->output = (gnuplot_bytes){output, size};
  return true;
}

void gnuplot_close(gnuplot_job *job) {
  if (job->output.data) munmap((void *)job->output.data, job->output.size);
  for (int i = 0; i < GNUPLOT_FILES; i++)
    if (job->files[i]) close(job->files[i]);
}
