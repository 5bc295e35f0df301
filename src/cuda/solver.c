#include "cuda/solver.h"
#include "core/numeric.h"
#include "run/memory.h"
#include <cusolverDn.h>
#include <stdlib.h>

#define SONAME(major) "libcusolver.so." LIBRARY_TEXT(major)
#define ALIGNMENT 256

#define CUSOLVER_FUNCTIONS(X)                                                                      \
  X(cusolverDnCreate)                                                                              \
  X(cusolverDnDestroy)                                                                             \
  X(cusolverDnSetStream)                                                                           \
  X(cusolverDnCreateParams)                                                                        \
  X(cusolverDnDestroyParams)                                                                       \
  X(cusolverDnXgeqrf_bufferSize)                                                                   \
  X(cusolverDnXgeqrf)                                                                              \
  X(cusolverDnXgesvd_bufferSize)                                                                   \
  X(cusolverDnXgesvd)

typedef struct gpu_solver {
  CUSOLVER_FUNCTIONS(LIBRARY_FIELD)
  cusolverDnHandle_t handle;
  cusolverDnParams_t params;
  void *host_work; /* kept, since queued work may still use it */
  size_t host_bytes;
} gpu_solver;

/* The memory of one factorisation: `info`, then `extra` for the caller, then `work`. */
typedef struct workspace {
  size_t work_bytes, host_bytes, bytes;
  pool_block *block;
  int *info;
  void *extra, *work;
} workspace;

static neap_status check(gpu *gpu, cusolverStatus_t result, const char *doing) {
  if (result == CUSOLVER_STATUS_SUCCESS) return NEAP_OK;
  bool full = result == CUSOLVER_STATUS_ALLOC_FAILED;
  return context_fail(gpu->backend.context, full ? NEAP_ERROR_MEMORY : NEAP_ERROR_DEVICE,
                      "%s failed with status %d%s", doing, (int)result,
                      full ? ": out of memory" : "");
}
#define SOLVER_CALL(gpu, function, ...) check(gpu, (gpu)->solver->function(__VA_ARGS__), #function)

void gpu_solver_close(gpu *gpu) {
  gpu_solver *solver = gpu->solver;
  if (!solver) return;
  if (solver->params) solver->cusolverDnDestroyParams(solver->params);
  if (solver->handle) solver->cusolverDnDestroy(solver->handle);
  free(solver->host_work);
  free(solver);
  gpu->solver = NULL;
}

static neap_status need_solver(gpu *gpu) {
  static const char *const names[] = {CUSOLVER_FUNCTIONS(LIBRARY_NAME)};
  if (gpu->solver) return NEAP_OK;
  gpu_solver *solver = gpu->solver = calloc(1, sizeof *solver);
  if (!solver) return context_out_of_memory(gpu->backend.context);
  cusolverDnHandle_t handle = NULL;
  neap_status status = library_open(gpu->backend.context, SONAME(CUSOLVER_VER_MAJOR),
                                    NEAP_CUDA_LIBDIR, names, COUNT_OF(names), solver);
  if (!status) status = SOLVER_CALL(gpu, cusolverDnCreate, &handle);
  if (!status) solver->handle = handle;
  if (!status) status = SOLVER_CALL(gpu, cusolverDnSetStream, handle, gpu->stream);
  if (!status) status = SOLVER_CALL(gpu, cusolverDnCreateParams, &solver->params);
  if (status) gpu_solver_close(gpu);
  return status;
}

static neap_status reserve_host_work(gpu *gpu, size_t bytes) {
  gpu_solver *solver = gpu->solver;
  if (bytes <= solver->host_bytes) return NEAP_OK;
  neap_status status =
      solver->host_work ? GPU_CALL(gpu, cuStreamSynchronize, gpu->stream) : NEAP_OK;
  if (status) return status;
  free(solver->host_work);
  solver->host_work = malloc(bytes);
  solver->host_bytes = solver->host_work ? bytes : 0;
  return solver->host_work ? NEAP_OK : context_out_of_memory(gpu->backend.context);
}

static neap_status take_workspace(gpu *gpu, workspace *space, int64_t extra_bytes) {
  size_t work_start = ALIGNMENT + divide_up(extra_bytes, ALIGNMENT) * ALIGNMENT;
  space->bytes = work_start + space->work_bytes;
  neap_status status = reserve_host_work(gpu, space->host_bytes);
  if (!status)
    status = memory_take_scratch(gpu->backend.context, NEAP_CUDA, space->bytes, &space->block);
  if (status) return status;
  space->info = (int *)space->block->address;
  space->extra = space->block->address + ALIGNMENT;
  space->work = space->block->address + work_start;
  return NEAP_OK;
}

/* QR's `info` only tells which argument was bad, so the status is enough, and saves a wait. */
neap_status gpu_solver_qr(gpu *gpu, int64_t rows, int64_t columns, double *a, int64_t pitch) {
  neap_status status = need_solver(gpu);
  if (status) return status;
  gpu_solver *solver = gpu->solver;
  workspace space = {0};
  /* The query reads neither array, so the matrix stands in for the reflectors. */
  status = SOLVER_CALL(gpu, cusolverDnXgeqrf_bufferSize, solver->handle, solver->params, rows,
                       columns, CUDA_R_64F, a, pitch, CUDA_R_64F, a, CUDA_R_64F, &space.work_bytes,
                       &space.host_bytes);
  if (!status) status = take_workspace(gpu, &space, columns * (int64_t)sizeof(double));
  if (status) return status;
  gpu->backend.context->stats.launches++;
  status = SOLVER_CALL(gpu, cusolverDnXgeqrf, solver->handle, solver->params, rows, columns,
                       CUDA_R_64F, a, pitch, CUDA_R_64F, space.extra, CUDA_R_64F, space.work,
                       space.work_bytes, solver->host_work, space.host_bytes, space.info);
  memory_give_scratch(gpu->backend.context, NEAP_CUDA, space.bytes, space.block);
  return status;
}

static neap_status check_convergence(gpu *gpu, const int *device_info) {
  int info = 0;
  neap_status status =
      GPU_CALL(gpu, cuMemcpyDtoHAsync, &info, gpu_address(device_info), sizeof info, gpu->stream);
  if (!status) status = GPU_CALL(gpu, cuStreamSynchronize, gpu->stream);
  if (status || info == 0) return status;
  return context_fail(gpu->backend.context, NEAP_ERROR_DEVICE,
                      "cuSOLVER's SVD did not converge (info %d)", info);
}

neap_status gpu_solver_svd(gpu *gpu, int64_t rows, int64_t columns, double *a, double *values,
                           double *u, double *vt) {
  neap_status status = need_solver(gpu);
  if (status) return status;
  gpu_solver *solver = gpu->solver;
  signed char job = u ? 'S' : 'N';
  workspace space = {0};
  status = SOLVER_CALL(gpu, cusolverDnXgesvd_bufferSize, solver->handle, solver->params, job, job,
                       rows, columns, CUDA_R_64F, a, rows, CUDA_R_64F, values, CUDA_R_64F, u, rows,
                       CUDA_R_64F, vt, columns, CUDA_R_64F, &space.work_bytes, &space.host_bytes);
  if (!status) status = take_workspace(gpu, &space, 0);
  if (status) return status;
  gpu->backend.context->stats.launches++;
  status = SOLVER_CALL(gpu, cusolverDnXgesvd, solver->handle, solver->params, job, job, rows,
                       columns, CUDA_R_64F, a, rows, CUDA_R_64F, values, CUDA_R_64F, u, rows,
                       CUDA_R_64F, vt, columns, CUDA_R_64F, space.work, space.work_bytes,
                       solver->host_work, space.host_bytes, space.info);
  if (!status) status = check_convergence(gpu, space.info);
  memory_give_scratch(gpu->backend.context, NEAP_CUDA, space.bytes, space.block);
  return status;
}
