/* The lives of buffers. */
#ifndef NEAP_RUN_BUFFER_H
#define NEAP_RUN_BUFFER_H

#include "ir/array.h"

/* Returns NULL if memory has run out. The buffer starts with one handle. */
buffer *buffer_new(neap_context *context, neap_device device, size_t bytes);
void buffer_drop_handle(neap_context *context, buffer *buffer);
void buffer_drop_use(neap_context *context, buffer *buffer);
void buffer_free_if_unused(neap_context *context, buffer *buffer);

#endif
