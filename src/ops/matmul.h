/* NumPy's matmul, as a step of another operation. */
#ifndef NEAP_OPS_MATMUL_H
#define NEAP_OPS_MATMUL_H

#include "record/operation.h"

neap_array matmul_record(operation *op, const neap_array *a, const neap_array *b);

#endif
