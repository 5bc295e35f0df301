/* CALL_CUMSUM and CALL_CUMPROD: see kernels/primitives/scan.cuh. */
#include "kernels/primitives/scan.h"
#include "base/thresholds.h"
#include "cuda/call.h"
#include "cuda/handwritten.h"

static void cut(scan_arguments *arguments, int64_t pieces, int64_t unit) {
  arguments->piece_length = divide_up(arguments->length, greater(1, pieces) * unit) * unit;
  arguments->pieces = divide_up(arguments->length, arguments->piece_length);
}

static void cut_rows(scan_arguments *arguments, int value_size, int result_size) {
  int64_t run = SCAN_RUN_BYTES / result_size, length = arguments->length;
  int64_t lanes = lesser(32, power_of_two_above(divide_up(length, run * SCAN_DEPTH)));
  arguments->lane_bits = __builtin_ctzll((uint64_t)lanes);
  arguments->aligned = (uintptr_t)arguments->values % (run * value_size) == 0 &&
                       (uintptr_t)arguments->results % SCAN_RUN_BYTES == 0 &&
                       (arguments->lines == 1 || length % run == 0);
  cut(arguments, length <= SCAN_MOST_UNCUT_ROW ? 1 : SCAN_ROW_PIECES / arguments->lines,
      lanes * run * SCAN_DEPTH);
}

static void cut_columns(scan_arguments *arguments) {
  int64_t pieces = lesser(SCAN_ROW_PIECES, SCAN_COLUMN_PIECES / arguments->lines);
  cut(arguments, arguments->length <= SCAN_MOST_UNCUT_COLUMN ? 1 : pieces, SCAN_LEAST_COLUMN_PIECE);
}

static neap_status launch_over(gpu *gpu, const char *source, const char *name, int64_t threads,
                               const scan_arguments *arguments) {
  return handwritten_launch(gpu, source, name, divide_up(threads, SCAN_BLOCK), SCAN_BLOCK,
                            arguments);
}

static neap_status scan(gpu *gpu, const char *source, scan_arguments *arguments) {
  int64_t pieces = arguments->lines * arguments->pieces, threads = pieces << arguments->lane_bits;
  if (arguments->pieces == 1) return launch_over(gpu, source, "scan_write", threads, arguments);
  size_t bytes = pieces * SCAN_TOTAL_BYTES;
  scratch carries;
  neap_status status = services_take_scratch(gpu->backend.services, NEAP_CUDA, bytes, &carries);
  if (status) return status;
  arguments->carries = carries.address;
  status = launch_over(gpu, source, "scan_total", threads, arguments);
  if (!status) status = launch_over(gpu, source, "scan_carry", 32 * arguments->lines, arguments);
  if (!status) status = launch_over(gpu, source, "scan_write", threads, arguments);
  services_give_scratch(gpu->backend.services, &carries);
  return status;
}

/* `total` names a template of the kernel's source. */
static neap_status scan_with(gpu *gpu, const call *call, const char *total) {
  const call_operand *results = &call->operands[0], *values = &call->operands[1];
  scan_arguments arguments = {.values = values->data,
                              .results = results->data,
                              .predicate = call->predicate,
                              .lines = values->shape[0] * values->shape[2],
                              .length = values->shape[1],
                              .inner = values->shape[2]};
  if (arguments.inner > 1)
    cut_columns(&arguments);
  else
    cut_rows(&arguments, dtype_size(values->dtype), dtype_size(results->dtype));
  bool real = dtype_is_float(values->dtype);
  handwritten_text source;
  HANDWRITTEN_FORMAT(&source,
                     "typedef %s element;\ntypedef %s result;\n"
                     "#define SCAN_TOTAL %s<%s>\n#define SCAN_COLUMNS %d",
                     "primitives/scan.cuh", handwritten_type(values->dtype),
                     real ? handwritten_type(values->dtype) : "uint64_t", total,
                     real ? "double" : "uint64_t", arguments.inner > 1);
  return scan(gpu, source.text, &arguments);
}

neap_status gpu_cumsum(gpu *gpu, const call *call) {
  return scan_with(gpu, call, "sum");
}

neap_status gpu_cumprod(gpu *gpu, const call *call) {
  return scan_with(gpu, call, "product");
}
