#include "ir/call.h"
#include <math.h> /* an identity may be infinite */

const call_info call_table[CALL_COUNT] = {
#define CALL(id, function, ...) [CALL_##id] = {.outputs = __VA_ARGS__},
#include "ir/calls.def"
};

#define FITS(outputs, inputs, scalars, ...)                                                        \
  ((outputs) + (inputs) <= CALL_MAX_ARRAYS && (scalars) <= CALL_MAX_SCALARS)
#define CALL(id, function, ...) _Static_assert(FITS(__VA_ARGS__, ), #id " has too many operands");
#include "ir/calls.def"
