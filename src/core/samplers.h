#ifndef NEAP_CORE_SAMPLERS_H
#define NEAP_CORE_SAMPLERS_H

#include "neap.h"

/* The samplers of kernels/random.h: X(id, name, type of the parameter, type of the result) */
#define SAMPLERS(X)                                                                                \
  X(UNIT_FLOAT, unit_float, DTYPE_DEFAULT, FLOAT32)                                                \
  X(UNIT_DOUBLE, unit_double, DTYPE_DEFAULT, FLOAT64)                                              \
  X(NORMAL, normal, DTYPE_DEFAULT, FLOAT64)                                                        \
  X(UP_TO, up_to, UINT64, UINT64)                                                                  \
  X(POISSON, poisson, FLOAT64, INT64)

#define SAMPLER_ID(id, ...) SAMPLER_##id,
typedef enum sampler_id { SAMPLERS(SAMPLER_ID) SAMPLER_COUNT } sampler_id;

typedef struct sampler_info {
  const char *name;
  neap_dtype parameter; /* NEAP_DTYPE_DEFAULT for none */
  neap_dtype result;
} sampler_info;

extern const sampler_info sampler_table[SAMPLER_COUNT];

#endif
