/* Sorts unsigned integers of 4, 8 or 16 bytes. */
#ifndef NEAP_CPU_RADIX_H
#define NEAP_CPU_RADIX_H

#include "base/thread_pool.h"

__extension__ typedef unsigned __int128 radix_widest;

typedef struct radix_items {
  char *items, *spare; /* the second is room for as many */
  int64_t count;
  int size;
} radix_items;

/* The counters that one thread needs for so many items. */
int64_t radix_counters(int64_t count);
void radix_sort(radix_items all, int64_t *counters);
/* The same, with counters for each member of the pool, and for one more. */
void radix_sort_together(thread_pool *pool, radix_items all, int64_t *counters);

#endif
