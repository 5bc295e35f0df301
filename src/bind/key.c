/* What stands between an array's brackets: an integer, an array, a slice string, or a table of
 * those and of ranges. */

#include "bind/bind.h"

/* An index is filled in where it stays: to copy one that was just written stalls the processor. */
static neap_index *next_index(const bind_call *call, bind_key *key) {
  if (key->count == NEAP_MAX_INDICES) bind_fail(call, "more than %d indices", NEAP_MAX_INDICES);
  return &key->indices[key->count++];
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

static neap_index_kind parse_kind_without_numbers(slice_parser *parser) {
  if (accept(parser, "...")) return NEAP_INDEX_ELLIPSIS;
  if (accept(parser, "None")) return NEAP_INDEX_NEW_AXIS;
  fail_slice(parser, "expected an integer, first:last, first:last:step, ':', '...' or 'None'");
}

static void parse_index(slice_parser *parser, neap_index *index) {
  *index = (neap_index){.kind = NEAP_INDEX_AT, .step = 1};
  bool has_first = accept_integer(parser, &index->first);
  if (!accept(parser, ":")) {
    if (!has_first) index->kind = parse_kind_without_numbers(parser);
    return;
  }
  bool has_last = accept_integer(parser, &index->last), has_step = accept(parser, ":");
  index->kind = has_first || has_last || has_step ? NEAP_INDEX_RANGE : NEAP_INDEX_ALL;
  if (index->kind == NEAP_INDEX_RANGE && !(has_first && has_last))
    fail_slice(parser, "a range other than ':' must give both ends, as in 2:-1 or -1:1:-1");
  if (has_step && !accept_integer(parser, &index->step)) fail_slice(parser, "the step is missing");
}

static void read_slice(const bind_call *call, int index, bind_key *key) {
  size_t length;
  const char *text = lua_tolstring(call->L, index, &length);
  slice_parser parser = {call, text, text};
  skip_spaces(&parser);
  do parse_index(&parser, next_index(call, key));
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

/* Leaves the part on the stack. */
static int64_t read_part(const bind_call *call, int table, int number) {
  lua_rawgeti(call->L, table, number);
  return bind_integer(call, -1, "each part of a range");
}

static void read_range(const bind_call *call, int table, neap_index *range) {
  int length = list_length(call, table);
  *range = (neap_index){.kind = length ? NEAP_INDEX_RANGE : NEAP_INDEX_ALL, .step = 1};
  if (length == 0) return;
  if (length != 2 && length != 3)
    bind_fail(call,
              "a range is {first, last}, {first, last, step} or {}, not a table of %d; for a "
              "list of indices, use np.array",
              length);
  range->first = read_part(call, table, 1);
  range->last = read_part(call, table, 2);
  if (length == 3) range->step = read_part(call, table, 3);
}

neap_index bind_read_position(const bind_call *call, int index) {
  const neap_array *ids = bind_test_array(call, index);
  if (ids) return (neap_index){.kind = NEAP_INDEX_ARRAY, .array = ids};
  return (neap_index){.kind = NEAP_INDEX_AT, .first = bind_integer(call, index, "an index")};
}

static void read_item(const bind_call *call, int index, int type, bind_key *key) {
  if (type == LUA_TSTRING) {
    read_slice(call, index, key);
    return;
  }
  neap_index *item = next_index(call, key);
  if (type == LUA_TTABLE)
    read_range(call, index, item);
  else if (type == LUA_TNUMBER) /* the commonest index, spared the test for an array */
    *item = (neap_index){.kind = NEAP_INDEX_AT, .first = bind_integer(call, index, "an index")};
  else
    *item = bind_read_position(call, index);
}

void bind_read_key(const bind_call *call, int index, bind_key *key) {
  lua_State *L = call->L;
  int type = lua_type(L, index);
  key->count = 0;
  if (type != LUA_TTABLE) {
    read_item(call, index, type, key);
    return;
  }
  for (int i = 1, length = list_length(call, index), top = lua_gettop(L); i <= length; i++) {
    read_item(call, top + 1, lua_rawgeti(L, index, i), key);
    lua_settop(L, top);
  }
}
