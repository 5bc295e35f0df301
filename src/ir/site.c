#include "ir/site.h"
#include <stdio.h>

static bool same_text(const char *a, const char *b) {
  return a == b || (a && b && strcmp(a, b) == 0);
}

uint32_t site_intern(site_table *table, const char *operation, const char *file, int line) {
  uint32_t *bucket = &table->buckets[(unsigned)line % COUNT_OF(table->buckets)];
  for (uint32_t id = *bucket; id; id = table->sites.items[id - 1].next) {
    const site *known = &table->sites.items[id - 1];
    if (known->line == line && known->operation == operation && same_text(known->file, file))
      return id;
  }
  if (table->sites.count + 1 >= 1 << SITE_BITS || !VECTOR_RESERVE(table->sites, 1)) return 0;
  table->sites.items[table->sites.count++] =
      (site){operation, file ? strdup(file) : NULL, line, *bucket, false};
  return *bucket = (uint32_t)table->sites.count;
}

const site *site_at(const site_table *table, uint32_t id) {
  static const site nowhere = {.operation = "?"};
  return id ? &table->sites.items[id - 1] : &nowhere;
}

void site_describe(const site_table *table, uint32_t id, char *text, size_t size) {
  const site *where = id ? &table->sites.items[id - 1] : NULL;
  if (!where)
    text[0] = '\0';
  else if (where->file)
    snprintf(text, size, "%s:%d: %s: ", where->file, where->line, where->operation);
  else
    snprintf(text, size, "%s: ", where->operation);
}

void site_table_close(site_table *table) {
  for (size_t i = 0; i < table->sites.count; i++) free(table->sites.items[i].file);
  free(table->sites.items);
}
