/* Where a back end notes the earliest error that queued work has met. */
#ifndef NEAP_KERNELS_FAULT_H
#define NEAP_KERNELS_FAULT_H

#include "kernels/prelude.h"

#define NO_FAULT 0xffffffffffffffffULL

/* Of two faults, the one with the lower `origin` stays, and then the one with the lower `a`. The
 * error raised thus depends on neither threads nor fusion. */
typedef struct fault_record {
  uint64_t origin; /* rises along the tape, and names the script line; or NO_FAULT */
  uint64_t a, b;   /* the bits of the values at fault */
  uint64_t kind;
} fault_record;

#endif
