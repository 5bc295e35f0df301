/* Where a back end notes the earliest error that queued work has met. */
#ifndef NEAP_KERNELS_FAULT_H
#define NEAP_KERNELS_FAULT_H

#include "kernels/prelude.h"

#define NO_FAULT 0xffffffffffffffffULL

typedef struct fault_record {
  uint64_t origin; /* rises along the tape, and names the script line; or NO_FAULT */
  uint64_t a, b;   /* the bits of the values at fault */
  uint64_t kind;
} fault_record;

/* Which of two faults stays depends on neither threads nor fusion. */
SHARED bool fault_precedes(uint64_t origin, uint64_t a, uint64_t other_origin, uint64_t other_a) {
  return origin < other_origin || (origin == other_origin && a < other_a);
}

#endif
