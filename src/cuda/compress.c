/* CALL_TALLY and CALL_COMPRESS: see kernels/primitives/compress.cuh. */
#include "device/compress.h"
#include "cuda/call.h"
#include "cuda/handwritten.h"

static neap_status launch_over(gpu *gpu, const char *name, int64_t length, const void *arguments) {
  int64_t blocks = divide_up(32 * divide_up(length, COMPRESS_TILE), GPU_BLOCK);
  return handwritten_launch(gpu, HANDWRITTEN_SOURCE("primitives/compress.cuh"), name, blocks,
                            GPU_BLOCK, arguments);
}

neap_status gpu_tally(gpu *gpu, const call *call) {
  tally_arguments arguments = tally_arguments_of(call);
  return launch_over(gpu, "compress_tally", arguments.length, &arguments);
}

neap_status gpu_compress(gpu *gpu, const call *call) {
  compress_arguments arguments = compress_arguments_of(call);
  return launch_over(gpu, "compress_write", arguments.length, &arguments);
}
