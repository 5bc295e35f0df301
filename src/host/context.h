/* Opens and closes a context. */
#ifndef NEAP_HOST_CONTEXT_H
#define NEAP_HOST_CONTEXT_H

#include "run/context.h"

/* The end of neap_close, which waits for the last exported tensor to be deleted. */
void context_free(neap_context *context);

#endif
