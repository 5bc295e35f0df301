/* A stand-in for the cuSOLVER functions that neap calls, on OpenBLAS's LAPACK, for float64 only. */
#include "arguments.h"

#pragma GCC visibility push(default)
#include <cusolverDn.h>
#pragma GCC visibility pop

#include <lapack.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Asked for, and overwritten, so that a caller who gives less is found out. */
enum { HOST_BYTES = 64 };

struct cusolverDnContext {
  cudaStream_t stream;
};

struct cusolverDnParams {
  char unused;
};

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
  if (standin_drain() != CUDA_SUCCESS) return CUSOLVER_STATUS_NOT_INITIALIZED;
  *handle = calloc(1, sizeof **handle);
  return *handle ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_ALLOC_FAILED;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  if (!handle) return CUSOLVER_STATUS_NOT_INITIALIZED;
  free(handle);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId) {
  if (!handle) return CUSOLVER_STATUS_NOT_INITIALIZED;
  handle->stream = streamId;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params) {
  *params = calloc(1, sizeof **params);
  return *params ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_ALLOC_FAILED;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  free(params);
  return CUSOLVER_STATUS_SUCCESS;
}

static lapack_int work_length(int64_t m, int64_t n) {
  return (lapack_int)(m + 64 * n + 1);
}

/* Work on the default stream would race with neap's, so a handle must have been given another. */
static cusolverStatus_t measure(cusolverDnHandle_t handle, bool valid, int64_t m, int64_t n,
                                size_t *device_bytes, size_t *host_bytes) {
  if (!handle || !handle->stream) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (!valid || m + 64 * n >= INT_MAX) return CUSOLVER_STATUS_INVALID_VALUE;
  *device_bytes = work_length(m, n) * sizeof(double);
  *host_bytes = HOST_BYTES;
  return CUSOLVER_STATUS_SUCCESS;
}

typedef struct workspace {
  void *device, *host;
  size_t device_bytes, host_bytes;
  int *info;
} workspace;

static cusolverStatus_t begin(const workspace *given, const workspace *needed) {
  if (given->device_bytes < needed->device_bytes || given->host_bytes < needed->host_bytes ||
      !standin_can_reach(given->device, given->device_bytes) ||
      !standin_can_reach(given->info, sizeof(int)))
    return CUSOLVER_STATUS_INVALID_VALUE;
  memset(given->host, 0, given->host_bytes);
  return standin_drain() ? CUSOLVER_STATUS_EXECUTION_FAILED : CUSOLVER_STATUS_SUCCESS;
}

static bool is_matrix(cudaDataType type, const void *a, int64_t m, int64_t n, int64_t pitch) {
  return type == CUDA_R_64F && arguments_is_matrix(a, m, n, pitch, sizeof(double));
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                             int64_t m, int64_t n, cudaDataType dataTypeA,
                                             const void *A, int64_t lda, cudaDataType dataTypeTau,
                                             const void *tau, cudaDataType computeType,
                                             size_t *workspaceInBytesOnDevice,
                                             size_t *workspaceInBytesOnHost) {
  (void)params, (void)tau;
  bool valid =
      is_matrix(dataTypeA, A, m, n, lda) && dataTypeTau == dataTypeA && computeType == dataTypeA;
  return measure(handle, valid, m, n, workspaceInBytesOnDevice, workspaceInBytesOnHost);
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m,
                                  int64_t n, cudaDataType dataTypeA, void *A, int64_t lda,
                                  cudaDataType dataTypeTau, void *tau, cudaDataType computeType,
                                  void *bufferOnDevice, size_t workspaceInBytesOnDevice,
                                  void *bufferOnHost, size_t workspaceInBytesOnHost, int *info) {
  workspace needed = {0}, given = {bufferOnDevice, bufferOnHost, workspaceInBytesOnDevice,
                                   workspaceInBytesOnHost, info};
  if (!is_matrix(dataTypeTau, tau, 1, m < n ? m : n, 1)) return CUSOLVER_STATUS_INVALID_VALUE;
  cusolverStatus_t status =
      cusolverDnXgeqrf_bufferSize(handle, params, m, n, dataTypeA, A, lda, dataTypeTau, tau,
                                  computeType, &needed.device_bytes, &needed.host_bytes);
  if (!status) status = begin(&given, &needed);
  if (status) return status;
  lapack_int rows = (int)m, columns = (int)n, pitch = (int)lda, length = work_length(m, n);
  LAPACK_dgeqrf(&rows, &columns, A, &pitch, tau, bufferOnDevice, &length, info);
  return status;
}

cusolverStatus_t cusolverDnXgesvd_bufferSize(
    cusolverDnHandle_t handle, cusolverDnParams_t params, signed char jobu, signed char jobvt,
    int64_t m, int64_t n, cudaDataType dataTypeA, const void *A, int64_t lda,
    cudaDataType dataTypeS, const void *S, cudaDataType dataTypeU, const void *U, int64_t ldu,
    cudaDataType dataTypeVT, const void *VT, int64_t ldvt, cudaDataType computeType,
    size_t *workspaceInBytesOnDevice, size_t *workspaceInBytesOnHost) {
  (void)params;
  bool known = (jobu == 'S' || jobu == 'N') && (jobvt == 'S' || jobvt == 'N');
  /* Unlike LAPACK, cuSOLVER takes no wide matrix, and wants full pitches even for no vectors. */
  bool valid = known && m >= n && computeType == dataTypeA && is_matrix(dataTypeA, A, m, n, lda) &&
               is_matrix(dataTypeS, S, 1, n, 1) &&
               is_matrix(dataTypeU, U, m, jobu == 'S' ? n : 0, ldu) &&
               is_matrix(dataTypeVT, VT, n, jobvt == 'S' ? n : 0, ldvt);
  return measure(handle, valid, m, n, workspaceInBytesOnDevice, workspaceInBytesOnHost);
}

cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                  signed char jobu, signed char jobvt, int64_t m, int64_t n,
                                  cudaDataType dataTypeA, void *A, int64_t lda,
                                  cudaDataType dataTypeS, void *S, cudaDataType dataTypeU, void *U,
                                  int64_t ldu, cudaDataType dataTypeVT, void *VT, int64_t ldvt,
                                  cudaDataType computeType, void *bufferOnDevice,
                                  size_t workspaceInBytesOnDevice, void *bufferOnHost,
                                  size_t workspaceInBytesOnHost, int *info) {
  workspace needed = {0}, given = {bufferOnDevice, bufferOnHost, workspaceInBytesOnDevice,
                                   workspaceInBytesOnHost, info};
  cusolverStatus_t status = cusolverDnXgesvd_bufferSize(
      handle, params, jobu, jobvt, m, n, dataTypeA, A, lda, dataTypeS, S, dataTypeU, U, ldu,
      dataTypeVT, VT, ldvt, computeType, &needed.device_bytes, &needed.host_bytes);
  if (!status) status = begin(&given, &needed);
  if (status) return status;
  lapack_int rows = (int)m, columns = (int)n, length = work_length(m, n);
  lapack_int a_pitch = (int)lda, u_pitch = (int)ldu, vt_pitch = (int)ldvt;
  const char left = (char)jobu, right = (char)jobvt;
  LAPACK_dgesvd(&left, &right, &rows, &columns, A, &a_pitch, S, U, &u_pitch, VT, &vt_pitch,
                bufferOnDevice, &length, info);
  return status;
}
