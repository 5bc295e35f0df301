/* CALL_DECOMPOSE: see kernels/linalg/decompose.h. `info` stays on the device, so as not to wait for
 * it. */
#include "device/decompose.h"
#include "base/thresholds.h"
#include "cuda/call.h"
#include "cuda/handwritten.h"
#include "cuda/solver.h"

#define SOURCE HANDWRITTEN_SOURCE("linalg/decompose.cuh")

static neap_status run_stage(gpu *gpu, const char *name, const decompose_problem *p,
                             int64_t threads_per_matrix) {
  if (threads_per_matrix == 0) return NEAP_OK;
  int64_t blocks = handwritten_blocks(gpu, p->count * threads_per_matrix, 8);
  return handwritten_launch(gpu, SOURCE, name, blocks, GPU_BLOCK, p);
}

static neap_status pack(gpu *gpu, const decompose_problem *p) {
  size_t cleared = (char *)(p->codes + 2 * p->count) - (char *)p->peaks;
  neap_status status =
      GPU_CALL(gpu, cuMemsetD8Async, gpu_address(p->peaks), 0, cleared, gpu->stream);
  if (!status) status = run_stage(gpu, "decompose_measure_all", p, p->m * p->n);
  return status ? status : run_stage(gpu, "decompose_pack_all", p, p->m * (p->n + p->width));
}

static neap_status factor(gpu *gpu, const decompose_problem *p) {
  neap_status status = NEAP_OK;
  if (p->m == 0 || p->n == 0) return status;
  if (decompose_has(p->kind, TRAIT_ELIMINATES) && p->n <= GPU_MOST_ELIMINATED_ROWS &&
      p->n * p->n * p->n <= GPU_CUBE_PER_SOLVER_CALL * p->count) {
    status = run_stage(gpu, "eliminate_factor_all", p, 1);
    return status ? status : run_stage(gpu, "eliminate_substitute_all", p, p->width);
  }
  for (int64_t matrix = 0; matrix < p->count && !status; matrix++)
    status = gpu_solver_decompose(gpu, p, matrix);
  return status;
}

neap_status gpu_decompose(gpu *gpu, const call *call) {
  decompose_problem problem = decompose_problem_of(call);
  size_t bytes = decompose_lay_out(&problem, problem.count, NULL);
  scratch scratch;
  neap_status status = services_take_scratch(gpu->backend.services, NEAP_CUDA, bytes, &scratch);
  if (status) return status;
  decompose_lay_out(&problem, problem.count, scratch.address);
  status = pack(gpu, &problem);
  if (!status) status = factor(gpu, &problem);
  int64_t largest = greater(1, problem.m * greater(problem.n, problem.width));
  if (!status) status = run_stage(gpu, "decompose_unpack_all", &problem, largest);
  services_give_scratch(gpu->backend.services, &scratch);
  return status;
}
