/* Narrow least squares in one kernel: see kernels/linalg/lstsq_narrow.h. A warp works on each part,
 * and the block of the warp that finishes last solves the system.
 *
 * A tile lives in registers. The warp is cut into groups of LANES lanes, and each group has DEPTH
 * rows. Column c belongs to lane c % LANES of each group, in its slot c / LANES. So most of a
 * product is within a lane, and only the column being cleared travels. The host defines LANES,
 * SLOTS, DEPTH, BLOCKS and ANY_SINGLE, so that the last column is in the last slot. */
#include "kernels/linalg/lstsq_block.cuh"
#include "kernels/linalg/lstsq_narrow.h"

constexpr int GROUPS = 32 / LANES, PITCH = LANES * SLOTS;

/* Wider tiles wait on arithmetic, not on memory. */
constexpr bool PREFETCHES = PITCH <= 16;

__shared__ double near[LSTSQ_NEAR_WORDS(PITCH)];

typedef double tile_values[SLOTS][DEPTH];

SHARED int own_lane() {
  return threadIdx.x % LANES;
}

SHARED int own_group() {
  return threadIdx.x % 32 / LANES;
}

/* The rows that fall to one group. The warp takes DEPTH of them from `first`, and from each `leap`
 * further, until `end`. */
struct group_rows {
  lstsq_input a, b;
  int n;
  int64_t count, first, leap, end;
  const uint64_t *peaks; /* if the rows are a part's, and so are scaled already */
};

/* ---- Loading a tile ---- */

template <class T>
SHARED void load_column(double (&x)[DEPTH], const T *at, int64_t stride, int count) {
  UNROLLED (int t = 0; t < DEPTH; t++, at += stride) x[t] = t < count ? *at : 0;
}

SHARED void load_tile(tile_values &x, const group_rows &rows, int64_t first, int width) {
  const int count = (int)min(rows.count - first, (int64_t)DEPTH);
  UNROLLED (int slot = 0; slot < SLOTS; slot++) {
    const int column = slot * LANES + own_lane(), present = column < width ? count : 0;
    const lstsq_input &from = column < rows.n ? rows.a : rows.b;
    const int64_t at =
        first * from.row_stride + (column < rows.n ? column : column - rows.n) * from.column_stride;
    if (ANY_SINGLE && from.single)
      load_column(x[slot], (const float *)from.data + at, from.row_stride, present);
    else
      load_column(x[slot], (const double *)from.data + at, from.row_stride, present);
  }
}

/* Starts a later tile on its way to L2, if its rows lie together. */
SHARED void prefetch_rows(const lstsq_input &x, int columns, int64_t first, int64_t count) {
#if __CUDA_ARCH__ >= 900
  if (x.row_stride <= 0 || x.row_stride > 2 * GROUPS * columns || first + DEPTH >= count) return;
  const int size = ANY_SINGLE && x.single ? 4 : 8;
  const uint64_t start = (uint64_t)x.data + first * x.row_stride * size;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(start & ~15ULL),
               "r"((int)x.row_stride * size * DEPTH & ~15));
#endif
}

/* The high half of the largest magnitude, which is 0 only if all are. */
SHARED uint32_t column_peak(const double (&x)[DEPTH]) {
  uint32_t high = 0, low = 0;
  UNROLLED (int t = 0; t < DEPTH; t++) {
    high = max(high, (uint32_t)(double_bits(x[t]) >> 32) << 1);
    low |= (uint32_t)double_bits(x[t]);
  }
  return max(high >> 1, (uint32_t)(low != 0));
}

SHARED int exponent_of(uint32_t peak) {
  return lstsq_peak_exponent((uint64_t)peak << 32);
}

SHARED void shrink_column(double *triangle, int column, double factor) {
  SERIAL (int i = own_group(); i <= column; i += GROUPS) triangle[i * PITCH + column] *= factor;
}

/* Raises the part's peaks to the tile's, and brings both to the same scale. */
SHARED void scale_tile(tile_values &x, uint32_t (&peaks)[SLOTS], lstsq_part part,
                       const uint64_t *given) {
  UNROLLED (int slot = 0; slot < SLOTS; slot++) {
    const int column = slot * LANES + own_lane();
    const uint32_t seen = given ? (uint32_t)(given[column] >> 32) : column_peak(x[slot]);
    uint32_t peak = max(peaks[slot], seen);
    UNROLLED (int distance = LANES; distance < 32; distance *= 2)
      peak = max(peak, __shfl_xor_sync(~0U, peak, distance));
    const int old = exponent_of(peaks[slot]), exponent = exponent_of(peak);
    if (peaks[slot] && old != exponent)
      shrink_column(part.rows, column, lstsq_power(old - exponent));
    peaks[slot] = peak;
    const double scale = lstsq_power((given ? exponent_of(seen) : 0) - exponent);
    UNROLLED (int t = 0; t < DEPTH; t++) x[slot][t] *= scale;
  }
}

/* ---- Absorbing it ---- */

SHARED double column_product(const double (&a)[DEPTH], const double (&b)[DEPTH]) {
  double sums[2] = {a[0] * b[0], a[1] * b[1]};
  UNROLLED (int t = 2; t < DEPTH; t++) sums[t % 2] = fma(a[t], b[t], sums[t % 2]);
  double sum = sums[0] + sums[1];
  UNROLLED (int distance = LANES; distance < 32; distance *= 2)
    sum += __shfl_xor_sync(~0U, sum, distance);
  return sum;
}

/* Clears the column in slot FIRST of lane `owner`. Earlier lanes reflect what is left of their
 * cleared columns too, which nothing reads. `entries` has the triangle's row, and gets the next
 * early, so that it has time to arrive. */
template <int FIRST>
SHARED void clear_column(tile_values &x, double (&entries)[SLOTS], double *row, int owner) {
  double products[SLOTS], pivot[DEPTH];
  UNROLLED (int t = 0; t < DEPTH; t++) pivot[t] = __shfl_sync(~0U, x[FIRST][t], owner, LANES);
  products[FIRST] = column_product(pivot, x[FIRST]);
  const double square = __shfl_sync(~0U, products[FIRST], owner, LANES);
  const double diagonal = __shfl_sync(~0U, entries[FIRST], owner, LANES);
  __syncwarp(); /* every group has read the row */
  const lstsq_reflection reflection = lstsq_reflection_for(diagonal, square);
  UNROLLED (int slot = FIRST + 1; slot < SLOTS; slot++)
    products[slot] = column_product(pivot, x[slot]);
  UNROLLED (int slot = FIRST; slot < SLOTS; slot++) {
    const double multiple = lstsq_reflect(reflection, &entries[slot], products[slot]);
    if (own_group() == 0 && (slot > FIRST || own_lane() >= owner))
      row[slot * LANES] = entries[slot];
    entries[slot] = row[PITCH + slot * LANES];
    UNROLLED (int t = 0; t < DEPTH; t++) x[slot][t] = fma(-multiple, pivot[t], x[slot][t]);
  }
}

/* No column follows the last, so it need not travel. */
SHARED void clear_last_column(const double (&x)[DEPTH], double diagonal, double *at, int owner) {
  const double growth = lstsq_reflection_for(diagonal, column_product(x, x)).growth;
  __syncwarp();
  if (threadIdx.x % 32 == owner) *at = diagonal + growth;
}

template <int FIRST>
SHARED void clear_columns(tile_values &x, double (&entries)[SLOTS], lstsq_part part) {
  const int owners = FIRST + 1 < SLOTS ? LANES : part.width - 1 - FIRST * LANES;
  double *row = part.rows + FIRST * LANES * PITCH + own_lane();
  SERIAL (int owner = 0; owner < owners; owner++, row += PITCH)
    clear_column<FIRST>(x, entries, row, owner);
  if constexpr (FIRST + 1 < SLOTS)
    clear_columns<FIRST + 1>(x, entries, part);
  else
    clear_last_column(x[FIRST], entries[FIRST], row + FIRST * LANES, owners);
}

SHARED void absorb(lstsq_part part, const group_rows &rows) {
  uint64_t *kept = lstsq_part_peaks(part) + own_lane();
  uint32_t peaks[SLOTS];
  UNROLLED (int slot = 0; slot < SLOTS; slot++) peaks[slot] = (uint32_t)(kept[slot * LANES] >> 32);
  SERIAL (int64_t first = rows.first; first < rows.end; first += rows.leap) {
    tile_values x;
    load_tile(x, rows, first, part.width);
    scale_tile(x, peaks, part, rows.peaks);
    if (PREFETCHES && threadIdx.x % 32 == 0 && !rows.peaks) {
      prefetch_rows(rows.a, rows.n, first + rows.leap, rows.count);
      prefetch_rows(rows.b, part.width - rows.n, first + rows.leap, rows.count);
    }
    __syncwarp();
    double entries[SLOTS];
    UNROLLED (int slot = 0; slot < SLOTS; slot++)
      entries[slot] = part.rows[slot * LANES + own_lane()];
    clear_columns<0>(x, entries, part);
    __syncwarp();
  }
  if (own_group() == 0)
    UNROLLED (int slot = 0; slot < SLOTS; slot++) kept[slot * LANES] = (uint64_t)peaks[slot] << 32;
}

/* ---- From rows to parts, and from parts to one ---- */

SHARED lstsq_part part_at(const lstsq_pass &pass, int index) {
  const int width = (int)pass.problem.height;
  return {pass.triangles + index * lstsq_part_words(width, PITCH), width, PITCH};
}

/* The groups take rows in turn, so that a warp reads neighbouring ones. */
SHARED group_rows rows_of_input(const lstsq_pass &pass, int64_t system, int part) {
  const lstsq_problem &s = pass.problem;
  group_rows rows = {lstsq_from(s.a, system, own_group()), lstsq_from(s.b, system, own_group())};
  rows.a.row_stride *= GROUPS;
  rows.b.row_stride *= GROUPS;
  rows.n = (int)s.n;
  rows.count = (pass.rows - own_group() + GROUPS - 1) / GROUPS;
  rows.first = (part - pass.first_part + (part < pass.first_part ? pass.parts : 0)) * DEPTH;
  rows.leap = pass.parts * DEPTH;
  rows.end = (pass.rows + GROUPS - 1) / GROUPS;
  return rows;
}

/* Each group takes one of the `others` parts that follow `leader`, `spacing` apart. A group with
 * none takes no rows of the first. */
SHARED group_rows rows_of_parts(const lstsq_pass &pass, int leader, int spacing, int others) {
  const bool has_one = own_group() < others;
  const lstsq_part part = part_at(pass, leader + (has_one ? own_group() + 1 : 1) * spacing);
  const lstsq_input input = {part.rows, 0, PITCH, 1, false};
  return {input, input, PITCH,      has_one ? part.width : 0,
          0,     DEPTH, part.width, lstsq_part_peaks(part)};
}

SHARED bool arrives_last(uint32_t *ticket, uint32_t others) {
  __threadfence();
  __syncwarp();
  const bool last = __any_sync(~0U, threadIdx.x % 32 == 0 && atomicInc(ticket, others) == others);
  __threadfence();
  return last;
}

/* Parts merge up a fixed tree, so every run gives the same bits. The last warp to reach a node does
 * its work and climbs on. Returns whether this warp finished the root, which is part `base`. */
SHARED bool reduce(const lstsq_pass &pass, int64_t system, int base, int part) {
  if (pass.starts) {
    const lstsq_part own = part_at(pass, base + part);
    SERIAL (int at = threadIdx.x % 32; at < (own.width + 1) * PITCH; at += 32) own.rows[at] = 0;
    __syncwarp();
  }
  group_rows rows = rows_of_input(pass, system, part);
  SERIAL (int spacing = 1;; spacing *= GROUPS + 1) {
    absorb(part_at(pass, base + part), rows);
    if (!pass.finishes || spacing >= pass.parts) return pass.finishes;
    part -= part % (spacing * (GROUPS + 1));
    const int others = min(GROUPS, (pass.parts - 1 - part) / spacing);
    if (others && !arrives_last(&pass.alarm.launch.work->tickets[base + part + spacing], others))
      return false;
    rows = rows_of_parts(pass, base + part, spacing, others);
    if (!others) rows.end = 0;
  }
}

/* ---- Solving ---- */

/* The block's last warp copies the problem, and points it at the team's own working memory. */
SHARED void move_in(lstsq_problem &s, const lstsq_pass &pass, int team) {
  const int from_last = blockDim.x - 1 - threadIdx.x;
  if (from_last == 0) s = pass.problem;
  __syncwarp();
  char **const places = (char **)&s.solution;
  const int count = from_last < 32 ? (int)((char **)(&s + 1) - places) : 0;
  SERIAL (int i = from_last; i < count; i += 32) {
    if (!places[i]) continue;
    const int64_t offset = places[i] - pass.rooms;
    places[i] = offset < 0 ? (char *)near + (sizeof near + offset)
                           : pass.rooms + team * pass.room_bytes + offset;
  }
  __syncwarp();
}

SHARED_RARE void decompose(const lstsq_svd &svd, double *rotations, int n) {
  jacobi_svd(svd, rotations, n, n);
}

SHARED_RARE void solve_near_singular(const lstsq_problem &s) {
  lstsq_prepare(&s);
  decompose(s.full, s.rotations, (int)s.n);
  if (s.rcond < 0) decompose(s.values_only, nullptr, (int)s.n);
  lstsq_solve_from_svds(s);
}

SHARED void solve(const lstsq_problem &s, lstsq_part part) {
  if (lstsq_adopt(&s, part)) {
    /* The matrix is placed first. Naming it so tells the compiler that it is in shared memory. */
    jacobi_svd<PITCH>({near, s.full.values}, nullptr, (int)s.n, (int)s.n);
    if (lstsq_substitute(&s)) return;
  }
  __syncthreads();
  solve_near_singular(s);
}

extern "C" __global__ void __launch_bounds__(32 * LSTSQ_PASS_WARPS, BLOCKS)
    lstsq_narrow(const lstsq_pass pass) {
  __shared__ lstsq_problem s;
  const int team = blockIdx.x / pass.team_blocks, teams = gridDim.x / pass.team_blocks;
  /* Shown that a warp stays together, the compiler makes no slow copy of each later shuffle. */
  const int part =
      __shfl_sync(~0U, (blockIdx.x % pass.team_blocks * blockDim.x + threadIdx.x) / 32, 0);
  if (pass.finishes) move_in(s, pass, team);
  /* A team of several blocks never has a second system. */
  SERIAL (int64_t system = team; system < pass.problem.systems; system += teams) {
    if (!__syncthreads_or(part < pass.parts && reduce(pass, system, team * pass.parts, part)))
      return;
    solve(s, part_at(pass, team * pass.parts));
    lstsq_deliver(&s, system);
    lstsq_report_flaw(s, pass.alarm);
    __syncthreads();
  }
}
