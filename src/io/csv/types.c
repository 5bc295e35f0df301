/* The type of each column of read_csv, from what the survey has seen in all of its rows. */
#include "io/csv/survey.h"

/* Makes t->row that of the sighting. */
static bool go_to(table *t, sighting first, table_cursor *rest) {
  *rest = first.start;
  t->rows = first.row;
  return table_split(t, rest);
}

static bool fail_doubt(table *t, size_t column, sighting first, const char *doubt,
                       const char *other_type) {
  table_cursor rest;
  return go_to(t, first, &rest) &&
         table_fail(t, first.start.line, column + 1, "'%s' %s; give %s, or \"text\" instead",
                    table_quote(table_cell_at(t, column)).text, doubt,
                    table_dtype_option(t, column, other_type).text);
}

/* Names may have a 1984 among them. But numbers with a mark for no value, however many of those,
 * are still numbers. So text must be most of the cells, and be more varied than the rest. */
static bool is_text(const table_column *c) {
  int64_t values = 0, texts = c->seen[TRAIT_TEXT].count;
  for (trait what = TRAIT_NUMBER; what < TRAIT_TEXT; what++) values += c->seen[what].count;
  if (values == 0) return texts || c->seen[TRAIT_REMARK].count;
  return texts > values && c->texts.count > c->values.count;
}

static trait commonest_value(const table_column *c) {
  trait best = TRAIT_NUMBER;
  for (trait what = best; what < TRAIT_TEXT; what++)
    if (c->seen[what].count > c->seen[best].count) best = what;
  return best;
}

static bool check_strays(table *t, const table_column *c, trait expected) {
  static const char *const names[] = {[TRAIT_NUMBER] = "a number",
                                      [TRAIT_TRUTH] = "true or false",
                                      [TRAIT_DATE] = "a date",
                                      [TRAIT_TIME] = "a time of day"};
  const sighting *first = NULL;
  for (trait what = TRAIT_NUMBER; what <= TRAIT_REMARK; what++)
    if (what != expected && c->seen[what].count && (!first || c->seen[what].row < first->row))
      first = &c->seen[what];
  table_cursor rest;
  return !first || (go_to(t, *first, &rest) && table_fail_cell(t, c->index, rest, names[expected]));
}

/* 1,234 is an integer only where something shows that its mark parts thousands. */
static bool decide_numbers(table *t, table_column *c) {
  const sighting *seen = c->seen;
  unsigned group_marks = c->group_marks | table_mark_bit(t->thousands);
  if (!seen[TRAIT_NUMBER].count || seen[TRAIT_FRACTION].count || (c->twofold_marks & ~group_marks))
    return true;
  if (seen[TRAIT_PADDED].count && !seen[TRAIT_SIGNED].count) {
    c->kind = NEAP_CSV_TEXT;
    return c->integer_length != SIZE_MAX ||
           fail_doubt(t, c->index, seen[TRAIT_PADDED], "could be a number or a code",
                      seen[TRAIT_MISSING].count ? "float64" : "int64");
  }
  if (seen[TRAIT_HUGE].count)
    return fail_doubt(t, c->index, seen[TRAIT_HUGE], "does not fit int64", "float64");
  if (!seen[TRAIT_MISSING].count) c->dtype = NEAP_INT64;
  return !seen[TRAIT_MISSING].count || !seen[TRAIT_INEXACT].count ||
         fail_doubt(t, c->index, seen[TRAIT_INEXACT],
                    "could lose digits as a float, which the missing values need", "float64");
}

static bool decide(table *t, table_column *c) {
  trait what = commonest_value(c);
  c->dtype = NEAP_FLOAT64;
  c->kind = is_text(c)           ? NEAP_CSV_TEXT
            : what == TRAIT_DATE ? NEAP_CSV_DATES
            : what == TRAIT_TIME ? NEAP_CSV_TIMES
                                 : NEAP_CSV_NUMBERS;
  if (c->kind == NEAP_CSV_TEXT) return true;
  if (!check_strays(t, c, what)) return false;
  if (what == TRAIT_DATE && c->seen[TRAIT_ZONED].count && c->seen[TRAIT_UNZONED].count)
    return fail_doubt(t, c->index, c->seen[TRAIT_UNZONED],
                      "has no offset, unlike other rows, so it might not be in UTC", "date");
  if (what == TRAIT_TRUTH && !c->seen[TRAIT_MISSING].count) c->dtype = NEAP_BOOL;
  if (what == TRAIT_NUMBER && t->dtype_given) c->dtype = t->dtype;
  return what != TRAIT_NUMBER || t->dtype_given || decide_numbers(t, c);
}

/* ---- Types that are given ---- */

bool table_give_type(table *t, const neap_csv_type *given) {
  bool is_for_all = !given->column.name && !given->column.position;
  bool is_numbers = given->kind == NEAP_CSV_NUMBERS;
  size_t index = 0;
  if (given->kind > NEAP_CSV_TIMES) return operation_refuse(t->op, "unknown kind of column");
  if (is_numbers && !table_check_dtype(t, given->dtype)) return false;
  if (!is_for_all && !table_find_column(t, "dtype", given->column, &index)) return false;
  for (table_column *c = t->mixed; c < t->mixed + t->columns.count; c++) {
    if (!is_for_all && c->index != index) continue;
    if (c->is_given) return table_fail(t, 0, c->index + 1, "dtype gives it twice");
    c->is_given = true;
    c->kind = given->kind;
    c->dtype = is_numbers ? given->dtype : NEAP_FLOAT64;
    if (c->kind == NEAP_CSV_TEXT) c->form = DRAFT_TEXT;
  }
  return true;
}

static bool suits_draft(const table_column *c) {
  if (c->kind == NEAP_CSV_TEXT) return c->form == DRAFT_TEXT;
  trait what = c->kind == NEAP_CSV_DATES   ? TRAIT_DATE
               : c->kind == NEAP_CSV_TIMES ? TRAIT_TIME
               : c->dtype == NEAP_BOOL     ? TRAIT_TRUTH
                                           : TRAIT_NUMBER;
  if (c->seen[what].count + c->seen[TRAIT_MISSING].count < (int64_t)c->words.count) return false;
  return c->dtype == NEAP_FLOAT64 ||
         (c->form == DRAFT_INTEGERS && (c->dtype == NEAP_INT64 || c->dtype == NEAP_BOOL));
}

bool table_decide_type(table *t, table_column *c) {
  if (!c->is_given && !decide(t, c)) return false;
  if (c->dtype == NEAP_FLOAT64) table_draft_floats(c);
  if (!suits_draft(c)) c->stale_rows = (int64_t)c->words.count;
  return true;
}
