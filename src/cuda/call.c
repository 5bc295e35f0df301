/* Hands each call of ir/call.h to its own file. */
#include "cuda/call.h"

neap_status gpu_call(gpu *gpu, const call *call) {
  gpu_note_work(gpu);
  switch (call->id) {
  case CALL_TRANSFER: return gpu_transfer(gpu, call);
  case CALL_CUMSUM:
  case CALL_CUMPROD: return gpu_scan(gpu, call);
  case CALL_SORT:
  case CALL_ARGSORT: return gpu_sort(gpu, call);
  case CALL_SEARCH: return gpu_search(gpu, call);
  case CALL_HISTOGRAM:
  case CALL_BINCOUNT: return gpu_count(gpu, call);
  case CALL_TALLY: return gpu_tally(gpu, call);
  case CALL_COMPRESS: return gpu_compress(gpu, call);
  case CALL_MATMUL: return gpu_matmul(gpu, call);
  case CALL_DECOMPOSE: return gpu_decompose(gpu, call);
  case CALL_LSTSQ: return gpu_lstsq(gpu, call);
  default: return gpu_scatter(gpu, call);
  }
}
