/* A radix sort from the top digit down. The digit is cut from the range that the items really span,
 * so bits that they share cost nothing. Large buckets are sorted in turn, by then in the cache, and
 * one pass of insertion finishes the small ones. A range of two digits goes from the bottom up. */
#include "cpu/radix.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include <stdbool.h>
#include <string.h>

#define MOST_PIECES 64

typedef struct span {
  radix_widest low, high;
  bool ascending;
} span;

typedef struct digit {
  radix_widest low;
  int shift;
  int64_t buckets;
  uint32_t mask;
} digit;

typedef struct item_loops {
  span (*survey)(const void *items, int64_t count);
  void (*tally)(const void *items, int64_t count, const digit *by, int64_t *counts);
  void (*scatter)(const void *items, int64_t count, const digit *by, int64_t *next, void *to);
  /* Quadratic, but with no branch on the items. */
  void (*sort_few)(void *items, int64_t count);
  /* For items near their places: one that is a single place out takes no branch. */
  void (*insert)(const void *items, int64_t count, void *to);
} item_loops;

#define DEFINE_LOOPS(name, T)                                                                      \
  typedef T name##_item;                                                                           \
  static span name##_survey(const void *items, int64_t count) {                                    \
    const T *in = items;                                                                           \
    T low = in[0], high = in[0];                                                                   \
    int64_t i = 1;                                                                                 \
    for (; i < count && in[i] >= high; i++) high = in[i];                                          \
    bool ascending = i == count;                                                                   \
    for (; i < count; i++) low = in[i] < low ? in[i] : low, high = in[i] > high ? in[i] : high;    \
    return (span){low, high, ascending};                                                           \
  }                                                                                                \
  static void name##_tally(const void *items, int64_t count, const digit *by, int64_t *counts) {   \
    const T *in = items, low = (T)by->low;                                                         \
    uint32_t shift = by->shift, mask = by->mask;                                                   \
    memset(counts, 0, by->buckets * sizeof *counts);                                               \
    for (int64_t i = 0; i < count; i++) counts[(in[i] - low) >> shift & mask]++;                   \
  }                                                                                                \
  static void name##_scatter(const void *items, int64_t count, const digit *by, int64_t *next,     \
                             void *to) {                                                           \
    const T *in = items, low = (T)by->low;                                                         \
    uint32_t shift = by->shift, mask = by->mask;                                                   \
    for (int64_t i = 0; i < count; i++) {                                                          \
      T item = in[i];                                                                              \
      ((name##_item *)to)[next[(item - low) >> shift & mask]++] = item;                            \
    }                                                                                              \
  }                                                                                                \
  static void name##_sort_few(void *items, int64_t count) {                                        \
    name##_item *out = items;                                                                      \
    for (int64_t i = 1; i < count; i++) {                                                          \
      T item = out[i], above = item;                                                               \
      for (int64_t j = i; j > 0; j--) {                                                            \
        T below = out[j - 1], least = above < item ? above : item;                                 \
        out[j] = below > least ? below : least;                                                    \
        above = below;                                                                             \
      }                                                                                            \
      out[0] = above < item ? above : item;                                                        \
    }                                                                                              \
  }                                                                                                \
  static void name##_insert(const void *items, int64_t count, void *to) {                          \
    const T *in = items;                                                                           \
    name##_item *out = to, greatest = in[0];                                                       \
    for (int64_t i = 1; i < count; i++) {                                                          \
      T item = in[i] < greatest ? in[i] : greatest;                                                \
      greatest ^= item ^ in[i];                                                                    \
      int64_t j = i - 1;                                                                           \
      for (; j > 0 && out[j - 1] > item; j--) out[j] = out[j - 1];                                 \
      out[j] = item;                                                                               \
    }                                                                                              \
    out[count - 1] = greatest;                                                                     \
  }                                                                                                \
  static const item_loops name = {name##_survey, name##_tally, name##_scatter, name##_sort_few,    \
                                  name##_insert};
DEFINE_LOOPS(loops_4, uint32_t)
DEFINE_LOOPS(loops_8, uint64_t)
DEFINE_LOOPS(loops_16, radix_widest)

static const item_loops *loops_for(int size) {
  return size == 4 ? &loops_4 : size == 8 ? &loops_8 : &loops_16;
}

static int bit_length(radix_widest number) {
  uint64_t high = (uint64_t)(number >> 64);
  return high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)number);
}

/* The most bits that a digit has for so many items. */
static int digit_bits(int64_t count) {
  return (int)lesser(RADIX_MOST_DIGIT_BITS, bit_length((radix_widest)count - 1));
}

static digit digit_above(span found, int shift) {
  return (digit){found.low, shift, (int64_t)((found.high - found.low) >> shift) + 1, UINT32_MAX};
}

/* The items must not be all alike. */
static digit top_digit(span found, int64_t count) {
  int bits =
      digit_bits(count > 1 << RADIX_MOST_DIGIT_BITS ? count >> RADIX_AIMED_BUCKET_BITS : count);
  return digit_above(found, (int)greater(0, bit_length(found.high - found.low) - bits));
}

/* The items from `start` to `end`, once they have been scattered into the spare room. */
static radix_items scattered(radix_items all, int64_t start, int64_t end) {
  int64_t offset = start * all.size;
  return (radix_items){all.spare + offset, all.items + offset, end - start, all.size};
}

/* Each level keeps its counters, and uses up the digit's bits: at least 4 of the 128. */
int64_t radix_counters(int64_t count) {
  if (count <= RADIX_FEW) return 0;
  int bits = digit_bits(count);
  return (int64_t)(128 / bits + 1) << bits;
}

/* Deals into the spare room, and leaves each bucket's end in its counter. Gives the most in one. */
static int64_t scatter_by(radix_items all, digit by, int64_t *counters) {
  const item_loops *loops = loops_for(all.size);
  loops->tally(all.items, all.count, &by, counters);
  int64_t largest = 0;
  for (int64_t bucket = 0, start = 0; bucket < by.buckets; bucket++) {
    int64_t held = counters[bucket];
    counters[bucket] = start;
    start += held;
    largest = greater(largest, held);
  }
  loops->scatter(all.items, all.count, &by, counters, all.spare);
  return largest;
}

static void sort_from_the_top(radix_items all, digit by, int64_t *counters) {
  if (scatter_by(all, by, counters) > RADIX_SMALL_BUCKET)
    for (int64_t bucket = 0, start = 0; bucket < by.buckets; start = counters[bucket++])
      if (counters[bucket] - start > RADIX_SMALL_BUCKET)
        radix_sort(scattered(all, start, counters[bucket]), counters + by.buckets);
  loops_for(all.size)->insert(all.spare, all.count, all.items);
}

static void sort_from_the_bottom(radix_items all, span found, int low_bits, int64_t *counters) {
  scatter_by(all, (digit){found.low, 0, 1 << low_bits, (1U << low_bits) - 1}, counters);
  scatter_by(scattered(all, 0, all.count), digit_above(found, low_bits), counters);
}

void radix_sort(radix_items all, int64_t *counters) {
  const item_loops *loops = loops_for(all.size);
  if (all.count <= RADIX_FEW) {
    loops->sort_few(all.items, all.count);
    return;
  }
  span found = loops->survey(all.items, all.count);
  if (found.ascending) return;
  int bits = bit_length(found.high - found.low);
  if (bits <= digit_bits(all.count)) {
    scatter_by(all, digit_above(found, 0), counters);
    memcpy(all.items, all.spare, all.count * all.size);
  } else if (bits <= 2 * digit_bits(all.count)) {
    sort_from_the_bottom(all, found, bits / 2, counters);
  } else {
    sort_from_the_top(all, top_digit(found, all.count), counters);
  }
}

/* ---- With a pool, which scatters in pieces and then shares out the buckets ---- */

typedef struct parallel_sort {
  radix_items all;
  int64_t *counters, member_counters;
  int64_t pieces, piece_length;
  int64_t most_alone; /* a larger bucket is shared in its turn */
  span found[MOST_PIECES];
  digit by;
  int64_t *starts; /* of each bucket, and then the end */
} parallel_sort;

static const char *piece_items(const parallel_sort *job, int64_t piece) {
  return job->all.items + piece * job->piece_length * job->all.size;
}

static int64_t piece_count(const parallel_sort *job, int64_t piece) {
  return lesser(job->piece_length, job->all.count - piece * job->piece_length);
}

static int64_t *counters_of(const parallel_sort *job, int64_t member) {
  return job->counters + member * job->member_counters;
}

static void survey_piece(void *data, int member, int64_t piece) {
  (void)member;
  parallel_sort *job = data;
  job->found[piece] =
      loops_for(job->all.size)->survey(piece_items(job, piece), piece_count(job, piece));
}

static void tally_piece(void *data, int member, int64_t piece) {
  (void)member;
  const parallel_sort *job = data;
  loops_for(job->all.size)
      ->tally(piece_items(job, piece), piece_count(job, piece), &job->by, counters_of(job, piece));
}

static void scatter_piece(void *data, int member, int64_t piece) {
  (void)member;
  const parallel_sort *job = data;
  loops_for(job->all.size)
      ->scatter(piece_items(job, piece), piece_count(job, piece), &job->by, counters_of(job, piece),
                job->all.spare);
}

static void finish_bucket(void *data, int member, int64_t bucket) {
  const parallel_sort *job = data;
  radix_items own = scattered(job->all, job->starts[bucket], job->starts[bucket + 1]);
  if (own.count <= job->most_alone) radix_sort(own, counters_of(job, member));
  memcpy(own.spare, own.items, own.count * own.size);
}

static span survey_together(thread_pool *pool, parallel_sort *job) {
  thread_pool_run(pool, survey_piece, job, job->pieces);
  span whole = job->found[0];
  for (const span *next = job->found + 1; next < job->found + job->pieces; next++) {
    whole.ascending &= next->ascending && next->low >= whole.high;
    whole.low = next->low < whole.low ? next->low : whole.low;
    whole.high = next->high > whole.high ? next->high : whole.high;
  }
  return whole;
}

static void scatter_together(thread_pool *pool, parallel_sort *job) {
  thread_pool_run(pool, tally_piece, job, job->pieces);
  int64_t start = 0;
  for (int64_t bucket = 0; bucket < job->by.buckets; bucket++) {
    job->starts[bucket] = start;
    for (int64_t piece = 0; piece < job->pieces; piece++) {
      int64_t *counter = counters_of(job, piece) + bucket, held = *counter;
      *counter = start;
      start += held;
    }
  }
  job->starts[job->by.buckets] = start;
  thread_pool_run(pool, scatter_piece, job, job->pieces);
}

static void sort_together(thread_pool *pool, parallel_sort job) {
  job.pieces = lesser(thread_pool_size(pool), MOST_PIECES);
  job.piece_length = divide_up(job.all.count, job.pieces);
  span found = survey_together(pool, &job);
  if (found.ascending) return;
  job.by = top_digit(found, job.all.count);
  scatter_together(pool, &job);
  for (int64_t bucket = 0; bucket < job.by.buckets; bucket++) {
    radix_items own = scattered(job.all, job.starts[bucket], job.starts[bucket + 1]);
    if (own.count <= job.most_alone) continue;
    parallel_sort inner = job;
    inner.all = own;
    inner.starts += job.by.buckets + 1;
    sort_together(pool, inner);
  }
  thread_pool_run(pool, finish_bucket, &job, job.by.buckets);
}

void radix_sort_together(thread_pool *pool, radix_items all, int64_t *counters) {
  if (thread_pool_size(pool) == 1 || all.count <= RADIX_LEAST_SHARED) {
    radix_sort(all, counters);
    return;
  }
  parallel_sort job = {
      .all = all,
      .counters = counters,
      .member_counters = radix_counters(all.count),
      .most_alone = greater(RADIX_LEAST_SHARED, all.count / (4 * (int64_t)thread_pool_size(pool)))};
  job.starts = counters_of(&job, thread_pool_size(pool));
  sort_together(pool, job);
}
