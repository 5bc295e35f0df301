/* Arrays over the host's memory. One that meets memory which is shared already becomes a view of
 * that buffer, so that the planner sees what they have in common. */
#include "base/numeric.h"
#include "host/sharing.h"
#include "run/element_cache.h"
#include "run/memory.h"
#include <inttypes.h>

/* No address space is wider, and sums of a few such numbers cannot overflow. */
#define FURTHEST_REACH ((int64_t)1 << 57)

typedef struct wrapping {
  neap_array array; /* all but its buffer and offset */
  neap_device device;
  footprint used;
  region_span bytes;
} wrapping;

static region region_in(const footprint *used) {
  return (region){used->address, used->shape, used->strides, used->ndim};
}

/* ---- Checking what the host describes ---- */

/* False if each axis steps past all that the shorter strides reach. */
static bool may_overlap_itself(const neap_array *x) {
  for (int axis = 0; axis < x->ndim; axis++) {
    int64_t stride = magnitude(x->strides[axis]), reach = 0;
    for (int other = 0; other < x->ndim; other++)
      if (other != axis && magnitude(x->strides[other]) <= stride)
        reach += magnitude(x->strides[other]) * (x->shape[other] - 1);
    if (x->shape[axis] > 1 && stride <= reach) return true;
  }
  return false;
}

static void take_strides(operation *op, neap_array *x, const int64_t *strides) {
  array_set_contiguous_strides(x);
  for (int axis = 0; strides && x->size && axis < x->ndim; axis++) {
    if (x->shape[axis] == 1) continue;
    int64_t most = FURTHEST_REACH / dtype_size(x->dtype) / (x->shape[axis] - 1);
    if (strides[axis] > most || strides[axis] < -most)
      operation_refuse(op, "the stride %" PRId64 " of axis %d reaches beyond any memory",
                       strides[axis], axis + 1);
    x->strides[axis] = strides[axis];
  }
}

static bool describe_array(operation *op, const neap_spec *spec, const neap_wrap_options *options,
                           wrapping *wrap) {
  if (spec->dtype == NEAP_DTYPE_DEFAULT || spec->device == NEAP_DEVICE_DEFAULT)
    operation_refuse(op, "the spec must name the type and the device of the memory");
  operation_check_dtype(op, spec->dtype);
  operation_check_shape(op, spec->ndim, spec->shape);
  wrap->device = operation_device(op, spec->device);
  if (op->status) return false;
  neap_array *x = &wrap->array;
  *x = (neap_array){.context = op->context, .dtype = spec->dtype, .ndim = spec->ndim};
  memcpy(x->shape, spec->shape, spec->ndim * sizeof *x->shape);
  array_update_size(x);
  take_strides(op, x, options->strides);
  x->read_only = options->read_only || (!op->status && x->size && may_overlap_itself(x));
  return !op->status;
}

static bool gpu_reaches(const neap_context *context, int64_t address) {
  return context->cuda->table->reaches(context->cuda, (const void *)(uintptr_t)address);
}

static bool locate(operation *op, const void *data, wrapping *wrap) {
  const neap_array *x = &wrap->array;
  int size = dtype_size(x->dtype);
  if (!data) return operation_refuse(op, "the data of shape %s is NULL", SHAPE_TEXT(x));
  if ((uintptr_t)data % size)
    return operation_refuse(op, "%p is not aligned to the %d bytes of %s", data, size,
                            neap_dtype_name(x->dtype));
  footprint *used = &wrap->used;
  *used = (footprint){(intptr_t)data, x->ndim + 1, {size}, {1}};
  for (int axis = 0; axis < x->ndim; axis++) {
    used->shape[axis + 1] = x->shape[axis];
    used->strides[axis + 1] = x->strides[axis] * size;
  }
  region all = region_in(used);
  wrap->bytes = region_bounds(&all);
  if (wrap->device != NEAP_CUDA ||
      (gpu_reaches(op->context, wrap->bytes.low) && gpu_reaches(op->context, wrap->bytes.high)))
    return true;
  return operation_refuse(op, "shape %s at %p is not all in the memory of cuda:%d", SHAPE_TEXT(x),
                          data, op->context->gpu.ordinal);
}

/* ---- Meeting other shared memory ---- */

static int64_t start_of(const share *old) {
  return (intptr_t)old->buffer->data;
}

static bool ends_inside(const wrapping *wrap, const share *old) {
  return wrap->bytes.high - start_of(old) < (int64_t)old->buffer->bytes;
}

static bool meets(const wrapping *wrap, const share *old) {
  footprint whole = {start_of(old), 1, {(int64_t)old->buffer->bytes}, {1}};
  region a = region_in(&wrap->used), b = region_in(old->used.ndim ? &old->used : &whole);
  return old->buffer->data && !regions_disjoint(&a, &b);
}

/* NULL if the array can be a view of the old buffer. That can grow only at its end, since other
 * views count from its start. */
static const char *obstacle_to_joining(const wrapping *wrap, const share *old) {
  if (wrap->array.dtype != old->dtype) return "as another type";
  if ((wrap->device == NEAP_CUDA) != (old->buffer->device == NEAP_CUDA)) return "on another device";
  if (wrap->bytes.low < start_of(old)) return "from a higher address";
  return old->wrapped || ends_inside(wrap, old) ? NULL : "as a smaller array of neap's own";
}

/* Gives NULL, with the share to join if there is one; or else what is in the way. */
static const char *find_place(const neap_context *context, const wrapping *wrap, share **joined) {
  const char *obstacle = NULL;
  bool read_only = wrap->array.read_only;
  *joined = NULL;
  for (share *old = context->shares ? context->shares->first : NULL; old; old = old->next) {
    if (!meets(wrap, old)) continue;
    obstacle = *joined ? "as several arrays" : obstacle_to_joining(wrap, old);
    read_only &= old->read_only;
    *joined = old;
  }
  if (obstacle) *joined = NULL;
  return read_only ? NULL : obstacle;
}

/* What is in the way may be garbage, or be kept only by queued work. */
static share *make_place(operation *op, const wrapping *wrap) {
  neap_context *context = op->context;
  share *joined;
  if (!find_place(context, wrap, &joined)) return joined;
  memory_collect(context, SIZE_MAX);
  if (!context->branch) operation_adopt(op, neap_sync(context));
  const char *obstacle = find_place(context, wrap, &joined);
  if (obstacle)
    operation_refuse(op,
                     "some of this %s memory is shared already, %s; wrap all of it once, and take "
                     "views of that",
                     neap_dtype_name(wrap->array.dtype), obstacle);
  return joined;
}

static void join(operation *op, wrapping *wrap, share *old) {
  buffer *buffer = wrap->array.buffer = old->buffer;
  operation_hold(op, &wrap->array);
  if (!ends_inside(wrap, old)) buffer->bytes = wrap->bytes.high + 1 - start_of(old);
  region a = region_in(&wrap->used), b = region_in(&old->used);
  if (!regions_identical(&a, &b)) old->used.ndim = 0;
  old->read_only &= wrap->array.read_only;
  old->parting = false;
  if (buffer->cache) element_cache_invalidate(buffer->cache, NULL);
}

static share *share_anew(operation *op, wrapping *wrap) {
  neap_array made = operation_array(op, wrap->array.dtype, 0, NULL, wrap->device);
  share *share = share_of(op, &made);
  if (!share) return NULL;
  buffer *buffer = wrap->array.buffer = made.buffer;
  buffer->data = (char *)(uintptr_t)wrap->bytes.low;
  buffer->bytes = wrap->bytes.high + 1 - wrap->bytes.low;
  buffer->branch = 0;
  share->wrapped = true;
  share->read_only = wrap->array.read_only;
  share->used = wrap->used;
  return share;
}

/* Gives the share that must keep the callback, if one must. A counted callback may itself hold an
 * export of the buffer that it joins, and then keeping it would make a cycle. */
static share *place(operation *op, wrapping *wrap, const void *data, bool counted) {
  neap_array *x = &wrap->array;
  if (x->size == 0) {
    x->buffer = operation_array(op, x->dtype, x->ndim, x->shape, wrap->device).buffer;
    if (!op->status) x->buffer->branch = 0;
    return NULL;
  }
  share *found = locate(op, data, wrap) ? make_place(op, wrap) : NULL;
  if (op->status) return NULL;
  bool kept_already = counted && found && ends_inside(wrap, found);
  if (found)
    join(op, wrap, found);
  else
    found = share_anew(op, wrap);
  if (found) x->offset = (wrap->used.address - start_of(found)) / dtype_size(x->dtype);
  return kept_already ? NULL : found;
}

neap_status share_wrap(operation *op, const neap_spec *spec, void *data,
                       const neap_wrap_options *options, bool counted, neap_array **out) {
  wrapping wrap = {0};
  if (!describe_array(op, spec, options, &wrap)) return operation_end(op);
  release_callback *owed = options->release ? malloc(sizeof *owed) : NULL;
  if (options->release && !owed) operation_adopt(op, context_out_of_memory(op->context));
  /* The host's collector does not know how much its dead handles keep. */
  if (owed) memory_collect(op->context, wrap.array.size * dtype_size(wrap.array.dtype));
  share_sweep(op->context);
  share *keeper = place(op, &wrap, data, counted);
  neap_status status = operation_return(op, &wrap.array, out);
  if (!status && owed && keeper) {
    *owed = (release_callback){keeper->callbacks, options->release, options->owner};
    keeper->callbacks = owed;
    return NEAP_OK;
  }
  if (!status && owed) options->release(options->owner);
  free(owed);
  return status;
}

neap_status neap_wrap(neap_context *context, const neap_spec *spec, void *data,
                      const neap_wrap_options *options, neap_array **out) {
  operation op;
  operation_begin(&op, context, "wrap");
  return share_wrap(&op, spec, data, options ? options : &(neap_wrap_options){0}, false, out);
}
