#include "ir/cost.h"
#include <math.h>

#define COST_ROW(id, ...) {__VA_ARGS__},
static const cost classes[] = {COST_CLASSES(COST_ROW)};

static cost cost_of_draw(sampler_id sampler) {
  int time = sampler_table[sampler].cost;
  return (cost){time, 2 * time, sampler_table[sampler].fusion_weight};
}

cost cost_of_node(node_signature node) {
  switch ((node_kind)node.kind) {
  case NODE_MAP: return classes[op_table[node.op].cost];
  case NODE_DRAW: return cost_of_draw(node.op);
  case NODE_REDUCE: return classes[COST_REDUCTION];
  case NODE_CHECK: return classes[COST_CHECK];
  case NODE_OFFSETS:
  case NODE_GATHER:
  case NODE_SCATTER: return classes[COST_INDIRECT];
  case NODE_CALL: break;
  }
  return classes[COST_CALL];
}

cost cost_of_instruction(const instruction *at) {
  switch ((opcode)at->code) {
  case CODE_LOAD:
  case CODE_POSITION:
  case CODE_STORE: return classes[instruction_is_optional(at) ? COST_DEAD_STORE : COST_ACCESS];
  case CODE_GATHER:
  case CODE_SCATTER: return classes[COST_INDIRECT];
  case CODE_CAST: return classes[dtype_is_float(at->dtype) ? COST_BASIC : COST_TO_INTEGER];
  case CODE_MAP: return classes[op_table[at->op].cost];
  case CODE_DRAW: return cost_of_draw(at->op);
  case CODE_CHECK: return classes[COST_CHECK];
  case CODE_REDUCE: return classes[COST_REDUCTION];
  case CODE_SCALAR: break;
  }
  return classes[COST_FREE];
}

/* What a product of square matrices of that size takes. */
double cost_of_call(double elements) {
  return elements * sqrt(elements) / 4;
}
