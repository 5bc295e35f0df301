/* Stores or adds rows at offsets that may repeat, with the same result on every run.
 *
 * Each row becomes an item: a key made from its offset, above the row's number. Sorting the items
 * brings the rows with one offset together, in their order. The last of such a run is the one to
 * store. To add, the thread at the run's start walks it. So that long runs do not make long walks,
 * sums[level - 1] holds the sum of each aligned group of 32^level items that lies within one run,
 * and the walk takes the largest group that it can. The order of additions thus depends on the
 * offsets alone.
 *
 * The source that includes this defines SCATTER_KIND as one of the kinds below. */
#include "kernels/calls.cuh"
#include "kernels/primitives/scatter.h"

template <class T> struct storing {
  typedef T element;
  typedef T sum;
  static constexpr bool adds = false;
  SHARED sum widen(element a) {
    return a;
  }
  SHARED element narrow(sum a) {
    return a;
  }
};

template <class T, class Sum> struct adding {
  typedef T element;
  typedef Sum sum;
  static constexpr bool adds = true;
  SHARED sum widen(element a) {
    return a;
  }
  SHARED element narrow(sum a) {
    return (element)a;
  }
};

struct adding_bool : adding<uint8_t, uint64_t> {
  SHARED element narrow(sum a) {
    return a != 0;
  }
};

#define DEFINE_ADDING(id, name, Bits, ...)                                                         \
  struct adding_##name : adding<Bits, double> {                                                    \
    SHARED sum widen(element a) {                                                                  \
      return name##_to_float(a);                                                                   \
    }                                                                                              \
    SHARED element narrow(sum a) {                                                                 \
      return name##_from_float(narrow_to_odd(a));                                                  \
    }                                                                                              \
  };
DTYPE_NARROW_FLOATS(DEFINE_ADDING, )

typedef SCATTER_KIND kind;
typedef kind::element element;
typedef kind::sum sum;

#define EACH_COLUMN(c) _Pragma("unroll") for (int c = 0; c < SCATTER_LANE_COLUMNS; c++)

/* The columns of a row that one thread takes, and a sum for each. */
struct share {
  int64_t column[SCATTER_LANE_COLUMNS];
  scatter_place place[SCATTER_LANE_COLUMNS];
  bool present[SCATTER_LANE_COLUMNS];
  sum total[SCATTER_LANE_COLUMNS];
};

SHARED share share_of(const scatter_arguments &args, int64_t slab) {
  share own = {};
  const int64_t lane = threadIdx.x & ((1U << args.lane_bits) - 1);
  EACH_COLUMN(c) {
    own.column[c] = ((slab * SCATTER_LANE_COLUMNS + c) << args.lane_bits) + lane;
    own.present[c] = own.column[c] < args.layout.columns;
    if (own.present[c]) own.place[c] = scatter_locate(&args.layout, own.column[c]);
  }
  return own;
}

/* Calls visit(i, slab) for each i below `count` and each slab, in the threads that share it. */
template <class Visit>
SHARED void for_each(const scatter_arguments &args, int64_t count, Visit visit) {
  const int64_t step = (int64_t)gridDim.x * blockDim.x >> args.lane_bits;
  int64_t unit = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) >> args.lane_bits;
  for (; unit < count * args.slabs; unit += step) {
    const int64_t i = args.slabs == 1 ? unit : unit / args.slabs;
    visit(i, unit - i * args.slabs);
  }
}

SHARED uint64_t item_of(const scatter_arguments &args, int64_t row) {
  const int64_t offset = args.layout.offsets[row];
  const uint64_t key = offset == NO_OFFSET
                           ? args.skipped_key
                           : ((uint64_t)offset - (uint64_t)args.lowest) / (uint64_t)args.spacing;
  return key << args.row_bits | row;
}

SHARED int64_t row_of(const scatter_arguments &args, uint64_t item) {
  return item & (((uint64_t)1 << args.row_bits) - 1);
}

SHARED bool same_run(const scatter_arguments &args, const uint64_t *items, int64_t i, int64_t j) {
  return j >= 0 && j < args.layout.rows && (items[i] ^ items[j]) >> args.row_bits == 0;
}

SHARED int64_t group_length(int level) {
  return (int64_t)1 << level * SCATTER_FAN_BITS;
}

/* Adds the group that starts at item i. At level 0 that is the item's own row. */
SHARED void add_group(const scatter_arguments &args, const uint64_t *items, int level, int64_t i,
                      share &own) {
  if (level == 0) {
    const element *row =
        (const element *)args.layout.values + row_of(args, items[i]) * args.layout.row_stride;
    EACH_COLUMN(c) if (own.present[c]) own.total[c] += kind::widen(row[own.place[c].value]);
  } else {
    const sum *sums =
        (const sum *)args.sums[level - 1] + (i >> level * SCATTER_FAN_BITS) * args.layout.columns;
    EACH_COLUMN(c) if (own.present[c]) own.total[c] += sums[own.column[c]];
  }
}

SHARED void add_run(const scatter_arguments &args, const uint64_t *items, int64_t start,
                    element *target, share &own) {
  EACH_COLUMN(c) if (own.present[c]) own.total[c] = kind::widen(target[own.place[c].target]);
  for (int64_t i = start; same_run(args, items, start, i);) {
    int level = 0;
    while (level < args.levels && (i & (group_length(level + 1) - 1)) == 0 &&
           same_run(args, items, start, i + group_length(level + 1) - 1))
      level++;
    add_group(args, items, level, i, own);
    i += group_length(level);
  }
}

SHARED void finish_runs(const scatter_arguments &args, const uint64_t *items) {
  for_each(args, args.layout.rows, [&](int64_t i, int64_t slab) {
    if (items[i] >> args.row_bits == args.skipped_key) return;
    if (same_run(args, items, i, kind::adds ? i - 1 : i + 1)) return;
    element *target = (element *)args.layout.target + args.layout.offsets[row_of(args, items[i])];
    share own = share_of(args, slab);
    if (kind::adds)
      add_run(args, items, i, target, own);
    else
      add_group(args, items, 0, i, own); /* stores move unsigned bits, so adding to 0 copies */
    EACH_COLUMN(c) if (own.present[c]) target[own.place[c].target] = kind::narrow(own.total[c]);
  });
}

/* All of a scatter of few rows. Each block sorts every item for itself. */
extern "C" __global__ void scatter_few(const scatter_arguments args) {
  __shared__ uint64_t items[SCATTER_FEW];
  if (is_skipped(args)) return;
  const unsigned padded = 1U << args.row_bits;
  for (unsigned i = threadIdx.x; i < padded; i += blockDim.x)
    items[i] = i < args.layout.rows ? item_of(args, i) : ~(uint64_t)0;
  __syncthreads();
  sort_by_network(padded, padded, [&](unsigned first, unsigned second) {
    const uint64_t a = items[first], b = items[second];
    if (a > b) items[first] = b, items[second] = a;
  });
  finish_runs(args, items);
}

extern "C" __global__ void scatter_items(const scatter_arguments args) {
  const int64_t step = (int64_t)gridDim.x * blockDim.x;
  for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < args.layout.rows; i += step)
    args.items[i] = item_of(args, i);
}

/* Fills the highest level of sums from the one below. */
extern "C" __global__ void scatter_sum_groups(const scatter_arguments args) {
  if (is_skipped(args)) return;
  const int level = args.levels;
  for_each(args, args.layout.rows >> level * SCATTER_FAN_BITS, [&](int64_t group, int64_t slab) {
    const int64_t first = group * group_length(level), end = first + group_length(level);
    if (!same_run(args, args.items, first, end - 1)) return;
    share own = share_of(args, slab);
    EACH_COLUMN(c) own.total[c] = -(sum)0; /* unlike 0.0, it keeps a sum of -0.0 negative */
    for (int64_t i = first; i < end; i += group_length(level - 1))
      add_group(args, args.items, level - 1, i, own);
    sum *sums = (sum *)args.sums[level - 1] + group * args.layout.columns;
    EACH_COLUMN(c) if (own.present[c]) sums[own.column[c]] = own.total[c];
  });
}

extern "C" __global__ void scatter_finish(const scatter_arguments args) {
  if (!is_skipped(args)) finish_runs(args, args.items);
}
