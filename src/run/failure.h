/* Errors that queued work has found in its data, and the elements that they have tainted.
 *
 * A failure is reported once: by a read of an array that holds it, by neap_check, or by a sync. The
 * elements that it tainted raise it again at every read, until they are overwritten. A store with a
 * bad id taints nothing, so its target raises the failure only while that is unreported.
 * A finalizer's errors go unheard, so what is raised to one stays unreported. */
#ifndef NEAP_RUN_FAILURE_H
#define NEAP_RUN_FAILURE_H

#include "base/vector.h"
#include "ir/region.h"
#include "kernels/fault.h"

typedef struct failure {
  fault_record fault;
  uint64_t references;
  uint64_t omitted; /* later failures of its line, held by no array, that it stands for */
  uint32_t task;
  bool reported;
  bool repeats; /* it flowed into one array with an earlier failure of the same line */
} failure;

/* What a value owes its reader. */
typedef struct taint {
  failure *failure; /* NULL for nothing */
  bool once;        /* the value is sound, but a store into it was skipped */
} taint;

typedef struct failure_list {
  VECTOR(failure *) unreported; /* in the program's order */
  size_t added;                 /* since the list was last folded */
  struct failed_part *parts;    /* of all buffers */
} failure_list;

/* Adds an unreported failure, which the list owns. NULL if memory has run out. */
failure *failure_add(neap_context *context, fault_record fault, uint32_t task);
failure *failure_retain(failure *failure);
void failure_release(failure *failure);
/* The earliest unreported failure of work queued since `mark`, or NULL. */
failure *failure_since(const neap_context *context, uint64_t mark);

/* The one to report of a value that depends on both. */
taint taint_merge(taint a, taint b);
/* In the rest, a NULL region is all of the buffer. */
taint failure_find(const buffer *buffer, const region *read);
void failure_mark(neap_context *context, buffer *buffer, int element_size, const region *written,
                  taint cause);
/* For elements that have been given sound values. */
void failure_clear(neap_context *context, buffer *buffer, const region *written);

/* Raises the failure that a read of these elements, or bytes, would meet. */
neap_status failure_raise_in(neap_context *context, buffer *buffer, const region *read);
neap_status failure_raise_in_bytes(neap_context *context, buffer *buffer, size_t offset,
                                   size_t bytes);
/* Raises, as one error, the unreported failures of work queued since `mark`: for a `task` other
 * than 0, only those of that task. They count as reported if the error will be `heard`. */
neap_status failure_raise_since(neap_context *context, uint64_t mark, uint32_t task, bool heard);
void failure_close(neap_context *context);

#endif
