// How a kernel tells the host of a fault.
#pragma once
#include "kernels/row.h"

template <class T> SHARED T fresh(const T &shared_between_blocks) {
  return *(const volatile T *)&shared_between_blocks;
}

SHARED bool fault_is_earliest(const fault_record &kept, uint64_t origin, uint64_t a) {
  uint64_t kept_origin = fresh(kept.origin);
  __threadfence();
  return fault_precedes(origin, a, kept_origin, fresh(kept.a));
}

// A million threads may fail at once. Those that have already lost stop asking for the lock.
SHARED_RARE void report_fault(gpu_workspace *work, mailbox *mail, int kind, uint64_t origin,
                              uint64_t a, uint64_t b) {
  volatile fault_record *copies[] = {&work->fault, &mail->fault};
  while (fault_is_earliest(work->fault, origin, a)) {
    if (atomicCAS(&work->fault_lock, 0, 1) != 0) {
      __nanosleep(200);
      continue;
    }
    if (fault_is_earliest(work->fault, origin, a)) {
      for (volatile fault_record *copy : copies) {
        copy->kind = kind;
        copy->b = b;
        copy->a = a;
        __threadfence_system();
        copy->origin = origin;
      }
    }
    __threadfence_system();
    atomicExch(&work->fault_lock, 0);
  }
}
