/* CALL_LSTSQ: see kernels/lstsq.h. Every output is new and any input is safe, so the predicate does
 * not matter. */
#include "core/lstsq.h"
#include "cuda/handwritten.h"
#include "cuda/solver.h"
#include "run/memory.h"

#define SOURCE HANDWRITTEN_SOURCE("lstsq.cuh")
/* Bounds the working memory, and keeps cuSOLVER's sizes well within 32 bits. */
#define BATCH_ELEMENTS (8 * MIB)

static neap_status measure_columns(gpu *gpu, const lstsq_problem *s) {
  int64_t width = s->n + s->k;
  int64_t blocks =
      greater(handwritten_blocks(gpu, s->m * width / 8, 4), divide_up(width, GPU_BLOCK));
  neap_status status = GPU_CALL(gpu, cuMemsetD8Async, gpu_address(s->peaks), 0,
                                width * sizeof *s->peaks, gpu->stream);
  return status ? status : handwritten_launch(gpu, SOURCE, "lstsq_measure", blocks, GPU_BLOCK, s);
}

/* A tall system goes a batch at a time, each below the triangle of all the rows before it. */
static neap_status reduce_to_triangle(gpu *gpu, const lstsq_problem *s) {
  int64_t width = s->n + s->k;
  if (width == 0) return NEAP_OK;
  neap_status status = measure_columns(gpu, s);
  for (lstsq_batch batch = {.problem = *s}; !status && batch.first < s->m; batch.kept = width) {
    batch.rows = lesser(s->pitch - batch.kept, s->m - batch.first);
    int64_t height = batch.kept + batch.rows;
    status =
        handwritten_launch(gpu, SOURCE, "lstsq_pack",
                           handwritten_blocks(gpu, (height + 31) * width, 16), GPU_BLOCK, &batch);
    if (!status && s->m > s->n) status = gpu_solver_qr(gpu, height, width, s->triangle, s->pitch);
    batch.first += batch.rows;
  }
  return status;
}

/* cuSOLVER sees the transpose, which is never wide, and whose left vectors are our right ones. */
static neap_status decompose_by_library(gpu *gpu, const lstsq_problem *s, const lstsq_svd *svd) {
  return gpu_solver_svd(gpu, s->n, s->p, svd->matrix, svd->values, svd->right, svd->left);
}

static neap_status decompose(gpu *gpu, const lstsq_problem *s) {
  bool both = s->rcond < 0;
  if (s->p == 0) return NEAP_OK;
  if (s->p <= LSTSQ_JACOBI_ROWS && s->n <= LSTSQ_JACOBI_COLUMNS)
    return handwritten_launch(gpu, SOURCE, "lstsq_decompose", both ? 2 : 1, LSTSQ_BLOCK, s);
  neap_status status = decompose_by_library(gpu, s, &s->full);
  return status || !both ? status : decompose_by_library(gpu, s, &s->values_only);
}

static neap_status solve_from_triangle(gpu *gpu, const lstsq_problem *s) {
  neap_status status = handwritten_launch(gpu, SOURCE, "lstsq_start", 1, LSTSQ_BLOCK, s);
  if (!status) status = decompose(gpu, s);
  if (!status) status = handwritten_launch(gpu, SOURCE, "lstsq_solve", 1, LSTSQ_BLOCK, s);
  return status;
}

neap_status gpu_lstsq(gpu *gpu, const call *call) {
  lstsq_problem problem = lstsq_problem_of(call);
  int64_t width = problem.n + problem.k;
  problem.height = lesser(problem.m, width);
  problem.pitch = lesser(problem.m, greater(BATCH_ELEMENTS / greater(1, width), 8 * width));
  size_t bytes = lstsq_lay_out(&problem, NULL);
  pool_block *scratch;
  neap_status status = memory_take_scratch(gpu->backend.context, NEAP_CUDA, bytes, &scratch);
  if (status) return status;
  lstsq_lay_out(&problem, scratch->address);
  status = reduce_to_triangle(gpu, &problem);
  if (!status) status = solve_from_triangle(gpu, &problem);
  memory_give_scratch(gpu->backend.context, NEAP_CUDA, bytes, scratch);
  return status;
}
