/* Least squares: checks the system and records it. kernels/lstsq.h tells how it is solved. */
#include "core/lstsq.h"
#include "core/map.h"
#include "core/numeric.h"
#include "core/view.h"
#include <limits.h>

/* LAPACK counts an SVD's working memory, four times the square of this, in 32 bits. */
#define MOST_RANK 20000

enum { SOLUTION, RESIDUALS, RANK, SINGULAR_VALUES, FLAW, MATRIX, SIDES, RCOND, OPERAND_COUNT };

static lstsq_input input_of(const call_operand *x) {
  return (lstsq_input){x->data, x->strides[0], x->strides[1], x->dtype == NEAP_FLOAT32};
}

lstsq_problem lstsq_problem_of(const call *call) {
  const call_operand *operands = call->operands;
  return (lstsq_problem){.a = input_of(&operands[MATRIX]),
                         .b = input_of(&operands[SIDES]),
                         .m = operands[MATRIX].shape[0],
                         .n = operands[MATRIX].shape[1],
                         .k = operands[SIDES].shape[1],
                         .p = operands[SINGULAR_VALUES].shape[0],
                         .rcond = double_from_bits(operands[RCOND].bits),
                         .solution = (double *)operands[SOLUTION].data,
                         .residuals = (double *)operands[RESIDUALS].data,
                         .singular_values = (double *)operands[SINGULAR_VALUES].data,
                         .rank = (int64_t *)operands[RANK].data,
                         .flaw = (double *)operands[FLAW].data};
}

/* Takes `count` words of 8 bytes. */
static void *take(char *room, size_t *used, int64_t count) {
  void *start = room ? room + *used : NULL;
  *used += divide_up(count * 8, 256) * 256;
  return start;
}

size_t lstsq_lay_out(lstsq_problem *problem, char *room) {
  int64_t n = problem->n, k = problem->k, p = problem->p;
  size_t used = 0;
  problem->peaks = take(room, &used, n + k);
  problem->triangle = take(room, &used, problem->pitch * (n + k));
  problem->full.matrix = take(room, &used, p * n);
  problem->full.values = take(room, &used, p);
  problem->full.left = take(room, &used, p * p);
  problem->full.right = take(room, &used, p * n);
  problem->values_only.matrix = take(room, &used, p * n);
  problem->values_only.values = take(room, &used, p);
  problem->lengths = take(room, &used, n);
  problem->sides = take(room, &used, p * k);
  problem->projections = take(room, &used, p * k);
  problem->rotations = take(room, &used, p <= LSTSQ_JACOBI_ROWS ? p * p : 0);
  problem->factors = take(room, &used, p);
  problem->scores = take(room, &used, n);
  problem->pivots = take(room, &used, p);
  problem->choices = take(room, &used, divide_up(sizeof(lstsq_choices), 8));
  return used;
}

static bool check_system(operation *op, const neap_array *a, const neap_array *b) {
  map_check_devices(op, a->buffer->device, b->buffer->device);
  if (a->ndim != 2)
    return operation_refuse(op, "A must be a matrix, but has shape %s", SHAPE_TEXT(a));
  if (b->ndim != 1 && b->ndim != 2)
    return operation_refuse(op, "b must be a vector or a matrix, but has shape %s", SHAPE_TEXT(b));
  if (a->shape[0] != b->shape[0])
    return operation_refuse(op, "A has shape %s and b has shape %s: their rows differ in number",
                            SHAPE_TEXT(a), SHAPE_TEXT(b));
  int64_t p = lesser(a->shape[0], a->shape[1]), k = b->ndim == 2 ? b->shape[1] : 1;
  if (p > MOST_RANK || greater(a->shape[1], k) > INT_MAX / 2 / greater(p, 1))
    return operation_refuse(op, "shapes %s and %s are too large for LAPACK's 32-bit sizes",
                            SHAPE_TEXT(a), SHAPE_TEXT(b));
  return !op->status;
}

/* As in NumPy, LAPACK's precision stands in for a value that is not between 0 and 1. */
static double rcond_of(operation *op, const double *rcond) {
  if (!rcond) return -1;
  if (isnan(*rcond)) operation_refuse(op, "rcond is nan, but must be a number");
  return *rcond > 0 && *rcond < 1 ? *rcond : 0x1p-53;
}

static neap_array as_input(operation *op, const neap_array *x) {
  neap_array input = x->dtype >= NEAP_FLOAT32 ? *x : map_copy(op, x, NEAP_FLOAT64);
  if (input.ndim == 1) view_insert_axis(&input, 1, 1, 0);
  return input;
}

/* Fills `arrays` with the call's operands. */
static void record_lstsq(operation *op, const neap_array *a, const neap_array *b, double rcond,
                         neap_array *arrays) {
  neap_device device = a->buffer->device;
  int64_t k = b->ndim == 2 ? b->shape[1] : 1, p = lesser(a->shape[0], a->shape[1]);
  arrays[MATRIX] = as_input(op, a);
  arrays[SIDES] = as_input(op, b);
  arrays[SOLUTION] =
      operation_array(op, NEAP_FLOAT64, b->ndim, (int64_t[]){a->shape[1], k}, device);
  arrays[RESIDUALS] = operation_array(op, NEAP_FLOAT64, b->ndim - 1, &k, device);
  arrays[RANK] = operation_array(op, NEAP_INT64, 0, &p, device);
  arrays[SINGULAR_VALUES] = operation_array(op, NEAP_FLOAT64, 1, &p, device);
  arrays[FLAW] = operation_array(op, NEAP_FLOAT64, 0, &p, device);

  record_argument arguments[OPERAND_COUNT] = {[RCOND] = {OPERAND_SCALAR, NULL, double_bits(rcond)}};
  for (int i = 0; i < RCOND; i++)
    arguments[i] = (record_argument){i < MATRIX ? OPERAND_RESULT : OPERAND_READ, &arrays[i], 0};
  record_call(op, CALL_LSTSQ, device, OPERAND_COUNT, arguments);
  record_check(op, FAULT_NOT_FINITE, &arrays[FLAW], value_real(0));
}

neap_status neap_lstsq(const neap_array *a, const neap_array *b, const double *rcond,
                       neap_fit *out) {
  operation op;
  operation_begin(&op, a->context, "lstsq");
  if (!operation_use(&op, a) || !operation_use(&op, b) || !check_system(&op, a, b))
    return operation_end(&op);
  neap_array arrays[OPERAND_COUNT];
  record_lstsq(&op, a, b, rcond_of(&op, rcond), arrays);
  if (a->dtype == NEAP_FLOAT32 && b->dtype == NEAP_FLOAT32)
    for (int i = 0; i < FLAW; i++)
      if (i != RANK) arrays[i] = map_copy(&op, &arrays[i], NEAP_FLOAT32);

  neap_array *results[FLAW];
  neap_status status = operation_return_all(&op, FLAW, arrays, results);
  if (!status)
    *out =
        (neap_fit){results[SOLUTION], results[RESIDUALS], results[RANK], results[SINGULAR_VALUES]};
  return status;
}
