/* A context's use of OpenBLAS, which it shares with other contexts and with the host. */
#ifndef NEAP_CPU_BLAS_H
#define NEAP_CPU_BLAS_H

#include "cpu/cpu.h"
#include "cpu/openblas.h"

/* Sets cpu->blas. OpenBLAS is opened on first use, as loading it starts its threads. */
neap_status blas_need(cpu *cpu);
/* Any function of cpu->blas that computes must be called from one of these two. The first calls
 * `run` with enough stack and memory, and with the context's number of threads. */
neap_status blas_run(cpu *cpu, void (*run)(void *job), void *job);
/* As thread_pool_run, for tasks whose matrices are too small for OpenBLAS to use its threads. */
neap_status blas_run_in_pool(cpu *cpu, thread_pool_task *task, void *job, int64_t count);
/* Adds its line of neap_info. */
void blas_describe(cpu *cpu, text *out);

#endif
