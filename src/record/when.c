/* Each node recorded in a branch carries the branch's predicate, and its step is skipped where that
 * is false. What such a step would have computed is then garbage, which is safe because only that
 * branch and those inside it may use it. Predicates are themselves computed unconditionally, as
 * `outer & condition`, which is false whatever garbage the condition holds. */
#include "record/when.h"
#include "record/map.h"
#include "record/store.h"
#include <inttypes.h>

/* Short of where Lua would run out of C stack, with an error that explains nothing. */
#define MOST_DEPTH 100

static neap_array keep(const neap_array *mask) {
  mask->buffer->handles++;
  return *mask;
}

static void drop_predicates(neap_context *context, branch *open) {
  for (int side = 0; side < 2; side++) {
    if (open->predicate[side].buffer) buffer_drop_handle(context, open->predicate[side].buffer);
    open->predicate[side].buffer = NULL;
  }
}

/* Branches always have a predicate on their condition's device; the other is a copy of that. */
static const neap_array *predicate_of(operation *op, branch *open, neap_device device) {
  neap_array *wanted = &open->predicate[device == NEAP_CUDA];
  if (wanted->buffer) return wanted;
  branch *innermost = op->context->branch;
  op->context->branch = NULL;
  neap_array copy = store_copy_to(op, &open->predicate[device != NEAP_CUDA], device);
  op->context->branch = innermost;
  if (!op->status) *wanted = keep(&copy);
  return wanted;
}

const neap_array *when_predicate(operation *op, neap_device device) {
  return predicate_of(op, op->context->branch, device);
}

bool when_allows_read(operation *op) {
  if (op->context->branch)
    operation_refuse(op, "cannot read an array inside np.when, whose function runs before the "
                         "condition is known; nest np.when, or use np.where or x:at()");
  return !op->status;
}

/* Gives `open` its predicate and a new id. The context must have no branch set. */
static void enter(operation *op, branch *open) {
  neap_device device = open->condition.buffer->device;
  neap_array taken = open->condition;
  if (open->inverted) taken = MAP(op, OP_INVERT, value_array(&taken));
  const neap_array *outer = open->outer ? predicate_of(op, open->outer, device) : NULL;
  if (op->status) return;
  if (outer) taken = MAP(op, OP_AND, value_array(outer), value_array(&taken));
  if (op->status) return;
  drop_predicates(op->context, open);
  open->predicate[device == NEAP_CUDA] = keep(&taken);
  open->id = ++op->context->branches_opened;
}

static neap_array take_condition(operation *op, neap_value condition) {
  neap_array element;
  if (condition.kind == NEAP_ARRAY) {
    element = *condition.array;
    if (element.size != 1)
      operation_refuse(op,
                       "the condition has %" PRId64 " elements, not one; reduce it with "
                       ":any{keepdims = true}, or choose by element with np.where",
                       element.size);
    element.ndim = 0;
    condition.array = &element;
  }
  return MAP(op, OP_NE, condition, value_boolean(false));
}

neap_status neap_when_begin(neap_context *context, neap_value condition) {
  operation op;
  operation_begin(&op, context, "when");
  int depth = context->branch ? context->branch->depth + 1 : 1;
  if (depth > MOST_DEPTH) operation_refuse(&op, "branches nest at most %d deep", MOST_DEPTH);
  if (op.status || !operation_use_values(&op, &condition, 1)) return operation_end(&op);
  branch *open = calloc(1, sizeof *open);
  if (!open) {
    operation_adopt(&op, context_out_of_memory(context));
    return operation_end(&op);
  }
  open->outer = context->branch;
  open->depth = depth;
  open->in_finalizer = context_in_finalizer(context);
  context->branch = NULL;
  open->condition = take_condition(&op, condition);
  if (!op.status) enter(&op, open);
  context->branch = open->outer;
  bool entered = !op.status;
  if (entered) keep(&open->condition);
  neap_status status = operation_end(&op);
  context->branch = entered ? open : open->outer;
  if (!entered) free(open);
  if (entered && status) neap_when_end(context);
  return status;
}

neap_status neap_when_otherwise(neap_context *context) {
  operation op;
  operation_begin(&op, context, "when");
  branch *open = context->branch;
  if (!open || open->inverted) {
    operation_refuse(&op, "no branch is open that lacks an otherwise");
  } else if (!op.status) {
    open->inverted = true;
    context->branch = NULL;
    enter(&op, open);
    context->branch = open;
  }
  return operation_end(&op);
}

neap_status neap_when_end(neap_context *context) {
  branch_follow_host(context);
  branch *open = context->branch;
  if (!open) return context_fail(context, NEAP_ERROR_ARGUMENT, "when: no branch is open");
  context->branch = open->outer;
  drop_predicates(context, open);
  buffer_drop_handle(context, open->condition.buffer);
  free(open);
  return NEAP_OK;
}
