/* Hands each call of ir/call.h to its own file. */
#include "cpu/call.h"
#include "cpu/compress.h"

neap_status cpu_dispatch(cpu *cpu, const call *call) {
  switch (call->id) {
  case CALL_CUMSUM:
  case CALL_CUMPROD: return cpu_scan(cpu, call);
  case CALL_SORT:
  case CALL_ARGSORT: return cpu_sort(cpu, call);
  case CALL_SEARCH: return cpu_search(cpu, call);
  case CALL_HISTOGRAM:
  case CALL_BINCOUNT: return cpu_count(cpu, call);
  case CALL_TALLY: return cpu_tally(cpu, call);
  case CALL_COMPRESS: return cpu_compress(cpu, call);
  case CALL_MATMUL: return cpu_matmul(cpu, call);
  case CALL_DECOMPOSE: return cpu_decompose(cpu, call);
  case CALL_LSTSQ: return cpu_lstsq(cpu, call);
  default: return cpu_scatter(cpu, call);
  }
}
