/* Indexing an array. A view is only an offset, extents and strides, until an exit needs it. The
 * rules are those of bind/index.c and ops/index.c; whatever they refuse is an exit. */
#include "loader/translate/statements.h"

#include <string.h>

/* A neap_index whose numbers the program computes. */
typedef struct key_part {
  neap_index_kind kind;
  loop_value first, last, step;
  const value *picker;
} key_part;

typedef struct array_key {
  int count;
  key_part parts[NEAP_MAX_INDICES];
  pickers arrays;
} array_key;

/* ---- Keys ---- */

static void add_part(translator *t, array_key *key, key_part part) {
  if (key->count == NEAP_MAX_INDICES)
    exit_now(t, REASON_CHECKED);
  else
    key->parts[key->count++] = part;
}

static void add_slice(translator *t, array_key *key, int text) {
  neap_index indices[NEAP_MAX_INDICES];
  lua_rawgeti(t->L, t->site->table, text);
  int count = t->site->hooks->read_slice(t->L, indices);
  if (!count) exit_now(t, REASON_CHECKED);
  for (const neap_index *at = indices; at < indices + count; at++)
    add_part(t, key,
             (key_part){at->kind, emit_integer(t, at->first), emit_integer(t, at->last),
                        emit_integer(t, at->step), NULL});
}

static void add_range(translator *t, array_key *key, const value *table) {
  const value *items[MOST_ITEMS];
  int count = table_items(t, table, items);
  loop_value numbers[] = {0, 0, emit_integer(t, 1)};
  if (count < 0 || count == 1 || count > 3) exit_now(t, REASON_CHECKED);
  for (int n = 0; n < count && t->is_reachable; n++)
    numbers[n] = scalar_as_integer(t, box_wait_for(t, items[n]));
  add_part(t, key,
           (key_part){count ? NEAP_INDEX_RANGE : NEAP_INDEX_ALL, numbers[0], numbers[1], numbers[2],
                      NULL});
}

static void add_item(translator *t, array_key *key, const value *item) {
  int text = string_known(t, item);
  if (text >= 0)
    add_slice(t, key, text);
  else if (item->kind == VALUE_TABLE)
    add_range(t, key, item);
  else if (item->kind == VALUE_SCALAR)
    add_part(t, key, (key_part){NEAP_INDEX_AT, .first = scalar_as_integer(t, item)});
  else if (value_is_array(item) && key->arrays.count < NEAP_MAX_AXES)
    add_part(t, key,
             (key_part){NEAP_INDEX_ARRAY, .picker = key->arrays.items[key->arrays.count++] = item});
  else
    exit_now(t, REASON_ARRAY_KEY);
}

static array_key read_key(translator *t, const value *given) {
  array_key key = {0};
  const value *items[MOST_ITEMS] = {given};
  int count = given->kind == VALUE_TABLE ? table_items(t, given, items) : 1;
  if (count < 0) exit_now(t, REASON_CHECKED);
  for (int n = 0; n < count; n++) add_item(t, &key, items[n]);
  return key;
}

/* ---- Views ---- */

/* From 0. Counting from the end costs a test, and hides the order of the accesses, so it is
 * compiled only for a constant or after it has happened. */
static loop_value position_of(translator *t, loop_value index, loop_value extent, bool may_wrap) {
  int64_t unused;
  loop_value position = BINARY(t, SUB, index, emit_integer(t, 1));
  may_wrap |= emit_is_constant(t, index, &unused) || exit_count_doubts(t);
  if (may_wrap)
    position = emit_select(t, BINARY(t, LT, index, emit_integer(t, 0)),
                           BINARY(t, ADD, index, extent), position);
  return EMIT(t, CHECK_INDEX, INT, exit_new(t, may_wrap ? REASON_CHECKED : REASON_NEGATIVE_INDEX),
              position, extent);
}

static void advance(translator *t, value *view, loop_value position, loop_value stride) {
  view->parts[PART_OFFSET] =
      BINARY(t, ADD, view->parts[PART_OFFSET], BINARY(t, MUL, position, stride));
}

static void append_axis(translator *t, value *view, loop_value extent, loop_value stride) {
  if (view->ndim == NEAP_MAX_AXES) {
    exit_now(t, REASON_CHECKED);
    return;
  }
  view->parts[PART_AXES + 2 * view->ndim] = extent;
  view->parts[PART_AXES + 2 * view->ndim++ + 1] = stride;
}

/* From 1. */
static loop_value counted_from_start(translator *t, loop_value index, loop_value extent) {
  return emit_select(t, emit_settle(t, BINARY(t, LT, index, emit_integer(t, 0))),
                     BINARY(t, ADD, BINARY(t, ADD, extent, index), emit_integer(t, 1)), index);
}

static void append_range(translator *t, value *view, const key_part *range, loop_value extent,
                         loop_value stride) {
  loop_value zero = emit_integer(t, 0), one = emit_integer(t, 1);
  loop_value first = counted_from_start(t, range->first, extent),
             start = BINARY(t, SUB, first, one);
  loop_value last = counted_from_start(t, range->last, extent), end = BINARY(t, SUB, last, one);
  loop_value steps = BINARY(t, FLOOR_DIV, BINARY(t, SUB, last, first), range->step);
  /* An empty range may lie just beyond either end. */
  loop_value is_empty =
      emit_settle(t, BINARY(t, AND, BINARY(t, LT, zero, range->step), BINARY(t, EQ, last, start)));
  loop_value fits =
      BINARY(t, AND, BINARY(t, UNSIGNED_LT, start, extent), BINARY(t, UNSIGNED_LT, end, extent));
  fits = emit_select(t, is_empty, UNARY(t, NOT, BINARY(t, UNSIGNED_LT, extent, start)),
                     BINARY(t, AND, fits, BINARY(t, LE, zero, steps)));
  exit_if(t, BINARY(t, OR, BINARY(t, EQ, range->step, zero), UNARY(t, NOT, fits)), REASON_CHECKED);
  advance(t, view, emit_select(t, is_empty, zero, start), stride);
  loop_value count = BINARY(t, ADD, steps, one);
  if (t->has_statements) count = extent_of_slice(t, count, extent);
  append_axis(t, view, count,
              BINARY(t, MUL, stride, emit_select(t, BINARY(t, LT, zero, steps), range->step, one)));
}

static value view_without_axes(translator *t, const value *x) {
  value view = *x;
  view.ndim = 0;
  view.is_view = true;
  view.is_overwritten = false;
  view.born = t->state.assignment;
  view.parts[PART_IS_WHOLE] = emit_integer(t, false);
  memset(view.parts + PART_AXES, 0, sizeof view.parts - PART_AXES * sizeof *view.parts);
  return view;
}

static int axes_taken(translator *t, const key_part *part) {
  if (part->kind == NEAP_INDEX_ELLIPSIS || part->kind == NEAP_INDEX_NEW_AXIS) return 0;
  const term *picker = part->kind == NEAP_INDEX_ARRAY ? term_of(t, part->picker) : NULL;
  return picker && picker->dtype == NEAP_BOOL ? picker->shape.ndim : 1;
}

/* How many axes the ellipsis stands for, or would if there were one at the end. */
static int axes_left(translator *t, const value *x, const array_key *key) {
  int left = x->ndim, ellipses = 0;
  for (const key_part *part = key->parts; part < key->parts + key->count; part++) {
    ellipses += part->kind == NEAP_INDEX_ELLIPSIS;
    left -= axes_taken(t, part);
  }
  if (left < 0 || ellipses > 1) exit_now(t, REASON_CHECKED);
  return left;
}

/* An array's axes go first if a range parts it from a plain index. That order is left to the tape.
 */
static void check_picker(translator *t, const array_key *key) {
  int runs = 0;
  bool is_picking = false;
  for (const key_part *part = key->parts; part < key->parts + key->count; part++) {
    bool picks = part->kind == NEAP_INDEX_AT || part->kind == NEAP_INDEX_ARRAY;
    runs += picks && !is_picking;
    is_picking = picks;
  }
  if (runs > 1 && (key->arrays.axis || key->arrays.count > 1)) exit_now(t, REASON_ARRAY_KEY);
}

/* It keeps whole the axes that the key's arrays pick from. */
static const value *select_view(translator *t, const value *x, array_key *key) {
  value view = view_without_axes(t, x);
  int left = axes_left(t, x, key), axis = 0;
  bool has_picked = false;
  for (const key_part *part = key->parts; part < key->parts + key->count && t->is_reachable;
       part++) {
    if (part->kind == NEAP_INDEX_NEW_AXIS)
      append_axis(t, &view, emit_integer(t, 1), emit_integer(t, 0));
    if (part->kind == NEAP_INDEX_ARRAY && !has_picked) key->arrays.axis = view.ndim;
    has_picked |= part->kind == NEAP_INDEX_ARRAY;
    for (int n = part->kind == NEAP_INDEX_ELLIPSIS ? left : axes_taken(t, part); n > 0;
         n--, axis++) {
      loop_value extent = array_extent(x, axis), stride = array_stride(x, axis);
      if (part->kind == NEAP_INDEX_AT)
        advance(t, &view, position_of(t, part->first, extent, false), stride);
      else if (part->kind == NEAP_INDEX_RANGE)
        append_range(t, &view, part, extent, stride);
      else
        append_axis(t, &view, extent, stride);
    }
  }
  for (; axis < x->ndim; axis++)
    append_axis(t, &view, array_extent(x, axis), array_stride(x, axis));
  check_picker(t, key);
  t->saving += SAVED_BY_ELEMENT;
  return value_new(t, view);
}

const value *array_line(translator *t, const value *x, int axis, const value *index) {
  array_key key = {.count = axis, .parts = {{.kind = NEAP_INDEX_ALL}}};
  add_item(t, &key, scalar_number(t, index));
  return select_view(t, x, &key);
}

/* ---- Fields and methods ---- */

const value *array_transpose(translator *t, const value *x) {
  value view = view_without_axes(t, x);
  view.is_view = false;
  for (int axis = x->ndim - 1; axis >= 0; axis--)
    append_axis(t, &view, array_extent(x, axis), array_stride(x, axis));
  return value_new(t, view);
}

const value *array_flip(translator *t, const value *x, unsigned axes) {
  value view = view_without_axes(t, x);
  view.is_view = false;
  loop_value zero = emit_integer(t, 0);
  for (int axis = 0; axis < x->ndim; axis++) {
    loop_value extent = array_extent(x, axis), stride = array_stride(x, axis);
    if (axes >> axis & 1) {
      advance(t, &view, BINARY(t, GREATEST, BINARY(t, SUB, extent, emit_integer(t, 1)), zero),
              stride);
      stride = BINARY(t, SUB, zero, stride);
    }
    append_axis(t, &view, extent, stride);
  }
  return value_new(t, view);
}

static shape extents_of(const value *x) {
  return x->kind == VALUE_FORMULA ? x->term->shape : shape_of(x);
}

const value *array_shape(translator *t, const value *x) {
  shape extents = extents_of(x);
  value made = {VALUE_SHAPE, .ndim = (uint8_t)extents.ndim};
  for (int part = 0; part < value_part_count(&made); part++) made.parts[part] = emit_integer(t, 0);
  for (int axis = 0; axis < extents.ndim; axis++)
    made.parts[PART_AXES + 2 * axis] = extents.extents[axis];
  return value_new(t, made);
}

static const value *field_of(translator *t, const value *x, int name) {
  chunk_bytes text = string_text(t, name);
  shape extents = extents_of(x);
  if (code_name_is(text, "shape")) return array_shape(t, x);
  if (code_name_is(text, "size")) return scalar_integer(t, shape_size(t, &extents));
  if (code_name_is(text, "ndim")) return scalar_integer(t, emit_integer(t, extents.ndim));
  if (value_holds_complex(x) && (code_name_is(text, "real") || code_name_is(text, "imag")))
    return complex_field(t, x, code_name_is(text, "imag"));
  if (code_name_is(text, "T") && extents.ndim) return array_transpose(t, formula_force(t, x));
  if (code_name_is(text, "dtype")) {
    const char *dtype = neap_dtype_name(x->kind == VALUE_FORMULA ? x->term->dtype : x->dtype);
    return string_value(t, string_of_text(t, (chunk_bytes){dtype, strlen(dtype)}));
  }
  const value *method = fetch_value(t, fetch_find(t, FROM_METHOD, 0, name));
  return method->kind == VALUE_FETCHED ? method : exit_naming(t, REASON_ARRAY_FUNCTION, text);
}

const value *shape_get(translator *t, const value *shape, const value *key) {
  if (!shape->ndim) return exit_now(t, REASON_CHECKED);
  loop_value axis = position_of(t, scalar_as_integer(t, key), emit_integer(t, shape->ndim), true);
  loop_value extent = array_extent(shape, 0);
  for (int n = 1; n < shape->ndim; n++)
    extent =
        emit_select(t, BINARY(t, EQ, axis, emit_integer(t, n)), array_extent(shape, n), extent);
  return scalar_integer(t, extent);
}

/* ---- Brackets ---- */

/* A slice that starts with a letter starts with None. */
static bool names_field(chunk_bytes text) {
  char first = text.data[0];
  bool is_letter = (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') || first == '_';
  return is_letter && strncmp(text.data, "None", strlen("None")) != 0;
}

const value *array_get(translator *t, const value *x, const value *given) {
  int name = string_known(t, given);
  if (x->may_be_plain) pair_or_term_of(t, x);
  if (name >= 0 && names_field(string_text(t, name))) return field_of(t, x, name);
  if (x->kind == VALUE_BOXED) return exit_now(t, REASON_OPERAND);
  array_key key = read_key(t, given);
  const value *view = select_view(t, formula_force(t, x), &key);
  if (value_holds_complex(view) && key.arrays.count) return complex_pick(t, view, &key.arrays);
  if (key.arrays.count) return term_result(t, pick_term(t, view, &key.arrays));
  if (value_holds_complex(view) && !view->ndim) {
    statement_begin(t);
    return term_result(t, pair_or_term_of(t, view));
  }
  return view->ndim ? view : box_wait_for(t, view);
}

void array_put(translator *t, const value *x, const value *given, const value *v) {
  if (x->kind == VALUE_BOXED) exit_now(t, REASON_OPERAND);
  array_key key = read_key(t, given);
  const value *view = select_view(t, formula_force(t, x), &key);
  if (key.arrays.count)
    assign_picked(t, view, &key.arrays, v);
  else if (view->ndim || v->kind != VALUE_SCALAR || value_holds_complex(view))
    assign(t, &(term){TERM_VIEW, view->dtype, shape_of(view), .view = view}, v);
  else
    element_store(t, view, v);
}
