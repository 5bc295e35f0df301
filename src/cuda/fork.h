/* The driver does not survive a fork: a child lacks its threads and its pinned memory, and shares
 * its open devices with the parent. So in a child every GPU is lost, and the driver is not called.
 */
#ifndef NEAP_CUDA_FORK_H
#define NEAP_CUDA_FORK_H

#include "cuda/gpu.h"

/* Fails in a child of a process that has watched a GPU. */
neap_status gpu_refuse_in_child(const services *services);
/* Call before cuInit. */
neap_status gpu_watch_for_forks(gpu *gpu);
void gpu_stop_watching(gpu *gpu);

#endif
