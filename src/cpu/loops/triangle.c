/* Absorbs rows into a triangle: see kernels/linalg/lstsq_narrow.h. A tile is copied into columns
 * that stay in the first cache. One sweep over them applies a reflection and takes the products for
 * the next. Products have STRIPE running sums on every instruction set, so all give the same bits.
 */
#include "cpu/loops/triangle.h"
#include "base/numeric.h"
#include "cpu/loops/loops.h"

#define TWO(at, i, stride) (at)[(i) * (stride)], (at)[((i) + 1) * (stride)]
#define FOUR(at, i, stride) TWO(at, i, stride), TWO(at, (i) + 2, stride)
#if defined __AVX512F__
#define VECTOR_LENGTH 8
#define GATHER(at, stride) ((vector){FOUR(at, 0, stride), FOUR(at, 4, stride)})
#elif defined __AVX2__
#define VECTOR_LENGTH 4
#define GATHER(at, stride) ((vector){FOUR(at, 0, stride)})
#else
#define VECTOR_LENGTH 2
#define GATHER(at, stride) ((vector){TWO(at, 0, stride)})
#endif
#define STRIPE 8
#define STRIPE_VECTORS (STRIPE / VECTOR_LENGTH)
/* Columns that share a sweep, so that their sums hide each other's latency. */
#define SWEPT 3
#define TILE_ELEMENTS 3072
#define MOST_TILE_ROWS 256
#define LEAST_TILE_ROWS 64

typedef double vector __attribute__((vector_size(VECTOR_LENGTH * sizeof(double)), may_alias));
typedef uint64_t vector_bits __attribute__((vector_size(sizeof(vector))));

typedef struct tile {
  int rows, pitch; /* multiples of STRIPE */
  double products[LSTSQ_NARROW], multiples[LSTSQ_NARROW];
  _Alignas(CACHE_LINE) double values[LSTSQ_NARROW * (LEAST_TILE_ROWS + STRIPE)];
} tile;

static double *column_of(tile *x, int column) {
  return x->values + (ptrdiff_t)column * x->pitch;
}

/* ---- Loading a tile ---- */

/* Copies a scaled column, and returns the OR of the results' bits. */
#define DEFINE_LOAD(name, T)                                                                       \
  static uint64_t name(double *to, const T *from, int64_t stride, int count, double scale) {       \
    vector_bits seen = {0};                                                                        \
    int i = 0;                                                                                     \
    for (; i + VECTOR_LENGTH <= count; i += VECTOR_LENGTH) {                                       \
      vector values = scale * GATHER(from + i * stride, stride);                                   \
      *(vector *)(to + i) = values;                                                                \
      seen |= (vector_bits)values;                                                                 \
    }                                                                                              \
    uint64_t bits = 0;                                                                             \
    for (; i < count; i++) bits |= double_bits(to[i] = scale * from[i * stride]);                  \
    for (int lane = 0; lane < VECTOR_LENGTH; lane++) bits |= seen[lane];                           \
    return bits;                                                                                   \
  }
DEFINE_LOAD(load_floats, float)
DEFINE_LOAD(load_doubles, double)

static uint64_t load_scaled(double *to, const lstsq_input *from, int column, int count,
                            double scale) {
  int64_t at = column * from->column_stride;
  return from->single
             ? load_floats(to, (const float *)from->data + at, from->row_stride, count, scale)
             : load_doubles(to, (const double *)from->data + at, from->row_stride, count, scale);
}

static uint64_t column_peak(const double *values, int count) {
  uint64_t peak = 0;
  for (int i = 0; i < count; i++)
    if (lstsq_magnitude_bits(values[i]) > peak) peak = lstsq_magnitude_bits(values[i]);
  return peak;
}

/* Returns the exponent that the column has from now on. */
static int raise_peak(lstsq_part part, int column, uint64_t seen) {
  uint64_t *peak = &lstsq_part_peaks(part)[column];
  int old = lstsq_peak_exponent(*peak), exponent = lstsq_peak_exponent(seen > *peak ? seen : *peak);
  if (*peak && old != exponent)
    for (int i = 0; i <= column; i++)
      part.rows[i * part.pitch + column] *= lstsq_power(old - exponent);
  if (seen > *peak) *peak = seen;
  return exponent;
}

/* Loads column `own` of an input as the part's `column`. Mostly the scale so far will do: then all
 * come out below 2, and so have the top bit of their exponent clear. */
static void load_column(double *to, const lstsq_input *from, int own, int count, lstsq_part part,
                        int column) {
  uint64_t peak = lstsq_part_peaks(part)[column];
  if (peak) {
    uint64_t bits = load_scaled(to, from, own, count, lstsq_power(-lstsq_peak_exponent(peak)));
    if (!(bits & double_bits(2))) return;
  }
  if (!lstsq_magnitude_bits(double_from_bits(load_scaled(to, from, own, count, 1)))) return;
  double scale = lstsq_power(-raise_peak(part, column, column_peak(to, count)));
  for (int i = 0; i < count; i++) to[i] *= scale;
}

static void load_tile(tile *x, lstsq_part part, const triangle_rows *rows, int64_t first,
                      int count) {
  lstsq_input a = lstsq_from(rows->a, 0, first), b = lstsq_from(rows->b, 0, first);
  x->rows = (int)divide_up(count, STRIPE) * STRIPE;
  x->pitch = x->rows + STRIPE; /* so that columns do not share their places in the cache */
  for (int c = 0; c < part.width; c++) {
    double *to = column_of(x, c);
    if (rows->peaks) {
      int change = lstsq_peak_exponent(rows->peaks[c]) - raise_peak(part, c, rows->peaks[c]);
      load_scaled(to, &a, c, count, lstsq_power(change));
    } else {
      load_column(to, c < rows->n ? &a : &b, c < rows->n ? c : c - rows->n, count, part, c);
    }
    for (int i = count; i < x->rows; i++) to[i] = 0;
  }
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

/* Adds the upper half to the lower until one sum is left. */
static inline double stripe_total(vector *sums) {
  for (int half = STRIPE_VECTORS / 2; half > 0; half /= 2)
    for (int v = 0; v < half; v++) sums[v] += sums[v + half];
  vector s = sums[0];
#if VECTOR_LENGTH == 8
  return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
#elif VECTOR_LENGTH == 4
  return (s[0] + s[2]) + (s[1] + s[3]);
#else
  return s[0] + s[1];
#endif
}

/* Takes the multiples of column `next - 1` from `count` columns, and then their products with
 * column `next`, which `leads` them or has been swept already. */
static inline __attribute__((always_inline)) void sweep(tile *x, int next, int first, int count,
                                                        bool leads) {
  const vector *cleared = (vector *)column_of(x, next > 0 ? next - 1 : 0);
  const vector *pivot = (vector *)column_of(x, next);
  vector *columns[SWEPT], sums[SWEPT][STRIPE_VECTORS] = {0};
  double multiples[SWEPT];
  for (int c = 0; c < count; c++) {
    columns[c] = (vector *)column_of(x, first + c);
    multiples[c] = x->multiples[first + c];
  }
  for (ptrdiff_t i = 0, end = x->rows / VECTOR_LENGTH; i < end; i += STRIPE_VECTORS)
    for (int v = 0; v < STRIPE_VECTORS; v++) {
      vector taken = cleared[i + v], values[SWEPT];
      for (int c = 0; c < count; c++) values[c] = columns[c][i + v] - multiples[c] * taken;
      vector by = leads ? values[0] : pivot[i + v];
      for (int c = 0; c < count; c++) {
        columns[c][i + v] = values[c];
        sums[c][v] += by * values[c];
      }
    }
  for (int c = 0; c < count; c++) x->products[first + c] = stripe_total(sums[c]);
}

static void sweep_from(tile *x, int next, int width, fetcher *ahead, int lines) {
  int first = next + (width - next - 1) % SWEPT + 1;
  switch (first - next) {
  case 1: sweep(x, next, next, 1, true); break;
  case 2: sweep(x, next, next, 2, true); break;
  default: sweep(x, next, next, SWEPT, true); break;
  }
  fetch_some(ahead, lines);
  for (; first < width; first += SWEPT) {
    sweep(x, next, first, SWEPT, false);
    fetch_some(ahead, lines);
  }
}

static void reflect(tile *x, lstsq_part part, int column) {
  double *row = part.rows + (ptrdiff_t)column * part.pitch;
  lstsq_reflection reflection = lstsq_reflection_for(row[column], x->products[column]);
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
