/* A fused step: straight-line code that runs at each position of a shape.
 *
 * A program knows nothing of sizes, strides, addresses or scalars. Those come in a launch's
 * parameters (device/backend.h). It is in SSA form: an instruction's number names its value. */
#ifndef NEAP_IR_PROGRAM_H
#define NEAP_IR_PROGRAM_H

#include "ir/dtype.h"
#include "ir/reducers.h"

/* The limits on a step. Its parameters, with one word for each base, stride and scalar, fit the 4
 * KiB that a kernel's arguments may take. */
#define PROGRAM_MAX_NODES 64
#define PROGRAM_MAX_WORDS 448
#define PROGRAM_MAX_HOST_LOADS 3
#define PROGRAM_MAX_LENGTH (4 * PROGRAM_MAX_WORDS)

/* What an instruction takes from a launch's parameters: an access is a base and its strides. */
typedef enum slot_kind { SLOT_NONE, SLOT_ACCESS, SLOT_SCALAR } slot_kind;

/* X(id, name, fewest and most inputs, kind of slot, slots, gives a value, writes memory).
 * The comments list the inputs, and then the scalars that start at `slot`. */
/* clang-format off */
#define OPCODES(X)                                                                                 \
  X(LOAD,     "load",     0, 0, ACCESS, 1, true,  false)                                           \
  /* offset, in elements; gives 0 for NO_OFFSET */                                                 \
  X(GATHER,   "gather",   1, 1, ACCESS, 1, true,  false)                                           \
  X(POSITION, "position", 0, 0, ACCESS, 1, true,  false)                                           \
  X(SCALAR,   "scalar",   0, 0, SCALAR, 1, true,  false)                                           \
  /* a narrow float converts only to float32, and from float32 or float64 */                       \
  X(CAST,     "cast",     1, 1, NONE,   0, true,  false)                                           \
  /* `op` is an op_id; only one that moves values takes narrow floats */                           \
  X(MAP,      "map",      1, 3, NONE,   0, true,  false)                                           \
  /* `op` is a sampler_id; position, parameters; the seed and the draw number */                   \
  X(DRAW,     "draw",     1, 3, SCALAR, 2, true,  false)                                           \
  /* `op` is a fault_id; a, b; the origin */                                                       \
  X(CHECK,    "check",    2, 2, SCALAR, 1, false, false)                                           \
  /* value; skipped if its base is 0 */                                                            \
  X(STORE,    "store",    1, 1, ACCESS, 1, false, true)                                            \
  /* value, offset */                                                                              \
  X(SCATTER,  "scatter",  2, 2, ACCESS, 1, false, true)                                            \
  /* `op` is a reducer_id; value, [position]; stores a `dtype` unless its base is 0 */             \
  X(REDUCE,   "reduce",   1, 2, ACCESS, 1, false, true)
/* clang-format on */

#define OPCODE_ID(id, ...) CODE_##id,
typedef enum opcode { OPCODES(OPCODE_ID) } opcode;

typedef struct opcode_info {
  const char *name;
  int fewest_inputs, most_inputs;
  slot_kind slot_kind;
  int slots;
  bool gives_value, writes;
} opcode_info;

#define OPCODE_INFO(id, name, fewest, most, slot, ...)                                             \
  {name, fewest, most, SLOT_##slot, __VA_ARGS__},
static const opcode_info opcode_table[] = {OPCODES(OPCODE_INFO)};

/* The `op` of a load or a store. */
enum {
  MEMORY_INTERMEDIATE = 1, /* a new array that the step also reads, and so most often a dead one */
  MEMORY_HOST = 2          /* a few bytes of host memory, in a step that runs on a GPU */
};

#define NO_VALUE (-1)

typedef struct instruction {
  uint8_t code, op, dtype;
  uint8_t slot_kind; /* its opcode's */
  int16_t in[OP_MAX_ARITY];
  int16_t slot;
} instruction;

typedef struct program {
  struct program *next; /* in the cache's bucket */
  uint64_t hash;
  void *compiled; /* the back end's own */
  neap_device device;
  int length, access_count, scalar_count;
  int cost, code_size; /* the totals of its instructions' `time` and `code_size`; see ir/cost.h */
  bool reaches_host, downloads; /* it has an access to host memory; one that is a store */
  instruction code[];
} program;

static inline bool instruction_writes(const instruction *instruction) {
  return opcode_table[instruction->code].writes;
}

static inline bool instruction_is_optional(const instruction *instruction) {
  return instruction->code == CODE_STORE && instruction->op & MEMORY_INTERMEDIATE;
}

static inline bool instruction_reaches_host(const instruction *instruction) {
  return (instruction->code == CODE_LOAD || instruction->code == CODE_STORE) &&
         instruction->op & MEMORY_HOST;
}

#endif
