/* Decides whether a step of a sequence must wait for all blocks to finish the steps before it. It
 * looks at real addresses, so it also sees memory that the pool has handed out again. */
#ifndef NEAP_CUDA_HAZARD_H
#define NEAP_CUDA_HAZARD_H

#include "device/backend.h"

#define MOST_TRACKED_ACCESSES 48

typedef struct memory_access {
  uint64_t low, end; /* bytes */
  const launch *launch;
  int access; /* -1 where the elements are not known */
  uint8_t size;
  bool writes;
} memory_access;

/* What has been touched since the last barrier. */
typedef struct hazards {
  int count;
  memory_access accesses[MOST_TRACKED_ACCESSES];
} hazards;

/* Notes the launch. Returns whether it needs a barrier first, and then forgets what came before.
 * With `by_position`, position i goes to the grid's thread i, modulo their number. */
bool hazards_add(hazards *since, const launch *launch, bool by_position);

#endif
