/* Absorbs rows into a triangle: see kernels/lstsq_narrow.h. A tile is copied into columns that stay
 * in the first cache. One sweep over them applies a reflection and takes the products for the next.
 * Products have STRIPE running sums on every instruction set, so all give the same bits. */
#include "cpu/loops/triangle.h"
#include "core/numeric.h"
#include "cpu/loops/loops.h"

#if defined __AVX512F__
#define VECTOR_LENGTH 8
#elif defined __AVX2__
#define VECTOR_LENGTH 4
#else
#define VECTOR_LENGTH 2
#endif
#define STRIPE 8
#define STRIPE_VECTORS (STRIPE / VECTOR_LENGTH)
/* Columns that share a sweep, so that their sums hide each other's latency. */
#define SWEPT 3
#define TILE_ELEMENTS 3072
#define MOST_TILE_ROWS 256
#define LEAST_TILE_ROWS 64

typedef double vector __attribute__((vector_size(VECTOR_LENGTH * sizeof(double)), may_alias));

typedef struct tile {
  int rows, pitch; /* multiples of STRIPE */
  double products[LSTSQ_NARROW], multiples[LSTSQ_NARROW];
  _Alignas(CACHE_LINE) double values[LSTSQ_NARROW * (LEAST_TILE_ROWS + STRIPE)];
} tile;

static double *column_of(tile *x, int column) {
  return x->values + (ptrdiff_t)column * x->pitch;
}

/* ---- Loading a tile ---- */

/* Compilers turn a stripe of strided reads into whole vectors. */
#define DEFINE_LOAD(name, T)                                                                       \
  static void name(double *restrict to, const T *from, int64_t stride, int count) {                \
    int i = 0;                                                                                     \
    if (stride == 1)                                                                               \
      for (; i < count; i++) to[i] = from[i];                                                      \
    for (; i + STRIPE <= count; i += STRIPE)                                                       \
      for (int lane = 0; lane < STRIPE; lane++) to[i + lane] = from[(i + lane) * stride];          \
    for (; i < count; i++) to[i] = from[i * stride];                                               \
  }
DEFINE_LOAD(load_floats, float)
DEFINE_LOAD(load_doubles, double)

static void load_column(double *to, lstsq_input from, int column, int count) {
  int64_t at = column * from.column_stride;
  if (from.single)
    load_floats(to, (const float *)from.data + at, from.row_stride, count);
  else
    load_doubles(to, (const double *)from.data + at, from.row_stride, count);
}

/* The high half of the largest magnitude, which is 0 only if all are. */
static uint64_t column_peak(const double *column, int count) {
  int32_t high = 0, low = 0;
  for (int i = 0; i < count; i++) {
    uint64_t bits = lstsq_magnitude_bits(column[i]);
    high = (int32_t)(bits >> 32) > high ? (int32_t)(bits >> 32) : high;
    low |= (int32_t)bits;
  }
  return (uint64_t)greater(high, low != 0) << 32;
}

/* Raises the part's peak to the column's, and brings both to the same scale. */
static void scale_column(tile *x, lstsq_part part, int column, const uint64_t *given) {
  double *values = column_of(x, column);
  uint64_t *peak = &lstsq_part_peaks(part)[column];
  uint64_t seen = given ? given[column] : column_peak(values, x->rows);
  int old = lstsq_peak_exponent(*peak);
  if (seen > *peak) *peak = seen;
  int exponent = lstsq_peak_exponent(*peak);
  if (old != exponent)
    for (int i = 0; i <= column; i++)
      part.rows[i * part.pitch + column] *= lstsq_power(old - exponent);
  double scale = lstsq_power((given ? lstsq_peak_exponent(seen) : 0) - exponent);
  for (int i = 0; i < x->rows; i++) values[i] *= scale;
}

static void load_tile(tile *x, lstsq_part part, const triangle_rows *rows, int64_t first,
                      int count) {
  lstsq_input a = lstsq_from(rows->a, 0, first), b = lstsq_from(rows->b, 0, first);
  x->rows = (int)divide_up(count, STRIPE) * STRIPE;
  x->pitch = x->rows + STRIPE; /* so that columns do not share their places in the cache */
  for (int c = 0; c < part.width; c++) {
    load_column(column_of(x, c), c < rows->n ? a : b, c < rows->n ? c : c - rows->n, count);
    for (int i = count; i < x->rows; i++) column_of(x, c)[i] = 0;
  }
  for (int c = 0; c < part.width; c++) scale_column(x, part, c, rows->peaks);
}

/* ---- Fetching the next while this one is absorbed ---- */

typedef struct fetcher {
  const char *at;
  int64_t lines; /* left */
} fetcher;

/* Only rows that lie together: the processor follows columns by itself. */
static fetcher start_fetching(lstsq_input x, int columns, int64_t first, int64_t count) {
  if (count <= 0 || x.row_stride <= 0 || x.row_stride > 2 * (int64_t)columns) return (fetcher){0};
  int64_t bytes = count * x.row_stride * (x.single ? 4 : 8);
  return (fetcher){lstsq_from(x, 0, first).data, bytes / CACHE_LINE};
}

static void fetch_some(fetcher *ahead, int lines) {
  for (; lines > 0 && ahead->lines > 0; lines--, ahead->lines--, ahead->at += CACHE_LINE)
    __builtin_prefetch(ahead->at, 0, 2);
}

/* ---- Absorbing it ---- */

static inline double stripe_total(const vector *sums) {
  double s[STRIPE];
  memcpy(s, sums, sizeof s);
  return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

/* Takes the multiples of column `next - 1` from `count` columns, and then their products with column
 * `next`. That is the first of them, or has been swept already. */
static inline __attribute__((always_inline)) void sweep(tile *x, int next, int first, int count) {
  const vector *cleared = (vector *)column_of(x, next > 0 ? next - 1 : 0);
  const vector *pivot = (vector *)column_of(x, next);
  vector *columns = (vector *)column_of(x, first), sums[SWEPT][STRIPE_VECTORS] = {0};
  const ptrdiff_t pitch = x->pitch / VECTOR_LENGTH, length = x->rows / VECTOR_LENGTH;
  double multiples[SWEPT];
  for (int c = 0; c < count; c++) multiples[c] = x->multiples[first + c];
  for (ptrdiff_t i = 0; i < length; i += STRIPE_VECTORS)
    for (int v = 0; v < STRIPE_VECTORS; v++) {
      vector taken = cleared[i + v], values[SWEPT];
      for (int c = 0; c < count; c++) values[c] = columns[c * pitch + i + v] - multiples[c] * taken;
      vector by = first == next ? values[0] : pivot[i + v];
      for (int c = 0; c < count; c++) {
        columns[c * pitch + i + v] = values[c];
        sums[c][v] += by * values[c];
      }
    }
  for (int c = 0; c < count; c++) x->products[first + c] = stripe_total(sums[c]);
}

static void sweep_from(tile *x, int next, int width, fetcher *ahead, int lines) {
  int first = next + (width - next - 1) % SWEPT + 1;
  switch (first - next) {
  case 1: sweep(x, next, next, 1); break;
  case 2: sweep(x, next, next, 2); break;
  default: sweep(x, next, next, SWEPT); break;
  }
  fetch_some(ahead, lines);
  for (; first < width; first += SWEPT) {
    sweep(x, next, first, SWEPT);
    fetch_some(ahead, lines);
  }
}

static void reflect(tile *x, lstsq_part part, int column) {
  double *row = part.rows + (ptrdiff_t)column * part.pitch, square = x->products[column];
  if (!(square >= LSTSQ_NEGLIGIBLE)) {
    memset(x->multiples, 0, part.width * sizeof *x->multiples);
    return;
  }
  lstsq_reflection reflection = lstsq_reflection_for(row[column], square);
  for (int c = column; c < part.width; c++)
    x->multiples[c] = lstsq_reflect(reflection, &row[c], x->products[c]);
}

static void absorb_tile(tile *x, lstsq_part part, fetcher ahead) {
  int sweeps = part.width * (part.width + SWEPT) / (2 * SWEPT);
  int lines = (int)divide_up(ahead.lines, sweeps);
  memset(x->multiples, 0, part.width * sizeof *x->multiples);
  for (int column = 0; column < part.width; column++) {
    sweep_from(x, column, part.width, &ahead, lines);
    reflect(x, part, column);
  }
}

static void absorb_rows(lstsq_part part, const triangle_rows *rows) {
  int tile_rows = MOST_TILE_ROWS;
  while (tile_rows > LEAST_TILE_ROWS && tile_rows * part.width > TILE_ELEMENTS) tile_rows /= 2;
  tile x;
  for (int64_t first = 0; first < rows->count; first += tile_rows) {
    load_tile(&x, part, rows, first, (int)lesser(tile_rows, rows->count - first));
    int64_t next = first + tile_rows < rows->count ? first + tile_rows : rows->next;
    fetcher sides = start_fetching(rows->b, part.width - rows->n, next, next ? tile_rows : 0);
    fetch_some(&sides, tile_rows / STRIPE);
    absorb_tile(&x, part, start_fetching(rows->a, rows->n, next, next ? tile_rows : 0));
  }
}

void ISA_NAME(loops_add_triangle)(cpu_loops *loops) {
  loops->absorb_rows = absorb_rows;
}
