/* Readers and writers of rows, as Lua values that close themselves. */
#include "dist/dist.h"

#include <string.h>

#define READER "neap.dist.reader"
#define WRITER "neap.dist.writer"

static const char *check_text(lua_State *L, int index) {
  size_t length;
  const char *text = luaL_checklstring(L, index, &length);
  if (strlen(text) != length) luaL_error(L, "there is a NUL byte after '%s'", text);
  return text;
}

/* The owner exists before what it owns, so an error leaks nothing. */
static void *push_owner(lua_State *L, const char *kind, const luaL_Reg *methods) {
  void *owner = memset(lua_newuserdatauv(L, sizeof(void *), 0), 0, sizeof(void *));
  if (luaL_newmetatable(L, kind)) {
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
  }
  lua_setmetatable(L, -2);
  return owner;
}

/* ---- Reading ---- */

static neap_file **reader(lua_State *L) {
  return (neap_file **)luaL_checkudata(L, 1, READER);
}

static int close_reader(lua_State *L) {
  neap_file_close(*reader(L));
  *reader(L) = NULL;
  return 0;
}

static int describe(lua_State *L) {
  neap_spec spec;
  dist_check_neap(L, neap_file_describe(*reader(L), luaL_opt(L, check_text, 2, NULL), &spec));
  lua_pushstring(L, neap_dtype_name(spec.dtype));
  lua_createtable(L, spec.ndim, 0);
  for (int axis = 0; axis < spec.ndim; axis++) {
    lua_pushinteger(L, spec.shape[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
  return 2;
}

static int load_rows(lua_State *L) {
  static const char *const devices[] = {"cpu", "cuda", NULL};
  const char *name = luaL_opt(L, check_text, 2, NULL);
  int64_t first = luaL_checkinteger(L, 3), last = luaL_checkinteger(L, 4);
  neap_device device = luaL_checkoption(L, 5, NULL, devices) ? NEAP_CUDA : NEAP_CPU;
  neap_file *file = *reader(L);
  dist_check_neap(L, neap_file_load_rows(file, name, first, last, device, neap_lua_new_array(L)));
  return 1;
}

static int open_reader(lua_State *L) {
  static const luaL_Reg methods[] = {{"describe", describe},
                                     {"load", load_rows},
                                     {"__close", close_reader},
                                     {"__gc", close_reader},
                                     {0}};
  const char *path = check_text(L, 1);
  neap_file **file = (neap_file **)push_owner(L, READER, methods);
  dist_check_neap(L, neap_file_open(neap_lua_context(L), path, file));
  return 1;
}

/* ---- Writing ---- */

static neap_writer **writer(lua_State *L) {
  return (neap_writer **)luaL_checkudata(L, 1, WRITER);
}

static int close_writer(lua_State *L) {
  neap_writer_close(*writer(L));
  *writer(L) = NULL;
  return 0;
}

static int append(lua_State *L) {
  dist_check_neap(L, neap_writer_append(*writer(L), neap_lua_check_array(L, 2)));
  return 0;
}

static int commit(lua_State *L) {
  dist_check_neap(L, neap_writer_commit(*writer(L)));
  return 0;
}

static int open_writer(lua_State *L) {
  static const luaL_Reg methods[] = {{"append", append},
                                     {"commit", commit},
                                     {"__close", close_writer},
                                     {"__gc", close_writer},
                                     {0}};
  const char *path = check_text(L, 1);
  const neap_array *like = neap_lua_check_array(L, 2);
  neap_spec spec = {.ndim = neap_ndim(like), .dtype = neap_dtype_of(like)};
  memcpy(spec.shape, neap_shape(like), (size_t)spec.ndim * sizeof *spec.shape);
  spec.shape[0] = luaL_checkinteger(L, 3);
  neap_writer **made = (neap_writer **)push_owner(L, WRITER, methods);
  dist_check_neap(L, neap_writer_open(neap_lua_context(L), path, &spec, made));
  return 1;
}

const luaL_Reg dist_file_natives[] = {{"reader", open_reader}, {"writer", open_writer}, {0}};
