/* Turns many like pieces of work into one with another axis. */
#ifndef NEAP_RUN_COALESCE_H
#define NEAP_RUN_COALESCE_H

#include "base/thresholds.h"
#include "device/backend.h"

/* A launch, and the words that it does not share with the first of those it stands for. */
typedef struct coalesced_launch {
  launch launch;
  int64_t extents[NEAP_MAX_AXES], strides[2 * PROGRAM_MAX_WORDS];
} coalesced_launch;

/* False unless the launches, which must be independent, differ only by evenly spaced bases. */
bool coalesce_launches(const launch *launches, int count, coalesced_launch *out);

/* A copy between devices that is held back in case the next row follows. */
typedef struct open_transfer {
  call_operand sides[2]; /* the target and the source */
  const char *buffers[2];
  int64_t shape[2], strides[2][2];
} open_transfer;

typedef struct open_transfers {
  int count;
  open_transfer items[MOST_OPEN_TRANSFERS];
} open_transfers;

/* `buffers` has the start of each side's buffer. False if the open ones must be made first. */
bool coalesce_transfer(open_transfers *open, const call *transfer, const char *const buffers[2]);
void open_transfer_as_call(const open_transfer *open, call *out);

#endif
