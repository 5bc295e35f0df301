/* Operations on numbers alone, which are worked out at once and never reach the tape.
 *
 * Such an operation runs the same code as one on arrays, so the two cannot disagree. But each array
 * that it makes is 0-d and lives in a slot here, and each map or draw that it records is computed
 * on the spot, by the CPU's own loops. It may record nothing else. */
#ifndef NEAP_RECORD_IMMEDIATE_H
#define NEAP_RECORD_IMMEDIATE_H

#include "record/operation.h"

#define IMMEDIATE_SLOTS 16

typedef struct immediate {
  int count;
  uint64_t slots[IMMEDIATE_SLOTS]; /* an array's offset is the number of its slot */
} immediate;

void immediate_begin(operation *op, immediate *values, neap_context *context, const char *name);
neap_array immediate_array(operation *op, neap_dtype dtype);
void immediate_map(operation *op, const neap_array *out, node_signature signature,
                   const neap_value *inputs);
void immediate_draw(operation *op, const neap_array *out, sampler_id sampler,
                    neap_generator generator, const neap_value *parameters);
/* Ends the operation. */
neap_status immediate_return(operation *op, const neap_array *result, neap_value *out);

#endif
