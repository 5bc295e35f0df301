/* Sobol' points, from cuRAND's direction numbers (Joe and Kuo, 2008).
 *
 * A coordinate of point i is the exclusive or of the directions that the bits of i's Gray code
 * pick. That is linear in i's bits, so it is one table's entry for the low bits of i, with
 * another's for the high bits. The host fills both, of about sqrt(points) rows each. What is left
 * fuses with the points' use, and gives the same bits on every device. */
#include "base/library.h"
#include "kernels/random/philox.h"
#include "record/map.h"
#include "record/store.h"
#include "record/view.h"
#include <inttypes.h>

#ifndef NEAP_CUDA_LIBDIR
#define NEAP_CUDA_LIBDIR NULL
#endif

enum { BITS = 64, MOST_DIMENSIONS = 20000 };

typedef struct directions {
  uint64_t of_bit[BITS];
} directions;

/* Declared here, so that a build without the CUDA toolkit can use the library too. */
enum { CURAND_DIRECTION_VECTORS_64_JOEKUO6 = 103 };
typedef int curand_get_directions(const directions **all, int set);

static const directions *curand_directions(operation *op) {
  static const char *const names[] = {"curandGetDirectionVectors64"};
  curand_get_directions *get = NULL;
  const directions *all = NULL;
  char reason[MESSAGE_SIZE];
  if (op->status) return NULL;
  if (library_open(op->context->message, "libcurand.so.10", NEAP_CUDA_LIBDIR, names, 1,
                   (void *)&get)) {
    memcpy(reason, op->context->message, sizeof reason);
    operation_adopt(op, context_fail(op->context, NEAP_ERROR_DEVICE,
                                     "sobol: needs NVIDIA's cuRAND library: %s", reason));
    return NULL;
  }
  int status = get(&all, CURAND_DIRECTION_VECTORS_64_JOEKUO6);
  if (status)
    operation_adopt(op, context_fail(op->context, NEAP_ERROR_DEVICE,
                                     "sobol: cuRAND failed with status %d", status));
  return status ? NULL : all;
}

/* The exclusive or of the directions that `bits` pick. */
static uint64_t combine(const directions *from, uint64_t bits) {
  uint64_t sum = 0;
  for (; bits; bits &= bits - 1) sum ^= from->of_bit[__builtin_ctzll(bits)];
  return sum;
}

static uint64_t coordinate(const directions *from, uint64_t index) {
  return combine(from, index ^ index >> 1);
}

/* Matoušek's linear scramble: each binary digit also flips a random set of the later ones. Only the
 * first `used` directions are changed. Returns the digital shift that goes with it. */
static uint64_t scramble_directions(directions *own, int used, neap_generator generator,
                                    int64_t dimension) {
  directions flips;
  for (uint32_t bit = 0; bit < BITS; bit++) {
    uint64_t digit = (uint64_t)1 << bit;
    flips.of_bit[bit] =
        digit | (philox_at(generator.seed, generator.draws, dimension, bit).low & (digit - 1));
  }
  for (int i = 0; i < used; i++) own->of_bit[i] = combine(&flips, own->of_bit[i]);
  return philox_at(generator.seed, generator.draws, dimension, BITS).low;
}

typedef struct sobol_tables {
  int split;       /* how many bits of an index are low */
  int64_t skipped; /* the high bits of the first index */
  neap_array low, high;
} sobol_tables;

static int bit_length(int64_t value) {
  return value ? BITS - __builtin_clzll((uint64_t)value) : 0;
}

static void fill_column(const neap_array *table, int64_t column, const directions *own,
                        int64_t first, int split, uint64_t shift) {
  uint64_t *entries = (uint64_t *)table->buffer->data + column;
  for (int64_t row = 0; row < table->shape[0]; row++)
    entries[row * table->shape[1]] = coordinate(own, (uint64_t)(first + row) << split) ^ shift;
}

/* For the indices from `first` to `last`. NULL `scrambler` leaves the points plain. */
static sobol_tables make_tables(operation *op, const directions *all, int64_t dimensions,
                                int64_t first, int64_t last, const neap_generator *scrambler) {
  sobol_tables made = {.split = bit_length(last - first) / 2};
  made.skipped = first >> made.split;
  int64_t low_rows = (int64_t)1 << made.split, high_rows = (last >> made.split) - made.skipped + 1;
  made.low = store_host_array(op, NEAP_UINT64, 2, (int64_t[]){low_rows, dimensions});
  made.high = store_host_array(op, NEAP_UINT64, 2, (int64_t[]){high_rows, dimensions});
  for (int64_t i = 0; i < dimensions && !op->status; i++) {
    directions own = all[i];
    uint64_t shift = scrambler ? scramble_directions(&own, bit_length(last), *scrambler, i) : 0;
    fill_column(&made.low, i, &own, 0, 0, 0);
    fill_column(&made.high, i, &own, made.skipped, made.split, shift);
  }
  return made;
}

/* A row of the host's `table` for each point. `rows` has the points' shape. */
static neap_array look_up(operation *op, const neap_array *table, const neap_array *rows) {
  neap_device device = rows->buffer->device;
  neap_array source = device == NEAP_CPU ? *table : store_copy_to(op, table, device);
  neap_array out = operation_array(op, NEAP_UINT64, rows->ndim, rows->shape, device);
  if (op->status) return out;
  record_indexing indexing = {0, false, 1, {{*rows, table->shape[0], table->shape[1]}}};
  source.ndim = rows->ndim;
  source.shape[0] = rows->shape[0];
  source.strides[0] = 0;
  array_update_size(&source);
  record_gather(op, &out, &source, &indexing);
  return out;
}

static void record_points(operation *op, const neap_array *out, const sobol_tables *tables,
                          int64_t first) {
  int64_t low_mask = ((int64_t)1 << tables->split) - 1;
  neap_array points = record_positions(op, 1, out->shape);
  if (out->ndim == 2) view_insert_axis(&points, 1, out->shape[1], 0);
  neap_array index = operation_array(op, NEAP_INT64, out->ndim, out->shape, out->buffer->device);
  record_map(op, &index, OP_ADD, NEAP_INT64,
             (neap_value[OP_MAX_ARITY]){value_array(&points), value_integer(first & low_mask)});
  neap_array low = MAP(op, OP_AND, value_array(&index), value_integer(low_mask));
  neap_array high = MAP(op, OP_RIGHT_SHIFT, value_array(&index), value_integer(tables->split));
  low = look_up(op, &tables->low, &low);
  high = look_up(op, &tables->high, &high);
  /* Dropping the digits that the type cannot hold keeps each point in its cell, and below 1. */
  int kept = dtype_table[out->dtype].digits;
  neap_array digits = MAP(op, OP_XOR, value_array(&low), value_array(&high));
  digits = MAP(op, OP_RIGHT_SHIFT, value_array(&digits), value_integer(BITS - kept));
  record_map(op, out, OP_MULTIPLY, out->dtype == NEAP_FLOAT64 ? NEAP_FLOAT64 : NEAP_FLOAT32,
             (neap_value[OP_MAX_ARITY]){value_array(&digits), value_real(ldexp(1, -kept))});
}

static void check_request(operation *op, const neap_array *out, int64_t offset) {
  if (out->ndim < 1 || out->ndim > 2)
    operation_refuse(op, "the shape must be {points} or {points, dimensions}, not %s",
                     SHAPE_TEXT(out));
  else if (out->ndim == 2 && out->shape[1] > MOST_DIMENSIONS)
    operation_refuse(op, "has at most %d dimensions, not %" PRId64, MOST_DIMENSIONS, out->shape[1]);
  else if (offset < 0 || offset > INT64_MAX - out->shape[0])
    operation_refuse(op, "the offset %" PRId64 " is out of range", offset);
  if (!dtype_is_float(out->dtype))
    operation_refuse(op, "gives floats, not %s", neap_dtype_name(out->dtype));
}

neap_status neap_sobol(neap_context *context, neap_generator *generator, const neap_spec *spec,
                       int64_t offset, bool scramble, neap_array **out) {
  operation op;
  operation_begin(&op, context, "sobol");
  neap_array points = operation_array_from_spec(&op, spec, NEAP_FLOAT64);
  check_request(&op, &points, offset);
  const directions *all = curand_directions(&op);
  if (all && points.size > 0) {
    int64_t count = points.shape[0];
    sobol_tables tables = make_tables(&op, all, points.size / count, offset, offset + count - 1,
                                      scramble ? generator : NULL);
    record_points(&op, &points, &tables, offset);
  }
  if (!op.status) generator->draws++;
  return operation_return(&op, &points, out);
}
