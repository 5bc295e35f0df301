/* CALL_HISTOGRAM and CALL_BINCOUNT: see kernels/primitives/count.cuh. */
#include "kernels/primitives/count.h"
#include "base/thresholds.h"
#include "cuda/call.h"
#include "cuda/handwritten.h"

#define MOST_BLOCK_VALUES GIB /* a block's counts have 32 bits */
#define MOST_COPY_BITS 5

neap_status gpu_count(gpu *gpu, const call *call) {
  const call_operand *counts = &call->operands[0], *values = &call->operands[1];
  bool by_edges = call_table[call->id].inputs > 1;
  neap_dtype edge = by_edges ? call->operands[2].dtype : NEAP_INT64;
  count_arguments arguments = {.values = values->data,
                               .edges = by_edges ? call->operands[2].data : NULL,
                               .counts = (uint64_t *)counts->data,
                               .predicate = call->predicate,
                               .length = values->shape[0],
                               .bins = counts->shape[0]};
  while (arguments.copy_bits < MOST_COPY_BITS &&
         arguments.bins << (arguments.copy_bits + 1) <= COUNT_FEW_BINS)
    arguments.copy_bits++;
  int64_t blocks = lesser(divide_up(arguments.length, COUNT_LEAST_BLOCK_VALUES),
                          4 * (int64_t)gpu->multiprocessors);
  blocks = greater(blocks, arguments.length / MOST_BLOCK_VALUES + 1);
  bool few = arguments.bins <= COUNT_FEW_BINS;
  if (blocks > 1 || !few) {
    neap_status status = handwritten_clear(gpu, counts->data, arguments.bins * sizeof(uint64_t));
    if (status) return status;
  }
  handwritten_text source;
  HANDWRITTEN_FORMAT(&source,
                     "typedef %s element;\ntypedef %s edge;\ntypedef %s real;\n"
                     "#define COUNT_BY_EDGES %d",
                     "primitives/count.cuh", handwritten_type(values->dtype),
                     handwritten_type(edge), edge == NEAP_FLOAT32 ? "float" : "double", by_edges);
  return handwritten_launch(gpu, source.text, few ? "count_few" : "count_many", blocks, COUNT_BLOCK,
                            &arguments);
}
