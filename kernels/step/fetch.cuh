// Copies a few bytes to the mailbox: sooner done than a copy engine can be started and waited for.
#pragma once
#include "kernels/launch.h"

extern "C" __global__ void fetch(const fetch_arguments given) {
  mailbox *mail = given.launch.mail;
  uint32_t words = (uint64_t)given.source % 16 ? 0 : given.bytes / 16;
  for (uint32_t at = threadIdx.x; at < words; at += blockDim.x)
    ((uint4 *)mail->data)[at] = ((const uint4 *)given.source)[at];
  for (uint32_t at = 16 * words + threadIdx.x; at < given.bytes; at += blockDim.x)
    ((uint8_t *)mail->data)[at] = given.source[at];
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence_system();
  *(volatile uint64_t *)&mail->finished = given.launch.number;
}
