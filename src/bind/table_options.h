/* The arguments of the functions that read and write tables. */
#ifndef NEAP_BIND_TABLE_OPTIONS_H
#define NEAP_BIND_TABLE_OPTIONS_H

#include "bind/parameters.h"

/* Those that loadtxt and read_csv share, which stand on the stack from TABLE_DTYPE on. */
#define TABLE_OPTION_NAMES                                                                         \
  "dtype", "device", "pinned", "delimiter", "decimal", "thousands", "comments", "quotechar",       \
      "encoding", "header", "skiprows", "max_rows", "skip_footer", "usecols", "missing_values",    \
      "filling_values", "ragged", "unpack", "ndmin"
enum { TABLE_DTYPE = 2, TABLE_OWN_OPTIONS = 21 };

typedef struct bind_table_options {
  neap_spec spec;
  neap_loadtxt_options table; /* points into the rest, and at values on the stack */
  int64_t max_rows, skip_footer;
  neap_value filling;
} bind_table_options;

/* Checks the path, and that what follows `last` is a table of options or nothing. */
const char *bind_read_path(const bind_call *call, int last);
/* The same for a reader, whose options may follow a bare type. */
const char *bind_read_table_path(const bind_call *call);
void bind_read_table_options(const bind_call *call, bind_table_options *out);
/* From dtype, device and pinned, which stand in that order from `first` on. */
neap_spec bind_read_spec(const bind_call *call, int first);

/* These give NULL for nil. A string lasts while it is on the stack, and false is an empty one. */
const char *bind_optional_string(const bind_call *call, int index, const char *what);
const char *bind_string_or_false(const bind_call *call, int index, const char *what);
const int64_t *bind_optional_integer(const bind_call *call, int index, const char *what,
                                     int64_t *room);
/* Of a list, or one alone. Leaves the owner of its result on the stack. */
const char *const *bind_read_strings(const bind_call *call, int index, const char *what,
                                     size_t *count);

/* Zeroed room for a result, which so has an owner before it exists, and no error can leak it. */
void *bind_push_owner(lua_State *L, size_t bytes, lua_CFunction release);

#endif
