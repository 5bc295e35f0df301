/* Splits the first rows by each delimiter in turn, and takes the one that makes them most alike. */
#include "base/numeric.h"
#include "io/csv/table.h"

#define SAMPLE_ROWS 256
#define LEAST_SAMPLE_ROWS 4
#define SAMPLE_BYTES (256 * KIB)

typedef struct trial {
  char delimiter;
  table_shape shape;
  /* The rest is about the rows of that shape that are like data. */
  int rows;
  int mixed_rows; /* with a cell that looks as if another delimiter should have split it */
  size_t number_bytes;
  bool has_text, has_header;
} trial;

bool table_in_sample(const table *t, table_cursor cursor, int64_t rows) {
  return rows < LEAST_SAMPLE_ROWS || (rows < SAMPLE_ROWS && cursor.at - t->top.at < SAMPLE_BYTES);
}

bool table_fits(const table *t) {
  return t->options.ragged ||
         (t->row.cells.count >= t->shape.used && t->row.used <= t->shape.width);
}

typedef struct sample {
  table_cursor cursor;
  int64_t rows, data_rows; /* the second is only counted for max_rows */
  cell_counts counts;      /* of t->row */
  size_t width;            /* of t->row */
  int64_t text_line;       /* of the row above, if that is as wide and could be a header; else 0 */
} sample;

/* What follows them may be another table. */
static bool is_past_max_rows(const table *t, const sample *s) {
  bool header_is_given = t->options.header > 0 || t->options.header == NEAP_HEADER_PRESENT;
  return t->options.max_rows && s->data_rows - header_is_given >= greater(*t->options.max_rows, 1);
}

/* Goes to the next row that is like data: it holds a number, or in a mixed table is as wide as the
 * row above. Prose has blanks too, so those need numbers. */
static bool next_sampled(table *t, sample *s) {
  size_t text_width = 0;
  while (!is_past_max_rows(t, s) && table_in_sample(t, s->cursor, s->rows++) &&
         table_next_row(t, &s->cursor)) {
    bool is_alike = t->row.cells.count == s->width && s->width > 1 && t->delimiter != TABLE_BLANKS;
    s->width = t->row.cells.count;
    s->counts = table_count_cells(t);
    s->data_rows += t->options.max_rows && (s->counts.numbers || table_is_line_of_numbers(t));
    if (s->counts.numbers || (t->is_mixed && is_alike)) {
      if (text_width != t->row.cells.count) s->text_line = 0;
      return true;
    }
    s->text_line = t->row.start.line;
    text_width = s->counts.words ? t->row.cells.count : 0;
  }
  return false;
}

/* A row of numbers alone counts double, which tells a short table from the prose above it. */
static table_shape find_shape(table *t) {
  table_shape best = {0}, run = {0};
  int best_weight = 0, weight = 0;
  for (sample s = {.cursor = t->top}; next_sampled(t, &s);) {
    if (t->row.cells.count != run.width || s.text_line) {
      run = (table_shape){t->row.cells.count, 0, s.text_line ? s.text_line : t->row.start.line};
      weight = 0;
    }
    if (t->row.used > run.used) run.used = t->row.used;
    weight += s.counts.words ? 1 : 2;
    if (weight <= best_weight) continue;
    best = run;
    best_weight = weight;
  }
  return best;
}

static bool hides_delimiter(const table *t, table_cell cell) {
  const char *others = t->delimiter == TABLE_BLANKS ? ",;" : ";\t";
  for (size_t i = 1; i < cell.length && !cell.quoted; i++)
    if (table_is_one_of(cell.text[i - 1], others) && table_is_one_of(cell.text[i], "-0123456789"))
      return true;
  return false;
}

/* Whether the delimiter has cut a date, or a cell that another one would show to be quoted. */
static bool cuts_a_cell(const table *t) {
  table_cell line = table_whole_line(t);
  if (!t->is_mixed || t->row.cells.count < 2) return false;
  if (t->delimiter == TABLE_BLANKS &&
      table_scan_date(line.text, line.length, t->order, &(table_date){0}))
    return true;
  for (size_t k = 0; k < t->row.used; k++) {
    table_cell cell = t->row.cells.items[k];
    for (size_t i = 1; i < cell.length && !cell.quoted; i++)
      if (cell.text[i] == t->quote && table_is_one_of(cell.text[i - 1], ",;\t")) return true;
  }
  return false;
}

static void weigh_row(const table *t, trial *result) {
  bool mixed = false;
  for (size_t i = 0; i < t->row.used; i++) {
    table_cell cell = t->row.cells.items[i];
    cell_kind kind = table_kind_of(t, cell);
    if (kind == CELL_NUMBER) result->number_bytes += cell.length;
    if (kind == CELL_NUMBER || kind == CELL_MISSING) continue;
    result->has_text = true;
    mixed |= hides_delimiter(t, cell);
  }
  result->rows++;
  result->mixed_rows += mixed;
}

static trial try_delimiter(table *t, char delimiter) {
  table_set_delimiter(t, delimiter);
  if (delimiter == *t->comment) return (trial){0};
  trial result = {.delimiter = delimiter, .shape = find_shape(t)};
  if (result.shape.width < (delimiter == TABLE_BLANKS ? 1 : 2)) return result;
  for (sample s = {.cursor = t->top}; next_sampled(t, &s);) {
    if (t->row.cells.count != result.shape.width || cuts_a_cell(t)) continue;
    if (result.rows == 0) result.has_header = s.text_line > 0;
    weigh_row(t, &result);
  }
  return result;
}

/* Any title splits into words, so a header says less for blanks than for the others. */
static int score(const trial *t) {
  if (!t->has_header) return 2 * t->rows - t->mixed_rows;
  return 2 * (t->rows + (t->delimiter != TABLE_BLANKS));
}

static bool comma_is_in_numbers(const table *t) {
  return t->decimal == ',' || t->thousands == ',';
}

/* `other` comes later in the order of preference. */
static bool beats(table *t, const trial *other, const trial *best) {
  bool comma_or_blanks = best->delimiter == ',' && other->delimiter == TABLE_BLANKS;
  if (comma_or_blanks && comma_is_in_numbers(t)) return score(other) >= score(best);
  if (other->shape.width < 2) return other->delimiter == TABLE_BLANKS && best->rows == 0;
  if (score(other) != score(best)) return score(other) > score(best);
  if (other->number_bytes <= best->number_bytes) return false;
  if (!other->has_text || !best->number_bytes || (comma_or_blanks && other->has_header))
    return true;
  if (!comma_or_blanks) return false;
  return table_fail(t, best->shape.line, 0,
                    "either commas or spaces could part the cells; give delimiter = \",\" or "
                    "delimiter = \" \"");
}

/* For a table with no row like data among its first, such as a header alone. A mixed one may be a
 * column of prose, so there only the first row counts, and not its blanks. */
static char first_delimiter(table *t) {
  table_cursor cursor = t->top;
  table_set_delimiter(t, TABLE_BLANKS);
  if (!table_next_row(t, &cursor)) return ',';
  for (const char *delimiter = t->is_mixed ? "\t;," : "\t;, "; *delimiter; delimiter++) {
    if (*delimiter == *t->comment) continue;
    table_set_delimiter(t, *delimiter);
    cursor = t->top;
    for (int row = 0; row < (t->is_mixed ? 1 : LEAST_SAMPLE_ROWS) && table_next_row(t, &cursor);
         row++)
      if (t->row.cells.count > 1 && !cuts_a_cell(t)) return *delimiter;
  }
  return ',';
}

static char best_delimiter(table *t) {
  trial best = {0};
  for (const char *delimiter = t->thousands == ' ' ? "\t;," : "\t;, "; *delimiter; delimiter++) {
    trial other = try_delimiter(t, *delimiter);
    if (other.rows && beats(t, &other, &best)) best = other;
  }
  if (t->thousands == ' ' && best.delimiter == ',' && t->decimal == ',' && !best.has_header)
    return ';';
  if (best.shape.width > 1) return best.delimiter;
  if (best.rows == 0 && t->thousands != ' ') return first_delimiter(t);
  /* One column. Its name may have spaces, and a comma must not pass for a decimal mark unasked. */
  return comma_is_in_numbers(t) ? ';' : ',';
}

/* Excel's way to name the delimiter is a first line like "sep=;". */
static void read_delimiter_line(table *t) {
  const char *at = t->top.at + table_prefix(t->top.at, t->end, "sep=");
  if (at == t->top.at || t->end - at < 2 || !table_is_one_of(*at, ",;\t |:") ||
      !table_is_line_end(at[1]) || *at == *t->comment || *at == t->quote)
    return;
  if (!t->delimiter_given) t->delimiter = *at;
  t->delimiter_given = true;
  table_skip_line(t, &t->top);
}

bool table_find_delimiter(table *t) {
  if (table_prefix(t->top.at, t->end, "%%MatrixMarket"))
    return table_fail(
        t, t->top.line, 0,
        "this is a MatrixMarket file, whose first row of numbers holds sizes; to read "
        "its entries as a table, give skiprows up to that row");
  if (t->options.header <= 0) read_delimiter_line(t);
  if (!t->delimiter_given) t->delimiter = best_delimiter(t);
  /* A table of one column needs any delimiter that does not start a comment. */
  if (t->delimiter == *t->comment) t->delimiter = '\t';
  table_set_delimiter(t, t->delimiter);
  t->shape = find_shape(t);
  return !t->op->status;
}
