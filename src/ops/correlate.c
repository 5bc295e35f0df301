/* Correlation of real vectors, of which the binding makes convolution and the complex kinds. */
#include "record/map.h"
#include <inttypes.h>

static bool check_vector(operation *op, const neap_array *x) {
  if (!operation_use(op, x)) return false;
  if (x->ndim != 1 || !x->size || dtype_is_complex(x->dtype))
    operation_refuse(op, "takes real vectors that are not empty, not %s of shape %s",
                     neap_dtype_name(x->dtype), SHAPE_TEXT(x));
  return !op->status;
}

neap_status neap_correlate(const neap_array *signal, const neap_array *taps, int64_t lead,
                           int64_t count, neap_array **out) {
  operation op;
  operation_begin(&op, signal->context, "correlate");
  if (!check_vector(&op, signal) || !check_vector(&op, taps)) return operation_end(&op);
  map_check_devices(&op, signal->buffer->device, taps->buffer->device);
  if (lead < 0 || lead >= taps->size || count < 1 || count - lead > signal->size)
    operation_refuse(&op, "the taps must overlap the signal for each of %" PRId64 " results",
                     count);
  if (op.status) return operation_end(&op);

  neap_dtype dtype = dtype_promote(signal->dtype, taps->dtype);
  neap_dtype working = map_type_of_products(dtype);
  neap_array results = operation_array(&op, working, 1, &count, signal->buffer->device);
  neap_array under = map_contiguous(&op, signal, working),
             over = map_contiguous(&op, taps, working);
  record_call(&op, CALL_CORRELATE,
              &(call_arguments){.arrays = {&results, &under, &over}, .scalars = {(uint64_t)lead}});
  results = map_contiguous(&op, &results, dtype);
  return operation_return(&op, &results, out);
}
