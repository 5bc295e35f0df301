#include "ir/dump.h"
#include "ir/reducers.h"
#include <ctype.h>
#include <inttypes.h>

/* The tables spell some ids in capitals. */
static void add_name(text *out, const char *prefix, const char *name) {
  text_add(out, "%s", prefix);
  for (; *name; name++) text_add(out, "%c", tolower((unsigned char)*name));
}

static const char *const call_names[] = {
#define CALL(id, ...) #id,
#include "ir/calls.def"
};

/* ---- The tape ---- */

static void add_node_name(text *out, node_signature node) {
  switch ((node_kind)node.kind) {
  case NODE_MAP: add_name(out, "", op_table[node.op].name); break;
  case NODE_DRAW: add_name(out, "draw.", sampler_table[node.op].name); break;
  case NODE_REDUCE: add_name(out, "reduce.", reducer_table[node.op].name); break;
  case NODE_CHECK: text_add(out, "check"); break;
  case NODE_OFFSETS: text_add(out, "offsets"); break;
  case NODE_GATHER: text_add(out, "gather"); break;
  case NODE_SCATTER: text_add(out, "scatter"); break;
  case NODE_CALL: add_name(out, "call.", call_names[node.op]); break;
  }
}

/* Whether it is all of its buffer, in order. */
static bool is_whole(const tape_operand *operand) {
  const region *viewed = &operand->region;
  int64_t size = 1;
  for (int axis = viewed->ndim - 1; axis >= 0; size *= viewed->shape[axis--])
    if (viewed->shape[axis] != 1 && viewed->strides[axis] != size) return false;
  return operand->buffer && size * dtype_size(operand->dtype) == (int64_t)operand->buffer->bytes;
}

static void add_operand(text *out, const tape_operand *operand, uint32_t array) {
  const region *viewed = &operand->region;
  char words[SHAPE_TEXT_SIZE];
  if (operand->role == OPERAND_SCALAR) {
    text_add(out, "%s", number_text(neap_decode(operand->dtype, &viewed->offset, 0), words));
    return;
  }
  if (operand->buffer)
    text_add(out, "a%" PRIu32, array);
  else
    text_add(out, "positions");
  if (!is_whole(operand))
    text_add(out, "[%" PRId64 " by %s]", viewed->offset,
             shape_text(viewed->ndim, viewed->strides, words));
}

/* Those that it writes, or else the others, but for its fault's origin and its predicate. */
static void add_operands(text *out, const tape_node *node, const tape_operand *operands,
                         const uint32_t *arrays, bool written) {
  const char *joint = "";
  for (int i = 0; i < node->count - node->signature.predicated - (node->signature.fault != 0);
       i++) {
    if (operand_writes(&operands[i]) != written) continue;
    text_add(out, "%s", joint);
    add_operand(out, &operands[i], arrays[i]);
    if (written) text_add(out, ": %s", neap_dtype_name(operands[i].dtype));
    joint = ", ";
  }
  if (written && *joint) text_add(out, " = ");
}

static void add_node(text *out, const tape_node *node, const tape_operand *operands,
                     const uint32_t *arrays, const site *where) {
  node_signature signature = node->signature;
  char shape[SHAPE_TEXT_SIZE];
  add_operands(out, node, operands, arrays, true);
  add_node_name(out, signature);
  text_add(out, "(");
  add_operands(out, node, operands, arrays, false);
  text_add(out, ")");
  if (signature.kind != NODE_CALL)
    text_add(out, " over %s", shape_text(signature.ndim, node->shape, shape));
  if (signature.predicated) text_add(out, " if a%" PRIu32, arrays[node->count - 1]);
  if (signature.fault) text_add(out, ", can fail");
  if (!node->live) text_add(out, ", dead");
  if (where->file) text_add(out, "  ; line %d", where->line);
  text_add(out, "\n");
}

void dump_nodes(text *out, const tape_range *part, const site_table *sites) {
  uint32_t *arrays = calloc(part->operand_count, sizeof *arrays), count = 0;
  out->failed |= !arrays;
  if (!arrays) return;
  for (uint32_t i = 0; i < part->operand_count; i++) {
    uint32_t previous = operand_previous_use(part->operands, i);
    if (part->operands[i].buffer) arrays[i] = previous == NO_OPERAND ? count++ : arrays[previous];
  }
  for (uint32_t i = 0; i < part->node_count; i++) {
    const tape_node *node = &part->nodes[i];
    text_add(out, "  n%-3" PRIu32 " ", i);
    add_node(out, node, range_operands_of(part, node), arrays + range_first_operand(part, i),
             site_at(sites, node->site));
  }
  free(arrays);
}

/* ---- Programs ---- */

static void add_instruction_name(text *out, const instruction *at) {
  const char *name = opcode_table[at->code].name;
  switch ((opcode)at->code) {
  case CODE_MAP: add_name(out, "", op_table[at->op].name); break;
  case CODE_DRAW: add_name(out, "draw.", sampler_table[at->op].name); break;
  case CODE_REDUCE: add_name(out, "reduce.", reducer_table[at->op].name); break;
  case CODE_CHECK: text_add(out, "%s[%s]", name, fault_table[at->op].condition); break;
  case CODE_LOAD:
  case CODE_STORE:
    text_add(out, "%s%s%s", name, instruction_reaches_host(at) ? ".host" : "",
             instruction_is_optional(at) ? ".optional" : "");
    break;
  case CODE_GATHER:
  case CODE_POSITION:
  case CODE_SCALAR:
  case CODE_CAST:
  case CODE_SCATTER: text_add(out, "%s", name); break;
  }
}

void dump_program(text *out, const program *program) {
  for (int i = 0; i < program->length; i++) {
    const instruction *at = &program->code[i];
    text_add(out, "    ");
    if (opcode_table[at->code].gives_value) text_add(out, "v%d = ", i);
    add_instruction_name(out, at);
    text_add(out, " %s", neap_dtype_name(at->dtype));
    for (int k = 0; k < OP_MAX_ARITY && at->in[k] != NO_VALUE; k++)
      text_add(out, "%s v%d", k ? "," : "", at->in[k]);
    if (at->slot_kind != SLOT_NONE)
      text_add(out, " %c%d", at->slot_kind == SLOT_ACCESS ? '@' : '$', at->slot);
    text_add(out, "\n");
  }
}
