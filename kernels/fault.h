/* Where a back end notes the errors that queued work has met. */
#ifndef NEAP_KERNELS_FAULT_H
#define NEAP_KERNELS_FAULT_H

#include "kernels/prelude.h"

/* A fault's origin is its node's number above this many bits of site, which names a script line. */
#define SITE_BITS 20
/* More than the nodes that can run before the host looks, so no two of them share a slot. */
#define FAULT_SLOTS 32768

typedef struct fault_record {
  uint64_t origin;
  uint64_t a, b; /* the bits of the values at fault */
  uint64_t kind; /* 0 in a slot that was never used */
} fault_record;

/* It starts as zeros. A slot is never cleared: its origin tells which node it speaks of. */
typedef struct fault_log {
  uint64_t any; /* a fault has been noted since the host cleared this */
  fault_record slots[FAULT_SLOTS];
} fault_log;

SHARED uint64_t fault_node(uint64_t origin) {
  return origin >> SITE_BITS;
}

SHARED uint32_t fault_site(uint64_t origin) {
  return origin & ((1U << SITE_BITS) - 1);
}

SHARED uint32_t fault_slot(uint64_t origin) {
  return fault_node(origin) % FAULT_SLOTS;
}

#endif
