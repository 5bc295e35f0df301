#include "io/atomic.h"
#include "run/context.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40
#define MOST_DRAFTS 1000
#define OWN_DESCRIPTORS "/proc/self/fd"

neap_status atomic_fail(const atomic_file *file, const char *reason) {
  return context_fail(file->context, NEAP_ERROR_FILE, "%s: cannot write '%.400s': %s",
                      file->operation, file->path, reason);
}

static void close_once(int *descriptor) {
  if (*descriptor >= 0) (void)close(*descriptor);
  *descriptor = -1;
}

/* The functions that return an int give 0, or the errno of their failure. */

/* Moves the folder and the name to `path`, which is relative to the folder so far. */
static int go_to(atomic_file *file, char *path) {
  char *slash = strrchr(path, '/');
  const char *name = slash ? slash + 1 : path, *folder = !slash ? "." : slash == path ? "/" : path;
  if (!*name) return slash ? EISDIR : ENOENT;
  if (snprintf(file->name, sizeof file->name, "%s", name) > NAME_MAX) return ENAMETOOLONG;
  if (slash) *slash = '\0';
  int next =
      openat(file->folder < 0 ? AT_FDCWD : file->folder, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (next < 0) return errno;
  close_once(&file->folder);
  file->folder = next;
  return 0;
}

static bool names_a_descriptor(const atomic_file *file) {
  struct stat folder, own;
  return fstat(file->folder, &folder) == 0 && stat(OWN_DESCRIPTORS, &own) == 0 &&
         folder.st_dev == own.st_dev && folder.st_ino == own.st_ino;
}

/* Follows links one at a time, since the last may lead to a file that does not exist yet. */
static int follow_links(atomic_file *file) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s", file->path) >= PATH_MAX) return ENAMETOOLONG;
  for (int links = 0; links <= MOST_LINKS; links++) {
    int error = go_to(file, path);
    if (error || names_a_descriptor(file)) return error;
    ssize_t length = readlinkat(file->folder, file->name, path, sizeof path - 1);
    if (length < 0) return errno == EINVAL || errno == ENOENT ? 0 : errno;
    path[length] = '\0';
  }
  return ELOOP;
}

static int write_in_place(atomic_file *file, int descriptor) {
  if (descriptor < 0) return errno;
  file->descriptor = descriptor;
  close_once(&file->folder);
  return 0;
}

/* Opening /dev/stdout anew would write over what has been printed to a redirected output. */
static int share_descriptor(atomic_file *file) {
  int number = (int)strtol(file->name, NULL, 10);
  if (number == STDOUT_FILENO) (void)fflush(stdout);
  return write_in_place(file, fcntl(number, F_DUPFD_CLOEXEC, 0));
}

/* Names the open draft, or creates a named one if none is open. */
static int name_draft(atomic_file *file, mode_t mode) {
  char unnamed[sizeof OWN_DESCRIPTORS + 16];
  snprintf(unnamed, sizeof unnamed, OWN_DESCRIPTORS "/%d", file->descriptor);
  for (int attempt = 0; attempt < MOST_DRAFTS; attempt++) {
    snprintf(file->draft, sizeof file->draft, ".neap-%d-%d.part", (int)gettid(), attempt);
    if (file->descriptor >= 0) {
      if (linkat(AT_FDCWD, unnamed, file->folder, file->draft, AT_SYMLINK_FOLLOW) == 0) return 0;
    } else {
      file->descriptor =
          openat(file->folder, file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      if (file->descriptor >= 0) return 0;
    }
    if (errno != EEXIST) break;
  }
  file->draft[0] = '\0';
  return errno;
}

/* A draft without a name vanishes if the process is killed, but not every file system has them. */
static int open_draft(atomic_file *file, mode_t mode) {
  if (access(OWN_DESCRIPTORS, X_OK) == 0)
    file->descriptor = openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  return file->descriptor >= 0 ? 0 : name_draft(file, mode);
}

/* If the group cannot be kept, the new one gets no more than everyone had. A file system that has
 * no permissions refuses all this, which leaves the draft private. */
static void inherit_permissions(int draft, const struct stat *old) {
  mode_t mode = old->st_mode & ACCESSPERMS;
  if (fchown(draft, old->st_uid, old->st_gid) && fchown(draft, (uid_t)-1, old->st_gid))
    mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  (void)fchmod(draft, mode);
}

static int open_target(atomic_file *file) {
  /* The kernel follows the path first, so that its rules on others' links in /tmp apply. */
  struct stat old;
  bool exists = stat(file->path, &old) == 0;
  int error = exists || errno == ENOENT ? follow_links(file) : errno;
  if (error) return error;
  if (!exists) return open_draft(file, DEFFILEMODE);
  if (S_ISDIR(old.st_mode)) return EISDIR;
  if (names_a_descriptor(file)) return share_descriptor(file);
  if (!S_ISREG(old.st_mode))
    return write_in_place(file, open(file->path, O_WRONLY | O_NOCTTY | O_CLOEXEC));
  if (faccessat(file->folder, file->name, W_OK, AT_EACCESS)) return errno;
  error = open_draft(file, S_IRUSR | S_IWUSR);
  if (!error) inherit_permissions(file->descriptor, &old);
  return error;
}

neap_status atomic_open(neap_context *context, const char *operation, const char *path,
                        atomic_file *file) {
  *file = (atomic_file){context, operation, path, .descriptor = -1, .folder = -1};
  int error = open_target(file);
  if (!error) return NEAP_OK;
  atomic_abandon(file);
  return atomic_fail(file, strerror(error));
}

static int write_all(int descriptor, const char *data, size_t bytes) {
  while (bytes > 0) {
    ssize_t written = write(descriptor, data, bytes);
    if (written >= 0) {
      data += written;
      bytes -= written;
    } else if (errno == EAGAIN) {
      (void)poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

/* A closed pipe and the limit on a file's size also raise signals, which would end the host. */
neap_status atomic_write(atomic_file *file, const void *data, size_t bytes) {
  sigset_t fatal, before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  int error = write_all(file->descriptor, data, bytes);
  if (error == EPIPE || error == EFBIG) (void)sigtimedwait(&fatal, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error ? atomic_fail(file, strerror(error)) : NEAP_OK;
}

/* Makes the new name last. The file is whole either way, so a failure here is no error. */
static void sync_folder(const atomic_file *file) {
  int folder = openat(file->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) (void)fsync(folder);
  close_once(&folder);
}

static int replace(atomic_file *file) {
  if (fsync(file->descriptor) && errno != EINVAL) return errno;
  int error = file->draft[0] ? 0 : name_draft(file, 0);
  if (error) return error;
  if (renameat(file->folder, file->draft, file->folder, file->name)) return errno;
  file->draft[0] = '\0';
  sync_folder(file);
  return 0;
}

neap_status atomic_commit(atomic_file *file) {
  int error = file->folder >= 0 ? replace(file) : 0;
  atomic_abandon(file);
  return error ? atomic_fail(file, strerror(error)) : NEAP_OK;
}

void atomic_abandon(atomic_file *file) {
  if (file->draft[0]) (void)unlinkat(file->folder, file->draft, 0);
  file->draft[0] = '\0';
  close_once(&file->descriptor);
  close_once(&file->folder);
}

neap_status atomic_finish(atomic_file *file, neap_status status) {
  if (status == NEAP_OK) return atomic_commit(file);
  atomic_abandon(file);
  return status;
}
