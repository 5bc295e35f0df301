/* The calls of ir/call.h, on a GPU. */
#ifndef NEAP_CUDA_CALL_H
#define NEAP_CUDA_CALL_H

#include "cuda/gpu.h"

neap_status gpu_transfer(gpu *gpu, const call *call);
neap_status gpu_scan(gpu *gpu, const call *call);
neap_status gpu_sort(gpu *gpu, const call *call);
neap_status gpu_search(gpu *gpu, const call *call);
neap_status gpu_count(gpu *gpu, const call *call);
neap_status gpu_tally(gpu *gpu, const call *call);
neap_status gpu_compress(gpu *gpu, const call *call);
neap_status gpu_scatter(gpu *gpu, const call *call);
neap_status gpu_matmul(gpu *gpu, const call *call);
neap_status gpu_decompose(gpu *gpu, const call *call);
neap_status gpu_lstsq(gpu *gpu, const call *call);

#endif
