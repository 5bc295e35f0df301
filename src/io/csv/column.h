/* read_csv goes through the rows once, and notes where each column's cells are. Then it tries each
 * column as numbers, as dates and as text, in that order. */
#ifndef NEAP_IO_CSV_COLUMN_H
#define NEAP_IO_CSV_COLUMN_H

#include "io/csv/table.h"

enum { OFFSET_BITS = 38, LENGTH_BITS = 25, CELLS_AHEAD = 16 };

/* A cell takes no more room than its value will. The offset is from the table's data. */
typedef struct packed_cell {
  uint64_t offset : OFFSET_BITS, length : LENGTH_BITS, quoted : 1;
} packed_cell;

/* Its numbers or seconds go to the table's `values`, which have a word for each row. */
typedef struct table_column {
  table *t;
  size_t index; /* among the cells of a row */
  neap_csv_kind kind;
  neap_dtype dtype;
  bool is_given; /* then those two are set from the start */
  VECTOR(packed_cell) cells;
  byte_vector strings; /* a pointer for each row, and then the characters */
} table_column;

/* A column's cells lie far apart, so each asks the cache for a later one. */
static inline table_cell column_cell(const table_column *c, size_t row) {
  const char *data = c->t->data.at;
  packed_cell cell = c->cells.items[row];
  if (row + CELLS_AHEAD < c->cells.count)
    __builtin_prefetch(data + c->cells.items[row + CELLS_AHEAD].offset);
  return (table_cell){data + cell.offset, cell.length, cell.quoted};
}

static inline bool column_cells_are_same(table_cell a, table_cell b) {
  return a.length == b.length && a.quoted == b.quoted && memcmp(a.text, b.text, a.length) == 0;
}

/* Reads the column, and sets its type unless that is given. */
bool column_read(table_column *c);
/* Reads dates, or times if that is its kind. A trial gives false with no failure. */
bool column_read_dates(table_column *c, bool is_trial);

#endif
