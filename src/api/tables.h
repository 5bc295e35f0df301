/* Tables of numbers as text: CSV and its kin. The options mean what they do in Lua, and the
 * manual's page on tables has the rules. No locale affects any of this. */
#ifndef NEAP_API_TABLES_H
#define NEAP_API_TABLES_H

#include "api/files.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct neap_column {
  const char *name; /* in the header; or NULL, to go by */
  int64_t position; /* from 1, or negative from the end */
} neap_column;

/* Beside these, a header may be given as its line, from 1. */
enum { NEAP_HEADER_DETECT = 0, NEAP_HEADER_NONE = -1, NEAP_HEADER_PRESENT = -2 };

/* All zeros, or NULL, is the default, which is to find out from the text. */
typedef struct neap_loadtxt_options {
  const char *delimiter; /* " " is any run of spaces and tabs */
  const char *decimal, *thousands;
  const char *comments, *quotechar; /* "" for none */
  const char *encoding;             /* as iconv names it; a byte-order mark overrides it */
  int64_t header;
  int64_t skiprows;
  const int64_t *max_rows, *skip_footer;
  const neap_column *usecols;
  size_t usecols_count;
  const char *const *missing_values;
  size_t missing_values_count;
  const neap_value *filling_values; /* one number */
  bool ragged, unpack;
  int64_t ndmin;
} neap_loadtxt_options;

typedef struct neap_table {
  neap_array *values;
  char **names; /* of the columns that were read, with NULL after the last; NULL without a header */
} neap_table;

/* Both take only the type and device from `spec`, which may be NULL. Text that is malformed or
 * could be read in two ways is a NEAP_ERROR_FILE. */
NEAP_API neap_status neap_loadtxt(neap_context *context, const char *path, const neap_spec *spec,
                                  const neap_loadtxt_options *options, neap_table *out);
/* The same for a file's bytes in memory, which need no NUL at their end. */
NEAP_API neap_status neap_loadtxt_buffer(neap_context *context, const void *data, size_t bytes,
                                         const neap_spec *spec, const neap_loadtxt_options *options,
                                         neap_table *out);
/* Releases both members, and sets them to NULL. To keep the array, first set `values` to NULL. */
NEAP_API void neap_table_release(neap_table *table);

/* All zeros, or NULL, is the default. */
typedef struct neap_savetxt_options {
  const char *const *fmt; /* one conversion of printf for all the columns, or one for each */
  size_t fmt_count;
  const char *delimiter, *newline, *decimal;
  const char *const *names; /* a row of names, one for each column */
  size_t names_count;
  const char *header, *footer; /* free text, with `comments` before each line */
  const char *comments;
} neap_savetxt_options;

/* Waits. Writes a matrix, or a vector as a column. If it fails, a file that was there is as it was.
 */
NEAP_API neap_status neap_savetxt(const char *path, const neap_array *x,
                                  const neap_savetxt_options *options);

#ifdef __cplusplus
}
#endif
#endif
