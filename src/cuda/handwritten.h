/* Launches the kernels that are written by hand, in the .cuh files of kernels/. */
#ifndef NEAP_CUDA_HANDWRITTEN_H
#define NEAP_CUDA_HANDWRITTEN_H

#include "base/numeric.h"
#include "cuda/gpu.h"
#include <stdio.h>

#define HANDWRITTEN_SOURCE(file) "#include \"kernels/" file "\"\n"

/* Finds the kernel, queues it and counts it. */
static inline neap_status handwritten_launch(gpu *gpu, const char *source, const char *name,
                                             int64_t blocks, int threads, const void *arguments) {
  CUfunction kernel;
  neap_status status = gpu_kernel(gpu, source, name, &kernel);
  if (status) return status;
  gpu->backend.services->stats->launches++;
  return gpu_launch(gpu, kernel, blocks, threads, arguments);
}

/* The source of a file, after the definitions that choose its types. */
typedef struct handwritten_text {
  char text[256];
} handwritten_text;
#define HANDWRITTEN_FORMAT(source, definitions, file, ...)                                         \
  (void)snprintf((source)->text, sizeof(source)->text,                                             \
                 HANDWRITTEN_SOURCE("calls.cuh") definitions "\n" HANDWRITTEN_SOURCE(file),        \
                 __VA_ARGS__)

/* What kernels/calls.cuh calls a type. */
static inline const char *handwritten_type(neap_dtype dtype) {
  return dtype_is_narrow(dtype) ? dtype_table[dtype].name : dtype_table[dtype].c_type;
}

/* The same, but unsigned for int64, so that its sums of products wrap. */
static inline const char *handwritten_wrapping_type(neap_dtype dtype) {
  return handwritten_type(dtype == NEAP_INT64 ? NEAP_UINT64 : dtype);
}

static inline neap_status handwritten_clear(gpu *gpu, void *address, size_t bytes) {
  gpu_note_work(gpu);
  return GPU_CALL(gpu, cuMemsetD8Async, gpu_address(address), 0, bytes, gpu->stream);
}

/* Blocks of GPU_BLOCK for a kernel that strides over `threads` pieces of work. */
static inline int64_t handwritten_blocks(const gpu *gpu, int64_t threads, int per_multiprocessor) {
  int64_t most = (int64_t)gpu->multiprocessors * per_multiprocessor;
  return greater(1, lesser(divide_up(threads, GPU_BLOCK), most));
}

#endif
