#include "core/ops.h"
#include <string.h>

#define MATH_CODE_1(function) #function "(a)"
#define MATH_CODE_2(function) #function "(a, b)"

const neap_op op_table[OP_COUNT] = {
#define OP(id, name, arity, rule, integer, real, summary)                                          \
  {name, summary, #integer, #real, OP_##id, RULE_##rule, arity, false},
#define MATH(id, name, arity, rule, function, summary)                                             \
  {name, summary, "NONE", MATH_CODE_##arity(function), OP_##id, RULE_##rule, arity, true},
#include "kernels/ops.def"
};

const fault_info fault_table[FAULT_COUNT] = {
#define FAULT(id, type, condition, message) [FAULT_##id] = {NEAP_##type, #condition, message},
#include "kernels/faults.def"
};

#define SAMPLER_INFO(id, name, parameter, result) {#name, NEAP_##parameter, NEAP_##result},
const sampler_info sampler_table[SAMPLER_COUNT] = {SAMPLERS(SAMPLER_INFO)};

const neap_op *neap_op_at(int position) {
  for (int id = 0; id < OP_COUNT; id++)
    if (op_table[id].name && position-- == 0) return &op_table[id];
  return NULL;
}

const neap_op *neap_op_named(const char *name) {
  for (int id = 0; id < OP_COUNT; id++)
    if (op_table[id].name && strcmp(op_table[id].name, name) == 0) return &op_table[id];
  return NULL;
}

const char *neap_op_name(const neap_op *op) {
  return op->name;
}

const char *neap_op_summary(const neap_op *op) {
  return op->summary;
}

int neap_op_arity(const neap_op *op) {
  return op->arity;
}
