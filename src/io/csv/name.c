/* A spreadsheet runs a cell that starts with = + - or @, quoted or not, and takes one that starts
 * with an apostrophe as text. So a name gets an apostrophe before it unless it is a plain word. As
 * the spreadsheet may split on another delimiter than ours, so does such a sign after any of them.
 *
 * Whether an apostrophe is due never depends on those that are there already. That is why a reader
 * can take away just the ones that were added. */
#include "io/csv/table.h"

static bool starts_formula(const char *at, const char *end) {
  static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
  for (int i = 0; i < COUNT_OF(signs); i++)
    if (table_prefix(at, end, signs[i])) return true;
  return false;
}

/* Whether a cell could start after `c`, given whether one could before it. */
static bool could_start_cell(bool could, char c, const char *delimiter) {
  return table_is_one_of(c, ",;\t\r\n") || table_is_one_of(c, delimiter) ||
         (could && table_is_one_of(c, " '\""));
}

static bool needs_apostrophe(const char *at, const char *end) {
  while (at < end && *at == '\'') at++;
  return at == end || (unsigned char)*at <= ' ' || *at == '"' || starts_formula(at, end) ||
         table_kind_of(NULL, (table_cell){at, end - at, false}) != CELL_WORD;
}

static void add_guarded(text *out, const char *at, const char *end, const char *delimiter,
                        bool could) {
  for (; at < end; could = could_start_cell(could, *at++, delimiter))
    text_add(out, could && starts_formula(at, end) ? "'%c" : "%c", *at);
}

void table_add_guarded(text *out, const char *line, size_t length, const char *delimiter) {
  add_guarded(out, line, line + length, delimiter, true);
}

static bool needs_quotes(const char *name, const char *delimiter) {
  return table_is_one_of(*name, "%!/*`") || strpbrk(name, " \t\r\n,;\"#=") ||
         strpbrk(name, delimiter) || strstr(name, "\u00a0") || strstr(name, "\ufeff");
}

void table_add_name(text *out, const char *name, const char *delimiter) {
  const char *end = name + strlen(name), *quote = needs_quotes(name, delimiter) ? "\"" : "";
  text guarded = {0};
  text_add(&guarded, "%s", needs_apostrophe(name, end) ? "'" : "");
  add_guarded(&guarded, name, end, "", false);
  out->failed |= guarded.failed;
  text_add(out, "%s", quote);
  for (size_t i = 0; i < guarded.characters.count; i++) {
    char c = guarded.characters.items[i];
    text_add(out, c == '"' ? "\"%c" : "%c", c);
  }
  text_add(out, "%s", quote);
  free(guarded.characters.items);
}

char *table_read_name(table_cell cell, char quote) {
  if (!cell.quoted) cell = table_trim(cell);
  char *name = malloc(cell.length + 1), *out = name;
  if (!name) return NULL;
  const char *at = cell.text, *end = at + cell.length;
  for (bool could = false; at < end; could = could_start_cell(could, *at++, "")) {
    if (cell.quoted && *at == quote) at++;
    if (!(could && *at == '\'' && starts_formula(at + 1, end))) *out++ = *at;
  }
  *out = 0;
  if (*name == '\'' && needs_apostrophe(name, out)) memmove(name, name + 1, out - name);
  return name;
}
