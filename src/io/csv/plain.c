/* The short cut for what most rows are: plain numbers, read in one pass with no list of cells. It
 * never reports a fault. At anything else it stops, and the row is read the long way. */
#include "io/csv/table.h"
#include "ir/dtype.h"

/* What a row needs of the table, in a place that no store of a value can change. */
typedef struct plain_reader {
  const char *end;
  const bool *stops;
  char delimiter, decimal, quote;
  neap_dtype dtype;
} plain_reader;

bool table_plan_plain(table *t) {
  bool may_look_like_number = table_is_one_of(*t->comment, "0123456789+-.,eE");
  if (t->options.missing_values_count || may_look_like_number || t->width == 0) return true;
  t->slots = calloc(t->width, sizeof *t->slots);
  if (!t->slots) return table_out_of_memory(t);
  for (size_t i = 0; i < t->columns.count && t->slots; i++) {
    size_t *slot = &t->slots[t->columns.items[i]];
    bool is_repeated = *slot;
    *slot = i + 1;
    if (!is_repeated) continue;
    free(t->slots);
    t->slots = NULL;
  }
  return true;
}

static inline const char *skip_blanks(const plain_reader *r, const char *at) {
  while (at < r->end && (*at == ' ' || (*at == '\t' && r->delimiter != '\t'))) at++;
  return at;
}

/* This and the next give where the cell ends, or NULL. */
static inline const char *skip_text(const plain_reader *r, const char *at) {
  const char *first = at;
  while (at < r->end && !r->stops[(unsigned char)*at]) at++;
  return (at == first ? r->delimiter == TABLE_BLANKS : *first == r->quote) ? NULL : at;
}

static inline const char *read_number(const plain_reader *r, const char *at, uint64_t *bits) {
  table_number number;
  at = table_scan_plain(at, r->end, r->decimal, &number);
  if (!at) return NULL;
  if (dtype_is_float(r->dtype))
    *bits = table_number_as_float(&number, r->dtype);
  else if (!number.exponent && !number.negative && number.digits <= dtype_table[r->dtype].highest)
    *bits = number.digits;
  else if (!table_number_as_integer(&number, r->dtype, bits))
    return NULL;
  return at;
}

static inline void store(char *row, size_t slot, int size, uint64_t bits) {
  switch (size) {
  case 8: memcpy(row + 8 * slot, &bits, 8); break;
  case 4: memcpy(row + 4 * slot, &bits, 4); break;
  case 2: memcpy(row + 2 * slot, &bits, 2); break;
  default: memcpy(row + slot, &bits, 1); break;
  }
}

bool table_read_plain_row(const table *t, table_cursor *cursor, char decimal, char *row) {
  const plain_reader r = {t->end,       t->stops,
                          t->delimiter, (char)(decimal == t->delimiter ? 0 : decimal),
                          t->quote,     t->dtype};
  const char *at = cursor->at;
  int size = dtype_size(r.dtype);
  for (const size_t *slot = t->slots, *last = slot + t->width - 1;; slot++, at++) {
    uint64_t bits = 0;
    at = skip_blanks(&r, at);
    at = *slot ? read_number(&r, at, &bits) : skip_text(&r, at);
    if (!at) return false;
    if (*slot) store(row, *slot - 1, size, bits);
    if (slot == last) break;
    if (at == r.end || !(*at == r.delimiter || (*at == '\t' && r.delimiter == TABLE_BLANKS)))
      return false;
  }
  at = skip_blanks(&r, at);
  if (at == r.end || !table_is_line_end(*at)) return false;
  cursor->at = at + 1 + (*at == '\r' && at + 1 < r.end && at[1] == '\n');
  cursor->line++;
  return true;
}
