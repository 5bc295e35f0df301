/* A write is wanted if a handle names its buffer, or a later live node reads that. A node is live
 * if a write of it is wanted, or if it may find a fault.
 *
 * Plans never see these marks. They only let a step be skipped, or an output be null, so which
 * kernels exist does not depend on when the host's collector happened to run. */
#include "plan/prune.h"

void prune_tape(tape *tape, uint64_t round, bool keep_all) {
  for (uint32_t number = tape->node_count; number-- > 0;) {
    tape_node *node = &tape->nodes[number];
    tape_operand *operands = &tape->operands[node->first], *end = operands + node->count;
    bool live = node->signature.fault != FAULT_NONE;
    for (tape_operand *at = operands; at < end; at++) {
      if (!operand_writes(at)) continue;
      bool wanted = keep_all || at->buffer->handles || at->buffer->wanted == round;
      at->wanted = wanted;
      live |= wanted;
    }
    node->live = live;
    for (tape_operand *at = operands; live && at < end; at++)
      if (at->buffer && !operand_writes(at)) at->buffer->wanted = round;
  }
}
