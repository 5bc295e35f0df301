/* Tells titles, the header and the data apart. A line is left out only if it cannot be data. Where
 * that is ambiguous, it is taken as data, so that reading it fails and says why. */
#include "io/csv/table.h"

/* The rows down to the first that has a number and the table's shape. */
typedef struct preamble {
  const char *end;
  VECTOR(bool) numeric; /* for each column of that first row */
  size_t header_cells;
  bool adjoins_header; /* nothing has come since the header */
  bool is_settled;     /* no later row can be the header */
  bool is_ambiguous;   /* a row has come that is data, unless a header follows */
  bool has_data;       /* a row has come that no later header can make a title */
  table_cursor title;  /* the last one */
} preamble;

static bool is_numeric(const preamble *p, size_t column) {
  return p->numeric.count == 0 || (column < p->numeric.count && p->numeric.items[column]);
}

static bool find_first_numbers(table *t, table_cursor cursor, preamble *p) {
  p->end = t->end;
  for (int rows = 0; t->shape.width && table_next_row(t, &cursor); rows++) {
    if (!table_in_sample(t, t->row.start, rows)) break;
    if (!table_fits(t) || table_count_cells(t).numbers == 0) continue;
    p->end = t->row.start.at;
    for (size_t i = 0; i < t->row.used; i++)
      if (!VECTOR_PUSH(p->numeric, table_kind_of(t, table_cell_at(t, i)) == CELL_NUMBER))
        return table_out_of_memory(t);
    break;
  }
  return !t->op->status;
}

static bool has_above_numbers(const table *t, const preamble *p, cell_kind kind) {
  for (size_t i = 0; i < t->row.used; i++)
    if (is_numeric(p, i) && table_kind_of(t, table_cell_at(t, i)) == kind) return true;
  return false;
}

/* A spreadsheet pads a title with empty cells. */
static bool is_lone_cell(const table *t) {
  return t->row.used == 1 && t->shape.used > 1;
}

/* Such as "about 1.5", in a table of one column. */
static bool is_annotated_number(const table *t) {
  table_cell cell = table_cell_at(t, 0);
  const char *blank = memrchr(cell.text, ' ', cell.length);
  table_number number;
  return t->row.used == 1 && !cell.quoted && blank &&
         table_scan_number(blank + 1, cell.text + cell.length - blank - 1, &number) &&
         number.decimal;
}

/* In a mixed table, text with a name for each column is the header, and any text below it is data.
 * R and pandas leave out the name of the column that numbers the rows. */
static bool names_each_column(const table *t) {
  cell_counts counts = table_count_cells(t);
  return t->is_mixed && counts.words &&
         counts.words + counts.others + (table_cell_at(t, 0).length == 0) >= t->shape.used;
}

static bool could_be_header(const table *t, const preamble *p) {
  bool is_first = !p->title.at && !t->header.at;
  return table_fits(t) && !is_lone_cell(t) && !is_annotated_number(t) &&
         table_count_cells(t).numbers == 0 &&
         (has_above_numbers(t, p, CELL_WORD) || (is_first && names_each_column(t)));
}

/* A line of dashes, as may underline a header. */
static bool is_rule(const table *t) {
  for (const char *at = t->row.start.at; at < t->row.end; at++)
    if (!table_is_one_of(*at, "-= ") && *at != t->delimiter) return false;
  return table_cell_at(t, 0).length >= 3;
}

static bool could_be_title(const table *t, const preamble *p) {
  if (table_count_cells(t).numbers || t->row.bad_quote) return false;
  if (table_fits(t) && !(is_lone_cell(t) && is_numeric(p, 0))) return false;
  if (table_kind_of(t, table_cell_at(t, 0)) == CELL_MISSING && t->row.used == 1) return false;
  if (table_is_spreadsheet_error(t->row.start.at, t->row.end)) return false;
  bool digits = false, letters = false;
  for (const char *at = t->row.start.at; at < t->row.end; at++) {
    digits |= table_is_digit(*at);
    letters |= table_is_letter(*at);
  }
  return table_fits(t) ? table_count_cells(t).words > 0 : letters || !digits;
}

static bool has_asked_name(const table *t) {
  for (size_t k = 0; k < t->options.usecols_count; k++)
    for (size_t i = 0; i < t->row.used && t->options.usecols[k].name; i++)
      if (table_spells(table_cell_at(t, i), t->options.usecols[k].name)) return true;
  return false;
}

/* Of two rows of text, the first may be a title or the second may be units. In a mixed table the
 * second may be data too, so there the first must be as short as a title is. */
static bool take_header(table *t, preamble *p, table_cursor rest) {
  size_t cells = table_count_cells(t).filled;
  int64_t line = t->row.start.line;
  bool is_below_title = t->is_mixed ? cells > p->header_cells && p->header_cells <= 2
                                    : cells > p->header_cells || t->row.after_blank;
  if (p->adjoins_header && !is_below_title && !has_asked_name(t)) {
    if (t->shape.line > line + 1)
      return table_fail(t, line, 0,
                        "this is text; if the table starts at line %ld, give "
                        "skiprows = %ld",
                        (long)t->shape.line, (long)t->shape.line - 1);
    return table_fail(t, line, 0,
                      "either this line or the one above could be the header; give "
                      "header = %ld or header = %ld",
                      (long)t->header.line, (long)line);
  }
  t->header = t->row.start;
  t->data = rest;
  p->header_cells = cells;
  p->adjoins_header = true;
  p->is_settled = names_each_column(t);
  p->is_ambiguous = false;
  return true;
}

static void take_other_row(table *t, preamble *p, table_cursor rest) {
  p->adjoins_header = false;
  bool is_title = !t->header.at && could_be_title(t, p);
  if (!p->is_ambiguous && (is_title || is_rule(t))) {
    if (is_title) p->title = t->row.start;
    t->data = rest;
    return;
  }
  cell_counts counts = table_count_cells(t);
  p->is_ambiguous = true;
  if (t->row.used == 0) return;
  p->has_data = (counts.numbers && !counts.words) || table_is_line_of_numbers(t) ||
                t->row.bad_quote ||
                (table_fits(t) && (t->header.at || !is_lone_cell(t)) && !is_rule(t));
}

static bool read_preamble(table *t, preamble *p) {
  table_cursor cursor = t->top;
  while (!p->has_data && table_next_row(t, &cursor) && t->row.start.at < p->end) {
    if (p->is_settled || !could_be_header(t, p))
      take_other_row(t, p, cursor);
    else if (!take_header(t, p, cursor))
      return false;
  }
  return !t->op->status;
}

/* Passes over units, and whatever else stands where numbers will, between it and the data. In a
 * mixed table those could be data, so it takes skiprows to leave them out. */
static bool take_given_header(table *t, preamble *p) {
  t->header = t->top;
  if (t->top.at == t->end) return table_fail(t, t->top.line, 0, "the text ends before the header");
  if (!table_split(t, &t->data)) return false;
  while (t->data.line <= t->options.skiprows && t->data.at < t->end) table_skip_line(t, &t->data);
  if (t->is_mixed || !find_first_numbers(t, t->data, p)) return !t->op->status;
  table_cursor cursor = t->data;
  while (p->numeric.count && table_next_row(t, &cursor) && table_count_cells(t).numbers == 0 &&
         (has_above_numbers(t, p, CELL_WORD) || has_above_numbers(t, p, CELL_OTHER)))
    t->data = cursor;
  return !t->op->status;
}

static bool fail_title(table *t) {
  bool may_be_prose = t->is_mixed && !t->delimiter_given && t->row.cells.count == 1;
  return table_fail(
      t, t->row.start.line, 0,
      "this line has %zu cell%s, but the rows below have %zu; if it is a title, or they "
      "start with row names, give skiprows = %ld%s%s",
      t->row.used, t->row.used == 1 ? "" : "s", t->shape.width, (long)t->row.start.line,
      may_be_prose ? "; if each line is one cell, give delimiter = \"\\t\"" : "",
      t->row.used > t->shape.width ? "; if rows may be short, give ragged = true" : "");
}

/* Such as nan|1, a row whose delimiter was not found. */
static bool starts_with_nan_or_inf(table_cell cell) {
  size_t sign = cell.length && table_is_one_of(*cell.text, "+-"), end = sign + strlen("nan");
  return cell.length > end && !cell.quoted && !table_is_letter(cell.text[end]) &&
         table_scan_number(cell.text, end, &(table_number){0});
}

/* With no numbers to go by, it is the first row of several cells below any words, or else the
 * first. */
static bool take_header_of_text(table *t, preamble *p) {
  table_cursor cursor = t->top;
  for (int rows = 0; table_in_sample(t, cursor, rows) && table_next_row(t, &cursor); rows++) {
    if (table_count_cells(t).words == 0) break;
    if (t->row.used > 1) return take_header(t, p, cursor);
  }
  cursor = t->top;
  if (table_next_row(t, &cursor) && table_count_cells(t).words &&
      !starts_with_nan_or_inf(table_cell_at(t, 0)))
    take_header(t, p, cursor);
  return !t->op->status;
}

/* In a mixed table with no numbers, nothing tells a title or a header from the data. So the first
 * row is the header, and must be beyond doubt. */
static bool take_first_row(table *t) {
  table_cursor cursor = t->top;
  while (table_next_line(t, &cursor) && t->row.is_comment)
    if (!table_check_comment(t)) return false;
  if (!table_next_row(t, &t->data)) return !t->op->status;
  t->header = t->row.start;
  long line = (long)t->header.line;
  table_cell first = table_cell_at(t, 0);
  cell_counts counts = table_count_cells(t);
  if (!t->delimiter_given && t->shape.width < 2 && !first.quoted &&
      memchr(first.text, '|', first.length))
    return table_fail(t, line, 0,
                      "if | parts the cells, give delimiter = \"|\", and else header = %ld", line);
  if (t->shape.width && (!table_fits(t) || is_lone_cell(t))) return fail_title(t);
  if (t->options.header == NEAP_HEADER_PRESENT || (counts.words && !counts.numbers)) return true;
  return table_fail(t, line, 0,
                    "this row could be the header or data; give header = true or header = false");
}

/* NumPy writes its header as a comment. */
static void take_commented_header(table *t, const preamble *p) {
  table_cursor cursor = t->data, comment = {0};
  while (table_next_line(t, &cursor) && t->row.is_comment) comment = t->row.start;
  bool has_words = table_count_cells(t).words > 0;
  if (!comment.at || (has_words && t->options.header == NEAP_HEADER_PRESENT)) return;
  if (!table_split_uncommented(t, comment) || t->row.bad_quote || !could_be_header(t, p)) return;
  table_cell first = table_cell_at(t, 0);
  bool is_prose = t->row.used == 1 && memchr(first.text, ' ', first.length);
  if (!is_prose && t->row.used <= t->shape.width && t->row.used >= t->shape.used)
    t->header = comment;
}

/* ---- Ambiguities in the names ---- */

/* The line may have names for the columns in a comment of another language, as in "% t v". */
static bool check_foreign_comment(table *t, table_cursor line) {
  if (!line.at || t->options.comments || !table_split(t, &line)) return !t->op->status;
  table_cell first = table_cell_at(t, 0);
  size_t mark = 0;
  while (mark < first.length && table_is_one_of(first.text[mark], "%!/;*")) mark++;
  bool is_cell = mark == first.length && t->delimiter == TABLE_BLANKS;
  if (first.quoted || !mark || !(is_cell || (mark < first.length && first.text[mark] == ' ')) ||
      (!t->header.at && t->row.used - is_cell != t->shape.used))
    return true;
  first.length = mark;
  return table_fail(
      t, t->row.start.line, 0,
      "this line could be a comment that names the columns; give comments = \"%s\", or "
      "header = %ld if it is none",
      table_quote(first).text, (long)t->row.start.line);
}

/* The line may be a header that only seems short, because a name starts with #. */
static bool check_cut_line(table *t, table_cursor line) {
  table_cursor again = line;
  if (!line.at || t->options.comments || !table_split(t, &line)) return !t->op->status;
  if (t->row.used >= t->shape.used) return true;
  const char *comment = t->comment;
  t->comment = "";
  table_set_delimiter(t, t->delimiter);
  bool fits_whole = table_split(t, &again) && t->row.used == t->shape.used;
  t->comment = comment;
  table_set_delimiter(t, t->delimiter);
  if (!fits_whole) return !t->op->status;
  return table_fail(
      t, t->row.start.line, 0,
      "# could start a comment or a name here; give comments = \"#\" or comments = false");
}

/* ---- Ambiguities in a table with no header ---- */

/* Any title splits at blanks, but not into quoted cells, as R's header over named rows does. In
 * a mixed table, it could also be the name of a column of prose. */
static bool check_title(table *t, table_cursor title) {
  if (!title.at || !table_split(t, &title)) return !t->op->status;
  bool splits = table_count_cells(t).filled >= 2;
  if (t->delimiter == TABLE_BLANKS)
    splits = table_cell_at(t, 0).quoted && (table_cell_at(t, 1).quoted || t->shape.used == 2);
  if (t->is_mixed && t->delimiter == TABLE_BLANKS)
    splits |= t->row.cells.count == 1 || t->row.cells.count + 1 == t->shape.width;
  return !splits || fail_title(t);
}

/* After a label, whether the row counts from 0, as pandas does, or holds rising years. */
static bool numbers_are_names(const table *t) {
  cell_kind label = table_kind_of(t, table_cell_at(t, 0));
  bool counts = label == CELL_MISSING, years = label != CELL_NUMBER && t->row.used > 2;
  uint64_t previous = 1799;
  for (size_t i = 1; i < t->row.used; i++) {
    table_cell cell = table_cell_at(t, i);
    table_number number;
    if (!table_scan_number(cell.text, cell.length, &number) || number.decimal) return false;
    counts &= number.digits == i - 1;
    years &= number.digits > previous && number.digits <= 2100;
    previous = number.digits;
  }
  return t->row.used > 1 && (counts || years);
}

static bool check_first_row(table *t, const preamble *p) {
  table_cursor cursor = t->data;
  if (!table_next_row(t, &cursor) || !table_fits(t)) return !t->op->status;
  table_cursor first = t->row.start;
  if (is_lone_cell(t) && table_kind_of(t, table_cell_at(t, 0)) == CELL_WORD)
    return table_fail(t, first.line, 1,
                      "this could be a title or a row of empty cells; give "
                      "skiprows = %ld or header = false",
                      (long)first.line);
  /* A mixed table would take the names in "sample,400,410" for a label and its values. */
  table_cell corner = table_cell_at(t, 0);
  bool has_label = corner.length == 0 || table_kind_of(t, corner) == CELL_WORD;
  bool ambiguous = numbers_are_names(t) || (t->is_mixed && has_label);
  if (!ambiguous && first.at == p->end && table_count_cells(t).words &&
      t->shape.line <= first.line) {
    preamble below = {0};
    ambiguous = find_first_numbers(t, cursor, &below) && below.numeric.count &&
                table_split(t, &first) && has_above_numbers(t, &below, CELL_WORD);
    free(below.numeric.items);
  }
  if (!ambiguous) return !t->op->status;
  return table_fail(t, t->row.start.line, 0,
                    "this row has numbers, but looks like a header; give "
                    "header = true or header = false");
}

/* For header = true, where no row of words fits. Below other text, a row with numbers is more
 * likely data, and that text the header. */
static bool take_header_of_numbers(table *t) {
  table_cursor top = t->top;
  if (!table_next_line(t, &top)) return !t->op->status;
  table_cursor first = t->row.start;
  if (!table_next_row(t, &t->data)) return !t->op->status;
  t->header = t->row.start;
  if (first.at == t->header.at || !table_count_cells(t).numbers || numbers_are_names(t))
    return true;
  return table_fail(t, t->header.line, 0,
                    "this row has numbers, and the text above does not name its %zu cells, as with "
                    "row names; give header = %ld, or skiprows = %ld and no header",
                    t->row.cells.count, (long)t->header.line, (long)t->header.line - 1);
}

static bool detect_header(table *t, preamble *p) {
  if (!find_first_numbers(t, t->top, p)) return false;
  if (t->is_mixed && !p->numeric.count) return take_first_row(t);
  if (!(t->shape.width ? read_preamble(t, p) : take_header_of_text(t, p))) return false;
  table_cursor last_text = t->header.at ? t->header : p->title;
  if (!t->header.at) take_commented_header(t, p);
  bool is_commented = t->header.at && t->header.at != last_text.at;
  if (is_commented || t->op->status) return !t->op->status;
  if (!check_foreign_comment(t, last_text) || !check_cut_line(t, last_text)) return false;
  if (t->header.at) return true;
  if (t->options.header == NEAP_HEADER_DETECT)
    return check_title(t, p->title) && check_first_row(t, p);
  return take_header_of_numbers(t);
}

bool table_find_header(table *t) {
  t->data = t->top;
  if (t->options.header == NEAP_HEADER_NONE) return true;
  preamble p = {0};
  bool ok = t->options.header > 0 ? take_given_header(t, &p) : detect_header(t, &p);
  free(p.numeric.items);
  return ok;
}
