/* Keeps a record of what the tape became, for neap_explain_end. */
#ifndef NEAP_RUN_EXPLAIN_H
#define NEAP_RUN_EXPLAIN_H

#include "base/text.h"
#include "run/loop_report.h"

/* The operation that comes up in the most steps of a range: the mark of a loop inside it. */
typedef struct explain_repetition {
  uint32_t site, steps, nodes_apart;
} explain_repetition;

typedef struct explain_entry {
  uint64_t key;
  text place, steps;
  batch_kind kind;
  bool has_call, has_both_devices, leads_batch;
  unsigned why_separate;
  uint64_t times, iterations, launches, copies, reads;
  uint32_t read_site;
  explain_repetition repeated;
  size_t other_forms; /* entries with other steps, which the report has folded into this */
} explain_entry;

typedef struct explanation {
  struct explanation *outer;
  VECTOR(explain_entry) entries;
  size_t latest; /* past the end if the latest batch has no explain_entry */
  uint64_t omitted;
  neap_stats at_start, before; /* the explanation, and the latest batch */
  bool failed;
  loop_report loops;
  text dump; /* for NEAP_DEBUG=dump, while this is the innermost */
} explanation;

/* Call before and after running the segments from `first` to `end` as one batch. */
void explain_batch(neap_context *context, const segment *first, const segment *end);
void explain_outcome(neap_context *context);
/* Says that the batch just run was cut short by a read, written where the host says it is now. */
void explain_read(neap_context *context);
void explain_free_entry(explain_entry *entry);
/* Ends the innermost explanation. */
void explain_pop(neap_context *context);
void explain_close(neap_context *context);

#endif
