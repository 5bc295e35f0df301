/* The arguments of the GPU's kernels for least squares. */
#ifndef NEAP_KERNELS_LINALG_LSTSQ_LAUNCH_H
#define NEAP_KERNELS_LINALG_LSTSQ_LAUNCH_H

#include "kernels/launch.h"
#include "kernels/linalg/lstsq.h"

/* The most warps in a block of lstsq_narrow. */
#define LSTSQ_PASS_WARPS 4
/* Its words of shared memory, for tiles of `pitch` columns: what a system of full rank needs, or as
 * much as fits. */
#define LSTSQ_NEAR_WORDS(pitch)                                                                    \
  ((pitch) <= 32 ? 3 * (pitch) * ((pitch) + 3) : (pitch) * ((pitch) + 12))

/* How to report NaN or infinity. */
typedef struct lstsq_alarm {
  launch_head launch;
  const uint8_t *predicate;
  uint64_t origin;
  int kind;
} lstsq_alarm;

/* A block of rows of narrow systems; the problem's inputs start at its first row. It is laid out
 * for the first team, as if that team's shared memory lay just before `rooms`. */
typedef struct lstsq_pass {
  lstsq_problem problem;
  lstsq_alarm alarm;
  int64_t rows;
  bool starts, finishes;
  int parts, first_part; /* of a system; and the one that the block's first tile falls to */
  int team_blocks;       /* that share a system */
  double *triangles;     /* the parts of each team */
  char *rooms;           /* each team's working memory for the second stage */
  int64_t room_bytes;
} lstsq_pass;

/* One step before cuSOLVER's QR: rows of [A b] go below the `kept` rows of the triangle. */
typedef struct lstsq_batch {
  lstsq_problem problem;
  int64_t first, rows, kept;
} lstsq_batch;

typedef struct lstsq_ending {
  lstsq_problem problem;
  lstsq_alarm alarm;
  int64_t system;
} lstsq_ending;

#endif
