/* CALL_LSTSQ, by LAPACK: see kernels/lstsq.h. LAPACK prints if it dislikes an argument, so it is
 * never given an empty matrix, NaN or infinity. */
#include "core/lstsq.h"
#include "core/numeric.h"
#include "cpu/blas.h"
#include "kernels/lstsq_solve.h"
#include "run/memory.h"
#include <limits.h>

/* A batch of this size stays in the cache, and OpenBLAS does not wake its threads for it. */
#define BATCH_ELEMENTS 8000
#define LEAST_BATCH_ROWS 128
/* The widest block that LAPACK's QR uses. It also keeps a square of one more than that. */
#define QR_BLOCK 64

typedef struct solver {
  const cpu_blas *blas;
  lstsq_problem problem;
  double *reflectors, *work;
  lapack_int *integer_work;
  lapack_int work_length;
} solver;

/* ---- Reducing to a triangle ---- */

static void measure_columns(const lstsq_problem *s) {
  memset(s->peaks, 0, (s->n + s->k) * sizeof *s->peaks);
  for (int64_t first = 0; first < s->m; first += LEAST_BATCH_ROWS) {
    int64_t end = lesser(first + LEAST_BATCH_ROWS, s->m);
    for (int64_t column = 0; column < s->n + s->k; column++) {
      const lstsq_input input = column < s->n ? s->a : s->b;
      int64_t own = column < s->n ? column : column - s->n;
      uint64_t peak = s->peaks[column];
      for (int64_t row = first; row < end; row++) {
        uint64_t bits = lstsq_magnitude_bits(lstsq_read(&input, row, own));
        peak = bits > peak ? bits : peak;
      }
      s->peaks[column] = peak;
    }
  }
}

/* Puts `rows` scaled rows of [A b], from `first` on, below the `kept` rows of the triangle. */
static void pack(const lstsq_problem *s, int64_t first, int64_t rows, int64_t kept) {
  for (int64_t column = 0; column < s->n + s->k; column++) {
    const lstsq_input input = column < s->n ? s->a : s->b;
    int64_t own = column < s->n ? column : column - s->n;
    double scale = lstsq_scale(s, column), *to = s->triangle + column * s->pitch;
    for (int64_t row = column + 1; row < kept; row++) to[row] = 0;
    for (int64_t row = 0; row < rows; row++)
      to[kept + row] = scale == 0 ? 0 : scale * lstsq_read(&input, first + row, own);
  }
}

/* Factors the first `height` rows, and adds what no solution can reach to the residuals. */
static lapack_int factor(const solver *job, lapack_int height) {
  const lstsq_problem *s = &job->problem;
  lapack_int n = (lapack_int)s->n, k = (lapack_int)s->k, pitch = (lapack_int)s->pitch, info = 0;
  double *sides = s->triangle + s->n * s->pitch;
  if (n > 0)
    job->blas->LAPACK_dgeqrf(&height, &n, s->triangle, &pitch, job->reflectors, job->work,
                             &job->work_length, &info);
  if (n > 0 && k > 0 && !info)
    job->blas->LAPACK_dormqr("L", "T", &height, &k, &n, s->triangle, &pitch, job->reflectors, sides,
                             &pitch, job->work, &job->work_length, &info);
  for (int64_t c = 0; c < k; c++) {
    const double *rest = sides + c * s->pitch + n;
    s->residuals[c] += lstsq_dot(rest, rest, height - n);
  }
  return info;
}

/* A tall system goes a batch at a time, each below the triangle of all the rows before it. */
static lapack_int reduce_to_triangle(solver *job) {
  lstsq_problem *s = &job->problem;
  measure_columns(s);
  s->height = lesser(s->m, s->n + 1);
  if (s->m <= s->n) {
    pack(s, 0, s->m, 0);
    return 0;
  }
  for (int64_t c = 0; c < s->k; c++) s->residuals[c] = 0;
  for (int64_t first = 0, kept = 0; first < s->m; kept = s->n) {
    int64_t rows = lesser(s->pitch - kept, s->m - first);
    pack(s, first, rows, kept);
    lapack_int info = factor(job, (lapack_int)(kept + rows));
    if (info) return info;
    first += rows;
  }
  for (int64_t c = 0; c < s->k; c++)
    s->triangle[(s->n + c) * s->pitch + s->n] = sqrt(s->residuals[c]);
  return 0;
}

/* ---- Solving from the triangle ---- */

/* LAPACK sees the transpose, whose left vectors are our right ones. */
static lapack_int decompose(const solver *job, const lstsq_svd *svd, const char *vectors) {
  lapack_int n = (lapack_int)job->problem.n, p = (lapack_int)job->problem.p, info = 0;
  if (p > 0)
    job->blas->LAPACK_dgesdd(vectors, &n, &p, svd->matrix, &n, svd->values, svd->right, &n,
                             svd->left, &p, job->work, &job->work_length, job->integer_work, &info);
  return info;
}

/* product {rows, k} = transpose(a {p, rows}) b {p, k} */
static void multiply(const solver *job, double *product, const double *a, const double *b,
                     int64_t rows) {
  int p = (int)job->problem.p, k = (int)job->problem.k;
  if (p > 0 && k > 0)
    job->blas->cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)rows, k, p, 1, a,
                           (int)rows, b, k, 0, product, k);
}

static lapack_int solve_from_triangle(const solver *job) {
  const lstsq_problem *s = &job->problem;
  lstsq_prepare(s);
  lapack_int info = decompose(job, &s->full, "S");
  if (!info && s->rcond < 0) info = decompose(job, &s->values_only, "N");
  if (info) return info;
  multiply(job, s->projections, s->full.left, s->sides, s->p);
  lstsq_weigh(s);
  multiply(job, s->solution, s->full.right, s->projections, s->n);
  lstsq_finish(s);
  return 0;
}

/* ---- The call ---- */

/* Enough for the SVDs' least needs, as LAPACK documents them, and for blocks in every routine. */
static lapack_int work_length_for(const lstsq_problem *s) {
  int64_t for_svd = 4 * s->p * s->p + 10 * s->p + 2 * s->n;
  int64_t blocked = s->m > s->n ? greater(s->n, s->k) : s->p;
  return (lapack_int)lesser(for_svd + (3 * blocked + QR_BLOCK + 1) * QR_BLOCK, INT_MAX);
}

neap_status cpu_lstsq(cpu *cpu, const call *call) {
  neap_context *context = cpu->backend.context;
  neap_status status = cpu_need_blas(cpu);
  if (status) return status;
  solver job = {.blas = cpu->blas, .problem = lstsq_problem_of(call)};
  lstsq_problem *s = &job.problem;
  int64_t batch_rows = greater(BATCH_ELEMENTS / greater(1, s->n + s->k), LEAST_BATCH_ROWS);
  s->pitch = lesser(s->m, greater(batch_rows, 16 * s->n));
  job.work_length = work_length_for(s);

  size_t problem_bytes = lstsq_lay_out(s, NULL);
  size_t bytes =
      problem_bytes + (s->p + job.work_length) * sizeof(double) + 8 * s->p * sizeof(lapack_int);
  pool_block *scratch;
  status = memory_take_scratch(context, NEAP_CPU, bytes, &scratch);
  if (status) return status;
  lstsq_lay_out(s, scratch->address);
  job.reflectors = (double *)(scratch->address + problem_bytes);
  job.work = job.reflectors + s->p;
  job.integer_work = (lapack_int *)(job.work + job.work_length);

  lapack_int info = reduce_to_triangle(&job);
  if (!info) info = solve_from_triangle(&job);
  memory_give_scratch(context, NEAP_CPU, bytes, scratch);
  if (info) return context_fail(context, NEAP_ERROR_DEVICE, "lstsq: LAPACK failed (info %d)", info);
  return NEAP_OK;
}
