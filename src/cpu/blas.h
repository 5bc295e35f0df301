/* OpenBLAS, which also holds LAPACK. It is opened on first use, as loading it starts its threads.
 */
#ifndef NEAP_CPU_BLAS_H
#define NEAP_CPU_BLAS_H

#include "core/library.h"
#include "cpu/cpu.h"
#include <cblas.h>
#include <lapack.h>

/* lapack.h turns LAPACK_dgeqrf(...) into a call of the Fortran name, which is also the field's. */
#define BLAS_FUNCTIONS(X)                                                                          \
  X(openblas_set_num_threads)                                                                      \
  X(cblas_sgemv)                                                                                   \
  X(cblas_dgemv)                                                                                   \
  X(cblas_sgemm)                                                                                   \
  X(cblas_dgemm)                                                                                   \
  X(dgetrf_)                                                                                       \
  X(dgetrs_)                                                                                       \
  X(dpotrf_)                                                                                       \
  X(dsyevd_)                                                                                       \
  X(dgeqrf_)                                                                                       \
  X(dormqr_)                                                                                       \
  X(dgesdd_)

typedef struct cpu_blas {
  BLAS_FUNCTIONS(LIBRARY_FIELD)
} cpu_blas;

#define BLAS_SONAME "libopenblas.so.0"

/* Sets cpu->blas. Call it before each use. */
neap_status cpu_need_blas(cpu *cpu);

#endif
