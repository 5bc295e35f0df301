#include "plan/verify.h"
#include "base/numeric.h"

/* How many earlier uses of its buffer an operand is held against, so that verifying is linear. */
#define LOOK_BACK 256

/* ---- Pruning ---- */

static bool reads_unwanted_write(const tape *tape, const tape_node *node, uint32_t read) {
  uint32_t at = operand_previous_use(tape->operands, read);
  for (int i = 0; i < LOOK_BACK && at != NO_OPERAND;
       i++, at = operand_previous_use(tape->operands, at))
    if (at < node->first && operand_writes(&tape->operands[at])) return !tape->operands[at].wanted;
  return false;
}

static const char *check_marks(const tape *tape, const tape_node *node) {
  if (node->signature.fault && !node->live) return "it can fail, but is dead";
  for (uint32_t i = node->first; i < node->first + node->count; i++) {
    const tape_operand *at = &tape->operands[i];
    if (!operand_writes(at)) {
      if (node->live && reads_unwanted_write(tape, node, i))
        return "it reads what a dead store writes";
    } else if (at->wanted ? !node->live : at->buffer->handles > 0) {
      return "what it writes can be read, but is dead";
    }
  }
  return NULL;
}

defect verify_pruning(const tape *tape) {
  for (uint32_t i = 0; i < tape->node_count; i++) {
    const char *rule = check_marks(tape, &tape->nodes[i]);
    if (rule) return (defect){rule, "node", i};
  }
  return NO_DEFECT;
}

/* ---- Rolling ---- */

defect verify_segments(const roller *roller, const tape *tape) {
  uint32_t next = 0;
  for (uint32_t i = 0; i < roller->segments.count; i++) {
    const segment *at = &roller->segments.items[i];
    if (at->first != next) return (defect){"it does not start where the last ends", "segment", i};
    next = segment_end(at);
    if (next == at->first || next > tape->node_count)
      return (defect){"it is empty, or runs off the tape", "segment", i};
  }
  return NO_DEFECT;
}

/* ---- Fusion and lowering ---- */

#define NO_STEP UINT16_MAX

typedef struct schedule {
  const tape_range *part;
  uint64_t first_operand; /* as a buffer's last_use counts */
  uint16_t step_of[TAPE_NODE_ROOM], node_of[TAPE_OPERAND_ROOM];
} schedule;

static const buffer *predicate_of(const tape_range *part, const tape_node *node) {
  return node->signature.predicated ? range_operands_of(part, node)[node->count - 1].buffer : NULL;
}

static const char *check_companion(const tape_range *part, const tape_node *first,
                                   const tape_node *node) {
  node_signature a = first->signature, b = node->signature;
  if (a.kind == NODE_CALL || b.kind == NODE_CALL) return "it fuses a call";
  if (a.device != b.device || predicate_of(part, first) != predicate_of(part, node))
    return "its nodes differ in device or predicate";
  if (a.ndim != b.ndim || memcmp(first->shape, node->shape, a.ndim * sizeof *node->shape) != 0)
    return "its nodes differ in shape";
  return NULL;
}

static const char *place_nodes(schedule *order, const plan *plan, uint32_t number) {
  const plan_step *step = &plan->steps.items[number];
  const uint32_t *nodes = plan->nodes.items + step->first_node;
  for (uint32_t i = 0; i < step->node_count; i++) {
    if (nodes[i] >= order->part->node_count || order->step_of[nodes[i]] != NO_STEP)
      return "it takes a node that is not there, or is taken";
    if (i && nodes[i] < nodes[i - 1]) return "its nodes are out of order";
    const tape_node *node = &order->part->nodes[nodes[i]];
    if (node->signature.reduced && node->signature.reduced != step->reduced)
      return "its nodes reduce different axes";
    const char *rule = i ? check_companion(order->part, &order->part->nodes[nodes[0]], node) : NULL;
    if (rule) return rule;
    order->step_of[nodes[i]] = (uint16_t)number;
    uint32_t first = range_first_operand(order->part, nodes[i]);
    for (uint32_t k = first; k < first + node->count; k++) order->node_of[k] = (uint16_t)nodes[i];
  }
  return NULL;
}

/* Whether the operand's elements are other than one for each position, known as that is reached. */
static bool spans_positions(const schedule *order, uint32_t operand) {
  const tape_operand *at = &order->part->operands[operand];
  const tape_node *node = &order->part->nodes[order->node_of[operand]];
  return operand_is_indirect(at) || (operand_writes(at) && node->signature.kind == NODE_REDUCE);
}

static const char *check_dependence(const schedule *order, uint32_t earlier, uint32_t later) {
  const tape_operand *a = &order->part->operands[earlier], *b = &order->part->operands[later];
  int step_a = order->step_of[order->node_of[earlier]],
      step_b = order->step_of[order->node_of[later]];
  if (step_a < step_b || order->node_of[earlier] == order->node_of[later] ||
      (!operand_writes(a) && !operand_writes(b)))
    return NULL;
  region_relation relation = spans_positions(order, earlier) || spans_positions(order, later)
                                 ? REGIONS_OVERLAP
                                 : regions_relate(&a->region, &b->region);
  if (relation == REGIONS_DISJOINT) return NULL;
  if (step_a > step_b) return "it runs before a node that it depends on";
  return relation == REGIONS_IDENTICAL ? NULL : "it depends on other positions of its own step";
}

static defect check_dependences(const schedule *order) {
  const tape_operand *operands = order->part->operands;
  for (uint32_t later = 0; later < order->part->operand_count; later++) {
    uint32_t at = operand_previous_use(operands, later);
    for (int i = 0; i < LOOK_BACK && at != NO_OPERAND;
         i++, at = operand_previous_use(operands, at)) {
      const char *rule = check_dependence(order, at, later);
      if (rule) return (defect){rule, "node", order->node_of[later]};
    }
  }
  return NO_DEFECT;
}

static const char *check_slots(const schedule *order, const plan *plan, uint32_t number) {
  const plan_step *step = &plan->steps.items[number];
  const program *program = step->program;
  int rank =
      (int)greater(order->part->nodes[plan->nodes.items[step->first_node]].signature.ndim, 1);
  if (program->access_count * (1 + rank) + program->scalar_count > PROGRAM_MAX_WORDS)
    return "its parameters are too many for a launch";
  for (const instruction *at = program->code; at < program->code + program->length; at++) {
    if (at->slot_kind == SLOT_NONE) continue;
    bool is_scalar = at->slot_kind == SLOT_SCALAR;
    uint32_t slot = step->first_slot + at->slot + (is_scalar ? program->access_count : 0);
    uint32_t filler = plan->slots.items[slot].operand;
    if (filler >= order->part->operand_count || order->step_of[order->node_of[filler]] != number)
      return "a slot is filled from outside the step";
    const tape_operand *operand = &order->part->operands[filler];
    if (is_scalar != (operand->role == OPERAND_SCALAR) ||
        instruction_writes(at) != operand_writes(operand) ||
        (!is_scalar && operand->dtype != at->dtype))
      return "a slot is filled by an operand of another role or type";
  }
  return NULL;
}

/* Whether one of the step's accesses is to just these elements, and is a write if that is asked. */
static bool has_access(const tape_range *part, const plan *plan, const plan_step *step,
                       const tape_operand *wanted, bool writes) {
  for (int i = 0; i < step->program->access_count; i++) {
    const tape_operand *at = &part->operands[plan->slots.items[step->first_slot + i].operand];
    if (at->buffer == wanted->buffer && (!writes || operand_writes(at)) &&
        regions_identical(&at->region, &wanted->region))
      return true;
  }
  return false;
}

/* Whether the operand is of an array that is made inside its step, and that only the step can see.
 */
static bool is_private(const schedule *order, uint32_t operand) {
  const tape_operand *operands = order->part->operands;
  const buffer *array = operands[operand].buffer;
  uint64_t later = array->last_use - order->first_operand;
  if (array->handles || later >= order->part->operand_count) return false;
  for (uint32_t at = (uint32_t)later; at != NO_OPERAND; at = operand_previous_use(operands, at)) {
    if (order->step_of[order->node_of[at]] != order->step_of[order->node_of[operand]]) return false;
    if (operands[at].role == OPERAND_RESULT) return true;
  }
  return false;
}

/* Lowering merges loads and drops stores, and a plan is reused under guards. */
static defect check_accesses(const schedule *order, const plan *plan) {
  for (uint32_t i = 0; i < order->part->operand_count; i++) {
    const tape_operand *at = &order->part->operands[i];
    const plan_step *step = &plan->steps.items[order->step_of[order->node_of[i]]];
    const tape_node *node = &order->part->nodes[order->node_of[i]];
    bool is_predicate =
        node->signature.predicated && at == range_operands_of(order->part, node) + node->count - 1;
    if (!at->buffer || !step->program || is_predicate) continue;
    if (!has_access(order->part, plan, step, at, operand_writes(at)) && !is_private(order, i))
      return (defect){"its step neither loads nor stores one of its operands", "node",
                      order->node_of[i]};
  }
  return NO_DEFECT;
}

defect verify_plan(const plan *plan, const tape *tape, const tape_range *part) {
  schedule order;
  order.part = part;
  order.first_operand = tape->operands_run + part->nodes->first;
  memset(order.step_of, 0xff, part->node_count * sizeof *order.step_of); /* NO_STEP */
  memset(order.node_of, 0, part->operand_count * sizeof *order.node_of);
  for (uint32_t i = 0; i < plan->steps.count; i++) {
    const char *rule = place_nodes(&order, plan, i);
    if (rule) return (defect){rule, "step", i};
  }
  for (uint32_t i = 0; i < part->node_count; i++)
    if (order.step_of[i] == NO_STEP) return (defect){"it is in no step", "node", i};
  for (uint32_t i = 0; i < plan->steps.count; i++) {
    if (!plan->steps.items[i].program) continue;
    defect found = verify_program(plan->steps.items[i].program);
    if (!found.rule) found = (defect){check_slots(&order, plan, i), "step", i};
    if (found.rule) return found;
  }
  defect found = check_dependences(&order);
  return found.rule ? found : check_accesses(&order, plan);
}
