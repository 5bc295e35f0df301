/* The operations that share memory with the host; see run/share.h. */
#ifndef NEAP_HOST_SHARING_H
#define NEAP_HOST_SHARING_H

#include "record/operation.h"
#include "run/share.h"

/* The share of x's buffer, which is made if need be. NULL if the operation has failed. */
share *share_of(operation *op, const neap_array *x);
/* As neap_data. The share is NULL for an empty array, and after a failure. */
share *share_expose(operation *op, const neap_array *x, neap_stream stream, void **data);
/* As neap_wrap. With `counted`, the callback merely drops a reference, and is called at
 * once if neap keeps that memory alive already. It ends the operation. */
neap_status share_wrap(operation *op, const neap_spec *spec, void *data,
                       const neap_wrap_options *options, bool counted, neap_array **out);

void share_start_export(neap_context *context, share *share, share_export *export);
/* From any thread. Frees the export, sooner or later. */
void share_end_export(share_export *export);

#endif
