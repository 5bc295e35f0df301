/* The inner loops of the interpreter. Each works on one block of values. */
#ifndef NEAP_CPU_LOOPS_LOOPS_H
#define NEAP_CPU_LOOPS_LOOPS_H

#include "cpu/loops/draws.h"
#include "ir/reducers.h"

#define CACHE_LINE 64
#define LANES 32

/* An elementwise operation. An input whose bit in `moving` is clear is one value, given LANES times
 * over, so one loop serves for any mix of arrays and scalars. `out` may be one of the others. */
typedef void map_loop(void *out, const void *const *in, unsigned moving, int count);
typedef void cast_loop(void *out, const void *in, int count);
typedef void draw_loop(const draw_block *block);
/* Whether the fault holds for any pair of values. */
typedef bool check_loop(const void *a, const void *b, int count);

/* Running results of a reduction, one for each output in a block. */
typedef struct totals {
  void *values;       /* wide totals are double or uint64_t; the others have the input's type */
  int64_t *positions; /* for argmin and argmax; a mean or a norm keeps a double's bits here */
} totals;

typedef struct reduce_loops {
  void (*start)(totals totals, int count);
  /* Folds a whole block into totals[0]. */
  void (*fold)(totals totals, const void *values, const int64_t *positions, int count);
  /* Folds each value into its own total. */
  void (*accumulate)(totals totals, const void *values, const int64_t *positions, int count);
  /* The same for other totals, in place of values. */
  void (*merge)(totals totals, const void *values, const int64_t *positions, int count);
  /* Turns totals of so many `terms` into results. NULL where they are those already. */
  void (*finish)(totals totals, double terms, int count);
} reduce_loops;

/* Moves elements of one size; strides and offsets count elements. */
typedef struct move_loops {
  void (*fill)(void *out, const void *value, int count);
  void (*load)(void *out, const void *source, int64_t stride, int count);
  void (*store)(void *target, const void *values, int64_t stride, int count);
  void (*gather)(void *out, const void *source, int64_t stride, const int64_t *offsets, int count);
  void (*scatter)(void *target, const void *values, int64_t stride, const int64_t *offsets,
                  int count);
} move_loops;

struct correlation;
struct lstsq_part;
struct triangle_rows;
struct sparse_product;

/* Those of the next two loops. Integers are computed as unsigned, so that they wrap. */
#define TYPES_OF_PRODUCTS(X) X(FLOAT32, float) X(FLOAT64, double) X(INT64, uint64_t)

/* The rows of a product from `first` up to `end`; see kernels/linalg/sparse.h. */
typedef void sparse_loop(const struct sparse_product *of, int64_t first, int64_t end);

/* The same for the results of kernels/primitives/correlate.h. */
typedef void correlate_loop(const struct correlation *of, int64_t first, int64_t end);

typedef enum pair_op { PAIR_ADD, PAIR_SUBTRACT, PAIR_MULTIPLY, PAIR_SUBTRACT_FROM } pair_op;

typedef struct cpu_loops {
  map_loop *map[OP_COUNT][NEAP_DTYPE_COUNT];
  map_loop *pair[2][3][4]; /* [is double][first][second]: (a first b) second c */
  cast_loop *cast[NEAP_DTYPE_COUNT][NEAP_DTYPE_COUNT]; /* [from][to] */
  draw_loop *draw[SAMPLER_COUNT];
  check_loop *check[FAULT_COUNT];
  reduce_loops reduce[REDUCER_COUNT][NEAP_DTYPE_COUNT];
  move_loops move[9]; /* by size */
  void (*count_from)(int64_t *out, int64_t first, int64_t stride, int count);
  /* See cpu/loops/triangle.h. */
  void (*absorb_rows)(struct lstsq_part part, const struct triangle_rows *rows);
  sparse_loop *sparse[NEAP_DTYPE_COUNT][2]; /* [type][has 64-bit indices] */
  correlate_loop *correlate[NEAP_DTYPE_COUNT];
  /* Copies past the cache. Other threads see it only after stream_fence. */
  void (*stream)(void *target, const void *source, size_t bytes);
  void (*stream_fence)(void);
} cpu_loops;

/* Each file of loops fills its part of the table. */
#define DECLARE_LOOPS(isa)                                                                         \
  void ISA_EXPAND(loops_add_maps, isa)(cpu_loops * loops);                                         \
  void ISA_EXPAND(loops_add_pairs, isa)(cpu_loops * loops);                                        \
  void ISA_EXPAND(loops_add_casts, isa)(cpu_loops * loops);                                        \
  void ISA_EXPAND(loops_add_reductions, isa)(cpu_loops * loops);                                   \
  void ISA_EXPAND(loops_add_triangle, isa)(cpu_loops * loops);                                     \
  void ISA_EXPAND(loops_add_sparse, isa)(cpu_loops * loops);                                       \
  void ISA_EXPAND(loops_add_correlations, isa)(cpu_loops * loops);                                 \
  void ISA_EXPAND(loops_add_moves, isa)(cpu_loops * loops);
DECLARE_LOOPS(baseline)
DECLARE_LOOPS(avx2)
DECLARE_LOOPS(avx512)

/* Before a loop whose arrays are the same or apart, never shifted against each other. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#endif
