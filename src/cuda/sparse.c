/* CALL_CSR_MATMUL. Floats times a vector go to cuSPARSE's deterministic algorithm. The rest has the
 * kernel of kernels/linalg/sparse.cuh: cuSPARSE has no product of integers, before CUDA 13.1 none
 * of compressed rows and a matrix that repeats its bits, and before 13.0 a fault with a single row.
 *
 * The product is a new result, so the predicate does not matter. */
#include "device/sparse.h"
#include "cuda/call.h"
#include "cuda/handwritten.h"
#include <cusparse.h>
#include <stdlib.h>

#define SONAME(major) "libcusparse.so." LIBRARY_TEXT(major)

#define CUSPARSE_FUNCTIONS(X)                                                                      \
  X(cusparseCreate)                                                                                \
  X(cusparseDestroy)                                                                               \
  X(cusparseSetStream)                                                                             \
  X(cusparseGetErrorString)                                                                        \
  X(cusparseCreateConstCsr)                                                                        \
  X(cusparseDestroySpMat)                                                                          \
  X(cusparseCreateDnVec)                                                                           \
  X(cusparseDestroyDnVec)                                                                          \
  X(cusparseSpMV_bufferSize)                                                                       \
  X(cusparseSpMV)

typedef struct gpu_sparse {
  CUSPARSE_FUNCTIONS(LIBRARY_FIELD)
  cusparseHandle_t handle;
} gpu_sparse;

/* ---- By cuSPARSE ---- */

static neap_status check(gpu *gpu, cusparseStatus_t result, const char *doing) {
  if (result == CUSPARSE_STATUS_SUCCESS) return NEAP_OK;
  neap_status status =
      result == CUSPARSE_STATUS_ALLOC_FAILED ? NEAP_ERROR_MEMORY : NEAP_ERROR_DEVICE;
  return services_fail(gpu->backend.services, status, "cuSPARSE failed to %s: %s", doing,
                       gpu->sparse->cusparseGetErrorString(result));
}

void gpu_sparse_close(gpu *gpu) {
  if (gpu->sparse && gpu->sparse->handle) gpu->sparse->cusparseDestroy(gpu->sparse->handle);
  free(gpu->sparse);
  gpu->sparse = NULL;
}

static neap_status open_sparse(gpu *gpu) {
  static const char *const names[] = {CUSPARSE_FUNCTIONS(LIBRARY_NAME)};
  gpu_sparse *sparse = gpu->sparse = calloc(1, sizeof *sparse);
  if (!sparse) return services_out_of_memory(gpu->backend.services);
  cusparseHandle_t handle = NULL;
  neap_status status = library_open(gpu->backend.services->message, SONAME(CUSPARSE_VER_MAJOR),
                                    NEAP_CUDA_LIBDIR, names, COUNT_OF(names), sparse);
  if (!status) status = check(gpu, sparse->cusparseCreate(&handle), "start");
  if (!status) sparse->handle = handle;
  if (!status) status = check(gpu, sparse->cusparseSetStream(handle, gpu->stream), "take a stream");
  if (status) gpu_sparse_close(gpu);
  return status;
}

/* These live on the host, so making them waits for nothing. */
typedef struct descriptors {
  cudaDataType type;
  cusparseConstSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, product;
} descriptors;

static cusparseStatus_t describe(const gpu_sparse *sparse, const call *call, descriptors *out) {
  sparse_product of = sparse_product_of(call);
  cusparseIndexType_t index =
      sparse_has_wide_indices(call) ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
  out->type = sparse_dtype(call) == NEAP_FLOAT32 ? CUDA_R_32F : CUDA_R_64F;
  cusparseStatus_t result = sparse->cusparseCreateConstCsr(
      &out->matrix, of.height, of.width, of.entries, of.starts, of.columns, of.values, index, index,
      CUSPARSE_INDEX_BASE_ZERO, out->type);
  if (!result) result = sparse->cusparseCreateDnVec(&out->x, of.width, (void *)of.x, out->type);
  return result ? result
                : sparse->cusparseCreateDnVec(&out->product, of.height, of.product, out->type);
}

/* Keeps an earlier failure, and its message. */
static neap_status forget(gpu *gpu, const descriptors *all, neap_status status) {
  const gpu_sparse *sparse = gpu->sparse;
  const cusparseStatus_t results[] = {
      all->matrix ? sparse->cusparseDestroySpMat(all->matrix) : CUSPARSE_STATUS_SUCCESS,
      all->x ? sparse->cusparseDestroyDnVec(all->x) : CUSPARSE_STATUS_SUCCESS,
      all->product ? sparse->cusparseDestroyDnVec(all->product) : CUSPARSE_STATUS_SUCCESS};
  for (int i = 0; i < COUNT_OF(results) && !status; i++)
    status = check(gpu, results[i], "free a description");
  return status;
}

static neap_status multiply_described(gpu *gpu, const descriptors *all) {
  static const float singles[] = {0, 1};
  static const double doubles[] = {0, 1};
  const gpu_sparse *sparse = gpu->sparse;
  const services *services = gpu->backend.services;
  const void *zero = all->type == CUDA_R_32F ? (const void *)&singles[0] : &doubles[0];
  const void *one = all->type == CUDA_R_32F ? (const void *)&singles[1] : &doubles[1];
#define SPMV(function, last)                                                                       \
  sparse->function(sparse->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, one, all->matrix, all->x,     \
                   zero, all->product, all->type, CUSPARSE_SPMV_CSR_ALG2, last)
  size_t bytes = 0;
  scratch room;
  neap_status status = check(gpu, SPMV(cusparseSpMV_bufferSize, &bytes), "size its workspace");
  if (!status) status = services_take_scratch(services, NEAP_CUDA, bytes ? bytes : 1, &room);
  if (status) return status;
  services->stats->launches++;
  status = check(gpu, SPMV(cusparseSpMV, room.address), "multiply");
  services_give_scratch(services, &room);
  return status;
}

/* cuSPARSE adds zero times what the product held, and does not promise to ignore a NaN there. */
static neap_status multiply_by_library(gpu *gpu, const call *call) {
  const call_operand *product = &call->operands[SPARSE_PRODUCT];
  neap_status status = gpu->sparse ? NEAP_OK : open_sparse(gpu);
  if (!status)
    status = handwritten_clear(gpu, product->data, product->shape[0] * dtype_size(product->dtype));
  if (status) return status;
  descriptors all = {0};
  status = check(gpu, describe(gpu->sparse, call, &all), "describe a product");
  return forget(gpu, &all, status ? status : multiply_described(gpu, &all));
}

/* ---- By a kernel ---- */

static neap_status multiply_by_kernel(gpu *gpu, const call *call) {
  enum { WARP = 32 };
  sparse_product of = sparse_product_of(call);
  int64_t elements = lesser(WARP, power_of_two_above(of.count));
  int64_t lanes = lesser(WARP / elements, power_of_two_above(of.entries / of.height / 2));
  sparse_arguments arguments = {of, __builtin_ctzll(elements), __builtin_ctzll(lanes),
                                divide_up(of.count, elements)};
  neap_dtype dtype = sparse_dtype(call);
  handwritten_text source;
  HANDWRITTEN_FORMAT(&source, "typedef %s element;\ntypedef %s position;", "linalg/sparse.cuh",
                     handwritten_wrapping_type(dtype),
                     handwritten_type(call->operands[SPARSE_STARTS].dtype));
  int64_t threads = of.height * arguments.teams_in_row * elements * lanes;
  return handwritten_launch(gpu, source.text, "sparse_multiply", divide_up(threads, GPU_BLOCK),
                            GPU_BLOCK, &arguments);
}

neap_status gpu_csr_matmul(gpu *gpu, const call *call) {
  sparse_product of = sparse_product_of(call);
  bool suits_library =
      sparse_dtype(call) != NEAP_INT64 && of.count == 1 && of.height > 1 && of.width > 1;
  return suits_library ? multiply_by_library(gpu, call) : multiply_by_kernel(gpu, call);
}
