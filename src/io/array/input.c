#include "io/array/input.h"
#include "base/numeric.h"
#include "base/thread_pool.h"
#include "base/thresholds.h"
#include "cpu/backend.h"
#include "run/context.h"
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDED_EARLY (-1)

neap_status input_fail(const input_file *file, const char *format, ...) {
  char reason[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  if (file->name)
    context_fail(file->context, NEAP_ERROR_FILE, "load: cannot read '%.200s' in '%.400s': %s",
                 file->name, file->path, reason);
  else
    context_fail(file->context, NEAP_ERROR_FILE, "load: cannot read '%.400s': %s", file->path,
                 reason);
  return NEAP_ERROR_FILE;
}

neap_status input_open(neap_context *context, const char *path, input_file *file) {
  /* Without O_NONBLOCK, a pipe would wait for a writer before it could be refused. */
  *file = (input_file){context, path,
                       .descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
  struct stat about;
  if (file->descriptor < 0 || fstat(file->descriptor, &about) ||
      fcntl(file->descriptor, F_SETFL, 0))
    return input_fail(file, "%s", strerror(errno));
  file->size = about.st_size;
  return S_ISREG(about.st_mode) ? NEAP_OK : input_fail(file, "it is not a regular file");
}

void input_close(input_file *file) {
  if (file->descriptor >= 0) (void)close(file->descriptor);
}

typedef struct read_job {
  int descriptor;
  int64_t offset, bytes;
  char *data;
  atomic_int error; /* an errno, or ENDED_EARLY */
} read_job;

static void read_part(void *data, int member, int64_t task) {
  (void)member;
  read_job *job = data;
  int64_t at = task * FILE_TASK_BYTES, end = lesser(at + FILE_TASK_BYTES, job->bytes);
  while (at < end && !job->error) {
    ssize_t count = pread(job->descriptor, job->data + at, end - at, job->offset + at);
    if (count > 0)
      at += count;
    else if (count == 0 || errno != EINTR)
      job->error = count ? errno : ENDED_EARLY;
  }
}

neap_status input_read(const input_file *file, int64_t offset, void *data, size_t bytes) {
  read_job job = {file->descriptor, offset, (int64_t)bytes, data, 0};
  thread_pool_run(cpu_thread_pool(file->context->cpu), read_part, &job,
                  divide_up(job.bytes, FILE_TASK_BYTES));
  if (!job.error) return NEAP_OK;
  return input_fail(file, "%s", job.error == ENDED_EARLY ? "it is cut off" : strerror(job.error));
}

static neap_status read_next(byte_source *source, void *data, size_t bytes) {
  input_source *self = (input_source *)source;
  neap_status status = input_read(self->file, self->offset, data, bytes);
  self->offset += (int64_t)bytes;
  return status;
}

input_source input_from(const input_file *file, int64_t offset) {
  return (input_source){{read_next}, file, offset};
}
