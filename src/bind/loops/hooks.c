/* What the translator asks about neap's own values. */
#include "bind/loops/loops.h"

/* A view that a swap has overwritten is left to Lua, where the next store into it settles that. */
static thing describe(lua_State *L, void *data, int index) {
  bind_state *state = data;
  bind_handle *handle = bind_test_handle(L, state, index);
  if (handle) {
    if (!handle->array || handle->replaced_from) return (thing){.kind = THING_NONE};
    bind_waiting views = bind_waiting_views(state, handle->array);
    int waiting = (views.used ? USED_VIEW_WAITS : 0) | (views.unused ? UNUSED_VIEW_WAITS : 0);
    return (thing){THING_ARRAY,
                   .waiting = (uint8_t)waiting,
                   .array = handle->array,
                   .is_view = handle->is_view,
                   .is_copy = handle->is_copy,
                   .is_created = handle->is_created,
                   .is_answer = handle->is_answer};
  }
  thing found = bind_describe_random(L, state, index);
  if (!found.kind) found = bind_describe_progress(L, index);
  if (found.kind) return found;
  lua_pushvalue(L, index);
  bool is_method = bind_unwrap_method(L);
  const bind_function *function = bind_test_function(L, -1);
  const char *name = function ? function->name : bind_composite_name(L, -1);
  lua_pop(L, 1);
  return (thing){name ? THING_FUNCTION : THING_NONE, is_method, .name = name};
}

static void find_method(lua_State *L, void *data) {
  bind_find_method(L, data);
}

typedef struct slice_reading {
  bind_key key;
  bool is_parsing;
} slice_reading;

static int parse_slice(lua_State *L) {
  slice_reading *reading = lua_touserdata(L, 2);
  reading->is_parsing = true;
  bind_read_key(&(bind_call){L, bind_find_state(L), "index", NULL}, 1, &reading->key);
  reading->is_parsing = false;
  return 0;
}

/* An error from outside the parser is a hook's, such as Ctrl-C. */
static int read_slice(lua_State *L, neap_index *indices) {
  slice_reading reading = {0};
  lua_pushcfunction(L, parse_slice);
  lua_insert(L, -2);
  lua_pushlightuserdata(L, &reading);
  if (lua_pcall(L, 2, 0, 0) != LUA_OK) {
    if (!reading.is_parsing) lua_error(L);
    lua_pop(L, 1);
    return 0;
  }
  for (int n = 0; n < reading.key.count; n++) indices[n] = reading.key.indices[n];
  return reading.key.count;
}

static bind_call enter(lua_State *L) {
  return bind_enter(L, bind_find_state(L), "loop");
}

static void push_view(lua_State *L, int index, const loop_layout *layout, bool by_brackets) {
  const bind_handle *parent = lua_touserdata(L, index);
  bind_call call = enter(L);
  bind_handle *view = bind_new_handle(&call);
  bind_check(&call, neap_loop_view(bind_check_array(&call, index), layout, &view->array));
  view->is_copy = parent->is_copy;
  if (!by_brackets) return;
  bind_note_view(call.state, view);
  view->used = view->shared = true; /* the loop may have used it, or left it waiting to be stored */
}

static void push_shape(lua_State *L, int ndim, const int64_t *shape) {
  bind_call call = enter(L);
  bind_push_shape(&call, ndim, shape);
}

static void push_array(lua_State *L, neap_dtype dtype, bool is_on_gpu, int64_t size,
                       const neap_value *fill) {
  bind_call call = enter(L);
  neap_context *context = call.state->context;
  neap_spec spec = {!fill, {size}, dtype, is_on_gpu ? NEAP_CUDA : NEAP_CPU};
  bind_handle *made = bind_new_handle(&call);
  if (dtype_is_complex(dtype) && fill)
    bind_check(&call, neap_complex(context, fill[0], fill[1], &spec, &made->array));
  else
    bind_check(&call, fill ? neap_full(context, &spec, *fill, &made->array)
                           : neap_empty(context, &spec, &made->array));
}

static void push_copy_on_gpu(lua_State *L, int index) {
  bind_call call = enter(L);
  bind_handle *made = bind_new_handle(&call);
  bind_check(&call, neap_to(bind_check_array(&call, index), NEAP_CUDA, &made->array));
}

const translate_hooks loops_hooks = {describe,         read_slice,           find_method,
                                     push_view,        push_shape,           push_array,
                                     push_copy_on_gpu, loops_push_rehearsal, loops_push_stand_in,
                                     loops_rehearse,   loops_end_rehearsal};
