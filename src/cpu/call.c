/* Hands each call of ir/calls.def to its own function. */
#include "cpu/call.h"

neap_status cpu_dispatch(cpu *cpu, const call *call) {
  static cpu_call_function *const functions[CALL_COUNT] = {
#define CALL(id, function, ...) [CALL_##id] = cpu_##function,
#define COPY(...)
#include "ir/calls.def"
  };
  return functions[call->id](cpu, call);
}
