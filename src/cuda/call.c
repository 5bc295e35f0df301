/* Hands each call of ir/calls.def to its own function. */
#include "cuda/call.h"

neap_status gpu_call(gpu *gpu, const call *call) {
  static gpu_call_function *const functions[CALL_COUNT] = {
#define CALL(id, function, ...) [CALL_##id] = gpu_##function,
#include "ir/calls.def"
  };
  gpu_note_work(gpu);
  return functions[call->id](gpu, call);
}
