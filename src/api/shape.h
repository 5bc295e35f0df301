/* Public functions on types and axes. */
#ifndef NEAP_API_SHAPE_H
#define NEAP_API_SHAPE_H

#include "neap.h"

/* The type that arrays of these types give together, in any order. NEAP_DTYPE_DEFAULT if there are
 * none, or one is no type. */
NEAP_API neap_dtype neap_result_type(size_t count, const neap_dtype *types);
/* The type that an array of `dtype` gives with a plain number. */
NEAP_API neap_dtype neap_result_type_with(neap_dtype dtype, neap_value number);

/* Integers, by default int64, that start at `first` and grow by steps[i] along axis i + 1. They
 * need no memory where work on arrays of their shape uses them. */
NEAP_API neap_status neap_ramp(neap_context *context, const neap_spec *spec, int64_t first,
                               const int64_t *steps, neap_array **out);

/* A view without the two axes, and with their diagonal as its last. A positive `offset` moves along
 * `axis2`, and a negative one along `axis1`. */
NEAP_API neap_status neap_diagonal(const neap_array *x, int64_t offset, int64_t axis1,
                                   int64_t axis2, neap_array **out);

/* Both copy the arrays, in order, into a new one: along an axis that they have, or a new axis. */
NEAP_API neap_status neap_concatenate(neap_context *context, size_t count,
                                      const neap_array *const *arrays, int64_t axis,
                                      neap_dtype dtype, neap_array **out);
NEAP_API neap_status neap_stack(neap_context *context, size_t count,
                                const neap_array *const *arrays, int64_t axis, neap_dtype dtype,
                                neap_array **out);

/* A copy whose elements have moved shifts[i] places along axes[i], or in row-major order if `axes`
 * is NULL. What leaves at one end enters at the other. */
NEAP_API neap_status neap_roll(const neap_array *x, int count, const int64_t *shifts,
                               const int64_t *axes, neap_array **out);

/* `ids` has as many axes as `x`, and the two broadcast on all but `axis`. */
NEAP_API neap_status neap_take_along_axis(const neap_array *x, const neap_array *ids, int64_t axis,
                                          neap_array **out);

#endif
