/* Where operations were written, for errors that are found after the script has moved on. */
#ifndef NEAP_IR_SITE_H
#define NEAP_IR_SITE_H

#include "base/vector.h"
#include "kernels/fault.h"
#include <stdint.h>

typedef struct site {
  const char *operation;
  char *file; /* NULL if the host did not say */
  int line;
  uint32_t next; /* in its bucket */
  bool visited;  /* see run/precheck.h */
} site;

typedef struct site_table {
  VECTOR(site) sites;
  uint32_t buckets[512];
} site_table;

/* Sites count from 1. Gives 0, which names nowhere, once the table or memory is full. */
uint32_t site_intern(site_table *table, const char *operation, const char *file, int line);
const site *site_at(const site_table *table, uint32_t id);
/* Writes the start of a message: "walk.lua:12: poisson: ". */
void site_describe(const site_table *table, uint32_t id, char *text, size_t size);
void site_table_close(site_table *table);

#endif
