/* The header of a .safetensors file: from bytes and to bytes. */
#ifndef NEAP_IO_ARRAY_SAFETENSORS_H
#define NEAP_IO_ARRAY_SAFETENSORS_H

#include "io/stored.h"

#define SAFETENSORS_PREFIX_BYTES 8
#define SAFETENSORS_METADATA_KEY "__metadata__"

typedef struct safetensors_tensor {
  const char *name;
  const struct json_t *description;
  int64_t begin, end; /* in the file */
} safetensors_tensor;

typedef struct safetensors_header {
  struct json_t *root; /* owns all the texts */
  safetensors_tensor *tensors;
  neap_metadata *metadata;
  size_t count, metadata_count;
} safetensors_header;

/* Gives the length of the whole header, prefix included, from its first bytes. */
bool safetensors_header_length(const char *prefix, int64_t file_size, size_t *length, refusal *why);
/* `bytes` are the first `count` of a file of `file_size`, which the tensors must fill exactly. Free
 * the result even if this fails. */
bool safetensors_parse_header(const char *bytes, size_t count, int64_t file_size,
                              safetensors_header *out, refusal *why);
void safetensors_free_header(safetensors_header *header);
/* Apart from the parse, so that one tensor of a foreign type does not bar the others. */
bool safetensors_describe(const safetensors_tensor *tensor, stored_array *out, refusal *why);

/* Sorts the arrays into the order in which their elements must follow the header, which the caller
 * frees. The texts must be valid UTF-8. */
bool safetensors_make_header(neap_named_array *arrays, size_t count, const neap_metadata *metadata,
                             size_t metadata_count, char **bytes, size_t *length, refusal *why);

#endif
