/* The GPU's radix sort, for other calls to use on 64-bit items. */
#ifndef NEAP_CUDA_SORT_H
#define NEAP_CUDA_SORT_H

#include "cuda/gpu.h"

/* The room that sorting takes, with the items at its start. */
size_t gpu_sort_bytes(int64_t length);
/* Sorts by the `bits` from `low_bit` up; any above must be 0. Says where in `room` they end up. */
neap_status gpu_sort_items(gpu *gpu, char *room, int64_t length, int low_bit, int bits,
                           uint64_t **sorted);

#endif
