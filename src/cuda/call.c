/* Hands each call of core/call.h to its own file. */
#include "cuda/call.h"

neap_status gpu_call(gpu *gpu, const call *call) {
  gpu_note_work(gpu);
  switch (call->id) {
  case CALL_TRANSFER: return gpu_transfer(gpu, call);
  case CALL_RANK: return gpu_rank(gpu, call);
  case CALL_MATMUL: return gpu_matmul(gpu, call);
  case CALL_DECOMPOSE: return gpu_decompose(gpu, call);
  case CALL_LSTSQ: return gpu_lstsq(gpu, call);
  default: return gpu_scatter(gpu, call);
  }
}
