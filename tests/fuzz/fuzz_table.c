/* A table is refused with a reason, or reads the same with any line ends and with no short cut. A
 * lone number reads as the C library reads it. The numbers of read_csv are the same with no drafts,
 * and come back from write_csv. The first bytes of the input choose the options. */
#include "fuzz.h"
#include <math.h>

enum { OPTION_BYTES = 4, MOST_SETTINGS = OPTION_BYTES - 1 };

static void set_option(neap_loadtxt_options *options, uint8_t choice) {
  static const char *const delimiters[] = {",", ";", "\t", " ", "|", ".", "\xc2\xa7", "\""};
  static const char *const marks[] = {".", ",", " ", "'"}, *const missing[] = {"-", "9", "x y"};
  static const char *const comments[] = {"", "#", "//", ","}, *const quotes[] = {"", "'", "\""};
  static const char *const encodings[] = {"cp1252", "UTF-16LE", "UTF-8", "none"};
  static const neap_column columns[] = {{NULL, 2}, {NULL, -1}, {"a", 0}, {"B", 0}, {NULL, 1}};
  static const int64_t counts[] = {0, 1, 2, 3, 255, 257, INT64_MAX, -1};
  static const neap_value filling = {NEAP_INTEGER, .integer = 1};
  int variant = choice >> 4 & 7;
  switch (choice & 15) {
  case 1: options->delimiter = delimiters[variant]; break;
  case 2: options->decimal = marks[variant % 2]; break;
  case 3: options->thousands = marks[variant % 4]; break;
  case 4: options->comments = comments[variant % 4]; break;
  case 5: options->quotechar = quotes[variant % 3]; break;
  case 6: options->encoding = encodings[variant % 4]; break;
  case 7: options->header = variant == 7 ? INT64_MAX : variant - 2; break;
  case 8: options->skiprows = counts[variant]; break;
  case 9: options->max_rows = &counts[variant]; break;
  case 10: options->skip_footer = &counts[variant]; break;
  case 11:
    options->usecols = columns + variant / 2, options->usecols_count = 1 + variant % 2;
    break;
  case 12: options->missing_values = missing, options->missing_values_count = 3; break;
  case 13: options->filling_values = &filling; break;
  case 14: options->ragged = true; break;
  case 15: options->unpack = variant & 1, options->ndmin = variant / 2; break;
  default: break;
  }
}

/* NULL if the text is refused. The caller frees the elements. */
static void *load(const void *text, size_t size, neap_dtype dtype,
                  const neap_loadtxt_options *options, size_t *bytes) {
  neap_context *context = fuzz_context();
  neap_table table = {0};
  if (neap_loadtxt_buffer(context, text, size, &(neap_spec){.dtype = dtype}, options, &table)) {
    REQUIRE(!table.values && !table.names && strstr(neap_message(context), "loadtxt"));
    return NULL;
  }
  REQUIRE(neap_dtype_of(table.values) == dtype && neap_ndim(table.values) <= 2);
  for (char **name = table.names; name && *name; name++) REQUIRE(strlen(*name) <= 4 * size);
  void *elements = fuzz_read(table.values, bytes);
  neap_table_release(&table);
  return elements;
}

static void require_same(const void *expected, size_t expected_bytes, const void *text, size_t size,
                         neap_dtype dtype, const neap_loadtxt_options *options) {
  size_t bytes = 0;
  void *elements = load(text, size, dtype, options, &bytes);
  REQUIRE(!elements == !expected && bytes == expected_bytes);
  REQUIRE(!elements || memcmp(elements, expected, bytes) == 0);
  free(elements);
}

static void check_table(const uint8_t *text, size_t size, neap_dtype dtype,
                        neap_loadtxt_options options) {
  size_t bytes = 0;
  void *elements = load(text, size, dtype, &options, &bytes);
  bool is_wide = options.encoding || (size && text[0] >= 0xfe) || memchr(text, 0, size);
  for (int with_feed = 0; with_feed < 2 && !is_wide && !memchr(text, '\r', size); with_feed++) {
    uint8_t *changed = malloc(2 * size + 1), *end = changed;
    REQUIRE(changed);
    for (size_t i = 0; i < size; i++) {
      if (text[i] == '\n') *end++ = '\r';
      if (text[i] != '\n' || with_feed) *end++ = text[i];
    }
    require_same(elements, bytes, changed, end - changed, dtype, &options);
    free(changed);
  }
  if (!options.missing_values) { /* any rules out the short cut for plain rows */
    options.missing_values = (const char *const[]){"a spelling that no input is likely to have"};
    options.missing_values_count = 1;
    require_same(elements, bytes, text, size, dtype, &options);
  }
  free(elements);
}

static void check_number(const uint8_t *text, size_t size) {
  char *number = strndup((const char *)text, size), *end;
  REQUIRE(number);
  number[strspn(number, "0123456789+-.eE")] = '\0';
  double wide = strtod(number, &end);
  float narrow = strtof(number, NULL);
  size_t bytes, length = end - number;
  if (length && isfinite(narrow)) {
    double *as_wide = load(number, length, NEAP_FLOAT64, NULL, &bytes);
    REQUIRE(as_wide && bytes == sizeof wide && *as_wide == wide);
    float *as_narrow = load(number, length, NEAP_FLOAT32, NULL, &bytes);
    REQUIRE(as_narrow && bytes == sizeof narrow && *as_narrow == narrow);
    free(as_wide);
    free(as_narrow);
  }
  free(number);
}

static bool read_columns(const void *text, size_t size, const neap_read_csv_options *options,
                         neap_csv *csv) {
  neap_status status = neap_read_csv_buffer(fuzz_context(), text, size, NULL, options, csv);
  REQUIRE(status != NEAP_ERROR_FILE || strstr(neap_message(fuzz_context()), "read_csv"));
  return !status;
}

/* A date within 0.01 s of 1970 loses digits. */
static void require_same_column(const neap_csv_column *a, const neap_csv_column *b, int64_t rows) {
  REQUIRE(strcmp(a->name, b->name) == 0 && (!rows || !a->strings == !b->strings));
  for (int64_t i = 0; i < rows && a->strings; i++) REQUIRE(!strcmp(a->strings[i], b->strings[i]));
  if (a->strings) return;
  size_t bytes;
  void *left = fuzz_read(a->values, &bytes), *right = fuzz_read(b->values, &bytes);
  for (int64_t i = 0; i < rows; i++) {
    neap_value x = neap_decode(neap_dtype_of(a->values), left, i);
    neap_value y = neap_decode(neap_dtype_of(b->values), right, i);
    REQUIRE(x.kind == y.kind);
    if (x.kind != NEAP_REAL)
      REQUIRE(x.kind == NEAP_BOOLEAN ? x.boolean == y.boolean : x.integer == y.integer);
    else if (isnan(x.real) || isnan(y.real))
      REQUIRE(isnan(x.real) && isnan(y.real));
    else
      REQUIRE((a->kind == NEAP_CSV_DATES) == (b->kind == NEAP_CSV_DATES) &&
              (x.real == y.real || (a->kind && fabs(x.real - y.real) < 1e-17)));
  }
  free(left);
  free(right);
}

static void require_same_columns(const neap_csv *expected, neap_csv *found) {
  REQUIRE(found->count == expected->count && found->rows == expected->rows);
  for (size_t i = 0; i < found->count; i++)
    require_same_column(&expected->columns[i], &found->columns[i], found->rows);
  neap_csv_release(found);
}

/* Dates that are to be written may lie just outside the years that can be. */
static void check_writing(const neap_csv *csv, uint8_t choice) {
  static const neap_write_csv_options styles[] = {{0},
                                                  {.delimiter = "\t", .bom = true},
                                                  {.decimal = ",", .newline = "\r\n"},
                                                  {.delimiter = ";"}};
  const char *path = fuzz_file("", 0);
  neap_csv back;
  if (neap_write_csv(fuzz_context(), path, csv, &styles[choice % 4])) {
    REQUIRE(!csv->count || strstr(neap_message(fuzz_context()), "as seconds"));
    return;
  }
  if (neap_read_csv(fuzz_context(), path, NULL, NULL, &back))
    fuzz_fail(neap_message(fuzz_context()));
  require_same_columns(csv, &back);
}

/* A column of float32 has no draft, so all the numbers of the table are read the long way. */
static void check_drafts(const uint8_t *text, size_t size, neap_read_csv_options options,
                         const neap_csv *csv) {
  size_t i = 0;
  while (i < csv->count && csv->columns[i].kind != NEAP_CSV_NUMBERS) i++;
  if (i == csv->count || options.types_count || options.table.usecols) return;
  options.types = &(neap_csv_type){{NULL, (int64_t)i + 1}, NEAP_CSV_NUMBERS, NEAP_FLOAT32};
  options.types_count = 1;
  neap_csv slow;
  REQUIRE(read_columns(text, size, &options, &slow) && slow.count == csv->count);
  for (size_t k = 0; k < csv->count; k++)
    if (k != i) require_same_column(&csv->columns[k], &slow.columns[k], csv->rows);
  neap_csv_release(&slow);
}

static void check_columns(const uint8_t *text, size_t size, uint8_t choice,
                          const neap_loadtxt_options *shared) {
  static const char *const orders[] = {"dmy", "mdy", "ymd"};
  static const neap_csv_type types[] = {{{NULL, 0}, NEAP_CSV_TEXT, NEAP_FLOAT64},
                                        {{NULL, 1}, NEAP_CSV_DATES, NEAP_FLOAT64},
                                        {{NULL, -1}, NEAP_CSV_TIMES, NEAP_FLOAT64},
                                        {{"a", 0}, NEAP_CSV_NUMBERS, NEAP_INT8}};
  int variant = choice >> 4;
  neap_read_csv_options options = {.table = *shared, .first_year = variant >= 14 ? 1900 : 0};
  if (variant >= 4 && variant < 8) options.types = &types[variant - 4], options.types_count = 1;
  if (variant >= 12) options.date_order = orders[variant % 3];
  neap_csv csv;
  if (!read_columns(text, size, &options, &csv)) return;
  check_drafts(text, size, options, &csv);
  if (!shared->usecols) check_writing(&csv, choice);
  neap_csv_release(&csv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < OPTION_BYTES) return 0;
  neap_loadtxt_options options = {0};
  for (int i = 1; i <= MOST_SETTINGS; i++) set_option(&options, data[i]);
  check_table(data + OPTION_BYTES, size - OPTION_BYTES, data[0] % NEAP_COMPLEX64, options);
  check_number(data + OPTION_BYTES, size - OPTION_BYTES);
  check_columns(data + OPTION_BYTES, size - OPTION_BYTES, data[0], &options);
  return 0;
}
