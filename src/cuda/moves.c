/* Steps that only clear or upload. The driver does those as quickly as a kernel would, and a first
 * run is spared a tenth of a second of compiling for each. */
#include "base/thresholds.h"
#include "cuda/handwritten.h"
#include "cuda/step.h"

static bool is_dense(const launch *launch, const instruction *access) {
  return launch->extents[0] == 1 || launch_strides(launch, access->slot)[0] == 1;
}

static size_t count_bytes(const launch *launch) {
  return launch->extents[0] * dtype_size(launch->program->code[1].dtype);
}

bool gpu_is_move(const launch *launch) {
  const instruction *value = launch->program->code, *store = value + 1;
  if (launch->program->length != 2 || launch->rank != 1 || launch->predicate ||
      store->code != CODE_STORE || instruction_reaches_host(store) || !launch->bases[store->slot] ||
      !is_dense(launch, store))
    return false;
  if (value->code == CODE_SCALAR) return !launch->scalars[value->slot];
  return instruction_reaches_host(value) && is_dense(launch, value) &&
         count_bytes(launch) <= RECORD_MOST_CARRIED_BYTES;
}

neap_status gpu_move(gpu *gpu, const launch *launch) {
  const instruction *value = launch->program->code;
  void *target = (void *)(uintptr_t)launch->bases[value[1].slot];
  size_t bytes = count_bytes(launch);
  if (value->code == CODE_SCALAR) {
    neap_status status = handwritten_clear(gpu, target, bytes);
    gpu->backend.services->stats->launches += !status;
    return status;
  }
  /* The driver takes a little pageable memory at once, with no wait. It would read pinned memory
   * later, when the script may have changed it. */
  char pageable[RECORD_MOST_CARRIED_BYTES];
  memcpy(pageable, (const void *)(uintptr_t)launch->bases[value->slot], bytes);
  return gpu_write(gpu, target, pageable, bytes);
}
