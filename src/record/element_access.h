/* Reads and writes single elements through their buffer's cache; see run/element_cache.h. */
#ifndef NEAP_RECORD_ELEMENT_ACCESS_H
#define NEAP_RECORD_ELEMENT_ACCESS_H

#include "record/operation.h"
#include "run/element_cache.h"

/* False if the write needs memory, or makes work due, and must go through mirror_set. */
bool mirror_try_set(const neap_array *x, int64_t offset, uint64_t bits);
void mirror_get(operation *op, const neap_array *x, int64_t offset, neap_value *out);
void mirror_set(operation *op, const neap_array *x, int64_t offset, uint64_t bits);

/* Puts the gathered writes on the tape, before anything else names the buffer. */
void mirror_commit(operation *op, buffer *buffer);
neap_status mirror_commit_all(neap_context *context);

#endif
