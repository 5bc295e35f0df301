#include "ir/reducers.h"
#include "ir/dtype.h"
#include <math.h>

const reduction_rule_info reduction_rules[] = {
#define REDUCTION_RULE(id, of_mask, takes_dtype, needs_element, wide_total, in_lua)                \
  {of_mask, takes_dtype, needs_element, wide_total},
#include "kernels/reductions.def"
};

/* Only a mask may be searched for an element when it has none. */
#define LOWEST false
#define HIGHEST true

const reducer_info reducer_table[REDUCER_COUNT] = {
#define REDUCER(id, rule, identity, of_one) {#id, identity, REDUCE_##rule, OP_##of_one},
#include "kernels/reductions.def"
};

neap_dtype reducer_input_type(reducer_id reducer, neap_dtype elements) {
  if (dtype_is_float(elements)) return dtype_computed_as(elements);
  switch (reducer_table[reducer].rule) {
  case REDUCE_TOTAL:
  case REDUCE_COUNT: return NEAP_INT64;
  case REDUCE_REAL: return NEAP_FLOAT64;
  case REDUCE_ELEMENT:
  case REDUCE_POSITION:
  case REDUCE_TEST: break;
  }
  return elements == NEAP_BOOL || elements == NEAP_UINT8 || elements == NEAP_UINT64
             ? elements
             : dtype_promote(elements, NEAP_INT32);
}
