/* The axes of a reduction, as a bit for each. */
#ifndef NEAP_OPS_REDUCE_H
#define NEAP_OPS_REDUCE_H

#include "record/operation.h"

/* NULL stands for every axis. */
unsigned reduced_axes(operation *op, const neap_axes *axes, int ndim);
/* Unless they are to be kept. */
void drop_reduced_axes(neap_array *result, const neap_axes *axes, unsigned reduced);

#endif
