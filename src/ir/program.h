/* A fused step: straight-line code that runs at each position of a shape.
 *
 * A program knows nothing of sizes, strides, addresses or scalars. Those come in a launch's
 * parameters (device/backend.h). It is in SSA form: an instruction's number names its value. */
#ifndef NEAP_IR_PROGRAM_H
#define NEAP_IR_PROGRAM_H

#include "ir/dtype.h"
#include "ir/ops.h"

/* The limits on a step. Its parameters, with one word for each base, stride and scalar, fit the 4
 * KiB that a kernel's arguments may take. */
#define PROGRAM_MAX_NODES 64
#define PROGRAM_MAX_WORDS 448
#define PROGRAM_MAX_HOST_LOADS 3
#define PROGRAM_MAX_LENGTH (4 * PROGRAM_MAX_WORDS)

/* The comments list the inputs, and then the scalars that start at `slot`. */
typedef enum opcode {
  CODE_LOAD,
  CODE_GATHER, /* loads from `in[0]` elements further on; 0 for NO_OFFSET */
  CODE_POSITION,
  CODE_SCALAR,
  CODE_CAST,    /* a 16-bit float converts only to float32, and from float32 or float64 */
  CODE_MAP,     /* `op` is an op_id; never on 16-bit floats */
  CODE_DRAW,    /* `op` is a sampler_id; position, parameters; the seed and the draw number */
  CODE_CHECK,   /* `op` is a fault_id; a, b; the origin */
  CODE_STORE,   /* skipped if its base is 0 */
  CODE_SCATTER, /* value, offset */
  CODE_REDUCE   /* `op` is a reducer_id; value, [position]; stores a `dtype` unless its base is 0 */
} opcode;

/* The `op` of a load or a store. */
enum {
  MEMORY_INTERMEDIATE = 1, /* a new array that the step also reads, and so most often a dead one */
  MEMORY_HOST = 2          /* a few bytes of host memory, in a step that runs on a GPU */
};

#define NO_VALUE (-1)

typedef struct instruction {
  uint8_t code, op, dtype;
  uint8_t slot_kind;
  int16_t in[OP_MAX_ARITY];
  int16_t slot;
} instruction;

enum { SLOT_NONE, SLOT_ACCESS, SLOT_SCALAR };

typedef struct program {
  struct program *next; /* in the cache's bucket */
  uint64_t hash;
  void *compiled; /* the back end's own */
  neap_device device;
  int length, access_count, scalar_count;
  int cost;                     /* at each position, in additions */
  bool reaches_host, downloads; /* it has an access to host memory; one that is a store */
  instruction code[];
} program;

static inline bool instruction_writes(const instruction *instruction) {
  return instruction->code >= CODE_STORE;
}

static inline bool instruction_is_optional(const instruction *instruction) {
  return instruction->code == CODE_STORE && instruction->op & MEMORY_INTERMEDIATE;
}

static inline bool instruction_reaches_host(const instruction *instruction) {
  return (instruction->code == CODE_LOAD || instruction->code == CODE_STORE) &&
         instruction->op & MEMORY_HOST;
}

#endif
