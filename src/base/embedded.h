/* Source files that scripts/embed builds into the libraries. */
#ifndef NEAP_BASE_EMBEDDED_H
#define NEAP_BASE_EMBEDDED_H

typedef struct embedded_file {
  const char *path, *text;
} embedded_file;

/* Each ends with a NULL path. */
extern const embedded_file embedded_kernels[]; /* "kernels/random/random.h", ... */
extern const embedded_file embedded_lua[];     /* "lua/neap/format.lua", ... */

#endif
