/* Dates and times as tables spell them, read as seconds, whatever the locale and the zone. */
#ifndef NEAP_IO_CSV_DATE_H
#define NEAP_IO_CSV_DATE_H

#include "neap.h"

/* Which of three fields is the day, the month and the year. They are bits of a set. */
enum { ORDER_DMY = 1, ORDER_MDY = 2, ORDER_YMD = 4, ANY_ORDER = 7 };
static const char table_order_names[][4] = {"dmy", "mdy", "ymd"};

typedef struct table_date {
  int fields[3];      /* as written if `is_open`, and else the year, the month and the day */
  unsigned orders;    /* those in which they are a date; 0 for a time alone */
  bool is_open;       /* as in 01/02/2024, whose spelling does not tell the order */
  bool is_short;      /* the year has two digits */
  bool is_number;     /* digits alone, as in 2024 */
  bool has_zone;      /* Z, UTC or an offset */
  bool has_zone_name; /* such as CST, which could be any of several */
  int seconds;        /* into the day, less the offset */
  const char *fraction, *fraction_end;
} table_date;

/* Whether all of the text is a date, a time of day, or both. `order` was asked for, or is 0. */
bool table_scan_date(const char *text, size_t length, unsigned order, table_date *date);
/* In one of its orders. With no `first_year`, two digits mean what they do to both POSIX and
 * spreadsheets, and give 0 where those differ. */
int table_date_year(const table_date *date, unsigned order, int first_year);
/* Since 1970, rounded once; or NaN if that year has no such day. A time alone ignores both. */
double table_date_seconds(const table_date *date, unsigned order, int year);
/* Of the month's name that the text starts with, or 0. */
size_t table_month_length(const char *at, const char *end);

#endif
