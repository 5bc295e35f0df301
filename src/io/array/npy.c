/* After the magic string, the version and a length, the header is a Python literal:
 * {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), } */
#include "io/array/npy.h"
#include "base/vector.h"
#include <inttypes.h>
#include <stdio.h>

#define MAGIC_BYTES (sizeof NPY_MAGIC - 1)
#define VERSION_1_TEXT 10 /* where its text starts; later versions have a longer length */
#define LONGEST_HEADER (1 << 20)
#define ALIGNMENT 64
/* NumPy leaves room for the first extent to grow to this many digits in place. */
#define GROWTH_DIGITS 21
#define WORD_SIZE 32
#define MOST_WIDTH_DIGITS 9 /* NumPy keeps the bytes of a string in an int */
#define DIGITS "0123456789"

#define NPY_CODE(npy, ...) npy
#define CODE_OF(id, name, T, kind, digits, formats, ...) [NEAP_##id] = NPY_CODE formats,
static const char *const codes[NEAP_DTYPE_COUNT] = {DTYPE_ALL(CODE_OF, )};

static const struct {
  const char *start, *name;
} foreign_types[] = {{"c", "clongdouble"}, {"f1", "longdouble"}, {"U", "str"}, {"S", "bytes"},
                     {"M", "datetime64"},  {"m", "timedelta64"}, {"V", "void"}};

typedef struct parser {
  const char *start, *at, *end;
  stored_array *stored;
  refusal *why;
  int64_t width; /* of strings */
} parser;

static bool malformed(const parser *text, const char *expected) {
  return refusal_set(text->why, "the header is damaged: expected %s at byte %td", expected,
                     text->at - text->start + 1);
}

static bool is_among(const parser *text, const char *characters) {
  return text->at < text->end && *text->at && strchr(characters, *text->at);
}

static void skip_spaces(parser *text) {
  while (is_among(text, " \t\r\n")) text->at++;
}

static bool accept(parser *text, const char *token) {
  skip_spaces(text);
  size_t length = strlen(token);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0) return false;
  text->at += length;
  return true;
}

static bool parse_string(parser *text, char word[WORD_SIZE]) {
  (void)accept(text, "u"); /* from Python 2 */
  if (!is_among(text, "'\"")) return malformed(text, "a string");
  char quote = *text->at++;
  for (int i = 0; i < WORD_SIZE && text->at < text->end && *text->at >= ' ' && *text->at <= '~';
       i++) {
    word[i] = *text->at++;
    if (word[i] != quote) continue;
    word[i] = '\0';
    return true;
  }
  return malformed(text, "the end of a string");
}

static bool refuse_type(refusal *why, const char *descr, const char *code) {
  if (code[0] == 'O')
    return refusal_set(why, "the type object ('%s') is a pickle, and pickles are refused", descr);
  for (int i = 0; i < COUNT_OF(foreign_types); i++)
    if (strncmp(code, foreign_types[i].start, strlen(foreign_types[i].start)) == 0)
      return refusal_set(why, "the type %s ('%s') is not supported", foreign_types[i].name, descr);
  return refusal_set(why, "the type '%s' is not supported", descr);
}

/* Of "U12". 0 for any other type. */
static int64_t width_of_strings(const char *code) {
  size_t digits = code[0] == 'U' ? strspn(code + 1, DIGITS) : 0;
  return digits && digits <= MOST_WIDTH_DIGITS && !code[1 + digits] ? strtol(code + 1, NULL, 10)
                                                                    : 0;
}

static bool parse_descr(parser *text) {
  if (accept(text, "["))
    return refusal_set(text->why, "a structured type (a record array) is not supported");
  char descr[WORD_SIZE] = "";
  if (!parse_string(text, descr)) return false;
  const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
  text->stored->big_endian = descr[0] == '>';
  for (int dtype = 0; dtype < NEAP_DTYPE_COUNT; dtype++) {
    text->stored->dtype = dtype;
    if (strcmp(code, codes[dtype]) == 0) return true;
  }
  text->stored->dtype = NEAP_UINT32;
  text->width = width_of_strings(code);
  return text->width || refuse_type(text->why, descr, code);
}

static bool parse_order(parser *text) {
  text->stored->column_major = accept(text, "True");
  return text->stored->column_major || accept(text, "False") || malformed(text, "True or False");
}

static bool parse_extent(parser *text) {
  if (!is_among(text, DIGITS)) return malformed(text, "an extent");
  int64_t extent = 0;
  while (is_among(text, DIGITS))
    if (__builtin_mul_overflow(extent, 10, &extent) ||
        __builtin_add_overflow(extent, *text->at++ - '0', &extent))
      return refusal_set(text->why, "the shape is too large");
  (void)accept(text, "L"); /* from Python 2 */
  return stored_add_axis(text->stored, extent, text->why);
}

static bool parse_shape(parser *text) {
  if (!accept(text, "(")) return malformed(text, "a shape");
  while (!accept(text, ")")) {
    if (!parse_extent(text)) return false;
    if (!accept(text, ",")) return accept(text, ")") || malformed(text, "')'");
  }
  return true;
}

static const struct {
  const char *key;
  bool (*parse)(parser *text);
} fields[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};

/* `seen` has a bit for each field. */
static bool parse_field(parser *text, unsigned *seen) {
  char key[WORD_SIZE] = "";
  if (!parse_string(text, key)) return false;
  if (!accept(text, ":")) return malformed(text, "':'");
  for (int i = 0; i < COUNT_OF(fields); i++) {
    if (strcmp(key, fields[i].key) != 0 || *seen >> i & 1) continue;
    *seen |= 1U << i;
    return fields[i].parse(text);
  }
  return refusal_set(text->why, "the header has an unknown or repeated key '%s'", key);
}

static bool parse_dictionary(parser *text) {
  if (!accept(text, "{")) return malformed(text, "'{'");
  unsigned seen = 0;
  for (bool more = true; !accept(text, "}"); more = accept(text, ",")) {
    if (!more) return malformed(text, "'}'");
    if (!parse_field(text, &seen)) return false;
  }
  for (int i = 0; i < COUNT_OF(fields); i++)
    if (!(seen >> i & 1)) return refusal_set(text->why, "the header lacks '%s'", fields[i].key);
  skip_spaces(text);
  return text->at == text->end || malformed(text, "its end");
}

static bool add_axis_of_strings(const parser *text) {
  if (!text->width) return true;
  if (text->stored->column_major) return refusal_set(text->why, NPY_NO_TEXT);
  text->stored->is_text = true;
  return stored_add_axis(text->stored, text->width, text->why);
}

static size_t text_start(const char *prefix) {
  return prefix[MAGIC_BYTES] == 1 ? VERSION_1_TEXT : NPY_PREFIX_BYTES;
}

bool npy_header_length(const char *prefix, size_t *length, refusal *why) {
  if (memcmp(prefix, NPY_MAGIC, MAGIC_BYTES) != 0)
    return refusal_set(why, "it is not in the .npy format");
  const uint8_t *version = (const uint8_t *)prefix + MAGIC_BYTES;
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return refusal_set(why, "version %d.%d of the .npy format is not supported", version[0],
                       version[1]);
  uint32_t text_length = 0;
  memcpy(&text_length, version + 2, text_start(prefix) - MAGIC_BYTES - 2);
  *length = text_start(prefix) + text_length;
  if (*length >= NPY_PREFIX_BYTES && *length <= LONGEST_HEADER) return true;
  return refusal_set(why, "the header is damaged: it claims to be %zu bytes long, not %d to %d",
                     *length, NPY_PREFIX_BYTES, LONGEST_HEADER);
}

bool npy_parse_header(const char *bytes, size_t count, int64_t file_size, stored_array *out,
                      refusal *why) {
  size_t length = NPY_PREFIX_BYTES;
  if (count >= length && !npy_header_length(bytes, &length, why)) return false;
  if (count < length) return refusal_set(why, "it is cut off in its header");
  *out = (stored_array){.offset = (int64_t)length};
  parser text = {bytes, bytes + text_start(bytes), bytes + length, out, why, 0};
  if (!parse_dictionary(&text) || !add_axis_of_strings(&text) || !stored_measure(out, why))
    return false;
  if (out->bytes <= file_size - out->offset) return true;
  return refusal_set(why,
                     "it is cut off: the header claims %" PRId64 " bytes, but %" PRId64 " follow",
                     out->bytes, file_size - out->offset);
}

static npy_header make_header(char order, const char *code, int ndim, const int64_t *shape) {
  npy_header header = {.bytes = NPY_MAGIC "\1"};
  char *at = header.bytes + VERSION_1_TEXT, *end = header.bytes + sizeof header.bytes;
  at += snprintf(at, end - at, "{'descr': '%c%s', 'fortran_order': False, 'shape': (", order, code);
  int growth = 0;
  for (int axis = 0; axis < ndim; axis++) {
    int written = snprintf(at, end - at, "%s%" PRId64, axis ? ", " : "", shape[axis]);
    if (axis == 0) growth = GROWTH_DIGITS - written;
    at += written;
  }
  at += snprintf(at, end - at, "%s), }", ndim == 1 ? "," : "");
  header.length = ((at - header.bytes + growth + 1) / ALIGNMENT + 1) * ALIGNMENT;
  memset(at, ' ', header.bytes + header.length - at);
  header.bytes[header.length - 1] = '\n';
  uint16_t text_length = header.length - VERSION_1_TEXT;
  memcpy(header.bytes + MAGIC_BYTES + 2, &text_length, sizeof text_length);
  return header;
}

npy_header npy_make_header(neap_dtype dtype, int ndim, const int64_t *shape) {
  return make_header(dtype_size(dtype) == 1 ? '|' : '<', codes[dtype], ndim, shape);
}

npy_header npy_make_text_header(int ndim, const int64_t *shape) {
  char code[WORD_SIZE];
  snprintf(code, sizeof code, "U%" PRId64, shape[ndim - 1]);
  return make_header('<', code, ndim - 1, shape);
}
