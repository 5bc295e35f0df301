/* CALL_MATMUL, by OpenBLAS. */
#include "device/matmul.h"
#include "cpu/blas.h"
#include "cpu/call.h"

static enum CBLAS_TRANSPOSE orientation(const matmul_matrix *x) {
  return x->transposed ? CblasTrans : CblasNoTrans;
}

static void *item(const matmul_plan *plan, const matmul_matrix *x, int64_t i) {
  return x->data + i * x->step * (plan->single ? 4 : 8);
}

static void multiply_vector(const cpu_blas *blas, const matmul_plan *plan, int64_t i) {
  const matmul_matrix *left = &plan->left;
  int height = left->transposed ? plan->depth : plan->rows;
  int width = left->transposed ? plan->rows : plan->depth;
  const void *a = item(plan, left, i), *x = item(plan, &plan->right, i);
  void *y = item(plan, &plan->product, i);
  if (plan->single)
    blas->cblas_sgemv(CblasColMajor, orientation(left), height, width, 1, a, left->pitch, x,
                      plan->increment, 0, y, 1);
  else
    blas->cblas_dgemv(CblasColMajor, orientation(left), height, width, 1, a, left->pitch, x,
                      plan->increment, 0, y, 1);
}

static void multiply_matrix(const cpu_blas *blas, const matmul_plan *plan, int64_t i) {
  const matmul_matrix *left = &plan->left, *right = &plan->right;
  const void *a = item(plan, left, i), *b = item(plan, right, i);
  void *c = item(plan, &plan->product, i);
  if (plan->single)
    blas->cblas_sgemm(CblasColMajor, orientation(left), orientation(right), plan->rows,
                      plan->columns, plan->depth, 1, a, left->pitch, b, right->pitch, 0, c,
                      plan->rows);
  else
    blas->cblas_dgemm(CblasColMajor, orientation(left), orientation(right), plan->rows,
                      plan->columns, plan->depth, 1, a, left->pitch, b, right->pitch, 0, c,
                      plan->rows);
}

typedef struct job {
  const cpu_blas *blas;
  matmul_plan plan;
} job;

static void multiply_all(void *data) {
  const job *job = data;
  for (int64_t i = 0; i < job->plan.count; i++)
    (job->plan.columns == 1 ? multiply_vector : multiply_matrix)(job->blas, &job->plan, i);
}

neap_status cpu_matmul(cpu *cpu, const call *call) {
  neap_status status = blas_need(cpu);
  return status ? status : blas_run(cpu, multiply_all, &(job){cpu->blas, matmul_plan_of(call)});
}
