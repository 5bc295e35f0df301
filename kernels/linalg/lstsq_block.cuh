/* The GPU's share of the second stage of least squares, which one block runs. */
#pragma once
#include "kernels/linalg/jacobi.cuh"
#include "kernels/linalg/lstsq_launch.h"
#include "kernels/report.cuh"

/* product {rows, k} = transpose(a {p, rows}) b {p, k} */
SHARED_RARE void lstsq_multiply(const lstsq_problem &s, double *product, const double *a,
                                const double *b, int64_t rows) {
  IN_PARALLEL (at, rows * s.k) {
    const int row = lstsq_row_of(at, (int)s.k), column = at - row * (int)s.k;
    double sum = 0;
    SERIAL (int i = 0; i < s.p; i++) sum = fma(a[i * rows + row], b[i * s.k + column], sum);
    product[at] = sum;
  }
  BARRIER();
}

SHARED void lstsq_solve_from_svds(const lstsq_problem &s) {
  lstsq_multiply(s, s.projections, s.full.left, s.sides, s.p);
  lstsq_weigh(&s);
  BARRIER();
  lstsq_multiply(s, s.solution, s.full.right, s.projections, s.n);
  lstsq_finish(&s);
}

SHARED void lstsq_report_flaw(const lstsq_problem &s, const lstsq_alarm &alarm) {
  if (threadIdx.x != 0 || *s.flaw == 0 || (alarm.predicate && !*alarm.predicate)) return;
  const launch_head &launch = alarm.launch;
  report_fault(launch.work, launch.mail, alarm.kind, alarm.origin, double_bits(*s.flaw), 0);
}
