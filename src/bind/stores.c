/* Stores that would be lost without a word: those into a copy that is dropped at once, and swaps
 * that overwrite a view before they read it. Flags on handles find the few stores that may be
 * such, and only for those is the calling statement looked at. */
#include "bind/bind.h"
#include "loader/loader.h"

/* ---- Temporary copies ---- */

bind_source bind_source_at(const bind_call *call, int index) {
  const bind_handle *handle = bind_test_handle(call->L, call->state, index);
  return handle && handle->array ? (bind_source){neap_base(handle->array), handle->is_copy}
                                 : (bind_source){0};
}

void bind_derive(bind_handle *result, bind_source source, bool passes_for_view) {
  result->is_copy =
      source.base == neap_base(result->array) ? source.is_copy : source.base && passes_for_view;
}

/* Lua's names for all but variables start with a bracket. */
static bool is_in_local(lua_State *L, int index) {
  lua_Debug caller;
  if (!lua_getstack(L, 1, &caller)) return false;
  const char *name;
  for (int n = 1; (name = lua_getlocal(L, &caller, n)); n++) {
    bool found = name[0] != '(' && lua_rawequal(L, -1, index);
    lua_pop(L, 1);
    if (found) return true;
  }
  return false;
}

void bind_refuse_temporary(const bind_call *call, int index) {
  lua_State *L = call->L;
  bind_handle *target = lua_touserdata(L, index);
  if (!target->is_copy || call->state->composite) return;
  int origins = is_in_local(L, index) ? 0 : loader_push_origins(L, index);
  bool is_lost = origins > 0;
  for (; origins > 0; origins--, lua_pop(L, 1)) {
    bind_handle *origin = bind_test_handle(L, call->state, -1);
    if (!origin || !origin->array || neap_base(origin->array) != neap_base(target->array)) continue;
    origin->is_copy = is_lost = false;
  }
  if (is_lost)
    bind_fail(call, "this stores into a temporary copy, which would be lost; store through one "
                    "index, as in x[mask] = v or m[{s, j}] = v, or keep the copy in a variable");
  target->is_copy = false;
}

const neap_array *bind_check_target(const bind_call *call, int index) {
  const neap_array *x = bind_check_array(call, index);
  bind_refuse_temporary(call, index);
  return x;
}

/* ---- Swaps ---- */

/* A store, and the views of its target's base that were handed out since the last one. */
typedef struct store {
  const bind_call *call;
  bind_handle *target, *source; /* the second is NULL unless the value is a view */
  const void *base;
  bind_handle **views;
  int view_count, source_mentions;
  bool has_unused_view;
  bool has_ambiguous_view; /* used under one name, but perhaps waiting under another */
} store;

/* Only views of other arrays that have yet to be used stay recent. */
static void find_recent_views(store *at, bool by_brackets) {
  bind_state *state = at->call->state;
  unsigned kept = 0;
  for (unsigned i = 0; i < state->view_count && i < BIND_RECENT_VIEWS; i++) {
    bind_handle *view = state->recent_views[i];
    if (!view || !view->array) continue;
    bool is_ambiguous = by_brackets && (view->shared || view == at->target);
    if (view->used && !is_ambiguous && !at->source) continue;
    if (neap_base(view->array) != at->base) {
      if (!view->used && view != at->source) state->recent_views[kept++] = view;
    } else if (view != at->source || at->source_mentions++) {
      at->views[at->view_count++] = view;
      at->has_unused_view |= !view->used;
      at->has_ambiguous_view |= is_ambiguous;
    }
  }
  state->view_count = kept;
}

bind_waiting bind_waiting_views(const bind_state *state, const neap_array *x) {
  bind_waiting found = {0};
  for (unsigned i = 0; i < state->view_count && i < BIND_RECENT_VIEWS; i++) {
    const bind_handle *view = state->recent_views[i];
    if (view && view->array && view->noted < state->views_before_loop &&
        neap_base(view->array) == neap_base(x))
      *(view->used ? &found.used : &found.unused) = true;
  }
  return found;
}

void bind_forget_used_views(bind_state *state) {
  for (unsigned i = 0; i < state->view_count && i < BIND_RECENT_VIEWS; i++)
    if (state->recent_views[i] && state->recent_views[i]->used) state->recent_views[i] = NULL;
}

static void copy_if_overwritten(lua_State *L, void *data) {
  const store *at = data;
  const neap_array *value = bind_test_array(at->call, -1);
  if (!value || neap_base(value) != at->base) return;
  bind_check(at->call, neap_copy(value, &bind_new_handle(at->call)->array));
  lua_remove(L, -2);
}

static void refuse_table_sort(const bind_call *call) {
  lua_State *L = call->L;
  lua_Debug caller;
  int top = lua_gettop(L);
  bool is_sort = lua_getstack(L, 1, &caller) && lua_getinfo(L, "f", &caller) &&
                 lua_iscfunction(L, -1) &&
                 lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE &&
                 lua_getfield(L, -1, "table") == LUA_TTABLE && lua_getfield(L, -1, "sort") &&
                 lua_rawequal(L, -1, top + 1);
  lua_settop(L, top);
  if (is_sort)
    bind_fail(call, "table.sort would lose rows, which are views; write "
                    "m:set(m[m:col(1):argsort()]), or sort a Lua list of their copies");
}

/* After `t = m[1]; m[1] = m[2]`, the view `t` shows the second row, and to store it back is a swap
 * that has gone wrong. A store through `t` itself is meant to change it. So the target of `set`
 * counts only if it was handed out twice, and the statement has named it afresh. */
static void mark_views_of(const store *at, const neap_array *written) {
  if (at->source && neap_is_same_view(written, at->source->array)) return;
  const void *from = at->source ? neap_base(at->source->array) : at->base;
  int mentions = 0;
  for (int i = 0; i < at->view_count; i++) {
    if (!neap_is_same_view(at->views[i]->array, written)) continue;
    if (at->views[i] == at->target)
      mentions++;
    else if (at->source || !at->views[i]->used)
      at->views[i]->replaced_from = from;
  }
  int origins = mentions > 1 ? loader_push_origins(at->call->L, 1) : 0;
  lua_pop(at->call->L, origins);
  if (origins) at->target->replaced_from = from;
}

/* Bad indices are left for the store to refuse. */
static void mark_replaced_views(const store *at, int count, const neap_index *indices) {
  for (int i = 0; i < count; i++)
    if (indices[i].kind == NEAP_INDEX_ARRAY) return;
  neap_array *picked = NULL;
  if (count && neap_select(at->target->array, count, indices, &picked)) return;
  mark_views_of(at, picked ? picked : at->target->array);
  neap_release(picked);
}

static void guard_swaps(const bind_call *call, bind_handle *target, bind_handle *source, int count,
                        const neap_index *indices) {
  bind_handle *views[BIND_RECENT_VIEWS];
  store at = {call, target, source, neap_base(target->array), .views = views};
  if (source && source->replaced_from == at.base)
    bind_fail(call, "the value is a view whose elements have been overwritten since it was taken; "
                    "to swap, write m[i], m[j] = m[j], m[i], or keep a :copy()");
  target->replaced_from = NULL;
  find_recent_views(&at, count > 0);
  bool moves_within = count && source && neap_base(source->array) == at.base;
  if (moves_within) refuse_table_sort(call);
  if (at.has_unused_view || (source && at.view_count)) mark_replaced_views(&at, count, indices);
  /* In `m[1], m[2] = m[2], m[1]` Lua has made both views before it stores either. The loader tells
   * whether its chunks hold such a statement; for other chunks, the recent views are the sign. */
  if (count && (call->state->loaded->multiple_assignments || at.has_unused_view ||
                at.has_ambiguous_view || (moves_within && !at.source_mentions)))
    loader_map_pending_values(call->L, copy_if_overwritten, &at);
}

void bind_store_into(const bind_call *call, bind_handle *target, int arguments, int count,
                     const neap_index *indices) {
  bind_handle *given = bind_test_handle(call->L, call->state, arguments);
  if (given && !given->array) bind_fail_freed(call);
  if (!call->state->composite)
    guard_swaps(call, target, given && given->is_view ? given : NULL, count, indices);
  neap_value value =
      given ? neap_array_value(given->array) : bind_stored_value(call, arguments, target->array);
  bind_check(call, neap_assign(target->array, count, indices, value));
}

void bind_store(const bind_call *call, int arguments, int count, const neap_index *indices) {
  bind_store_into(call, lua_touserdata(call->L, 1), arguments, count, indices);
}
