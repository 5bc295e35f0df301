/* A stand-in for the CUDA driver and NVRTC, so that the CUDA back end is tested without a GPU.
 *
 * Its NVRTC compiles each source for the host, and its driver runs a block's threads as fibers.
 * It is as unhelpful as CUDA allows: queued work runs only when someone waits for it, fresh memory
 * holds NaNs, and blocks and threads run in a changing order. It cannot tell a host pointer from a
 * device pointer inside a kernel, and its memory is always coherent.
 *
 * A kernel must be `extern "C" __global__ void name(const Arguments arguments)`, on a 1-D grid.
 *
 * NEAP_STANDIN_SANITIZE=address,undefined   adds these sanitizers to kernels; "address" needs a
 *                                           host that is built with it too
 * NEAP_STANDIN_REAL_NVRTC=1                 also compiles each source with a real NVRTC
 * NEAP_TEST_OLDEST_NVRTC=PATH               is then the one for most; see nvrtc.c
 * NEAP_STANDIN_POSTPONED=FOLDER             leaves most of those there, for check_postponed.py
 * NEAP_STANDIN_IMAGES=FOLDER                keeps images there, so that no source is compiled twice
 * NEAP_STANDIN_ARCHITECTURE=90              the GPU's compute capability
 * NEAP_STANDIN_COOPERATIVE_BLOCKS=4         the most in a cooperative launch; 0 if there are none
 * NEAP_STANDIN_NVRTC_VERSION=12010          what NVRTC says that it is; by default, the toolkit's
 *
 * This header is for the stand-ins of CUDA's libraries, which compute in the caller's thread. */
#ifndef NEAP_STANDIN_H
#define NEAP_STANDIN_H

#pragma GCC visibility push(default)

#include <cuda.h>
#include <stdbool.h>

/* Runs all queued work. Fails if no context is current, or if a kernel has failed. */
CUresult standin_drain(void);
/* Whether the range lies inside one allocation that the device can reach. */
bool standin_can_reach(const void *address, size_t bytes);

#pragma GCC visibility pop

#include <stdlib.h>

static inline int standin_setting(const char *variable, int otherwise) {
  const char *value = getenv(variable);
  return value ? (int)strtol(value, NULL, 10) : otherwise;
}

#endif
