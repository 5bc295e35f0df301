/* An entry is its data and then a checksum of the data and the key. It is written under another
 * name and renamed, so other processes see all of it or nothing. */
#include "cuda/cache.h"
#include "core/numeric.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_SIZE 64
#define LARGEST_ENTRY (64 * MIB)

static bool choose_path(const char *given, char path[PATH_MAX]) {
  const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
  int length = -1;
  if (given)
    length = snprintf(path, PATH_MAX, "%s", given);
  else if (cache && cache[0] == '/')
    length = snprintf(path, PATH_MAX, "%s/neap", cache);
  else if (home && home[0] == '/')
    length = snprintf(path, PATH_MAX, "%s/.cache/neap", home);
  return length > 0 && length < PATH_MAX;
}

/* Whether it worked shows when the folder is opened. */
static void make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    (void)mkdir(path, 0700);
    *slash = '/';
  }
  (void)mkdir(path, 0700);
}

int disk_cache_open(const char *given) {
  char path[PATH_MAX];
  if (!choose_path(given, path)) return -1;
  make_folders(path);
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct stat about;
  if (folder < 0) return -1;
  if (fstat(folder, &about) == 0 && about.st_uid == geteuid() &&
      !(about.st_mode & (S_IWGRP | S_IWOTH)))
    return folder;
  close(folder);
  errno = EPERM;
  return -1;
}

static void describe_entries(DIR *listing, text *out) {
  int64_t count = 0, bytes = 0;
  struct stat about;
  for (const struct dirent *entry; (entry = readdir(listing));) {
    if (fstatat(dirfd(listing), entry->d_name, &about, 0) || !S_ISREG(about.st_mode)) continue;
    count++;
    bytes += about.st_size;
  }
  text_add(out, ", %" PRId64 " %s, %" PRId64 " KiB%s\n", count, count == 1 ? "entry" : "entries",
           divide_up(bytes, KIB), faccessat(dirfd(listing), ".", W_OK, 0) ? ", read-only" : "");
}

void disk_cache_describe(const char *given, text *out) {
  char path[PATH_MAX];
  if (!choose_path(given, path)) {
    text_add(out, "not used: neither NEAP_CACHE_DIR, XDG_CACHE_HOME nor HOME names a folder\n");
    return;
  }
  text_add(out, "%s", path);
  int folder = disk_cache_open(path);
  DIR *listing = folder < 0 ? NULL : fdopendir(folder);
  if (listing) {
    describe_entries(listing, out);
    closedir(listing);
    return;
  }
  text_add(out, ", not used: %s\n",
           errno == EPERM ? "another user could write to it" : strerror(errno));
  if (folder >= 0) close(folder);
}

static void name_entry(XXH128_hash_t key, char name[NAME_SIZE]) {
  snprintf(name, NAME_SIZE, "%016" PRIx64 "%016" PRIx64, key.high64, key.low64);
}

static uint64_t checksum(XXH128_hash_t key, const void *data, size_t bytes) {
  return XXH3_64bits_withSeed(data, bytes, key.low64);
}

static void *read_checked(int file, XXH128_hash_t key, size_t *bytes) {
  struct stat about;
  uint64_t sum;
  if (fstat(file, &about) || !S_ISREG(about.st_mode) || about.st_size <= (off_t)sizeof sum ||
      about.st_size > LARGEST_ENTRY)
    return NULL;
  *bytes = about.st_size - sizeof sum;
  char *data = malloc(about.st_size);
  if (data && read(file, data, about.st_size) == about.st_size) {
    memcpy(&sum, data + *bytes, sizeof sum);
    if (sum == checksum(key, data, *bytes)) return data;
  }
  free(data);
  return NULL;
}

void *disk_cache_read(int folder, XXH128_hash_t key, size_t *bytes) {
  char name[NAME_SIZE];
  name_entry(key, name);
  int file = folder < 0 ? -1 : openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return NULL;
  void *data = read_checked(file, key, bytes);
  close(file);
  return data;
}

void disk_cache_write(int folder, XXH128_hash_t key, const void *data, size_t bytes) {
  char name[NAME_SIZE], draft[2 * NAME_SIZE];
  name_entry(key, name);
  snprintf(draft, sizeof draft, "%s.%ld.part", name, (long)gettid());
  int file =
      folder < 0 ? -1 : openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0) return;
  uint64_t sum = checksum(key, data, bytes);
  bool whole =
      write(file, data, bytes) == (ssize_t)bytes && write(file, &sum, sizeof sum) == sizeof sum;
  if (close(file) || !whole || renameat(folder, draft, folder, name))
    (void)unlinkat(folder, draft, 0);
}
