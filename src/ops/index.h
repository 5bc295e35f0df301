/* What a list of indices picks from an array. */
#ifndef NEAP_OPS_INDEX_H
#define NEAP_OPS_INDEX_H

#include "record/operation.h"

typedef struct selection {
  neap_array view; /* all but the index arrays applied; the axes that those index are whole */
  int count;
  const neap_array *arrays[NEAP_MAX_AXES]; /* ids, or one mask */
  int axes[NEAP_MAX_AXES];                 /* where each starts in the view */
  int place; /* where the arrays' own axes go among those that are left */
  int base;
} selection;

neap_array gather_ids(operation *op, const selection *picked);
void scatter_ids(operation *op, const selection *picked, neap_value value, bool add);
neap_array gather_mask(operation *op, const selection *picked);
void scatter_mask(operation *op, const selection *picked, neap_value value);

#endif
