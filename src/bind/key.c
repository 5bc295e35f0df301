/* What stands between an array's brackets: an integer, an array, a slice string, or a table of
 * those and of ranges. */

#include "bind/bind.h"

static void append(const bind_call *call, bind_key *key, neap_index index) {
  if (key->count == NEAP_MAX_INDICES) bind_fail(call, "more than %d indices", NEAP_MAX_INDICES);
  key->indices[key->count++] = index;
}

/* ---- Slice strings. Parsing one costs no more than finding it in a cache would. ---- */

typedef struct slice_parser {
  const bind_call *call;
  const char *text, *next;
} slice_parser;

static _Noreturn void fail_slice(const slice_parser *parser, const char *problem) {
  bind_fail(parser->call, "bad slice \"%s\": %s", parser->text, problem);
}

static void skip_spaces(slice_parser *parser) {
  while (*parser->next == ' ' || *parser->next == '\t' || *parser->next == '\n') parser->next++;
}

static inline bool accept(slice_parser *parser, const char *token) {
  const char *next = parser->next;
  for (; *token; token++, next++)
    if (*next != *token) return false;
  parser->next = next;
  skip_spaces(parser);
  return true;
}

static bool at_digit(const slice_parser *parser) {
  return *parser->next >= '0' && *parser->next <= '9';
}

/* A fraction of zeros is allowed, since that is how Lua writes a whole float into a string. */
static bool accept_integer(slice_parser *parser, int64_t *out) {
  bool negative = accept(parser, "-");
  if (!at_digit(parser)) {
    if (negative) fail_slice(parser, "a minus sign needs a number");
    return false;
  }
  int64_t value = 0;
  for (; at_digit(parser); parser->next++)
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, *parser->next - '0', &value))
      fail_slice(parser, "a number is too large");
  if (!accept(parser, ".0")) skip_spaces(parser);
  *out = negative ? -value : value;
  return true;
}

static neap_index parse_index(slice_parser *parser) {
  neap_index index = {.kind = NEAP_INDEX_AT, .step = 1};
  bool has_first = accept_integer(parser, &index.first);
  if (!accept(parser, ":")) {
    if (has_first) return index;
    if (accept(parser, "...")) return (neap_index){.kind = NEAP_INDEX_ELLIPSIS};
    if (accept(parser, "None")) return (neap_index){.kind = NEAP_INDEX_NEW_AXIS};
    fail_slice(parser, "expected an integer, first:last, first:last:step, ':', '...' or 'None'");
  }
  bool has_last = accept_integer(parser, &index.last), has_step = accept(parser, ":");
  if (!has_first && !has_last && !has_step) return (neap_index){.kind = NEAP_INDEX_ALL};
  if (!has_first || !has_last)
    fail_slice(parser, "a range other than ':' must give both ends, as in 2:-1 or -1:1:-1");
  if (has_step && !accept_integer(parser, &index.step)) fail_slice(parser, "the step is missing");
  index.kind = NEAP_INDEX_RANGE;
  return index;
}

static void read_slice(const bind_call *call, int index, bind_key *key) {
  size_t length;
  const char *text = lua_tolstring(call->L, index, &length);
  slice_parser parser = {call, text, text};
  skip_spaces(&parser);
  do append(call, key, parse_index(&parser));
  while (accept(&parser, ","));
  if (parser.next != text + length) fail_slice(&parser, "expected a comma between indices");
}

/* ---- Tables ---- */

static int list_length(const bind_call *call, int table) {
  lua_Unsigned length = lua_rawlen(call->L, table);
  if (length > NEAP_MAX_INDICES)
    bind_fail(call, "a table is never a list of indices: use np.array");
  if (bind_has_other_keys(call->L, table, (lua_Integer)length))
    bind_fail(call, "a table of indices cannot have holes or named fields");
  return (int)length;
}

static neap_index read_range(const bind_call *call, int table) {
  int length = list_length(call, table);
  if (length == 0) return (neap_index){.kind = NEAP_INDEX_ALL};
  if (length != 2 && length != 3)
    bind_fail(call,
              "a range is {first, last}, {first, last, step} or {}, not a table of %d; for a "
              "list of indices, use np.array",
              length);
  int64_t parts[] = {0, 0, 1};
  for (int i = 0; i < length; i++) {
    lua_rawgeti(call->L, table, i + 1);
    parts[i] = bind_integer(call, -1, "each part of a range");
    lua_pop(call->L, 1);
  }
  return (neap_index){NEAP_INDEX_RANGE, parts[0], parts[1], parts[2], NULL};
}

neap_index bind_read_position(const bind_call *call, int index) {
  const neap_array *ids = bind_test_array(call, index);
  if (ids) return (neap_index){.kind = NEAP_INDEX_ARRAY, .array = ids};
  return (neap_index){.kind = NEAP_INDEX_AT, .first = bind_integer(call, index, "an index")};
}

static void read_item(const bind_call *call, int index, bind_key *key) {
  int type = lua_type(call->L, index);
  if (type == LUA_TSTRING)
    read_slice(call, index, key);
  else
    append(call, key,
           type == LUA_TTABLE ? read_range(call, index) : bind_read_position(call, index));
}

void bind_read_key(const bind_call *call, int index, bind_key *key) {
  lua_State *L = call->L;
  key->count = 0;
  if (!lua_istable(L, index)) {
    read_item(call, index, key);
    return;
  }
  for (int i = 1, length = list_length(call, index), item = lua_gettop(L) + 1; i <= length; i++) {
    lua_rawgeti(L, index, i);
    read_item(call, item, key);
    lua_pop(L, 1);
  }
}
