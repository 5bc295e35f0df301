/* np.load and np.save. */
#include "bind/checkpoints.h"
#include "bind/parameters.h"

#include <string.h>

static const char *read_text(const bind_call *call, int index, const char *what) {
  lua_State *L = call->L;
  if (lua_type(L, index) != LUA_TSTRING) bind_refuse(call, index, what, "a string");
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  if (strlen(text) != length) bind_fail(call, "%s has a NUL byte, after '%s'", what, text);
  return text;
}

static void check_options(const bind_call *call, int index) {
  if (!lua_isnoneornil(call->L, index) && !lua_istable(call->L, index))
    bind_refuse(call, index, "the last argument", "a table of options");
}

/* ---- Loading ---- */

static void push_array(const bind_call *call, neap_file *file, const char *name,
                       neap_device device) {
  bind_handle *out = bind_new_handle(call);
  bind_check(call, neap_file_load(file, name, device, &out->array));
  if (!bind_scalar_queues(call, out->array)) bind_read_scalar(call, -1);
}

static void push_arrays(const bind_call *call, neap_file *file, neap_device device) {
  size_t count;
  const char *const *names = neap_file_names(file, &count);
  /* An array that cannot be loaded should say so before gigabytes of others are. */
  for (size_t i = 0; i < count; i++)
    bind_check(call, neap_file_describe(file, names[i], &(neap_spec){0}));
  lua_newtable(call->L);
  for (size_t i = 0; i < count; i++) {
    push_array(call, file, names[i], device);
    lua_setfield(call->L, -2, names[i]);
  }
}

static void push_metadata(lua_State *L, const neap_file *file) {
  size_t count;
  const neap_metadata *metadata = neap_file_metadata(file, &count);
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    lua_pushstring(L, metadata[i].value);
    lua_setfield(L, -2, metadata[i].key);
  }
}

static neap_device read_place(const bind_call *call, int device_index, int pinned_index) {
  neap_device device =
      lua_isnil(call->L, device_index) ? NEAP_DEVICE_DEFAULT : bind_device(call, device_index);
  if (!bind_flag_or(call, pinned_index, "pinned", false)) return device;
  if (device == NEAP_CUDA) bind_fail(call, "pinned memory is on \"cpu\", not \"cuda\"");
  return NEAP_CPU_PINNED;
}

static void push_plain_contents(const bind_loading *job) {
  if (job->name || !neap_file_names(job->file, &(size_t){0}))
    push_array(job->call, job->file, job->name, job->device);
  else
    push_arrays(job->call, job->file, job->device);
}

static int push_contents(lua_State *L) {
  const bind_loading *job = lua_touserdata(L, 1);
  if (!bind_push_checkpoint(job)) push_plain_contents(job);
  if (job->with_metadata) push_metadata(L, job->file);
  return 1 + job->with_metadata;
}

/* A protected call closes the file, not lua_toclose: Lua 5.4.4's lua_settop keeps a stale pointer
 * if closing a slot moves the stack. */
static int load(const bind_call *call) {
  enum { PATH = 1, NAME, DEVICE, PINNED, METADATA };
  lua_State *L = call->L;
  const char *path = read_text(call, PATH, "the path");
  check_options(call, NAME);
  BIND_PARAMETERS(call, NAME, "name", "device", "pinned", "metadata");
  bind_loading job = {.call = call, .path = path};
  job.name = lua_isnil(L, NAME) ? NULL : read_text(call, NAME, "name");
  job.device = read_place(call, DEVICE, PINNED);
  job.with_metadata = bind_flag_or(call, METADATA, "metadata", false);
  bind_check(call, neap_file_open(call->state->context, path, &job.file));
  lua_pushcfunction(L, push_contents);
  lua_pushlightuserdata(L, &job);
  int status = lua_pcall(L, 1, 1 + job.with_metadata, 0);
  neap_file_close(job.file);
  return status == LUA_OK ? 1 + job.with_metadata : lua_error(L);
}

/* ---- Saving ---- */

/* Pushes a list of a table's keys and values in turn, which keeps them alive whatever a finalizer
 * does to the table. Returns the number of pairs. */
static size_t push_pairs(lua_State *L, int table) {
  lua_Integer count = 0;
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, table); count++) {
    lua_rawseti(L, -3, 2 * count + 2);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, 2 * count + 1);
  }
  return count;
}

/* Pushes the value of pair `i` (from 0) in such a list, and returns its key. */
static const char *push_pair(const bind_call *call, int list, size_t i, const char *what) {
  lua_rawgeti(call->L, list, 2 * (lua_Integer)i + 1);
  const char *key = read_text(call, -1, what);
  lua_pop(call->L, 1);
  lua_rawgeti(call->L, list, 2 * (lua_Integer)i + 2);
  return key;
}

static bool has_names(lua_State *L, int index) {
  if (!lua_istable(L, index)) return false;
  lua_Integer length = (lua_Integer)lua_rawlen(L, index);
  return length == 0 || bind_has_other_keys(L, index, length);
}

/* Replaces a number or a list by an array, which has no reason to visit a GPU. */
static const neap_array *read_array(const bind_call *call, int index) {
  const neap_array *x = bind_test_array(call, index);
  if (x) return x;
  if (!lua_istable(call->L, index) && !bind_test_plain(call->L, index, &(neap_value){0}))
    bind_refuse(call, index, "the value", "an array or a table");
  return bind_convert_list(call, index,
                           (bind_list_request){NEAP_DTYPE_DEFAULT, NEAP_CPU, NEAP_DTYPE_DEFAULT});
}

/* This and the next leave the owners of their results on the stack. */
static const neap_named_array *read_named(const bind_call *call, int table, size_t *count) {
  lua_State *L = call->L;
  *count = push_pairs(L, table);
  int list = lua_gettop(L);
  neap_named_array *arrays = lua_newuserdatauv(L, *count * sizeof *arrays, 0);
  for (size_t i = 0; i < *count; i++) {
    arrays[i].name = push_pair(call, list, i, "an array's name");
    arrays[i].array = read_array(call, lua_gettop(L));
    lua_rawseti(L, list, 2 * (lua_Integer)i + 2);
  }
  return arrays;
}

static const neap_metadata *read_metadata(const bind_call *call, int table, size_t *count) {
  lua_State *L = call->L;
  if (lua_isnil(L, table)) return NULL;
  if (!lua_istable(L, table)) bind_refuse(call, table, "metadata", "a table of strings");
  *count = push_pairs(L, table);
  int list = lua_gettop(L);
  neap_metadata *metadata = lua_newuserdatauv(L, *count * sizeof *metadata, 0);
  for (size_t i = 0; i < *count; i++) {
    metadata[i].key = push_pair(call, list, i, "a key of the metadata");
    metadata[i].value = read_text(call, -2, lua_pushfstring(L, "metadata.%s", metadata[i].key));
    lua_pop(L, 2);
  }
  return metadata;
}

static int save(const bind_call *call) {
  enum { PATH = 1, VALUE, COMPRESS, METADATA, CHECKPOINT };
  lua_State *L = call->L;
  const char *path = read_text(call, PATH, "the path");
  check_options(call, COMPRESS);
  BIND_PARAMETERS(call, COMPRESS, "compress", "metadata", "checkpoint");
  neap_save_options options = {.compress = bind_flag_or(call, COMPRESS, "compress", false)};
  options.metadata = read_metadata(call, METADATA, &options.metadata_count);
  bind_saving job = {path, &options, bind_flag_or(call, CHECKPOINT, "checkpoint", false)};
  if (job.is_forced && !lua_istable(L, VALUE)) bind_refuse(call, VALUE, "a checkpoint", "a table");
  if (lua_istable(L, VALUE) && bind_save_checkpoint(call, VALUE, &job)) return 0;
  if (has_names(L, VALUE)) {
    size_t count;
    const neap_named_array *arrays = read_named(call, VALUE, &count);
    bind_check(call, neap_save_named(call->state->context, path, count, arrays, &options));
    return 0;
  }
  const neap_array *x = read_array(call, VALUE);
  if (options.compress || options.metadata_count)
    bind_fail(call, "%s is for arrays by name, as in {x = x}, not for one alone",
              options.compress ? "compress" : "metadata");
  bind_check(call, neap_save(path, x));
  return 0;
}

const bind_function bind_file_functions[] = {
    {"load", load, .max_arguments = 2},
    {"save", save, .max_arguments = 3},
    {0},
};
