/* cuSOLVER's factorisations of column-major float64 matrices. */
#ifndef NEAP_CUDA_SOLVER_H
#define NEAP_CUDA_SOLVER_H

#include "cuda/gpu.h"
#include "kernels/linalg/decompose.h"

/* Leaves R in the upper triangle of `a`. */
neap_status gpu_solver_qr(gpu *gpu, int64_t rows, int64_t columns, double *a, int64_t pitch);
/* Destroys `a`, which is dense and has no more columns than rows. `u` is {rows, columns} and `vt`
 * is square; both are NULL if only the values are wanted. Waits, as cuSOLVER itself does here. */
neap_status gpu_solver_svd(gpu *gpu, int64_t rows, int64_t columns, double *a, double *values,
                           double *u, double *vt);
/* Factors one packed matrix, which is not empty, and leaves each `info` in its `codes`. */
neap_status gpu_solver_decompose(gpu *gpu, const decompose_problem *p, int64_t matrix);

#endif
