// How a kernel tells the host of a fault.
#pragma once
#include "kernels/launch.h"

template <class T> SHARED T fresh(const T &shared_between_blocks) {
  return *(const volatile T *)&shared_between_blocks;
}

// A node keeps its least bad value, so the message depends on neither threads nor fusion.
SHARED bool fault_replaces(const fault_record &kept, uint64_t origin, uint64_t a) {
  bool is_own = fresh(kept.origin) == origin && fresh(kept.kind);
  __threadfence();
  return !is_own || a < fresh(kept.a);
}

// A million threads may fail at once. Those that have already lost stop asking for the lock.
SHARED_RARE void report_fault(gpu_workspace *work, mailbox *mail, int kind, uint64_t origin,
                              uint64_t a, uint64_t b) {
  fault_record &kept = work->faults[fault_slot(origin)];
  // The host's copy comes first: a thread that sees the other may let its kernel post a result.
  volatile fault_record *copies[] = {&mail->faults.slots[fault_slot(origin)], &kept};
  while (fault_replaces(kept, origin, a)) {
    if (atomicCAS(&work->fault_lock, 0, 1) != 0) {
      __nanosleep(200);
      continue;
    }
    if (fault_replaces(kept, origin, a)) {
      *(volatile uint64_t *)&mail->faults.any = 1;
      for (volatile fault_record *copy : copies) {
        copy->b = b;
        copy->a = a;
        __threadfence_system();
        copy->kind = kind;
        copy->origin = origin;
      }
    }
    __threadfence_system();
    atomicExch(&work->fault_lock, 0);
  }
}
