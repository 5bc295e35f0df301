/* The calls of ir/calls.def, on a GPU. */
#ifndef NEAP_CUDA_CALL_H
#define NEAP_CUDA_CALL_H

#include "cuda/gpu.h"

typedef neap_status gpu_call_function(gpu *gpu, const call *call);

#define CALL(id, function, ...) gpu_call_function gpu_##function;
#include "ir/calls.def"

#endif
