/* Reads a column of dates. Any of its rows may settle the order of day and month for all. */
#include "io/csv/column.h"
#include <math.h>

typedef struct date_reader {
  const table_column *column;
  bool is_trial;
  size_t row;
  table_cell cell;
  unsigned orders;           /* that the column allows; 0 until a row needs them */
  table_cell zoned, unzoned; /* the first of each */
} date_reader;

/* A row that allows none of the orders left is refused when it is read. Year first is too rare to
 * be taken for a doubtful year, as in 31/01/24, so that settles it too. */
static unsigned find_orders(const table_column *c, size_t row) {
  const table *t = c->t;
  unsigned orders = t->order ? t->order : ANY_ORDER;
  for (table_date date; row < c->cells.count && orders & (orders - 1); row++) {
    table_cell cell = table_trim(column_cell(c, row));
    if (table_is_listed_missing(t, cell) || !table_scan_date(cell.text, cell.length, 0, &date) ||
        !date.is_open)
      continue;
    unsigned left = date.orders & orders;
    if (left > ORDER_YMD && !table_date_year(&date, ORDER_YMD, t->first_year)) left -= ORDER_YMD;
    if (left) orders = left;
  }
  return orders;
}

/* With no `option`, the way out is to read the column as text. */
static bool fail_date(const date_reader *r, const char *doubt, const char *option) {
  const table_column *c = r->column;
  return !r->is_trial &&
         table_fail_value(c->t, c->index, r->cell, "%s; give %s", doubt,
                          option ? option : table_dtype_option(c->t, c->index, "text").text);
}

static bool fail_order(const date_reader *r, unsigned orders) {
  char option[48], *first = stpcpy(option, "date_order = "), *at = first;
  for (int i = 0; i < COUNT_OF(table_order_names); i++)
    if (orders >> i & 1)
      at = stpcpy(stpcpy(stpcpy(at, at > first ? " or \"" : "\""), table_order_names[i]), "\"");
  return fail_date(r, "could be more than one date, and no row settles which", option);
}

/* It must be the same day in each order that the column allows. */
static bool settle_date(date_reader *r, const table_date *date, double *seconds) {
  if (date->has_zone_name)
    return fail_date(r, "names a zone, which does not tell its offset", NULL);
  if (date->is_open && !r->orders) r->orders = find_orders(r->column, r->row);
  unsigned orders = date->is_open ? date->orders & r->orders : ORDER_YMD;
  for (unsigned order = 1; order <= orders; order *= 2) {
    if (!(orders & order)) continue;
    int year = table_date_year(date, order, r->column->t->first_year);
    if (!year && orders != order) return fail_order(r, orders);
    if (!year)
      return fail_date(r, "could be in either century",
                       "the first year that it may mean, as in first_year = 1930");
    double value = table_date_seconds(date, order, year);
    if (orders % order && value != *seconds) return fail_order(r, orders);
    *seconds = value;
  }
  table_cell *first = date->has_zone ? &r->zoned : &r->unzoned;
  if (!first->text) *first = r->cell;
  return !isnan(*seconds) ||
         fail_date(r,
                   r->column->t->order || orders ? "is no date in that order and century"
                                                 : "is no date in the order of other rows",
                   NULL);
}

static bool read_date(date_reader *r, double *seconds) {
  const table_column *c = r->column;
  bool wants_day = c->kind != NEAP_CSV_TIMES;
  table_date date;
  *seconds = NAN;
  if (table_is_listed_missing(c->t, r->cell)) return true;
  if (!table_scan_date(r->cell.text, r->cell.length, c->t->order, &date) ||
      wants_day != (date.orders != 0) || (date.is_number && !c->is_given))
    return table_is_usual_missing(r->cell) || table_spells(r->cell, "nan") ||
           (!r->is_trial &&
            table_fail_cell(c->t, c->index, r->cell, wants_day ? "a date" : "a time of day"));
  if (wants_day) return settle_date(r, &date, seconds);
  *seconds = table_date_seconds(&date, 0, 0);
  return true;
}

bool column_read_dates(table_column *c, bool is_trial) {
  double *seconds = (double *)c->t->values.items;
  date_reader r = {c, .is_trial = is_trial};
  for (; r.row < c->cells.count; r.row++) {
    table_cell above = r.cell;
    r.cell = table_trim(column_cell(c, r.row));
    if (r.row && column_cells_are_same(r.cell, above))
      seconds[r.row] = seconds[r.row - 1];
    else if (!read_date(&r, &seconds[r.row]))
      return false;
  }
  if (c->is_given) return true;
  r.cell = r.unzoned;
  if (r.zoned.text && r.unzoned.text)
    return fail_date(&r, "has no offset, unlike other rows, so it might not be in UTC",
                     table_dtype_option(c->t, c->index, "date").text);
  c->kind = NEAP_CSV_DATES;
  return true;
}
