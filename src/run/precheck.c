#include "run/precheck.h"
#include "core/call.h"
#include "core/numeric.h"
#include "core/samplers.h"
#include "kernels/scalar.h"
#include <math.h>

#define BLOCK 256
/* Results that are stored for want of fusion cost little up to this size. */
#define MOST_BYTES_RUN_EARLY MIB

typedef int64_t INT64_element;
typedef double FLOAT64_element;
typedef bool fault_test(const void *as, const void *bs, int count);

/* NOLINTBEGIN(bugprone-*,misc-redundant-expression,clang-analyzer-deadcode.*) */
#define FAULT(id, type, condition, message)                                                        \
  static bool test_##id(const void *as, const void *bs, int count) {                               \
    for (int k = 0; k < count; k++) {                                                              \
      type##_element a = ((const type##_element *)as)[k], b = ((const type##_element *)bs)[k];     \
      (void)b;                                                                                     \
      if (condition) return true;                                                                  \
    }                                                                                              \
    return false;                                                                                  \
  }
#include "kernels/faults.def"
/* NOLINTEND(bugprone-*,misc-redundant-expression,clang-analyzer-deadcode.*) */

static fault_test *const tests[FAULT_COUNT] = {
#define FAULT(id, ...) [FAULT_##id] = test_##id,
#include "kernels/faults.def"
};

/* In rising order of concern. */
typedef enum verdict { PASSES, UNKNOWN, FAILS } verdict;

typedef struct host_operand {
  const char *data; /* the element at index 0 on every axis */
  neap_dtype dtype;
  const int64_t *strides;
} host_operand;

typedef union block {
  int64_t integers[BLOCK];
  double reals[BLOCK];
} block;

static const char *host_data(const tape *tape, const buffer *buffer) {
  bool ready = buffer->device == NEAP_CPU && !buffer->in_flight && !buffer->failed &&
               buffer->written <= tape->nodes_run;
  return ready ? buffer->data : NULL;
}

/* A list on its way to a GPU is still on the host. */
static const char *data_before_upload(const tape *tape, const buffer *buffer) {
  if (buffer->written <= tape->nodes_run) return NULL;
  const tape_node *writer = &tape->nodes[buffer->written - 1 - tape->nodes_run];
  const tape_operand *to = &tape->operands[writer->first], *from = to + 1;
  bool copies = (writer->form.kind == NODE_MAP && writer->form.op == OP_COPY) ||
                (writer->form.kind == NODE_CALL && writer->form.op == CALL_TRANSFER);
  if (!copies || to->role != OPERAND_RESULT || !from->buffer || from->dtype != to->dtype ||
      from->buffer->device == buffer->device || !regions_identical(&to->region, &from->region))
    return NULL;
  return host_data(tape, from->buffer);
}

static bool find_on_host(const tape *tape, const tape_operand *operand, host_operand *out) {
  static const int64_t still[NEAP_MAX_AXES];
  *out = (host_operand){(const char *)&operand->region.offset, operand->dtype, still};
  if (!operand->buffer) return operand->role == OPERAND_SCALAR;
  const char *data = host_data(tape, operand->buffer);
  if (!data) data = data_before_upload(tape, operand->buffer);
  if (!data) return false;
  out->data = data + operand->region.offset * dtype_size(operand->dtype);
  out->strides = operand->region.strides;
  return true;
}

static const void *load(host_operand from, int64_t stride, int count, neap_dtype as, block *room) {
  if (from.dtype == as && stride == 1) return from.data;
  neap_value value = {0};
  for (int k = 0; k < count; k++) {
    if (stride || !k) value = dtype_decode(from.dtype, from.data, k * stride);
    int64_t whole = value.kind == NEAP_BOOLEAN ? value.boolean : value.integer;
    if (as == NEAP_INT64)
      room->integers[k] = whole;
    else
      room->reals[k] = value.kind == NEAP_REAL ? value.real : (double)whole;
  }
  return room;
}

static host_operand moved(host_operand operand, int axis, int64_t steps) {
  operand.data += steps * operand.strides[axis] * dtype_size(operand.dtype);
  return operand;
}

/* Over the axes from `axis` on. One along which neither operand moves is visited once. */
static bool holds(fault_id fault, const tape_node *node, int axis, host_operand a, host_operand b) {
  int ndim = node->form.ndim;
  bool moves = axis < ndim && (a.strides[axis] || b.strides[axis]);
  int64_t extent = moves ? node->shape[axis] : 1;
  bool is_last = true;
  for (int inner = axis + 1; inner < ndim; inner++)
    is_last &= !a.strides[inner] && !b.strides[inner];
  for (int64_t i = 0; i < extent; i += is_last ? BLOCK : 1) {
    host_operand at_a = i ? moved(a, axis, i) : a, at_b = i ? moved(b, axis, i) : b;
    if (!is_last) {
      if (holds(fault, node, axis + 1, at_a, at_b)) return true;
      continue;
    }
    block rooms[2];
    int count = (int)lesser(extent - i, BLOCK);
    neap_dtype type = fault_table[fault].type;
    if (tests[fault](load(at_a, moves ? a.strides[axis] : 0, count, type, &rooms[0]),
                     load(at_b, moves ? b.strides[axis] : 0, count, type, &rooms[1]), count))
      return true;
  }
  return false;
}

static verdict judge_pair(const tape *tape, const tape_node *node, fault_id fault,
                          const tape_operand *a, const tape_operand *b) {
  host_operand first, second;
  if (!fault) return PASSES;
  if (!find_on_host(tape, a, &first) || !find_on_host(tape, b, &second)) return UNKNOWN;
  return holds(fault, node, 0, first, second) ? FAILS : PASSES;
}

static verdict worse(verdict a, verdict b) {
  return a > b ? a : b;
}

/* The operands of each kind are listed in core/tape.h. */
static verdict judge_node(const tape *tape, const tape_node *node) {
  const tape_operand *first = &tape->operands[node->first], *origin = first + node->count - 1;
  fault_id fault = node->form.fault;
  verdict found = PASSES;
  switch ((node_kind)node->form.kind) {
  case NODE_MAP: return judge_pair(tape, node, fault, origin - 1, origin - 1);
  case NODE_CHECK: return judge_pair(tape, node, fault, first, first + 1);
  case NODE_DRAW:
    for (const tape_operand *parameters = first + 4, *at = parameters; at < origin; at++) {
      fault = sampler_uses[node->form.op].faults[at - parameters];
      found = worse(found, judge_pair(tape, node, fault, at, at));
    }
    return found;
  case NODE_OFFSETS:
  case NODE_GATHER:
  case NODE_SCATTER:
    for (const tape_operand *ids = first + (node->form.kind == NODE_OFFSETS ? 2 : 3); ids < origin;
         ids += 3)
      found = worse(found, judge_pair(tape, node, fault, ids, ids + 1));
    return found;
  case NODE_REDUCE:
  case NODE_CALL: break;
  }
  return UNKNOWN;
}

/* Apart from those that its own operation makes. */
static bool inputs_are_on_host(const tape *tape, const tape_node *node) {
  const tape_operand *first = &tape->operands[node->first];
  for (const tape_operand *at = first; at < first + node->count; at++)
    if (at->buffer && !operand_writes(at) && !at->makes &&
        !find_on_host(tape, at, &(host_operand){0}))
      return false;
  return true;
}

static bool is_cheap_first_visit(neap_context *context, const tape_node *node) {
  if (!node->site || node->form.device != NEAP_CPU) return false;
  site *line = &context->sites.sites.items[node->site - 1];
  bool first = !line->visited;
  line->visited = true;
  return first && context->tape.result_bytes <= MOST_BYTES_RUN_EARLY;
}

bool precheck_wants_run(neap_context *context, uint64_t mark) {
  const tape *tape = &context->tape;
  const tape_node *first = tape->nodes + (mark > tape->nodes_run ? mark - tape->nodes_run : 0);
  const tape_node *end = tape->nodes + tape->node_count;
  bool unknown = false, calls = false;
  for (const tape_node *node = first; node < end; node++) {
    verdict found = node->form.fault ? judge_node(tape, node) : PASSES;
    if (found == FAILS || (found == UNKNOWN && is_cheap_first_visit(context, node))) return true;
    unknown |= found == UNKNOWN;
    calls |= node->form.kind == NODE_CALL && node->form.op != CALL_TRANSFER;
  }
  if (!unknown || !calls) return false;
  for (const tape_node *node = first; node < end; node++)
    if (!inputs_are_on_host(tape, node)) return false;
  return true;
}
