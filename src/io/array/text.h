/* NumPy's strings in a .npz file. Here they are uint32 arrays of code points, whose last axis runs
 * along a string, which ends with zeros if it is shorter. This is exported for libneap-lua alone.
 */
#ifndef NEAP_IO_ARRAY_TEXT_H
#define NEAP_IO_ARRAY_TEXT_H

#include "neap.h"

/* Writes a .npz file, of which the first `text_count` arrays are text. The names must be UTF-8, and
 * all different. */
NEAP_API neap_status neap_save_with_text(neap_context *context, const char *path, size_t count,
                                         const neap_named_array *arrays, size_t text_count,
                                         const neap_save_options *options);

/* False too if there is no such array. */
NEAP_API neap_status neap_file_has_text(neap_file *file, const char *name, bool *out);
/* To the CPU. */
NEAP_API neap_status neap_file_load_text(neap_file *file, const char *name, neap_array **out);

#endif
