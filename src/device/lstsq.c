#include "device/lstsq.h"

static lstsq_input input_of(const call_operand *x, int batched) {
  return (lstsq_input){.data = x->data,
                       .system_stride = batched ? x->strides[0] : 0,
                       .row_stride = x->strides[batched],
                       .column_stride = x->ndim > batched + 1 ? x->strides[batched + 1] : 0,
                       .single = x->dtype == NEAP_FLOAT32};
}

lstsq_problem lstsq_problem_of(const call *call) {
  const call_operand *operands = call->operands, *a = &operands[LSTSQ_MATRIX],
                     *b = &operands[LSTSQ_SIDES];
  int batched = a->ndim - 2;
  return (lstsq_problem){.a = input_of(a, batched),
                         .b = input_of(b, batched),
                         .out = {.solution = operands[LSTSQ_SOLUTION].data,
                                 .residuals = operands[LSTSQ_RESIDUALS].data,
                                 .singular_values = operands[LSTSQ_SINGULAR_VALUES].data,
                                 .rank = (int64_t *)operands[LSTSQ_RANK].data,
                                 .single = operands[LSTSQ_SOLUTION].dtype == NEAP_FLOAT32},
                         .systems = batched ? a->shape[0] : 1,
                         .m = a->shape[batched],
                         .n = a->shape[batched + 1],
                         .k = b->ndim == a->ndim ? b->shape[batched + 1] : 1,
                         .p = operands[LSTSQ_SINGULAR_VALUES].shape[batched],
                         .rcond = double_from_bits(operands[LSTSQ_RCOND].bits)};
}

uint64_t lstsq_origin(const call *call) {
  return call->operands[LSTSQ_ORIGIN].bits;
}

int64_t lstsq_block_rows(const call *call, int64_t multiple) {
  if (!call->producer) return INT64_MAX;
  int64_t most = call->producer->most_rows;
  return most < multiple ? most : most - most % multiple;
}

neap_status lstsq_fetch_rows(const call *call, int64_t first, int64_t count, lstsq_input *a,
                             lstsq_input *b) {
  call_operand operands[CALL_MAX_OPERANDS];
  memcpy(operands, call->operands, call->count * sizeof *operands);
  neap_status status =
      call->producer ? call->producer->fill(call->producer, first, count, operands) : NEAP_OK;
  int batched = operands[LSTSQ_MATRIX].ndim - 2;
  *a = lstsq_from(input_of(&operands[LSTSQ_MATRIX], batched), 0,
                  operands[LSTSQ_MATRIX].produced ? 0 : first);
  *b = lstsq_from(input_of(&operands[LSTSQ_SIDES], batched), 0,
                  operands[LSTSQ_SIDES].produced ? 0 : first);
  return status;
}
