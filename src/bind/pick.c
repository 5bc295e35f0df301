/* The functions that pick or store elements. */
#include <limits.h>

#include "bind/bind.h"

/* The variant is the axis to index, from 0. */
static int row_or_column(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  if (neap_ndim(x) != 2) bind_refuse(call, 1, "the array", "a matrix");
  neap_index indices[] = {{.kind = NEAP_INDEX_ALL}, {.kind = NEAP_INDEX_ALL}};
  indices[call->function->variant] =
      (neap_index){.kind = NEAP_INDEX_AT, .first = bind_integer(call, 2, "the index")};
  bind_handle *view = bind_new_handle(call);
  bind_check(call, neap_select(x, 2, indices, &view->array));
  bind_derive(view, bind_source_at(call, 1), false);
  bind_note_view(call->state, view);
  return 1;
}

static int at(const bind_call *call) {
  const neap_array *x = bind_array_operand(call, 1);
  int count = lua_gettop(call->L) - 1;
  if (count != neap_ndim(x))
    bind_fail(call, "needs one index for each axis of a %d-d array, not %d", neap_ndim(x), count);
  neap_index indices[NEAP_MAX_AXES];
  for (int i = 0; i < count; i++) {
    indices[i] = bind_read_position(call, i + 2);
    if (indices[i].array && neap_ndim(indices[i].array) > 0)
      bind_refuse(call, i + 2, "an index", "an integer");
  }
  bind_handle *view = bind_new_handle(call), *copy = bind_new_handle(call);
  bind_check(call, neap_select(x, count, indices, &view->array));
  neap_status status = neap_copy(view->array, &copy->array);
  bind_drop(view);
  copy->is_copy = true;
  return bind_give_reduced(call, status, copy);
}

static int set_all(const bind_call *call) {
  bind_check_target(call, 1);
  bind_store(call, 2, 0, NULL);
  return 0;
}

static const neap_array *read_ids(const bind_call *call, const neap_array *x) {
  const neap_array *ids = bind_test_array(call, 2);
  if (ids) return ids;
  if (!lua_istable(call->L, 2) && lua_type(call->L, 2) != LUA_TNUMBER)
    bind_refuse(call, 2, "the ids", "an array or a list of integers");
  return bind_convert_list(call, 2,
                           (bind_list_request){NEAP_DTYPE_DEFAULT, neap_device_of(x), NEAP_INT64});
}

/* Leaves the one axis in options->axes.axis[0]. */
static void read_id_options(const bind_call *call, int first, bind_options *options) {
  bind_start_options(options, BIND_AXIS | BIND_BASE);
  bind_read_options(call, first, options);
  if (!(options->given & BIND_AXIS))
    options->axes.axis[0] = 1;
  else if (options->axes.count != 1)
    bind_fail(call, "takes one axis, not %d", options->axes.count);
  if (options->base != 0 && options->base != 1)
    bind_fail(call, "base must be 0 or 1, not %I", (lua_Integer)options->base);
}

/* The variant is true for take, whose default in NumPy is the flattened array, not the first axis.
 */
static int gather(const bind_call *call) {
  bind_options options;
  read_id_options(call, 3, &options);
  const neap_array *ids = bind_test_array(call, 2);
  neap_value listed; /* a list goes to the device of its ids */
  bind_operands(call, 1, 1, ids ? neap_device_of(ids) : NEAP_DEVICE_DEFAULT, &listed);
  const neap_array *x = bind_array_operand(call, 1);
  if (call->function->variant && !(options.given & BIND_AXIS) && neap_ndim(x) > 1)
    bind_fail(
        call,
        "a %d-d array needs an axis: x:take(ids, 1) picks rows, and x:ravel():take(ids) elements",
        neap_ndim(x));
  ids = read_ids(call, x);
  bind_handle *out = bind_new_handle(call);
  out->is_copy = true;
  return bind_give_reduced(
      call, neap_gather(x, ids, options.axes.axis[0], (int)options.base, &out->array), out);
}

static int scatter_add(const bind_call *call) {
  bind_options options;
  read_id_options(call, 4, &options);
  const neap_array *x = bind_check_target(call, 1), *ids = read_ids(call, x);
  neap_value value = bind_stored_value(call, 3, x);
  bind_check(call, neap_scatter_add(x, ids, value, options.axes.axis[0], (int)options.base));
  return 0;
}

static int copy2d(const bind_call *call) {
  const neap_array *dst = bind_check_target(call, 1);
  int64_t dst_pitch = bind_integer(call, 2, "dst_pitch");
  const neap_array *src = bind_array_operand(call, 3);
  int64_t src_pitch = bind_integer(call, 4, "src_pitch");
  int64_t width = bind_integer(call, 5, "width"), height = bind_integer(call, 6, "height");
  bind_check(call, neap_copy2d(dst, dst_pitch, src, src_pitch, width, height));
  return 0;
}

const bind_function bind_pick_methods[] = {
    {"row", row_or_column, .max_arguments = 2, .variant = 0},
    {"col", row_or_column, .max_arguments = 2, .variant = 1},
    {"at", at, .max_arguments = INT_MAX},
    {"set", set_all, .max_arguments = 2},
    {"gather", gather, .max_arguments = 4},
    {"take", gather, .max_arguments = 4, .variant = true},
    {"scatter_add", scatter_add, .max_arguments = 5},
    {"copy2d", copy2d, .max_arguments = 6},
    {0},
};
