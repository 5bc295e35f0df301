/* Two regions are disjoint if their spans are, or if their spans are once every offset is taken
 * modulo one of the strides. The second test parts columns, blocks of columns and interleaved
 * elements. Exact overlap is NP-hard, so anything else is taken to overlap. */
#include "ir/region.h"
#include "base/numeric.h"

/* Leaves out the axes that move by whole multiples of the modulus. Most need no division. */
static inline region_span span_modulo(const region *r, int64_t modulus) {
  region_span span = {r->offset, r->offset};
  for (int axis = 0; axis < r->ndim; axis++) {
    int64_t stride = r->strides[axis];
    if (stride == modulus || (magnitude(stride) >= modulus && stride % modulus == 0)) continue;
    region_span_extend(&span, (r->shape[axis] - 1) * stride);
  }
  return span;
}

static bool same_strides(const region *a, const region *b) {
  if (a->ndim != b->ndim) return false;
  for (int axis = 0; axis < a->ndim; axis++)
    if (a->strides[axis] != b->strides[axis] || (a->shape[axis] > 1) != (b->shape[axis] > 1))
      return false;
  return true;
}

static bool disjoint_modulo(const region *a, const region *b, int64_t modulus) {
  region_span first = span_modulo(a, modulus), second = span_modulo(b, modulus);
  int64_t gap = (second.low - first.low) % modulus;
  if (gap < 0) gap += modulus;
  return gap > first.high - first.low && gap + (second.high - second.low) < modulus;
}

static bool disjoint_by_strides_of(const region *a, const region *b) {
  for (int axis = 0; axis < a->ndim; axis++) {
    int64_t modulus = magnitude(a->strides[axis]);
    if (modulus > 1 && a->shape[axis] > 1 && disjoint_modulo(a, b, modulus)) return true;
  }
  return false;
}

bool regions_disjoint(const region *a, const region *b) {
  region_span first = region_bounds(a), second = region_bounds(b);
  if (first.high < second.low || second.high < first.low) return true;
  return disjoint_by_strides_of(a, b) || (!same_strides(a, b) && disjoint_by_strides_of(b, a));
}
