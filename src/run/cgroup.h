/* The limit that Linux's control groups put on this process's memory. */
#ifndef NEAP_RUN_CGROUP_H
#define NEAP_RUN_CGROUP_H

#include <stddef.h>

/* The least limit of the process's group and of those above it, in either version of the interface,
 * or SIZE_MAX if none can be read. `root` is put before each path, and is "" for the real files. */
size_t cgroup_memory_limit(const char *root);

#endif
