/* Carries the members of a checkpoint between Lua and the file: arrays, strings, and lists of
 * strings. Which members a table becomes is for lua/neap/checkpoint to say. */
#include "bind/checkpoints.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "io/array/text.h"

/* A file is a checkpoint if this member is text, which no table of arrays has. */
#define MARKER "__neap__"

enum { CODE_POINT_BYTES = sizeof(uint32_t) };

/* ---- Text ---- */

/* Strings in rows of one size, filled up with zeros. A spare row follows them. */
typedef struct text_rows {
  char *bytes;
  size_t count, row_bytes;
} text_rows;

/* Leaves their owner on the stack. */
static text_rows push_rows(lua_State *L, size_t count, size_t width) {
  size_t row_bytes = width * CODE_POINT_BYTES, size = count ? (count + 1) * row_bytes : 0;
  return (text_rows){memset(lua_newuserdatauv(L, size, 0), 0, size), count, row_bytes};
}

static size_t length_without_zeros(const char *row, size_t size) {
  while (size && !row[size - 1]) size--;
  return size;
}

/* In place, between UTF-8 and code points. False if some string is not valid. */
static bool transcode(const bind_call *call, text_rows rows, bool to_utf8) {
  iconv_t converter = to_utf8 ? iconv_open("UTF-8", "UCS-4LE") : iconv_open("UCS-4LE", "UTF-8");
  if (converter == (iconv_t)-1) bind_fail(call, "cannot convert text: %s", strerror(errno));
  char *spare = rows.bytes + rows.count * rows.row_bytes;
  bool is_valid = true;
  for (char *row = rows.bytes; row < spare && is_valid; row += rows.row_bytes) {
    size_t left = length_without_zeros(row, rows.row_bytes), room = rows.row_bytes;
    if (to_utf8) left = (left + CODE_POINT_BYTES - 1) / CODE_POINT_BYTES * CODE_POINT_BYTES;
    char *in = memcpy(spare, row, left), *out = memset(row, 0, left);
    is_valid = iconv(converter, &in, &left, &out, &room) != (size_t)-1;
  }
  iconv_close(converter);
  return is_valid;
}

/* From 0, of the list at `index`. A string stands for a list of itself. */
static const char *string_at(lua_State *L, int index, size_t i, size_t *length) {
  if (!lua_istable(L, index)) return lua_tolstring(L, index, length);
  lua_rawgeti(L, index, (lua_Integer)i + 1);
  const char *string = lua_tolstring(L, -1, length);
  lua_pop(L, 1);
  return string;
}

static size_t count_characters(const char *utf8, size_t length) {
  size_t count = 0;
  for (size_t i = 0; i < length; i++) count += (utf8[i] & 0xc0) != 0x80;
  return count;
}

/* Replaces the string, or the list of them, on top of the stack by its code points. */
static void convert_to_code_points(const bind_call *call) {
  lua_State *L = call->L;
  int index = lua_gettop(L);
  bool is_list = lua_istable(L, index);
  size_t count = is_list ? lua_rawlen(L, index) : 1, width = 1, length;
  for (size_t i = 0; i < count; i++) {
    const char *string = string_at(L, index, i, &length);
    size_t characters = count_characters(string, length);
    if (characters > width) width = characters;
  }
  text_rows rows = push_rows(L, count, width);
  for (size_t i = 0; i < count; i++) {
    const char *string = string_at(L, index, i, &length);
    memcpy(rows.bytes + i * rows.row_bytes, string, length);
  }
  if (!transcode(call, rows, false)) bind_fail(call, "a string is not valid UTF-8");
  neap_spec spec = {1 + is_list, {(int64_t)count}, NEAP_UINT32, NEAP_CPU};
  spec.shape[is_list] = (int64_t)width;
  bind_handle *codes = bind_new_handle(call);
  bind_check(call, neap_from_data(call->state->context, &spec, rows.bytes, &codes->array));
  lua_replace(L, index);
  lua_settop(L, index);
}

/* Pushes a string, or a list of them. False if the member is neither. */
static bool push_strings(const bind_loading *job, const char *name) {
  const bind_call *call = job->call;
  lua_State *L = call->L;
  bind_handle *codes = bind_new_handle(call);
  bind_check(call, neap_file_load_text(job->file, name, &codes->array));
  if (neap_ndim(codes->array) > 2) return false;
  bool is_list = neap_ndim(codes->array) == 2;
  const int64_t *shape = neap_shape(codes->array);
  text_rows rows = push_rows(L, is_list ? shape[0] : 1, shape[is_list]);
  bind_check(call, neap_read(codes->array, rows.bytes));
  bind_drop(codes);
  if (!transcode(call, rows, true)) return false;
  if (is_list) lua_newtable(L);
  for (size_t i = 0; i < rows.count; i++) {
    const char *row = rows.bytes + i * rows.row_bytes;
    lua_pushlstring(L, row, length_without_zeros(row, rows.row_bytes));
    if (is_list) lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return true;
}

/* ---- Saving ---- */

/* The result of lua/neap/checkpoint/save.lua, which stays on the stack, owns what `arrays` names.
 */
static void write_members(const bind_call *call, const bind_saving *job) {
  lua_State *L = call->L;
  int members = lua_gettop(L);
  size_t count = lua_rawlen(L, members), text_count = 0;
  neap_named_array *arrays = lua_newuserdatauv(L, count * sizeof *arrays, 0);
  for (size_t i = 0; i < count; i++, lua_settop(L, members + 1)) {
    lua_rawgeti(L, members, (lua_Integer)i + 1);
    lua_getfield(L, -1, "name");
    arrays[i].name = lua_tostring(L, -1);
    bool is_text = lua_getfield(L, -2, "value") != LUA_TUSERDATA;
    if (is_text) convert_to_code_points(call);
    arrays[i].array = bind_check_array(call, -1);
    lua_setfield(L, -3, "value");
    text_count += is_text;
  }
  bind_check(call, neap_save_with_text(call->state->context, job->path, count, arrays, text_count,
                                       job->options));
}

bool bind_save_checkpoint(const bind_call *call, int index, const bind_saving *job) {
  lua_State *L = call->L;
  int top = lua_gettop(L);
  bind_push_composite_call(call, "checkpoint/save");
  lua_pushvalue(L, index);
  lua_pushstring(L, job->path);
  lua_pushboolean(L, job->is_forced);
  lua_call(L, 3, 1);
  bool is_checkpoint = !lua_isnil(L, -1);
  if (is_checkpoint) write_members(call, job);
  lua_settop(L, top);
  return is_checkpoint;
}

/* ---- Loading ---- */

static bool has_text(const bind_loading *job, const char *name) {
  bool is_text = false;
  bind_check(job->call, neap_file_has_text(job->file, name, &is_text));
  return is_text;
}

/* Takes a name, and whether an array goes to the device that was asked for, and not the CPU. */
static int read_member(lua_State *L) {
  const bind_loading *job = lua_touserdata(L, lua_upvalueindex(1));
  const char *name = luaL_checkstring(L, 1);
  if (has_text(job, name)) return push_strings(job, name);
  neap_device device = lua_toboolean(L, 2) ? job->device : NEAP_CPU;
  bind_handle *out = bind_new_handle(job->call);
  return bind_give_array(job->call, neap_file_load(job->file, name, device, &out->array));
}

static void push_member_names(lua_State *L, const neap_file *file) {
  size_t count;
  const char *const *names = neap_file_names(file, &count);
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    lua_pushstring(L, names[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

bool bind_push_checkpoint(const bind_loading *job) {
  lua_State *L = job->call->L;
  if (!has_text(job, MARKER)) return false;
  bind_push_composite_call(job->call, "checkpoint/load");
  lua_pushstring(L, job->path);
  push_member_names(L, job->file);
  lua_pushlightuserdata(L, (void *)job);
  lua_pushcclosure(L, read_member, 1);
  lua_pushstring(L, job->name);
  lua_call(L, 4, 1);
  if (!lua_isnil(L, -1)) return true;
  lua_pop(L, 1);
  return false;
}
