/* The paths of calls that a profile has seen. A node is a source line, as reached by one path. */
#ifndef NEAP_RUN_CALL_TREE_H
#define NEAP_RUN_CALL_TREE_H

#include "run/context.h"

/* Times are in nanoseconds. */
typedef struct profile_totals {
  double host, compile, work;
  uint64_t launches, syncs, compiles;
} profile_totals;

/* Time that has passed between array operations, in long stretches. */
typedef struct profile_pauses {
  double time, longest;
  uint32_t from, until; /* the nodes that ran before and after the longest */
} profile_pauses;

typedef struct call_node {
  uint32_t line;   /* a site, which is the same for all the nodes of a line; 0 names nowhere */
  uint32_t caller; /* an earlier node, or 0 */
  uint32_t next;   /* in its bucket */
  char *function;  /* that the line is in, or NULL */
  profile_totals totals; /* without those of what it calls */
  profile_pauses pauses; /* that are part of those */
} call_node;

typedef struct call_tree {
  VECTOR(call_node) nodes; /* node 0 is the root, and has what the host could not place */
  uint32_t buckets[4096];
  bool is_full; /* so some callers were left out */
  bool failed;  /* memory ran out */
} call_tree;

/* False if memory has run out. */
bool call_tree_open(call_tree *self);
void call_tree_close(call_tree *self);
/* The node of the running line. Unless `site` is 0, the line of that stands in its place. */
uint32_t call_tree_locate(call_tree *self, neap_context *context, uint32_t site);
/* The node of a site's line, as called by `caller`; or that itself, if it is of that line. */
uint32_t call_tree_within(call_tree *self, neap_context *context, uint32_t caller, uint32_t site);

#endif
