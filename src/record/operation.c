#include "record/operation.h"
#include "record/element_access.h"
#include "record/immediate.h"
#include "record/when.h"
#include "run/flush.h"
#include "run/interrupt.h"
#include "run/memory.h"
#include "run/poison.h"
#include "run/profile.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Keeps sums of a few byte counts from overflowing. */
#define MAX_ELEMENTS ((int64_t)1 << 56)

bool operation_refuse(operation *op, const char *format, ...) {
  if (op->status) return false;
  char reason[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  op->status = context_fail(op->context, NEAP_ERROR_ARGUMENT, "%s: %s", op->name, reason);
  return false;
}

bool operation_adopt(operation *op, neap_status status) {
  if (!op->status) op->status = status;
  return !op->status;
}

static void attend(operation *op) {
  neap_context *context = op->context;
  if (context->running) {
    operation_refuse(op, "called by a finalizer while memory is being freed");
    return;
  }
  if (context->profile) profile_enter(context, 0);
  op->status = run_make_ready(context);
}

void operation_begin(operation *op, neap_context *context, const char *name) {
  op->context = context;
  op->name = name;
  op->status = NEAP_OK;
  op->held_count = 0;
  branch_follow_host(context);
  op->immediate = NULL;
  op->mark = context->tape.nodes_run + context->tape.node_count;
  if (context->running || context->stopped || context->profile || interrupt_is_pending(context))
    attend(op);
}

void operation_let_go(operation *op, int kept) {
  while (op->held_count > kept) {
    buffer *held = op->held[--op->held_count];
    held->unfinished = false;
    if (held->handles == 1) tape_mark_private(&op->context->tape, held);
    buffer_drop_handle(op->context, held);
  }
}

neap_status operation_end(operation *op) {
  neap_context *context = op->context;
  operation_let_go(op, 0);
  if (context->running) return op->status;
  if (context->eager && !op->status) return run_eagerly(context);
  if (context->prechecks && context->tape.last_fallible > op->mark && !op->status)
    op->status = run_if_suspect(context, op->mark);
  if (run_is_due(context)) run_due(context);
  if (context->profile) profile_charge(context);
  return op->status;
}

/* No value flows from a check to the results that it vouches for. */
static void tie_to_checks(operation *op, int count, const neap_array *results) {
  for (int i = 0; i < count && !op->status; i++)
    if (results[i].buffer->unfinished && !history_add_dependency(&results[i], op->mark))
      operation_adopt(op, context_out_of_memory(op->context));
}

neap_status operation_return_all(operation *op, int count, const neap_array *results,
                                 neap_array **out) {
  neap_array *handles[CALL_MAX_OPERANDS];
  int made = 0;
  if (op->context->tape.last_check > op->mark) tie_to_checks(op, count, results);
  while (made < count && !op->status) {
    neap_array *handle = recycler_take(&op->context->handles);
    if (!handle) {
      operation_adopt(op, context_out_of_memory(op->context));
      break;
    }
    *handle = results[made];
    handle->buffer->handles++;
    handles[made++] = handle;
  }
  neap_status status = operation_end(op);
  for (int i = 0; i < made; i++) {
    if (status)
      neap_release(handles[i]);
    else
      out[i] = handles[i];
  }
  return status;
}

neap_status operation_return(operation *op, const neap_array *result, neap_array **out) {
  return operation_return_all(op, 1, result, out);
}

static bool branch_is_open(const branch *open, uint64_t id) {
  while (open && open->id != id) open = open->outer;
  return open != NULL;
}

/* This raises the failure that poisoned it, if no read has yet. */
static bool refuse_poisoned(operation *op, const buffer *poisoned) {
  neap_context *context = op->context;
  bool with_gpu = poison_is_from_gpu(context, poisoned);
  neap_status status = run_raise_deferred(context);
  if (with_gpu) return operation_adopt(op, services_refuse_lost_gpu(&context->services));
  if (!status) return operation_refuse(op, POISONED_MESSAGE);
  return operation_adopt(op, context_fail(context, status, "%s: " POISONED_MESSAGE ": %s", op->name,
                                          context->message));
}

bool operation_admit(operation *op, const neap_array *x) {
  if (op->status) return false;
  if (x->context != op->context) return operation_refuse(op, "the array is from another context");
  if (poison_affects(op->context, x->buffer)) return refuse_poisoned(op, x->buffer);
  if (x->buffer->branch && !branch_is_open(op->context->branch, x->buffer->branch))
    return operation_refuse(op, "this array was computed inside np.when, so it has no value "
                                "outside; store it there instead: x:set(x + 1), not x = x + 1");
  return true;
}

bool operation_use(operation *op, const neap_array *x) {
  if (operation_admit(op, x) && x->buffer->cache) element_cache_commit(op, x->buffer);
  return !op->status;
}

bool operation_use_values(operation *op, const neap_value *values, int count) {
  for (int i = 0; i < count; i++)
    if (values[i].kind == NEAP_ARRAY) operation_use(op, values[i].array);
  return !op->status;
}

static bool can_hold_more(operation *op) {
  if (op->held_count == OPERATION_MAX_HELD) operation_refuse(op, "too many intermediate arrays");
  return !op->status;
}

void operation_hold(operation *op, const neap_array *x) {
  if (!can_hold_more(op)) return;
  op->held[op->held_count++] = x->buffer;
  x->buffer->handles++;
}

neap_array operation_nothing(operation *op) {
  static const buffer never_written = {.device = NEAP_CPU};
  return (neap_array){.context = op->context, .buffer = (buffer *)&never_written, .size = 1};
}

bool operation_check_shape(operation *op, int ndim, const int64_t *shape) {
  if (ndim < 0 || ndim > NEAP_MAX_AXES)
    return operation_refuse(op, "%d axes, but an array has at most %d", ndim, NEAP_MAX_AXES);
  char text[SHAPE_TEXT_SIZE];
  int64_t room = 1;
  for (int axis = 0; axis < ndim; axis++) {
    if (shape[axis] < 0)
      return operation_refuse(op, "shape %s has a negative extent", shape_text(ndim, shape, text));
    if (shape[axis] && (__builtin_mul_overflow(room, shape[axis], &room) || room > MAX_ELEMENTS))
      return operation_refuse(op, "shape %s is too large: an array has at most 2^56 elements",
                              shape_text(ndim, shape, text));
  }
  return !op->status;
}

bool operation_check_dtype(operation *op, neap_dtype dtype) {
  if (dtype < 0 || dtype >= NEAP_DTYPE_COUNT) operation_refuse(op, "%d is no type", (int)dtype);
  return !op->status;
}

neap_device operation_device(operation *op, neap_device asked) {
  neap_context *context = op->context;
  if (op->status || op->immediate) return NEAP_CPU;
  switch (asked == NEAP_DEVICE_DEFAULT ? neap_default_device(context) : asked) {
  case NEAP_DEVICE_DEFAULT:
  case NEAP_CPU: return NEAP_CPU;
  case NEAP_CPU_PINNED: return context_need_gpu(context) ? NEAP_CPU : NEAP_CPU_PINNED;
  case NEAP_CUDA:
    if (context_need_gpu(context) == NEAP_OK) return NEAP_CUDA;
    op->status = context_fail(context, NEAP_ERROR_DEVICE, "%s: %s", op->name, context->message);
    return NEAP_CPU;
  }
  operation_refuse(op, "%d is no device", (int)asked);
  return NEAP_CPU;
}

bool operation_check_new(operation *op, neap_dtype dtype, int ndim, const int64_t *shape,
                         neap_device device) {
  if (op->status || operation_check_shape(op, ndim, shape)) return !op->status;
  long double size = ndim <= NEAP_MAX_AXES;
  for (int axis = 0; axis < ndim && size > 0; axis++) size *= shape[axis];
  if (size > MAX_ELEMENTS)
    op->status = memory_refuse_size(op->context, device, size * dtype_size(dtype));
  return false;
}

neap_array operation_array(operation *op, neap_dtype dtype, int ndim, const int64_t *shape,
                           neap_device device) {
  if (op->immediate) return immediate_array(op, dtype);
  if (!operation_check_new(op, dtype, ndim, shape, device) || !can_hold_more(op))
    return operation_nothing(op);
  neap_array x = {.context = op->context, .dtype = dtype, .ndim = ndim};
  for (int axis = 0; axis < ndim; axis++) x.shape[axis] = shape[axis];
  array_update_size(&x);
  array_set_contiguous_strides(&x);
  x.buffer = buffer_new(op->context, device, (size_t)x.size * dtype_size(dtype));
  if (!x.buffer) {
    operation_adopt(op, context_out_of_memory(op->context));
    return operation_nothing(op);
  }
  op->held[op->held_count++] = x.buffer;
  x.buffer->unfinished = true;
  return x;
}

neap_array operation_array_from_spec(operation *op, const neap_spec *spec, neap_dtype dtype) {
  if (spec->dtype != NEAP_DTYPE_DEFAULT) dtype = spec->dtype;
  operation_check_dtype(op, dtype);
  return operation_array(op, dtype, spec->ndim, spec->shape, operation_device(op, spec->device));
}

int operation_axis(operation *op, int64_t axis, int ndim) {
  if (axis == 0)
    operation_refuse(op, "axis 0: axes count from 1");
  else if (axis > ndim || axis < -ndim)
    operation_refuse(op, "axis %" PRId64 " is out of range for %d %s", axis, ndim,
                     ndim == 1 ? "axis" : "axes");
  return op->status ? 0 : (int)(axis < 0 ? ndim + axis : axis - 1);
}

int64_t operation_index(operation *op, int64_t index, int axis, int64_t length) {
  if (index == 0)
    operation_refuse(op, "index 0 on axis %d: indices count from 1", axis + 1);
  else if (index > length || index < -length)
    operation_refuse(op, "index %" PRId64 " is out of range for axis %d, of length %" PRId64, index,
                     axis + 1, length);
  return op->status ? 0 : index < 0 ? length + index : index - 1;
}

uint64_t operation_encode(operation *op, neap_dtype dtype, neap_value number) {
  uint64_t bits = 0;
  char text[NUMBER_TEXT_SIZE];
  if (!dtype_encode(dtype, number, &bits))
    operation_refuse(op, "%s does not fit %s", number_text(number, text), neap_dtype_name(dtype));
  return bits;
}
