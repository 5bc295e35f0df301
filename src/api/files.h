/* Arrays in files: NumPy's .npy and .npz, and .safetensors. */
#ifndef NEAP_API_FILES_H
#define NEAP_API_FILES_H

#include "neap.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A file could not be read or written, or is not in the format that was expected. */
#define NEAP_ERROR_FILE ((neap_status)(NEAP_ERROR_INTERRUPTED + 1))

/* ---- Loading ---- */

/* Loads the array of a .npy file, with NULL for `name`, or one array of the other formats, without
 * reading the rest. The contents tell the format. The file is done with on return. */
NEAP_API neap_status neap_load(neap_context *context, const char *path, const char *name,
                               neap_device device, neap_array **out);

typedef struct neap_file neap_file;

typedef struct neap_metadata {
  const char *key, *value;
} neap_metadata;

/* The same in steps, to see what a file holds or to load many arrays. Its texts last until it is
 * closed, which may come after neap_close. Closing NULL is allowed. */
NEAP_API neap_status neap_file_open(neap_context *context, const char *path, neap_file **out);
NEAP_API void neap_file_close(neap_file *file);
/* The names, in strcmp's order. NULL for a .npy file, whose one array has none. */
NEAP_API const char *const *neap_file_names(const neap_file *file, size_t *count);
/* Only a .safetensors file has any. */
NEAP_API const neap_metadata *neap_file_metadata(const neap_file *file, size_t *count);
/* Gives an array's shape and type, or the reason why it cannot be loaded. */
NEAP_API neap_status neap_file_describe(neap_file *file, const char *name, neap_spec *out);
NEAP_API neap_status neap_file_load(neap_file *file, const char *name, neap_device device,
                                    neap_array **out);

/* ---- Saving ---- */

/* Both wait as neap_sync does before they touch the file, which is whole and on the disk when they
 * return. If they fail, a file that was there is as it was. This one writes .npy. */
NEAP_API neap_status neap_save(const char *path, const neap_array *x);

typedef struct neap_named_array {
  const char *name; /* in UTF-8 */
  const neap_array *array;
} neap_named_array;

/* All zeros, or NULL, is the default. */
typedef struct neap_save_options {
  bool compress;                 /* for .npz */
  const neap_metadata *metadata; /* for .safetensors */
  size_t metadata_count;
} neap_save_options;

/* Writes .safetensors if the path ends so, and otherwise .npz. The order given does not matter. */
NEAP_API neap_status neap_save_named(neap_context *context, const char *path, size_t count,
                                     const neap_named_array *arrays,
                                     const neap_save_options *options);

#ifdef __cplusplus
}
#endif
#endif
