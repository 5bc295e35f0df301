/* CALL_LSTSQ: see kernels/linalg/lstsq.h. LAPACK prints if it dislikes an argument, so it is never
 * given an empty matrix, NaN or infinity. */
#include "device/lstsq.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cpu/blas.h"
#include "cpu/call.h"
#include "cpu/loops/triangle.h"
#include <limits.h>

/* The widest block that LAPACK's QR uses. It also keeps a square of one more than that. */
#define QR_BLOCK 64

typedef struct solver {
  const cpu_blas *blas;
  lstsq_problem problem;
  double *reflectors, *work;
  lapack_int *integer_work;
  lapack_int work_length, info;
  char *parts;   /* a narrow system's triangles */
  uint64_t flaw; /* the bits of the value to report, or 0 */
} solver;

/* There is a solver for each thread if they share out a batch, else one that they all help. */
typedef struct fitting {
  cpu *cpu;
  lstsq_problem problem;
  bool narrow;
  int64_t parts;
  char *solvers;
  size_t solver_bytes;
} fitting;

typedef struct row_block {
  const fitting *fit;
  const solver *job;
  lstsq_input a, b; /* from row `first` on */
  int64_t first, count;
} row_block;

/* ---- Reducing to a triangle by LAPACK ---- */

static void measure_columns(const lstsq_problem *s) {
  memset(s->peaks, 0, (s->n + s->k) * sizeof *s->peaks);
  for (int64_t first = 0; first < s->m; first += LSTSQ_LEAST_BATCH_ROWS) {
    int64_t end = lesser(first + LSTSQ_LEAST_BATCH_ROWS, s->m);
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

/* ---- Reducing a narrow system ---- */

static size_t part_bytes(const lstsq_problem *s) {
  return divide_up(lstsq_part_words(s->n + s->k, s->n + s->k) * 8, 256) * 256;
}

static lstsq_part part_of(const solver *job, int64_t part) {
  int width = (int)(job->problem.n + job->problem.k);
  return (lstsq_part){(double *)(job->parts + part * part_bytes(&job->problem)), width, width};
}

/* A narrow system's rows go to its parts in turn. How many parts there are depends on its size
 * alone, so the bits do not depend on the threads or on a producer. */
static void absorb_into_part(void *data, int member, int64_t task) {
  (void)member;
  const row_block *block = data;
  int64_t parts = block->fit->parts, part = (block->first / LSTSQ_TURN_ROWS + task) % parts;
  for (int64_t row = task * LSTSQ_TURN_ROWS; row < block->count; row += parts * LSTSQ_TURN_ROWS) {
    triangle_rows rows = {
        .a = lstsq_from(block->a, 0, row),
        .b = lstsq_from(block->b, 0, row),
        .n = (int)block->job->problem.n,
        .count = lesser(LSTSQ_TURN_ROWS, block->count - row),
        .next = row + parts * LSTSQ_TURN_ROWS < block->count ? parts * LSTSQ_TURN_ROWS : 0};
    block->fit->cpu->loops.absorb_rows(part_of(block->job, part), &rows);
  }
}

static int64_t count_tasks(const row_block *block) {
  return lesser(block->fit->parts, divide_up(block->count, LSTSQ_TURN_ROWS));
}

static void clear_parts(const fitting *fit, const solver *job) {
  memset(job->parts, 0, fit->parts * part_bytes(&job->problem));
}

static void merge_parts(const fitting *fit, const solver *job) {
  for (int64_t i = 1; i < fit->parts; i++) {
    lstsq_part part = part_of(job, i);
    triangle_rows rows = {.a = {.data = part.rows, .row_stride = part.pitch, .column_stride = 1},
                          .n = part.width,
                          .count = part.width,
                          .peaks = lstsq_part_peaks(part)};
    fit->cpu->loops.absorb_rows(part_of(job, 0), &rows);
  }
}

static neap_status reduce_in_parallel(const fitting *fit, const solver *job, const call *call,
                                      int64_t system) {
  int64_t m = fit->problem.m, block_rows = lstsq_block_rows(call, LSTSQ_TURN_ROWS);
  clear_parts(fit, job);
  for (row_block block = {.fit = fit, .job = job}; block.first < m; block.first += block.count) {
    block.count = lesser(block_rows, m - block.first);
    neap_status status = lstsq_fetch_rows(call, block.first, block.count, &block.a, &block.b);
    if (status) return status;
    block.a = lstsq_from(block.a, system, 0);
    block.b = lstsq_from(block.b, system, 0);
    thread_pool_run(fit->cpu->pool, absorb_into_part, &block, count_tasks(&block));
  }
  merge_parts(fit, job);
  return NEAP_OK;
}

static void reduce_alone(const fitting *fit, const solver *job, int64_t system) {
  const lstsq_problem *s = &fit->problem;
  row_block block = {fit, job, lstsq_from(s->a, system, 0), lstsq_from(s->b, system, 0), 0, s->m};
  clear_parts(fit, job);
  for (int64_t task = 0; task < count_tasks(&block); task++) absorb_into_part(&block, 0, task);
  merge_parts(fit, job);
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

static lapack_int solve_narrow(const solver *job) {
  const lstsq_problem *s = &job->problem;
  if (!lstsq_adopt(s, part_of(job, 0))) return solve_from_triangle(job);
  lapack_int info = decompose(job, &s->full, "N");
  return info || lstsq_substitute(s) ? info : solve_from_triangle(job);
}

static void conclude(solver *job, int64_t system, lapack_int info) {
  if (info) {
    job->info = info;
    return;
  }
  lstsq_deliver(&job->problem, system);
  uint64_t flaw = double_bits(*job->problem.flaw);
  if (flaw && (!job->flaw || flaw < job->flaw)) job->flaw = flaw;
}

/* ---- The call ---- */

/* Enough for the SVDs' least needs, as LAPACK documents them, and for blocks in every routine. */
static lapack_int work_length_for(const lstsq_problem *s) {
  int64_t for_svd = 4 * s->p * s->p + 10 * s->p + 2 * s->n;
  int64_t blocked = s->m > s->n ? greater(s->n, s->k) : s->p;
  int64_t block = lesser(s->p + 1, QR_BLOCK), square = (int64_t)(QR_BLOCK + 1) * QR_BLOCK;
  return (lapack_int)lesser(for_svd + 3 * blocked * block + square, INT_MAX);
}

/* Places a solver and its working memory in `room`, and returns their bytes. With no room, only
 * counts them. */
static size_t lay_out_solver(const fitting *fit, char *room) {
  solver job = {.blas = fit->cpu->blas, .problem = fit->problem};
  const lstsq_problem *s = &job.problem;
  lstsq_room rest = {.far = room};
  lstsq_take(&rest, divide_up(sizeof job, 8));
  job.work_length = work_length_for(s);
  job.reflectors = lstsq_take(&rest, s->p);
  job.work = lstsq_take(&rest, job.work_length);
  job.integer_work = lstsq_take(&rest, s->p * (int64_t)sizeof(lapack_int));
  job.parts = lstsq_take(&rest, fit->narrow ? fit->parts * (int64_t)part_bytes(s) / 8 : 0);
  size_t bytes = lstsq_lay_out(&job.problem, rest);
  if (room) *(solver *)room = job;
  return bytes;
}

static solver *solver_of(const fitting *fit, int member) {
  return (solver *)(fit->solvers + member * fit->solver_bytes);
}

static void fit_alone(void *data, int member, int64_t system) {
  solver *job = solver_of(data, member);
  reduce_alone(data, job, system);
  conclude(job, system, solve_narrow(job));
}

typedef struct finishing {
  const fitting *fit;
  int64_t system;
} finishing;

static void finish_by_lapack(void *data) {
  const fitting *fit = ((finishing *)data)->fit;
  int64_t system = ((finishing *)data)->system;
  solver *job = solver_of(fit, 0);
  if (fit->narrow) {
    conclude(job, system, solve_narrow(job));
    return;
  }
  job->problem.a = lstsq_from(fit->problem.a, system, 0);
  job->problem.b = lstsq_from(fit->problem.b, system, 0);
  lapack_int info = reduce_to_triangle(job);
  conclude(job, system, info ? info : solve_from_triangle(job));
}

static neap_status fit_in_parallel(const fitting *fit, const call *call, int64_t system) {
  neap_status status =
      fit->narrow ? reduce_in_parallel(fit, solver_of(fit, 0), call, system) : NEAP_OK;
  return status ? status : blas_run(fit->cpu, finish_by_lapack, &(finishing){fit, system});
}

static neap_status report(cpu *cpu, const call *call, const solver *job) {
  fault_record found = {.origin = lstsq_origin(call), .a = job->flaw, .kind = FAULT_NOT_FINITE};
  if (job->flaw) cpu_report_fault(cpu, found);
  if (!job->info) return NEAP_OK;
  return services_fail(cpu->backend.services, NEAP_ERROR_DEVICE, "lstsq: LAPACK failed (info %d)",
                       job->info);
}

static fitting plan_fitting(cpu *cpu, const call *call) {
  fitting fit = {.cpu = cpu, .problem = lstsq_problem_of(call)};
  lstsq_problem *s = &fit.problem;
  int64_t width = s->n + s->k;
  fit.narrow = lstsq_is_narrow(s->m, s->n, s->k);
  if (fit.narrow) {
    s->height = s->pitch = width;
    int64_t part_rows = greater(LSTSQ_PART_ELEMENTS / width, LSTSQ_TURN_ROWS);
    fit.parts = greater(1, lesser(s->m / part_rows, LSTSQ_MOST_PARTS));
  } else {
    int64_t batch_rows =
        greater(LSTSQ_CPU_BATCH_ELEMENTS / greater(1, width), LSTSQ_LEAST_BATCH_ROWS);
    s->pitch = lesser(s->m, greater(batch_rows, 16 * s->n));
  }
  fit.solver_bytes = lay_out_solver(&fit, NULL);
  return fit;
}

neap_status cpu_lstsq(cpu *cpu, const call *call) {
  const services *services = cpu->backend.services;
  neap_status status = blas_need(cpu);
  if (status) return status;
  fitting fit = plan_fitting(cpu, call);
  int64_t systems = fit.problem.systems;
  bool shared_out = fit.narrow && systems > fit.parts;
  int solvers = shared_out ? thread_pool_size(cpu->pool) : 1;
  scratch scratch;
  status = services_take_scratch(services, NEAP_CPU, solvers * fit.solver_bytes, &scratch);
  if (status) return status;
  fit.solvers = scratch.address;
  for (int i = 0; i < solvers; i++) lay_out_solver(&fit, (char *)solver_of(&fit, i));

  if (shared_out) status = blas_run_in_pool(cpu, fit_alone, &fit, systems);
  for (int64_t i = 0; i < systems && !shared_out && !status; i++)
    status = fit_in_parallel(&fit, call, i);
  for (int i = 0; i < solvers && !status; i++) status = report(cpu, call, solver_of(&fit, i));
  services_give_scratch(services, &scratch);
  return status;
}
