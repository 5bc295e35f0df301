/* The planner fuses only identical regions, so `(a * b).T:sum()` would store the product. Here the
 * product's nodes are recorded again, on the transposes of `a` and `b`. If nothing else wants the
 * first product, pruning drops it.
 *
 * Why it is right: the nodes are elementwise and cannot fail, what they read has not been written
 * since, and each view is moved only where it moves every one of their operands by strides. */
#include "record/rematerialize.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "ir/cost.h"
#include "record/view.h"
#include "run/profile.h"

_Static_assert(2 * REMATERIALIZE_MOST_NODES < OPERATION_MAX_HELD, "an operation holds each result");

typedef struct recomputation {
  const tape *tape;
  neap_array view;
  int count;
  uint32_t nodes[REMATERIALIZE_MOST_NODES]; /* from the last to the first */
  bool reads_memory, is_costly;
} recomputation;

/* The elementwise node on the tape that alone has written the buffer, or NULL. */
static const tape_node *maker_of(const tape *tape, const buffer *buffer) {
  if (!buffer || buffer->written <= tape->nodes_run) return NULL;
  const tape_node *node = &tape->nodes[buffer->written - 1 - tape->nodes_run];
  bool elementwise = node->signature.kind != NODE_REDUCE && node->signature.kind != NODE_CALL;
  return elementwise && tape->operands[node->first].role == OPERAND_RESULT ? node : NULL;
}

/* The maker of what an operand reads, if it is read at the positions where it is made. */
static const tape_node *fused_maker(const tape *tape, const tape_operand *operand) {
  const tape_node *maker = operand->role == OPERAND_READ ? maker_of(tape, operand->buffer) : NULL;
  return maker && regions_identical(&operand->region, &tape->operands[maker->first].region) ? maker
                                                                                            : NULL;
}

/* Axes of the made array that an operand moves along as one. */
typedef struct axis_run {
  int64_t spacing, extent, stride; /* `spacing` is in the made array */
  int64_t low, high;               /* the indices that the view reaches */
} axis_run;

static int find_runs(const region *operand, axis_run *runs) {
  int count = 0;
  int64_t spacing = 1;
  for (int axis = operand->ndim - 1; axis >= 0; spacing *= operand->shape[axis--]) {
    if (operand->shape[axis] == 1) continue;
    if (!count || operand->strides[axis] != runs[count - 1].stride * runs[count - 1].extent)
      runs[count++] = (axis_run){.spacing = spacing, .extent = 1, .stride = operand->strides[axis]};
    runs[count - 1].extent *= operand->shape[axis];
  }
  return count;
}

/* Gives the view of `operand` that lies under `view`, if strides can express it. */
static bool move_region(const region *operand, const neap_array *view, neap_array *moved) {
  axis_run runs[NEAP_MAX_AXES];
  int count = find_runs(operand, runs);
  *moved = *view;
  moved->offset = operand->offset;
  for (axis_run *run = runs; run < runs + count; run++) {
    run->low = run->high = view->offset / run->spacing % run->extent;
    moved->offset += run->low * run->stride;
  }
  for (int axis = 0; axis < view->ndim; axis++) {
    int64_t stride = view->shape[axis] == 1 ? 0 : view->strides[axis];
    moved->strides[axis] = 0;
    if (!stride || !count) continue;
    axis_run *run = runs + count - 1;
    while (run->spacing > magnitude(stride)) run--;
    int64_t step = stride / run->spacing;
    *(step < 0 ? &run->low : &run->high) += step * (view->shape[axis] - 1);
    if (stride % run->spacing || run->low < 0 || run->high >= run->extent) return false;
    moved->strides[axis] = step * run->stride;
  }
  return true;
}

static bool add_node(recomputation *found, const tape_node *node) {
  uint32_t number = (uint32_t)(node - found->tape->nodes);
  int place = found->count;
  for (int i = 0; i < found->count; i++)
    if (found->nodes[i] == number) return true;
  if (found->count++ == REMATERIALIZE_MOST_NODES) return false;
  for (; place && found->nodes[place - 1] < number; place--)
    found->nodes[place] = found->nodes[place - 1];
  found->nodes[place] = number;
  return true;
}

static bool can_recompute_operand(recomputation *found, uint32_t reader,
                                  const tape_operand *operand) {
  const tape *tape = found->tape;
  if (operand->role == OPERAND_SCALAR) return true;
  if (operand->on_host || (operand->buffer && operand->buffer->written > tape->nodes_run + reader))
    return false;
  const tape_node *maker = fused_maker(tape, operand);
  if (maker) return add_node(found, maker);
  neap_array moved;
  found->reads_memory |= operand->buffer && operand->buffer->bytes >= REMATERIALIZE_LEAST_BYTES;
  return move_region(&operand->region, &found->view, &moved);
}

/* Each node that this adds comes earlier than the one in hand, and so later in the list. */
static bool find_nodes(recomputation *found) {
  for (int i = 0; i < found->count; i++) {
    const tape_node *node = &found->tape->nodes[found->nodes[i]];
    const tape_operand *operands = &found->tape->operands[node->first];
    if (node->signature.fault || node->signature.predicated || operands->on_host ||
        (node->signature.kind != NODE_MAP && node->signature.kind != NODE_DRAW))
      return false;
    found->is_costly |= cost_of_node(node->signature).time > 1;
    for (int k = 1; k < node->count; k++)
      if (!can_recompute_operand(found, found->nodes[i], &operands[k])) return false;
  }
  return true;
}

static void record_again(operation *op, const recomputation *found, int place,
                         const neap_array *results) {
  tape *tape = &op->context->tape;
  const tape_node *node = &tape->nodes[found->nodes[place]];
  node_signature signature = node->signature;
  signature.ndim = found->view.ndim;
  tape_start(tape, signature, found->view.shape, node->site);
  if (op->context->profile) profile_note_copy(op->context, node);
  tape_add_array(tape, OPERAND_RESULT, &results[place]);
  for (const tape_operand *at = &tape->operands[node->first + 1];
       at < &tape->operands[node->first + node->count]; at++) {
    const tape_node *maker = fused_maker(tape, at);
    neap_array moved;
    if (at->role == OPERAND_SCALAR) {
      tape_add_scalar(tape, at->dtype, (uint64_t)at->region.offset);
    } else if (maker) {
      int made = place;
      while (&tape->nodes[found->nodes[made]] != maker) made++;
      tape_add_array(tape, OPERAND_READ, &results[made]);
    } else {
      move_region(&at->region, &found->view, &moved);
      moved.buffer = at->buffer;
      moved.dtype = at->dtype;
      tape_add_array(tape, OPERAND_READ, &moved);
    }
  }
}

bool rematerialize_view(operation *op, const neap_array *x, const neap_array *domain,
                        neap_array *out) {
  const tape *tape = &op->context->tape;
  if (op->status || op->context->branch || op->context->settings.disabled & PASS_FUSE ||
      !domain->size)
    return false;
  const tape_node *maker = maker_of(tape, x->buffer);
  if (!maker || op->held_count + 2 * REMATERIALIZE_MOST_NODES > OPERATION_MAX_HELD) return false;
  recomputation found = {.tape = tape, .view = view_broadcast(op, x, domain->ndim, domain->shape)};
  region viewed = region_of(&found.view);
  if (regions_identical(&viewed, &tape->operands[maker->first].region)) return false;
  if (!add_node(&found, maker) || !find_nodes(&found)) return false;
  bool each_once = (size_t)domain->size * dtype_size(x->dtype) == x->buffer->bytes;
  if (!each_once &&
      (found.reads_memory || found.is_costly || found.count > REMATERIALIZE_MOST_REPEATED))
    return false;
  neap_array results[REMATERIALIZE_MOST_NODES];
  for (int i = 0; i < found.count; i++)
    results[i] = operation_array(op, tape->operands[tape->nodes[found.nodes[i]].first].dtype,
                                 domain->ndim, domain->shape, x->buffer->device);
  if (op->status) return false;
  for (int i = found.count - 1; i >= 0; i--) record_again(op, &found, i, results);
  *out = results[0];
  return true;
}
