/* Strided regions of one buffer, and whether they overlap. */
#ifndef NEAP_IR_REGION_H
#define NEAP_IR_REGION_H

#include "ir/array.h"

typedef struct region {
  int64_t offset;
  const int64_t *shape, *strides;
  int ndim;
} region;

typedef enum region_relation {
  REGIONS_DISJOINT,
  REGIONS_IDENTICAL, /* the same shape, and the same element at each position */
  REGIONS_OVERLAP    /* or may: this answer is always safe */
} region_relation;

/* The lowest and the highest offset in a region that is not empty. */
typedef struct region_span {
  int64_t low, high;
} region_span;

static inline region region_of(const neap_array *x) {
  return (region){x->offset, x->shape, x->strides, x->ndim};
}

static inline bool regions_identical(const region *a, const region *b) {
  if (a->offset != b->offset || a->ndim != b->ndim) return false;
  for (int axis = 0; axis < a->ndim; axis++) {
    if (a->shape[axis] != b->shape[axis]) return false;
    if (a->strides[axis] != b->strides[axis] && a->shape[axis] != 1) return false;
  }
  return true;
}

static inline void region_span_extend(region_span *span, int64_t reach) {
  span->low += reach < 0 ? reach : 0;
  span->high += reach < 0 ? 0 : reach;
}

static inline region_span region_bounds(const region *r) {
  region_span span = {r->offset, r->offset};
  for (int axis = 0; axis < r->ndim; axis++)
    region_span_extend(&span, (r->shape[axis] - 1) * r->strides[axis]);
  return span;
}

bool regions_disjoint(const region *a, const region *b);

static inline region_relation regions_relate(const region *a, const region *b) {
  if (regions_identical(a, b)) return REGIONS_IDENTICAL;
  return regions_disjoint(a, b) ? REGIONS_DISJOINT : REGIONS_OVERLAP;
}

#endif
