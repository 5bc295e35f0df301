/* /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
 * where that hierarchy is mounted. In a container the mount may show only a subtree. */
#include "run/cgroup.h"
#include "base/vector.h"
#include <limits.h>
#include <stdint.h>
#include <stdio.h>

typedef struct hierarchy {
  const char *file_system, *limit_file;
  const char *controller; /* version 2 has one hierarchy, which names none */
} hierarchy;

static const hierarchy hierarchies[] = {{"cgroup2", "memory.max", ""},
                                        {"cgroup", "memory.limit_in_bytes", "memory"}};

static FILE *open_in(const char *folder, const char *name) {
  char path[PATH_MAX];
  bool fits = (size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path;
  return fits ? fopen(path, "re") : NULL;
}

static bool list_has(char *list, const char *item) {
  while (list)
    if (strcmp(strsep(&list, ","), item) == 0) return true;
  return false;
}

/* A line is "id:controllers:group". */
static bool find_group(const char *root, const hierarchy *kind, char group[PATH_MAX]) {
  FILE *file = open_in(root, "proc/self/cgroup");
  if (!file) return false;
  bool found = false;
  for (char line[PATH_MAX]; !found && fgets(line, sizeof line, file);) {
    char *rest = line;
    strsep(&rest, ":");
    found = list_has(strsep(&rest, ":"), kind->controller) && rest;
    if (found) snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
  }
  (void)fclose(file);
  return found;
}

/* The kernel writes a blank or a backslash in a path as a backslash and three octal digits. */
static char *unescape(char *path) {
  char *out = path;
  for (const char *at = path; *at; at++) {
    bool escaped = *at == '\\' && strspn(at + 1, "01234567") >= 3;
    *out++ = (char)(escaped ? (at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at);
    if (escaped) at += 3;
  }
  *out = 0;
  return path;
}

/* A line is "id parent device subtree point options... - type source controllers". Gives the
 * group's path below the mount point, or NULL if this mount does not show the group. */
static const char *path_in_mount(char *line, const hierarchy *kind, const char *group,
                                 const char **point) {
  char *tail = strstr(line, " - "), *fields[5], *last[4];
  if (!tail) return NULL;
  *tail++ = 0;
  for (int i = 0; i < COUNT_OF(fields); i++) fields[i] = strsep(&line, " ");
  for (int i = 0; i < COUNT_OF(last); i++) last[i] = strsep(&tail, " \n");
  if (!fields[4] || !last[3] || strcmp(last[1], kind->file_system) != 0 ||
      (*kind->controller && !list_has(last[3], kind->controller)))
    return NULL;
  const char *subtree = strcmp(fields[3], "/") == 0 ? "" : unescape(fields[3]);
  size_t length = strlen(subtree);
  if (strncmp(group, subtree, length) != 0 || (group[length] && group[length] != '/')) return NULL;
  *point = unescape(fields[4]);
  /* A group outside the process's namespace is named by way of its parent. */
  return strncmp(group + length, "/../", 4) == 0 ? NULL : group + length;
}

/* No limit is written "max", or as a huge number. */
static size_t read_limit(const char *folder, const hierarchy *kind) {
  FILE *file = open_in(folder, kind->limit_file);
  if (!file) return SIZE_MAX;
  char text[32], *end = text;
  size_t limit = fgets(text, sizeof text, file) ? strtoull(text, &end, 10) : 0;
  (void)fclose(file);
  return end == text ? SIZE_MAX : limit;
}

/* Goes up from `folder` until only its first `top` characters are left. */
static size_t least_up_to(char *folder, size_t top, const hierarchy *kind, size_t least) {
  for (char *end = strchr(folder, 0); end; end = strrchr(folder + top, '/')) {
    *end = 0;
    size_t limit = read_limit(folder, kind);
    if (limit < least) least = limit;
  }
  return least;
}

static size_t least_in(const char *root, const hierarchy *kind, size_t least) {
  char group[PATH_MAX], line[PATH_MAX], folder[PATH_MAX];
  FILE *mounts = find_group(root, kind, group) ? open_in(root, "proc/self/mountinfo") : NULL;
  if (!mounts) return least;
  while (fgets(line, sizeof line, mounts)) {
    const char *point, *below = path_in_mount(line, kind, group, &point);
    if (below && (size_t)snprintf(folder, sizeof folder, "%s%s%s", root, point, below) < PATH_MAX)
      least = least_up_to(folder, strlen(root) + strlen(point), kind, least);
  }
  (void)fclose(mounts);
  return least;
}

size_t cgroup_memory_limit(const char *root) {
  size_t least = SIZE_MAX;
  for (int i = 0; i < COUNT_OF(hierarchies); i++) least = least_in(root, &hierarchies[i], least);
  return least;
}
