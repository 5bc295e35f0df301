#include "ir/ops.h"
#include <math.h>

const sampler_use sampler_uses[SAMPLER_COUNT] = {
    [SAMPLER_UNIT_FLOAT] = {30, 0, {0}},
    [SAMPLER_UNIT_DOUBLE] = {30, 0, {0}},
    [SAMPLER_NORMAL] = {30, 0, {0}},
    [SAMPLER_UP_TO] = {30, 1, {0}},
    [SAMPLER_POISSON] = {80, 1, {FAULT_RATE}},
    [SAMPLER_LOGNORMAL] = {45, 2, {FAULT_NONE, FAULT_DEVIATION}},
    [SAMPLER_EXPONENTIAL] = {30, 1, {FAULT_SCALE}},
    [SAMPLER_GAMMA] = {90, 2, {FAULT_SHAPE, FAULT_SCALE}},
    [SAMPLER_BETA] = {150, 2, {FAULT_BETA, FAULT_BETA}},
    [SAMPLER_CHISQUARE] = {90, 1, {FAULT_FREEDOM}},
    [SAMPLER_STUDENT] = {120, 1, {FAULT_FREEDOM}},
    [SAMPLER_BERNOULLI] = {30, 1, {FAULT_PROBABILITY}},
    [SAMPLER_BINOMIAL] = {120, 2, {FAULT_TRIALS, FAULT_PROBABILITY}},
    [SAMPLER_GEOMETRIC] = {45, 1, {FAULT_SUCCESS}},
};

/* NOLINTBEGIN(bugprone-*,misc-redundant-expression,readability-function-*) */
bool sampler_fault_holds(int fault, double parameter) {
#define ON_INT64(id, condition)
#define ON_FLOAT64(id, condition)                                                                  \
  case id:                                                                                         \
    return condition;
#define FAULT(id, type, condition, message) ON_##type(FAULT_##id, condition)
  double a = parameter, b = parameter;
  switch (fault) {
#include "kernels/faults.def"
  default: return false;
  }
}
/* NOLINTEND(bugprone-*,misc-redundant-expression,readability-function-*) */
