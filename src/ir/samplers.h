#ifndef NEAP_IR_SAMPLERS_H
#define NEAP_IR_SAMPLERS_H

#include "neap.h"

/* The samplers of kernels/random/random.h: X(id, name, type of the parameters, type of the result)
 */
#define SAMPLERS(X)                                                                                \
  X(UNIT_FLOAT, unit_float, DTYPE_DEFAULT, FLOAT32)                                                \
  X(UNIT_DOUBLE, unit_double, DTYPE_DEFAULT, FLOAT64)                                              \
  X(NORMAL, normal, DTYPE_DEFAULT, FLOAT64)                                                        \
  X(UP_TO, up_to, UINT64, UINT64)                                                                  \
  X(POISSON, poisson, FLOAT64, INT64)                                                              \
  X(LOGNORMAL, lognormal, FLOAT64, FLOAT64)                                                        \
  X(EXPONENTIAL, exponential, FLOAT64, FLOAT64)                                                    \
  X(GAMMA, gamma, FLOAT64, FLOAT64)                                                                \
  X(BETA, beta, FLOAT64, FLOAT64)                                                                  \
  X(CHISQUARE, chisquare, FLOAT64, FLOAT64)                                                        \
  X(STUDENT, student, FLOAT64, FLOAT64)                                                            \
  X(BERNOULLI, bernoulli, FLOAT64, BOOL)                                                           \
  X(BINOMIAL, binomial, FLOAT64, INT64)                                                            \
  X(GEOMETRIC, geometric, FLOAT64, INT64)

#define SAMPLER_ID(id, ...) SAMPLER_##id,
typedef enum sampler_id { SAMPLERS(SAMPLER_ID) SAMPLER_COUNT } sampler_id;

typedef struct sampler_info {
  const char *name;
  neap_dtype parameter; /* NEAP_DTYPE_DEFAULT for none */
  neap_dtype result;
} sampler_info;

extern const sampler_info sampler_table[SAMPLER_COUNT];

#define SAMPLER_MAX_PARAMETERS 2

/* What a draw takes, and what can be wrong with that. */
typedef struct sampler_use {
  int cost; /* of each value, in additions */
  int parameter_count;
  uint8_t faults[SAMPLER_MAX_PARAMETERS]; /* a fault_id for each parameter */
} sampler_use;

extern const sampler_use sampler_uses[SAMPLER_COUNT];

/* What a device would find of a parameter, for one of those faults. */
bool sampler_fault_holds(int fault, double parameter);

#endif
