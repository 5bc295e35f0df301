/* What kind of thing a cell holds. */
#include "io/csv/table.h"

static size_t blank_at(const char *at, const char *end) {
  return at < end && (*at == ' ' || *at == '\t') ? 1 : table_prefix(at, end, "\u00a0");
}

table_cell table_trim_blanks(table_cell cell) {
  const char *at = cell.text, *end = at + cell.length;
  for (size_t length; (length = blank_at(at, end));) at += length;
  while (end > at) {
    size_t length = end - at >= 2 && blank_at(end - 2, end) == 2 ? 2 : blank_at(end - 1, end);
    if (!length) break;
    end -= length;
  }
  return (table_cell){at, end - at, cell.quoted};
}

bool table_is_among(table_cell cell, const char *const *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strlen(words[i]) == cell.length && memcmp(cell.text, words[i], cell.length) == 0)
      return true;
  return false;
}

/* The case matters: Na is sodium. */
bool table_is_usual_missing(table_cell cell) {
  static const char *const words[] = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None"};
  if (cell.length == 0) return true;
  bool could_be = table_lower(*cell.text) == 'n' || *cell.text == '#';
  return could_be && table_is_among(cell, words, COUNT_OF(words));
}

bool table_names_a_total(table_cell cell) {
  static const char *const words[] = {
      "total",  "totals", "grand total", "sum",  "mean",  "average", "summe", "gesamt",
      "totale", "totaal", "somme",       "suma", "summa", "Итого",   "合计",  "合計"};
  cell = table_trim(cell);
  if (cell.length && cell.text[cell.length - 1] == ':') cell.length--;
  for (int i = 0; i < COUNT_OF(words); i++)
    if (table_spells(cell, words[i])) return true;
  return false;
}

bool table_is_spreadsheet_error(const char *at, const char *end) {
  if (table_prefix(at, end, "#N/A")) return true;
  if (!table_prefix(at, end, "#")) return false;
  const char *name = ++at;
  while (at < end && ((*at >= 'A' && *at <= 'Z') || *at == '/' || *at == '0')) at++;
  return at - name >= 3 && at < end && (*at == '!' || *at == '?');
}

/* The length of a character beyond ASCII that is no letter, or 0: signs such as £, ±, ∞ and dashes,
 * and full-width digits. µ and ℃ are letters. */
static size_t symbol_at(const char *at, const char *end) {
  if (table_prefix(at, end, "µ") || table_prefix(at, end, "\xe2\x84")) return 0;
  if (table_prefix(at, end, "\xc2") && end - at >= 2) return 2;
  return (table_prefix(at, end, "\xe2") || table_prefix(at, end, "\xef\xbc")) && end - at >= 3 ? 3
                                                                                               : 0;
}

/* It has a letter before any digit, or the apostrophe with which spreadsheets mark text. What
 * programs write in place of a number is no word, or a first row of it would pass for a header. */
static bool is_word(table_cell cell) {
  static const char *const placeholders[] = {"na",   "n.a.", "N.A.", "<NA>",    "NaT",      "NaNQ",
                                             "none", "nil",  "\\N",  "missing", "undefined"};
  const char *at = cell.text, *end = at + cell.length;
  if (*at == '\'') return true;
  if (table_is_spreadsheet_error(at, end) ||
      table_is_among(cell, placeholders, COUNT_OF(placeholders)))
    return false;
  while (at < end && !table_is_digit(*at)) {
    size_t symbol = symbol_at(at, end);
    if (!symbol && table_is_letter(*at)) return true;
    at += symbol ? symbol : 1;
  }
  return false;
}

cell_kind table_kind_of(const table *t, table_cell cell) {
  if (t && table_is_listed_missing(t, cell)) return CELL_MISSING;
  cell = table_trim(cell);
  if (table_scan_number(cell.text, cell.length, &(table_number){0})) return CELL_NUMBER;
  if (table_is_usual_missing(cell)) return CELL_MISSING;
  if (is_word(cell)) return CELL_WORD;
  bool is_date =
      t && t->is_mixed && table_scan_date(cell.text, cell.length, t->order, &(table_date){0});
  return is_date ? CELL_NUMBER : CELL_OTHER;
}

cell_counts table_count_cells(const table *t) {
  cell_counts counts = {0};
  for (size_t i = 0; i < t->row.used; i++) {
    cell_kind kind = table_kind_of(t, t->row.cells.items[i]);
    counts.filled += t->row.cells.items[i].length > 0;
    counts.numbers += kind == CELL_NUMBER;
    counts.words += kind == CELL_WORD;
    counts.others += kind == CELL_OTHER;
  }
  return counts;
}

bool table_is_line_of_numbers(const table *t) {
  bool any = false;
  for (const char *at = t->row.start.at; at < t->row.end; at += at < t->row.end) {
    const char *first = at;
    while (at < t->row.end && !table_is_one_of(*at, " \t,;|")) at++;
    if (at > first && !table_scan_number(first, at - first, &(table_number){0})) return false;
    any |= at > first;
  }
  return any;
}
