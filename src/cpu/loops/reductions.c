/* The loops for each row of kernels/reductions.def, and each type that it takes.
 *
 * A block is folded in LANES running results and then a fixed tree. The order is written out, so
 * the compiler can vectorise it, and every instruction set gives the same bits. */
#include "cpu/loops/loops.h"
#include "kernels/scalar.h"

/* NOLINTBEGIN(bugprone-macro-parentheses,misc-redundant-expression) */
#define DEFINE_FOLD_LOOPS(name, T, Total, COMBINE, identity)                                       \
  static Total name##_of_block(const T *values, int count) {                                       \
    Total lanes[LANES];                                                                            \
    _Pragma("GCC unroll 32") for (int k = 0; k < LANES; k++) lanes[k] = identity;                  \
    for (; count >= LANES; count -= LANES, values += LANES)                                        \
      for (int k = 0; k < LANES; k++) lanes[k] = COMBINE(lanes[k], (Total)values[k]);              \
    for (int k = 0; k < count; k++) lanes[k] = COMBINE(lanes[k], (Total)values[k]);                \
    _Pragma("GCC unroll 8") for (int half = LANES / 2; half; half /= 2) for (int k = 0; k < half;  \
                                                                             k++) lanes[k] =       \
        COMBINE(lanes[k], lanes[k + half]);                                                        \
    return lanes[0];                                                                               \
  }                                                                                                \
  static void name##_start(totals totals, int count) {                                             \
    for (int k = 0; k < count; k++) ((Total *)totals.values)[k] = identity;                        \
  }                                                                                                \
  static void name##_fold(totals totals, const void *values, const int64_t *unused, int count) {   \
    (void)unused;                                                                                  \
    Total *total = totals.values, block = name##_of_block(values, count);                          \
    *total = COMBINE(*total, block);                                                               \
  }                                                                                                \
  static void name##_accumulate(totals totals, const void *values, const int64_t *unused,          \
                                int count) {                                                       \
    (void)unused;                                                                                  \
    Total *running = totals.values;                                                                \
    INDEPENDENT for (int k = 0; k < count; k++) running[k] =                                       \
        COMBINE(running[k], (Total)((const T *)values)[k]);                                        \
  }

#define DEFINE_FOLD(type, T, Total, lowest, highest, id, identity, COMBINE)                        \
  SHARED Total id##_##type##_identity(void) {                                                      \
    __attribute__((unused)) const Total LOWEST = lowest, HIGHEST = highest;                        \
    return identity;                                                                               \
  }                                                                                                \
  DEFINE_FOLD_LOOPS(id##_##type, T, Total, COMBINE, id##_##type##_identity())

#define INSTALL(type, T, Total, lowest, highest, id, ...)                                          \
  loops->reduce[REDUCER_##id][NEAP_##type] =                                                       \
      (reduce_loops){id##_##type##_start, id##_##type##_fold, id##_##type##_accumulate,            \
                     id##_##type##_accumulate, NULL};

/* What reducer_input_type gives for each rule: X(type, C type, total's, lowest, highest, ...) */
#define TYPES_REAL(X, id, start, integer, real)                                                    \
  X(FLOAT32, float, double, -INFINITY, INFINITY, id, start, real)                                  \
  X(FLOAT64, double, double, -INFINITY, INFINITY, id, start, real)
#define TYPES_TOTAL(X, id, start, integer, real)                                                   \
  X(INT64, uint64_t, uint64_t, 0, UINT64_MAX, id, start, integer)                                  \
  TYPES_REAL(X, id, start, integer, real)
#define TYPES_ELEMENT(X, id, start, integer, real)                                                 \
  X(UINT8, uint8_t, uint8_t, 0, UINT8_MAX, id, start, integer)                                     \
  X(INT32, int32_t, int32_t, INT32_MIN, INT32_MAX, id, start, integer)                             \
  X(INT64, int64_t, int64_t, INT64_MIN, INT64_MAX, id, start, integer)                             \
  X(UINT64, uint64_t, uint64_t, 0, UINT64_MAX, id, start, integer)                                 \
  X(FLOAT32, float, float, -INFINITY, INFINITY, id, start, real)                                   \
  X(FLOAT64, double, double, -INFINITY, INFINITY, id, start, real)

#pragma GCC diagnostic ignored "-Wtype-limits"
#define DEFINE_INSTALL(id, rule)                                                                   \
  static void install_##id(cpu_loops *loops) {                                                     \
    TYPES_##rule(INSTALL, id, , , )                                                                \
  }
#define COMBINER(id, rule, identity, integer, real)                                                \
  TYPES_##rule(DEFINE_FOLD, id, identity, integer, real) DEFINE_INSTALL(id, rule)
#include "kernels/reductions.def"

/* ---- Searches: a total is a value and its position ---- */

#define TIES(a, b) (((a) == (b)) | (((a) != (a)) & ((b) != (b))))
#define BEATS(a, ORDER, b) (((a)ORDER(b)) | (((a) != (a)) & ((b) == (b))))

/* NaN beats any number, and of equals the lowest position wins, so the order makes no difference.
 */
#define DEFINE_SEARCH_LOOPS(name, plain, T, ORDER)                                                 \
  static void name##_start(totals totals, int count) {                                             \
    plain##_start(totals, count);                                                                  \
    for (int k = 0; k < count; k++) totals.positions[k] = INT64_MAX;                               \
  }                                                                                                \
  static void name##_fold(totals totals, const void *values, const int64_t *at, int count) {       \
    T *best = totals.values, found = plain##_of_block(values, count);                              \
    if (BEATS(*best, ORDER, found)) return;                                                        \
    int64_t first = TIES(*best, found) ? *totals.positions : INT64_MAX;                            \
    for (int k = 0; k < count; k++) {                                                              \
      int64_t position = TIES(((const T *)values)[k], found) ? at[k] : INT64_MAX;                  \
      first = position < first ? position : first;                                                 \
    }                                                                                              \
    *best = found;                                                                                 \
    *totals.positions = first;                                                                     \
  }                                                                                                \
  static void name##_accumulate(totals totals, const void *values, const int64_t *at, int count) { \
    T *best = totals.values;                                                                       \
    INDEPENDENT for (int k = 0; k < count; k++) {                                                  \
      T value = ((const T *)values)[k], held = best[k];                                            \
      int64_t position = at[k], held_at = totals.positions[k];                                     \
      bool wins = BEATS(value, ORDER, held) | (TIES(value, held) & (position < held_at));          \
      best[k] = wins ? value : held;                                                               \
      totals.positions[k] = wins ? position : held_at;                                             \
    }                                                                                              \
  }

#define DEFINE_SEARCH(type, T, Total, lowest, highest, id, fold, ORDER)                            \
  DEFINE_SEARCH_LOOPS(id##_##type, fold##_##type, T, ORDER)

TYPES_ELEMENT(DEFINE_SEARCH, ARGMIN, MIN, <, <)
TYPES_ELEMENT(DEFINE_SEARCH, ARGMAX, MAX, >, >)
DEFINE_INSTALL(ARGMIN, ELEMENT)
DEFINE_INSTALL(ARGMAX, ELEMENT)
/* NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression) */

/* ---- Norms: a total is a `squares` ---- */

static inline squares squares_at(const void *sums, const int64_t *scales, int k) {
  return (squares){((const double *)sums)[k], double_from_bits(scales[k])};
}

static inline void put_squares(totals totals, int k, squares total) {
  ((double *)totals.values)[k] = total.sum;
  totals.positions[k] = (int64_t)double_bits(total.scale);
}

static void norm_start(totals totals, int count) {
  for (int k = 0; k < count; k++) put_squares(totals, k, (squares){0, SQUARES_FIRST_SCALE});
}

SHARED double scaled_term(double value, double scale, bool squared) {
  return squared ? (value * scale) * (value * scale) : value * scale;
}

SHARED double scaled_sum(const double *values, int count, double scale, bool squared) {
  double lanes[LANES];
  _Pragma("GCC unroll 32") for (int k = 0; k < LANES; k++) lanes[k] = 0;
  for (; count >= LANES; count -= LANES, values += LANES)
    for (int k = 0; k < LANES; k++) lanes[k] += scaled_term(values[k], scale, squared);
  for (int k = 0; k < count; k++) lanes[k] += scaled_term(values[k], scale, squared);
  _Pragma("GCC unroll 8") for (int half = LANES / 2; half; half /= 2) for (int k = 0; k < half; k++)
      lanes[k] += lanes[k + half];
  return lanes[0];
}

/* The plain sum of a block tells whether it needs another try. */
static void norm_fold(totals totals, const void *values, const int64_t *unused, int count) {
  (void)unused;
  squares block = {scaled_sum(values, count, 1, true), 1};
  block.scale = squares_scale_for(block.sum, SQUARES_BOUND * SQUARES_BOUND);
  if (block.scale != 1) block.sum = scaled_sum(values, count, block.scale, true);
  put_squares(totals, 0, squares_merge(squares_at(totals.values, totals.positions, 0), block));
}

SHARED void add_squares(totals totals, int first, const double *values, int count) {
  double *sums = (double *)totals.values + first, scaled[LANES];
  int64_t *scales = totals.positions + first, outgrown = 0;
  for (int k = 0; k < count; k++) {
    scaled[k] = values[k] * double_from_bits(scales[k]);
    outgrown |= fabs(scaled[k]) > SQUARES_BOUND;
  }
  if (outgrown) {
    INDEPENDENT for (int k = 0; k < count; k++) {
      squares total = squares_rescale(squares_at(sums, scales, k),
                                      squares_scale_for(fabs(values[k]), SQUARES_BOUND));
      put_squares(totals, first + k, total);
      scaled[k] = values[k] * total.scale;
    }
  }
  for (int k = 0; k < count; k++) sums[k] += scaled[k] * scaled[k];
}

static void norm_accumulate(totals totals, const void *values, const int64_t *unused, int count) {
  (void)unused;
  int first = 0;
  for (; first + LANES <= count; first += LANES)
    add_squares(totals, first, (const double *)values + first, LANES);
  add_squares(totals, first, (const double *)values + first, count & (LANES - 1));
}

static void norm_finish(totals totals, double terms, int count) {
  (void)terms;
  double *sums = totals.values;
  INDEPENDENT for (int k = 0; k < count; k++) sums[k] =
      squares_root(squares_at(sums, totals.positions, k));
}

static void squares_finish(totals totals, double terms, int count) {
  double *sums = totals.values;
  INDEPENDENT for (int k = 0; k < count; k++) sums[k] =
      squares_pack(squares_at(sums, totals.positions, k), terms);
}

static void norm_merge(totals totals, const void *sums, const int64_t *scales, int count) {
  for (int k = 0; k < count; k++)
    put_squares(
        totals, k,
        squares_merge(squares_at(totals.values, totals.positions, k), squares_at(sums, scales, k)));
}

static void install_NORM(cpu_loops *loops) {
  loops->reduce[REDUCER_NORM][NEAP_FLOAT64] =
      (reduce_loops){norm_start, norm_fold, norm_accumulate, norm_merge, norm_finish};
}

static void install_SQUARES(cpu_loops *loops) {
  loops->reduce[REDUCER_SQUARES][NEAP_FLOAT64] =
      (reduce_loops){norm_start, norm_fold, norm_accumulate, norm_merge, squares_finish};
}

/* ---- Means: a total is a sum, and a scaled sum of what is huge ---- */

static void mean_start(totals totals, int count) {
  memset(totals.values, 0, count * sizeof(double));
  memset(totals.positions, 0, count * sizeof(double));
}

static inline void add_scaled(totals totals, int k, double scaled) {
  totals.positions[k] = (int64_t)double_bits(double_from_bits(totals.positions[k]) + scaled);
}

static void mean_fold(totals totals, const void *values, const int64_t *unused, int count) {
  (void)unused;
  double block = SUM_FLOAT64_of_block(values, count);
  if (fabs(block) <= MEAN_BOUND)
    *(double *)totals.values += block;
  else
    add_scaled(totals, 0, scaled_sum(values, count, MEAN_SCALE, false));
}

static void mean_accumulate(totals totals, const void *values, const int64_t *unused, int count) {
  (void)unused;
  const double *numbers = values;
  double *sums = totals.values;
  int64_t any_huge = 0;
  INDEPENDENT for (int k = 0; k < count; k++) {
    bool huge = fabs(numbers[k]) > MEAN_BOUND;
    sums[k] += huge ? 0 : numbers[k];
    any_huge |= huge;
  }
  for (int k = 0; any_huge && k < count; k++)
    if (fabs(numbers[k]) > MEAN_BOUND) add_scaled(totals, k, numbers[k] * MEAN_SCALE);
}

static void mean_merge(totals totals, const void *sums, const int64_t *scaled, int count) {
  SUM_FLOAT64_accumulate(totals, sums, NULL, count);
  for (int k = 0; k < count; k++) add_scaled(totals, k, double_from_bits(scaled[k]));
}

static void mean_finish(totals totals, double terms, int count) {
  double *sums = totals.values;
  INDEPENDENT for (int k = 0; k < count; k++) sums[k] =
      mean_of(sums[k], double_from_bits(totals.positions[k]), terms);
}

static void install_MEAN(cpu_loops *loops) {
  loops->reduce[REDUCER_MEAN][NEAP_FLOAT32] =
      (reduce_loops){mean_start, SUM_FLOAT32_fold, SUM_FLOAT32_accumulate, mean_merge, mean_finish};
  loops->reduce[REDUCER_MEAN][NEAP_FLOAT64] =
      (reduce_loops){mean_start, mean_fold, mean_accumulate, mean_merge, mean_finish};
}

void ISA_NAME(loops_add_reductions)(cpu_loops *loops) {
#define REDUCER(id, ...) install_##id(loops);
#include "kernels/reductions.def"
  for (int reducer = 0; reducer < REDUCER_COUNT; reducer++) /* a mask is bytes */
    loops->reduce[reducer][NEAP_BOOL] = loops->reduce[reducer][NEAP_UINT8];
}
