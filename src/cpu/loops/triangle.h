/* The loop that absorbs rows into a part of a narrow least-squares system. */
#ifndef NEAP_CPU_LOOPS_TRIANGLE_H
#define NEAP_CPU_LOOPS_TRIANGLE_H

#include "kernels/linalg/lstsq_narrow.h"

typedef struct triangle_rows {
  lstsq_input a, b;
  int n; /* the columns of a */
  int64_t count;
  int64_t next;          /* the row that the next call starts from, to prefetch; or 0 */
  const uint64_t *peaks; /* if the rows are a part's, and so are scaled already */
} triangle_rows;

#endif
