/* Branches that are decided on the device. */
#ifndef NEAP_RECORD_WHEN_H
#define NEAP_RECORD_WHEN_H

#include "record/operation.h"
#include "run/branch.h"

/* The 0-d mask on `device` that says whether the innermost open branch is taken. */
const neap_array *when_predicate(operation *op, neap_device device);
/* Refuses a read inside a branch. Returns whether all is well. */
bool when_allows_read(operation *op);

#endif
