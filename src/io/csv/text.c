/* Text in a cell. A spreadsheet runs a cell that starts with = + - or @, quoted or not, turns 007
 * and MARCH1 into a number and a date, and takes a cell that starts with an apostrophe as text. So
 * such text gets an apostrophe before it. As the spreadsheet may split on another delimiter than
 * ours, so does such a sign after any of them.
 *
 * Whether an apostrophe is due never depends on those that are there already. That is why a reader
 * can take away just the ones that were added. */
#include "io/csv/table.h"

static bool starts_formula(const char *at, const char *end) {
  static const char *const wide_signs[] = {"\uff1d", "\uff0b", "\uff0d", "\uff20"};
  if (at == end) return false;
  for (int i = 0; i < COUNT_OF(wide_signs) && *at == *wide_signs[0]; i++)
    if (table_prefix(at, end, wide_signs[i])) return true;
  return *at == '=' || *at == '+' || *at == '-' || *at == '@';
}

/* Whether a cell could start after `c`, given whether one could before it. */
static bool could_start_cell(bool could, char c, const char *splitters) {
  return table_is_one_of(c, splitters) || (could && (c == ' ' || c == '\'' || c == '"'));
}

/* Spreadsheets make values of 1-2, 5%, €5 and SEPT2, but not of digits beside any other word. */
static bool resembles_value(table_cell cell) {
  const char *at = cell.text, *end = at + cell.length;
  if (table_scan_number(at, cell.length, &(table_number){0}) || table_is_usual_missing(cell) ||
      table_scan_date(at, cell.length, 0, &(table_date){0}) || table_is_spreadsheet_error(at, end))
    return true;
  bool has_digit = false;
  for (size_t length = 1; at < end && length; at += length) {
    has_digit |= table_is_digit(*at);
    length = table_is_one_of(*at, "0123456789 .,:/-%()$") + table_month_length(at, end) +
             table_prefix(at, end, "€") + table_prefix(at, end, "£") + table_prefix(at, end, "¥");
  }
  return has_digit && at == end;
}

static bool name_needs_apostrophe(const char *at, const char *end) {
  while (at < end && *at == '\'') at++;
  return at == end || (unsigned char)*at <= ' ' || *at == '"' || starts_formula(at, end) ||
         table_kind_of(NULL, (table_cell){at, end - at, false}) != CELL_WORD;
}

/* A sign alone, as often stands for no value, is no formula. */
static bool cell_needs_apostrophe(const char *at, const char *end) {
  while (at < end && (*at == '\'' || (unsigned char)*at <= ' ')) at++;
  return (end - at > 1 && starts_formula(at, end)) ||
         resembles_value(table_trim((table_cell){at, end - at, false}));
}

/* Quotes keep a spreadsheet from splitting on our own delimiter, and on any in a first column. */
text_guard table_cell_guard(char delimiter, size_t width) {
  const char *others = delimiter == ','    ? ";\t\r\n"
                       : delimiter == ';'  ? ",\t\r\n"
                       : delimiter == '\t' ? ",;\r\n"
                                           : TABLE_SPLITTERS;
  return (text_guard){.of_cell = true, .splitters = width > 1 ? others : ""};
}

void table_add_guarded(text *out, const char *line, size_t length, const char *delimiter) {
  bool could = true;
  for (const char *at = line, *end = at + length; at < end; at++) {
    text_append(out, "'", could && starts_formula(at, end));
    text_append(out, at, 1);
    could = could_start_cell(could, *at, TABLE_SPLITTERS) || table_is_one_of(*at, delimiter);
  }
}

bool table_needs_quotes(const char *string, const char *delimiter) {
  return table_is_one_of(*string, "%!/*`") || strpbrk(string, " \t\r\n,;|\"#=") ||
         strpbrk(string, delimiter) || strstr(string, "\u00a0") || strstr(string, "\ufeff");
}

/* With no quotes, an apostrophe that starts a cell is read as it stands, and so needs no other. */
void table_add_text(text *out, const char *string, text_guard guard, const char *delimiter) {
  const char *end = string + strlen(string), *added = string;
  bool is_quoted = table_needs_quotes(string, delimiter) ||
                   (!guard.of_name && table_names_a_total(table_cell_of(string)));
  bool is_guarded =
      guard.of_cell && (is_quoted || *string != '\'') && cell_needs_apostrophe(string, end);
  is_quoted |= is_guarded;
  text_append(out, "\"", is_quoted);
  text_append(out, "'", is_guarded || (guard.of_name && name_needs_apostrophe(string, end)));
  bool could = false;
  for (const char *at = string; is_quoted && at < end;
       could = could_start_cell(could, *at++, guard.splitters)) {
    if (*at != '"' && !(could && starts_formula(at, end))) continue;
    text_append(out, added, at - added);
    text_append(out, *at == '"' ? at : "'", 1);
    added = at;
  }
  text_append(out, added, end - added);
  text_append(out, "\"", is_quoted);
}

size_t table_read_text(table_cell cell, char quote, text_guard guard, char *string) {
  if (!cell.quoted) cell = table_trim(cell);
  if (!cell.quoted && !guard.of_name) guard = NO_GUARD;
  const char *at = cell.text, *end = at + cell.length;
  char *out = string;
  while (at < end && *at != '\'' && *at != quote) *out++ = *at++;
  if (at < end) at = cell.text, out = string;
  for (bool could = false; at < end; could = could_start_cell(could, *at++, guard.splitters)) {
    if (cell.quoted && *at == quote) at++;
    if (!(could && *at == '\'' && starts_formula(at + 1, end))) *out++ = *at;
  }
  *out = 0;
  bool is_guarded =
      *string == '\'' && ((guard.of_name && name_needs_apostrophe(string, out)) ||
                          (guard.of_cell && cell.quoted && cell_needs_apostrophe(string, out)));
  if (is_guarded) memmove(string, string + 1, out - string);
  return out - string - is_guarded;
}

size_t table_character_length(const char *text, size_t left) {
  const unsigned char *at = (const unsigned char *)text;
  if (*at < 0x80) return *at != 0;
  size_t length = *at < 0xc2 || *at > 0xf4 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
  for (size_t i = 1; i < length; i++)
    if (i >= left || (at[i] & 0xc0) != 0x80) return 0;
  return length;
}

bool table_is_text(table_cell cell) {
  for (size_t i = 0, length; i < cell.length; i += length) {
    bool is_ascii = (signed char)cell.text[i] > 0;
    length = is_ascii ? 1 : table_character_length(cell.text + i, cell.length - i);
    if (!length) return false;
  }
  return true;
}
