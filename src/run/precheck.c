#include "run/precheck.h"
#include "base/numeric.h"
#include "base/thresholds.h"
#include "ir/samplers.h"
#include "kernels/scalar.h"
#include <math.h>

#define BLOCK 256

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

/* FAULT_RANGE, from the bounds and not their difference. */
static bool test_bounds_apart(const void *highs, const void *lows, int count) {
  for (int k = 0; k < count; k++)
    if (isinf(((const double *)highs)[k] - ((const double *)lows)[k])) return true;
  return false;
}

/* In rising order of concern. */
typedef enum verdict { SOUND, UNKNOWN, FAILS } verdict;

typedef struct host_operand {
  const char *data; /* the element at index 0 on every axis */
  neap_dtype dtype;
  const int64_t *strides;
  int64_t scale; /* multiplies the strides */
} host_operand;

typedef union block {
  int64_t integers[BLOCK];
  double reals[BLOCK];
} block;

static const char *host_data(const tape *tape, const buffer *buffer) {
  bool ready = buffer->device == NEAP_CPU && !buffer->in_flight &&
               !(buffer->failed && failure_find(buffer, NULL).failure) &&
               buffer->written <= tape->nodes_run;
  return ready ? buffer->data : NULL;
}

static const tape_node *queued_writer(const tape *tape, const buffer *buffer) {
  if (!buffer || buffer->written <= tape->nodes_run) return NULL;
  return &tape->nodes[buffer->written - 1 - tape->nodes_run];
}

/* The source of a queued copy that makes the buffer and keeps its values: a list on its way to a
 * GPU, or integers on their way to float64. */
static const tape_operand *copied_from(const tape *tape, const buffer *buffer) {
  const tape_node *writer = queued_writer(tape, buffer);
  if (!writer) return NULL;
  const tape_operand *to = &tape->operands[writer->first], *from = to + 1;
  bool copies = (writer->signature.kind == NODE_MAP && writer->signature.op == OP_COPY) ||
                node_is_transfer(writer->signature);
  if (!copies || to->role != OPERAND_RESULT) return NULL;
  bool widens =
      to->dtype == NEAP_FLOAT64 || (to->dtype == NEAP_INT64 && !dtype_is_float(from->dtype));
  if (from->dtype != to->dtype && (!widens || from->dtype == NEAP_UINT64)) return NULL;
  return from->buffer && from->buffer->written > buffer->written ? NULL : from;
}

static bool find_on_host(const tape *tape, const tape_operand *operand, host_operand *out) {
  static const int64_t still[NEAP_MAX_AXES];
  const region *read = &operand->region;
  *out = (host_operand){(const char *)&read->offset, operand->dtype, still, 0};
  if (!operand->buffer) return operand->role == OPERAND_SCALAR;
  const char *data = host_data(tape, operand->buffer);
  if (data) {
    *out = (host_operand){data, operand->dtype, read->strides, 1};
  } else {
    const tape_operand *from = copied_from(tape, operand->buffer);
    if (!from || !find_on_host(tape, from, out)) return false;
    const region *made = &from[-1].region;
    if (!out->scale || regions_identical(made, read)) return true;
    if (made->offset) return false;
    if (made->ndim == 1 && made->strides[0] == 1)
      out->scale *= out->strides[0];
    else if (memcmp(made->strides, out->strides, made->ndim * sizeof *made->strides) != 0)
      return false;
    out->strides = read->strides;
  }
  out->data += read->offset * out->scale * dtype_size(out->dtype);
  return true;
}

static const void *load(host_operand from, int64_t stride, int count, neap_dtype as, block *room) {
  stride *= from.scale;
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
  operand.data += steps * operand.strides[axis] * operand.scale * dtype_size(operand.dtype);
  return operand;
}

/* Over the axes from `axis` on. One along which neither operand moves is visited once. */
static bool holds(fault_id fault, const tape_node *node, int axis, host_operand a, host_operand b) {
  int ndim = node->signature.ndim;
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
    fault_test *test = fault == FAULT_RANGE ? test_bounds_apart : tests[fault];
    if (test(load(at_a, moves ? a.strides[axis] : 0, count, type, &rooms[0]),
             load(at_b, moves ? b.strides[axis] : 0, count, type, &rooms[1]), count))
      return true;
  }
  return false;
}

static verdict judge_pair(const tape *tape, const tape_node *node, fault_id fault,
                          const tape_operand *a, const tape_operand *b) {
  host_operand first, second;
  if (!fault) return SOUND;
  if (!find_on_host(tape, a, &first) || !find_on_host(tape, b, &second)) return UNKNOWN;
  return holds(fault, node, 0, first, second) ? FAILS : SOUND;
}

static verdict worse(verdict a, verdict b) {
  return a > b ? a : b;
}

/* The operands of each kind are listed in ir/tape.h. */
static verdict judge_node(const tape *tape, const tape_node *node) {
  const tape_operand *first = &tape->operands[node->first], *origin = first + node->count - 1;
  fault_id fault = node->signature.fault;
  verdict found = SOUND;
  switch ((node_kind)node->signature.kind) {
  case NODE_MAP: return judge_pair(tape, node, fault, origin - 1, origin - 1);
  case NODE_CHECK:
    if (fault != FAULT_RANGE) return judge_pair(tape, node, fault, first, first + 1);
    node = queued_writer(tape, first->buffer); /* high - low */
    first = node ? &tape->operands[node->first] : NULL;
    return first ? judge_pair(tape, node, fault, first + 1, first + 2) : UNKNOWN;
  case NODE_DRAW:
    for (const tape_operand *parameters = first + 4, *at = parameters; at < origin; at++) {
      fault = sampler_table[node->signature.op].faults[at - parameters];
      found = worse(found, judge_pair(tape, node, fault, at, at));
    }
    return found;
  case NODE_OFFSETS:
  case NODE_GATHER:
  case NODE_SCATTER:
    for (const tape_operand *ids = first + (node->signature.kind == NODE_OFFSETS ? 2 : 3);
         ids < origin; ids += 3)
      found = worse(found, judge_pair(tape, node, fault, ids, ids + 1));
    return found;
  case NODE_REDUCE:
  case NODE_CALL: break;
  }
  return UNKNOWN;
}

/* Whether the node reads only what is on the host, or what is computed from that since `start`.
 * `derived` has the answers for the earlier of those nodes. */
static bool derives_from_host(const tape *tape, const tape_node *node, const tape_node *start,
                              const bool *derived) {
  const tape_operand *first = &tape->operands[node->first];
  for (const tape_operand *at = first; at < first + node->count; at++) {
    if (!at->buffer || operand_writes(at) || find_on_host(tape, at, &(host_operand){0})) continue;
    const tape_node *writer = queued_writer(tape, at->buffer);
    if (writer && writer >= start && writer < node ? !derived[writer - start] : !at->makes)
      return false;
  }
  return true;
}

static bool is_cheap_first_visit(neap_context *context, const tape_node *node) {
  if (!node->site || node->signature.device != NEAP_CPU) return false;
  site *line = &context->sites.sites.items[node->site - 1];
  bool first = !line->visited;
  line->visited = true;
  return first && context->tape.result_bytes <= PRECHECK_MOST_BYTES;
}

/* A composite checks order as an operation of its own, after those that prepare the values. It then
 * searches them, which would not roll anyway. */
static const tape_node *start_of_trace(const tape *tape, const tape_node *first,
                                       const tape_node *end) {
  fault_id fault = first < end ? end[-1].signature.fault : FAULT_NONE;
  if (fault != FAULT_ORDER && fault != FAULT_INTEGER_ORDER) return first;
  return first - lesser(first - tape->nodes, PRECHECK_MOST_TRACED);
}

bool precheck_wants_run(neap_context *context, uint64_t mark) {
  const tape *tape = &context->tape;
  const tape_node *first = tape->nodes + (mark > tape->nodes_run ? mark - tape->nodes_run : 0);
  const tape_node *end = tape->nodes + tape->node_count;
  bool derived[TAPE_NODE_ROOM], calls = false;
  const tape_node *start = start_of_trace(tape, first, end), *traced = start;
  for (const tape_node *node = first; node < end; node++) {
    calls |= node->signature.kind == NODE_CALL && !node_is_transfer(node->signature);
    verdict found = node->signature.fault ? judge_node(tape, node) : SOUND;
    if (found == SOUND) continue;
    if (found == FAILS || is_cheap_first_visit(context, node)) return true;
    if (!calls && node->signature.kind != NODE_CHECK) continue;
    for (; traced <= node; traced++)
      derived[traced - start] = derives_from_host(tape, traced, start, derived);
    if (derived[node - start]) return true;
  }
  return false;
}
