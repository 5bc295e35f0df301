/* The tables that kernels/reductions.def defines. */
#ifndef NEAP_IR_REDUCERS_H
#define NEAP_IR_REDUCERS_H

#include "ir/ops.h"

typedef enum reduction_rule {
#define REDUCTION_RULE(id, ...) REDUCE_##id,
#include "kernels/reductions.def"
} reduction_rule;

typedef struct reduction_rule_info {
  bool of_mask; /* it looks only at whether elements are non-zero */
  bool takes_dtype;
  bool needs_element; /* it has no value for an empty axis */
  bool wide_total;
} reduction_rule_info;

extern const reduction_rule_info reduction_rules[];

/* What the back ends reduce with. The public reductions are these, on the right type. */
typedef enum reducer_id {
#define REDUCER(id, ...) REDUCER_##id,
#include "kernels/reductions.def"
  REDUCER_COUNT
} reducer_id;

typedef struct reducer_info {
  const char *name; /* its id in the table */
  double of_nothing;
  reduction_rule rule;
  op_id of_one;
} reducer_info;

extern const reducer_info reducer_table[REDUCER_COUNT];

static inline bool reducer_finds_position(reducer_id reducer) {
  return reducer_table[reducer].rule == REDUCE_POSITION;
}

static inline bool reducer_has_wide_total(reducer_id reducer) {
  return reduction_rules[reducer_table[reducer].rule].wide_total;
}

/* The back ends reduce only a few types, into which the others widen exactly. */
neap_dtype reducer_input_type(reducer_id reducer, neap_dtype elements);

#endif
