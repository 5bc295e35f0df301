/* Running sums and products along rows (inner = 1) or columns. Long lines are cut into pieces: one
 * kernel totals each piece, the next turns the totals into carries, and the last writes.
 *
 * The order of operations depends on the shape alone. At every level, what is carried into a part
 * is exactly the last result of the part before. So, despite rounding, sums of values that are not
 * negative never fall, and a zero repeats the sum before it, which a search among them relies on.
 *
 * The source that includes this defines `element`, `result`, SCAN_COLUMNS, and SCAN_TOTAL as one of
 * the kinds below. */
#include "kernels/primitives/scan.h"

template <class T> struct sum {
  T value;
  static DEVICE sum of(T a) {
    return {a};
  }
  static DEVICE sum nothing() {
    return {-(T)0}; /* unlike 0.0, it keeps -0.0 negative */
  }
  DEVICE sum then(sum next) const {
    return {value + next.value};
  }
  DEVICE T get() const {
    return value;
  }
};

template <class T> struct product {
  T value;
  static DEVICE product of(T a) {
    return {a};
  }
  static DEVICE product nothing() {
    return {1};
  }
  DEVICE product then(product next) const {
    return {value * next.value};
  }
  DEVICE T get() const {
    return value;
  }
};

/* The product of a part may overflow where no running product does, so the exponent goes apart. */
template <> struct product<double> {
  double fraction;
  int64_t exponent;
  static DEVICE product of(double a) {
    int exponent = 0;
    const double fraction = frexp(a, &exponent);
    return {fraction, exponent};
  }
  static DEVICE product nothing() {
    return {0.5, 1};
  }
  DEVICE product then(product next) const {
    const double both = fraction * next.fraction;
    const bool low = fabs(both) < 0.5;
    return {low ? 2 * both : both, exponent + next.exponent - low};
  }
  DEVICE double get() const {
    return ldexp(fraction, (int)max((int64_t)-4096, min(exponent, (int64_t)4096)));
  }
};

typedef SCAN_TOTAL total;
static_assert(sizeof(total) <= SCAN_TOTAL_BYTES, "room for the carries");
constexpr int RUN = SCAN_RUN_BYTES / sizeof(result);
constexpr int RESIDENT_BLOCKS = sizeof(total) == 8 && RUN <= 4 ? 8 : 4;

DEVICE total from_lane(total own, unsigned lane, unsigned lanes) {
  uint64_t words[sizeof own / 8];
  memcpy(words, &own, sizeof own);
  EACH(int(sizeof own / 8)) words[k] = __shfl_sync(ALL_LANES, words[k], lane, lanes);
  memcpy(&own, words, sizeof own);
  return own;
}

/* ---- Rows: up to a warp for each piece ---- */

/* What stands past a line's end reaches no result. */
DEVICE Pack<element, RUN> load_run(const element *values, int64_t left, bool aligned) {
  if (aligned && left >= RUN) return load_aligned<RUN>(values);
  Pack<element, RUN> run = {};
  EACH(RUN) if (k < left) run[k] = values[k];
  return run;
}

DEVICE void store_run(result *results, int64_t left, bool aligned, const Pack<result, RUN> &run) {
  if (aligned && left >= RUN) return store_aligned<RUN, false>(results, run);
  EACH(RUN) if (k < left) results[k] = run[k];
}

/* Sklansky's scan of the runs of `lanes` threads. */
DEVICE void scan_runs(const Pack<element, RUN> &run, unsigned lanes, total (&totals)[RUN]) {
  const unsigned lane = threadIdx.x & (lanes - 1);
  EACH(RUN) totals[k] = k ? totals[k ? k - 1 : 0].then(total::of(run[k])) : total::of(run[k]);
#pragma unroll
  for (unsigned half = 1; half < 32; half *= 2) {
    const total left = from_lane(totals[RUN - 1], (lane & ~half) | (half - 1), lanes);
    if (lane & half) EACH(RUN) totals[k] = left.then(totals[k]);
  }
}

template <bool WRITES> DEVICE void scan_row_piece(const scan_arguments &args) {
  if (is_skipped(args)) return;
  const unsigned lanes = 1U << args.lane_bits, lane = threadIdx.x & (lanes - 1);
  const int64_t unit = thread_number() >> args.lane_bits;
  const int64_t line = args.pieces == 1 ? unit : unit / args.pieces;
  const int64_t start = (unit - line * args.pieces) * args.piece_length + lane * RUN;
  const bool present = line < args.lines;
  const element *values = (const element *)args.values + (line * args.length + start);
  result *results = (result *)args.results + (line * args.length + start);
  const int64_t left = present ? args.length - start : 0;
  total *carry = present && args.pieces > 1 ? (total *)args.carries + unit : nullptr;
  const total before = WRITES && carry ? *carry : total::nothing();
  total so_far = total::nothing();

  for (int64_t done = 0; done < args.piece_length; done += SCAN_DEPTH * lanes * RUN) {
    Pack<element, RUN> runs[SCAN_DEPTH];
#pragma unroll
    for (int d = 0; d < SCAN_DEPTH; d++) {
      const int64_t at = done + d * lanes * RUN;
      runs[d] = load_run(values + at, left - at, args.aligned);
    }
#pragma unroll
    for (int d = 0; d < SCAN_DEPTH; d++) {
      const int64_t at = done + d * lanes * RUN;
      total totals[RUN];
      scan_runs(runs[d], lanes, totals);
      Pack<result, RUN> run;
      if (WRITES) EACH(RUN) run[k] = (result)before.then(so_far.then(totals[k])).get();
      if (WRITES) store_run(results + at, left - at, args.aligned, run);
      so_far = so_far.then(from_lane(totals[RUN - 1], lanes - 1, lanes));
    }
  }
  if (!WRITES && carry && lane == 0) *carry = so_far;
}

/* ---- Columns: a thread for each piece ---- */

template <bool WRITES> DEVICE void scan_column_piece(const scan_arguments &args) {
  constexpr int DEPTH = sizeof(result) == 8 ? 8 : 16;
  const int64_t unit = thread_number();
  if (unit >= args.lines * args.pieces || is_skipped(args)) return;
  const int64_t slab = unit / args.inner, column = unit - slab * args.inner;
  const int64_t outer = slab / args.pieces, piece = slab - outer * args.pieces;
  const int64_t start = piece * args.piece_length;
  total *carry = (total *)args.carries + ((outer * args.inner + column) * args.pieces + piece);
  const total before = WRITES && args.pieces > 1 ? *carry : total::nothing();
  total so_far = total::nothing();

  const int64_t first = (outer * args.length + start) * args.inner + column;
  const element *values = (const element *)args.values + first;
  result *results = (result *)args.results + first;
  auto take = [&](element value) {
    so_far = so_far.then(total::of(value));
    if (WRITES) *results = (result)before.then(so_far).get();
    results += args.inner;
  };
  int64_t left = min(args.piece_length, args.length - start);
  for (; left >= DEPTH; left -= DEPTH) {
    element loaded[DEPTH];
    EACH(DEPTH) loaded[k] = *values, values += args.inner;
    EACH(DEPTH) take(loaded[k]);
  }
#pragma unroll 1
  for (; left > 0; left--, values += args.inner) take(*values);
  if (!WRITES) *carry = so_far;
}

#if SCAN_COLUMNS
#define scan_piece scan_column_piece
#else
#define scan_piece scan_row_piece
#endif

extern "C" __global__ void __launch_bounds__(SCAN_BLOCK, RESIDENT_BLOCKS)
    scan_total(const scan_arguments args) {
  scan_piece<false>(args);
}

/* A warp for each line. Every lane takes every total in turn. */
extern "C" __global__ void scan_carry(const scan_arguments args) {
  const int64_t line = thread_number() / 32;
  const int lane = threadIdx.x % 32, pieces = (int)args.pieces;
  if (line >= args.lines || is_skipped(args)) return;
  total *carries = (total *)args.carries + line * pieces;
  total so_far = total::nothing(), next = lane < pieces ? carries[lane] : so_far;
  for (int piece = lane; piece - lane < pieces; piece += 32) {
    const total own = next;
    if (piece + 32 < pieces) next = carries[piece + 32];
    total before = so_far;
    EACH(32) {
      if (k == lane) before = so_far;
      so_far = so_far.then(from_lane(own, k, 32));
    }
    if (piece < pieces) carries[piece] = before;
  }
}

extern "C" __global__ void __launch_bounds__(SCAN_BLOCK, RESIDENT_BLOCKS)
    scan_write(const scan_arguments args) {
  scan_piece<true>(args);
}
