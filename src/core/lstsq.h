/* What the back ends share of CALL_LSTSQ. Its operands are the results solution {n, k},
 * residuals {k}, rank, singular values {p} and flaw; then A {m, n}, b {m, k} and rcond. */
#ifndef NEAP_CORE_LSTSQ_H
#define NEAP_CORE_LSTSQ_H

#include "kernels/lstsq.h"
#include "run/backend.h"

/* The problem, with no working memory yet. */
lstsq_problem lstsq_problem_of(const call *call);
/* Places the working memory in `room`, for the `pitch` that the caller has set, and returns its
 * bytes: a multiple of 256. With no room, only counts them. */
size_t lstsq_lay_out(lstsq_problem *problem, char *room);

#endif
