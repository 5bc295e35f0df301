/* The CUDA back end's state, and what its parts share. Each entry in the back end's table makes
 * the GPU's context current for its length, so the functions here may assume that it is. */
#ifndef NEAP_CUDA_GPU_H
#define NEAP_CUDA_GPU_H

#include "core/context.h"
#include "cuda/driver.h"

/* Threads in a block, for every kernel that does not say otherwise. */
#define GPU_BLOCK 256

typedef struct gpu {
  backend backend;
  cuda_driver driver;
  CUdevice device;
  CUcontext primary;
  CUstream stream;
  int architecture; /* 90 for sm_90 */
  int multiprocessors, l2_bytes, most_pitch;

  struct gpu_compiler *compiler;
  struct gpu_mailbox *mailbox;
  struct gpu_staging *staging;
  struct gpu_blas *blas;     /* NULL until first used */
  struct gpu_solver *solver; /* likewise */
} gpu;

static inline CUdeviceptr gpu_address(const void *pointer) {
  return (CUdeviceptr)(uintptr_t)pointer;
}

/* Turns a driver's result into a status, with a message that names what was being done. */
neap_status gpu_check(gpu *gpu, CUresult result, const char *doing);
#define GPU_CALL(gpu, function, ...) gpu_check(gpu, (gpu)->driver.function(__VA_ARGS__), #function)

/* Finds the kernel `name` in `source`, which may include any "kernels/..." file. It comes from
 * memory, else from the disk cache, else from NVRTC. Kernels are declared `extern "C"`, and take
 * one struct. */
neap_status gpu_kernel(gpu *gpu, const char *source, const char *name, CUfunction *out);
/* Queues a kernel. The caller counts it, as a launch or as a copy. */
neap_status gpu_launch(gpu *gpu, CUfunction kernel, int64_t blocks, int threads,
                       const void *arguments);

/* The calls of core/call.h. */
neap_status gpu_transfer(gpu *gpu, const call *call);
neap_status gpu_rank(gpu *gpu, const call *call);
neap_status gpu_scatter(gpu *gpu, const call *call);
neap_status gpu_matmul(gpu *gpu, const call *call);
neap_status gpu_lstsq(gpu *gpu, const call *call);
void gpu_blas_close(gpu *gpu);
void gpu_solver_close(gpu *gpu);

#endif
