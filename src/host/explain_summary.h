/* The first lines of an explanation: its totals, and where to look first. */
#ifndef NEAP_HOST_EXPLAIN_SUMMARY_H
#define NEAP_HOST_EXPLAIN_SUMMARY_H

#include "run/explain.h"

void explain_add_summary(text *out, const neap_context *context, const explanation *report);
void explain_add_count(text *out, const char *before, uint64_t count, const char *one,
                       const char *many);

#endif
