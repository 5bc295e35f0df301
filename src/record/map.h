/* Elementwise work by the language's rules of promotion and broadcasting. */
#ifndef NEAP_RECORD_MAP_H
#define NEAP_RECORD_MAP_H

#include "record/record.h"

void map_check_devices(operation *op, neap_device a, neap_device b);
/* Gives the shape that the values broadcast to, and their one device (the default for numbers). */
neap_spec map_broadcast(operation *op, const neap_value *values, int count);
neap_array map_apply(operation *op, op_id id, const neap_value *inputs);
#define MAP(op, id, ...) map_apply(op, id, (const neap_value[OP_MAX_ARITY]){__VA_ARGS__})
/* Whether unequal values of two types may be equal in their common type. MAP compares exactly. */
bool map_rounding_loses_order(neap_dtype a, neap_dtype b);
/* Whether rounding the two to float64 could hide their difference; and that difference, in float64.
 */
bool map_needs_exact_difference(const neap_value pair[2]);
neap_array map_exact_difference(operation *op, const neap_value pair[2]);

/* A new contiguous array of x's values as `dtype`. */
neap_array map_copy(operation *op, const neap_array *x, neap_dtype dtype);
/* `x` itself if it has that type and is contiguous, else such a copy. */
neap_array map_contiguous(operation *op, const neap_array *x, neap_dtype dtype);

/* The type that map_apply computes in, or NEAP_DTYPE_DEFAULT if it refuses. It reads no array but
 * for its dtype. */
neap_dtype map_type_for(const neap_op *row, const neap_value *inputs);

/* What a library call sums real products in. Integers wrap there as they would in their own type.
 */
static inline neap_dtype map_type_of_products(neap_dtype dtype) {
  return dtype_is_float(dtype) ? dtype_computed_as(dtype) : NEAP_INT64;
}

#endif
