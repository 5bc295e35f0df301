/* What the back ends share of CALL_LSTSQ. Its operands are the results solution {n, k},
 * residuals {k}, rank and singular values {p}; then A {m, n}, b {m, k} and rcond. Where b is a
 * vector, no array has the axis k. In a batch, each has one more axis in front. */
#ifndef NEAP_DEVICE_LSTSQ_H
#define NEAP_DEVICE_LSTSQ_H

#include "device/backend.h"
#include "kernels/linalg/lstsq_narrow.h"

enum {
  LSTSQ_SOLUTION,
  LSTSQ_RESIDUALS,
  LSTSQ_RANK,
  LSTSQ_SINGULAR_VALUES,
  LSTSQ_MATRIX,
  LSTSQ_SIDES,
  LSTSQ_RCOND,
  LSTSQ_ORIGIN
};

/* The problem, with no working memory yet. */
lstsq_problem lstsq_problem_of(const call *call);
/* For the fault that NaN or infinity raises. */
uint64_t lstsq_origin(const call *call);
/* The most rows to fetch at once: a whole number of `multiple`, if the producer allows it. */
int64_t lstsq_block_rows(const call *call, int64_t multiple);
/* Gives A and b from row `first` on. If the call has a producer, it computes `count` rows. */
neap_status lstsq_fetch_rows(const call *call, int64_t first, int64_t count, lstsq_input *a,
                             lstsq_input *b);

#endif
