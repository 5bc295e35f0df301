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
static bool could_start_cell(bool could, char c, const char *delimiter) {
  return c == ',' || c == ';' || c == '\t' || table_is_line_end(c) ||
         (*delimiter && table_is_one_of(c, delimiter)) ||
         (could && (c == ' ' || c == '\'' || c == '"'));
}

/* A name must be a plain word, or its row would not pass for a header. */
static bool needs_apostrophe(const char *at, const char *end, text_role role) {
  while (at < end && *at == '\'') at++;
  table_cell cell = {at, end - at, false};
  if (at == end || (unsigned char)*at <= ' ' || *at == '"' || starts_formula(at, end)) return true;
  return role == TEXT_OF_NAME ? table_kind_of(NULL, cell) != CELL_WORD
                              : table_resembles_value(cell);
}

/* Doubles each `quote`, unless that is 0. */
static void add_guarded(text *out, const char *at, const char *end, const char *delimiter,
                        bool could, char quote) {
  const char *added = at;
  for (; at < end; could = could_start_cell(could, *at++, delimiter)) {
    if (*at != quote && !(could && starts_formula(at, end))) continue;
    text_append(out, added, at - added);
    text_append(out, *at == quote ? at : "'", 1);
    added = at;
  }
  text_append(out, added, end - added);
}

void table_add_guarded(text *out, const char *line, size_t length, const char *delimiter) {
  add_guarded(out, line, line + length, delimiter, true, 0);
}

static bool needs_quotes(const char *string, text_role role, const char *delimiter) {
  return table_is_one_of(*string, "%!/*`") || strpbrk(string, " \t\r\n,;|\"#=") ||
         strpbrk(string, delimiter) || strstr(string, "\u00a0") || strstr(string, "\ufeff") ||
         (role == TEXT_OF_CELL && table_names_a_total(table_cell_of(string)));
}

void table_add_text(text *out, const char *string, text_role role, const char *delimiter) {
  const char *end = string + strlen(string);
  bool is_quoted = needs_quotes(string, role, delimiter);
  text_append(out, "\"", is_quoted);
  text_append(out, "'", needs_apostrophe(string, end, role));
  add_guarded(out, string, end, "", false, '"');
  text_append(out, "\"", is_quoted);
}

size_t table_read_text(table_cell cell, char quote, text_role role, char *string) {
  if (!cell.quoted) cell = table_trim(cell);
  const char *at = cell.text, *end = at + cell.length;
  char *out = string;
  while (at < end && *at != '\'' && *at != quote) *out++ = *at++;
  if (at < end) at = cell.text, out = string;
  for (bool could = false; at < end; could = could_start_cell(could, *at++, "")) {
    if (cell.quoted && *at == quote) at++;
    if (!(could && *at == '\'' && starts_formula(at + 1, end))) *out++ = *at;
  }
  *out = 0;
  bool is_guarded = *string == '\'' && needs_apostrophe(string, out, role);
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
