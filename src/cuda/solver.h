/* cuSOLVER's factorisations of column-major float64 matrices, through its 64-bit interface. */
#ifndef NEAP_CUDA_SOLVER_H
#define NEAP_CUDA_SOLVER_H

#include "cuda/gpu.h"

/* Leaves R in the upper triangle of `a`. */
neap_status gpu_solver_qr(gpu *gpu, int64_t rows, int64_t columns, double *a, int64_t pitch);
/* Destroys `a`, which is dense and has no more columns than rows. `u` is {rows, columns} and `vt`
 * is square; both are NULL if only the values are wanted. Waits, as cuSOLVER itself does here. */
neap_status gpu_solver_svd(gpu *gpu, int64_t rows, int64_t columns, double *a, double *values,
                           double *u, double *vt);

#endif
