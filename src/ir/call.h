/* The table that ir/calls.def defines. */
#ifndef NEAP_IR_CALL_H
#define NEAP_IR_CALL_H

#include "ir/ops.h"

typedef enum call_id {
#define CALL(id, ...) CALL_##id,
#include "ir/calls.def"
  CALL_COUNT
} call_id;

/* How a call along an axis gets its output's type from its input's. */
typedef enum result_rule {
  RESULT_SAME,
  RESULT_SUM,      /* a float stays; the others become 64-bit integers */
  RESULT_POSITIONS /* int64, from 1 */
} result_rule;

#define CALL_MAX_ARRAYS 8
#define CALL_MAX_SCALARS 3
#define CALL_MAX_OPERANDS (CALL_MAX_ARRAYS + CALL_MAX_SCALARS + 1)

typedef struct call_info {
  int outputs, inputs, scalars; /* how many of each; the operands come in this order */
  fault_id fault;       /* what it may find wrong with its input; its origin is one more scalar */
  bool is_copy;         /* between the host and a GPU, which runs it */
  bool writes_anywhere; /* in its output's buffer, not just the region */
  bool adds;            /* to what its output holds */
  bool takes_producer;  /* it reads its inputs' rows once, in order; see device/backend.h */

  /* Of a call along an axis. */
  result_rule result;
  const char *name;
  double identity; /* of a scan: the total of no elements */
} call_info;

extern const call_info call_table[CALL_COUNT];

#endif
