/* What np.save and np.load do with nested tables; lua/neap/checkpoint has the format. */
#ifndef NEAP_BIND_CHECKPOINTS_H
#define NEAP_BIND_CHECKPOINTS_H

#include "bind/bind.h"

typedef struct bind_saving {
  const char *path;
  const neap_save_options *options;
  bool is_forced; /* even a table that would serve as arrays is a checkpoint */
} bind_saving;

/* False, with nothing written, if the table at `index` is no checkpoint. */
bool bind_save_checkpoint(const bind_call *call, int index, const bind_saving *job);

typedef struct bind_loading {
  const bind_call *call;
  const char *path;
  neap_file *file;
  const char *name; /* or NULL for all */
  neap_device device;
  bool with_metadata;
} bind_loading;

/* False, with nothing pushed, if the file is no checkpoint, or no entry of it has the name. */
bool bind_push_checkpoint(const bind_loading *job);

#endif
