#include "ir/ops.h"
#include <math.h>

const sampler_info sampler_table[SAMPLER_COUNT] = {
#define FAULT_OF(name, fallback, fault) FAULT_##fault,
#define SAMPLER(id, name, parameter, result, cost, fusion_weight, method, count, ...)              \
  {#name,                                                                                          \
   NEAP_##parameter,                                                                               \
   NEAP_##result,                                                                                  \
   cost,                                                                                           \
   fusion_weight,                                                                                  \
   count,                                                                                          \
   {EACH_PARAMETER(FAULT_OF, count, __VA_ARGS__)}},
#include "kernels/samplers.def"
};

/* NOLINTBEGIN(bugprone-*,misc-redundant-expression,readability-function-*) */
bool sampler_fault_holds(int fault, double parameter) {
#define ON_INT64(condition) false
#define ON_FLOAT64(condition) (condition)
#define FAULT(id, type, condition, message)                                                        \
  case FAULT_##id: return ON_##type(condition);
  double a = parameter, b = parameter;
  switch ((fault_id)fault) {
#include "kernels/faults.def"
  case FAULT_NONE:
  case FAULT_COUNT: break;
  }
  return false;
}
/* NOLINTEND(bugprone-*,misc-redundant-expression,readability-function-*) */
