/* Checks what the back ends assume of the tape and of step programs. NEAP_DEBUG=verify runs these,
 * and those of plan/verify.h, after each pass. */
#ifndef NEAP_IR_VERIFY_H
#define NEAP_IR_VERIFY_H

#include "ir/program.h"
#include "ir/tape.h"

/* The first rule that is broken, and where. */
typedef struct defect {
  const char *rule; /* NULL if there is none */
  const char *unit; /* "node", "instruction", ... */
  uint32_t number;
} defect;

#define NO_DEFECT ((defect){0})

defect verify_tape(const tape *tape);
defect verify_program(const program *program);

#endif
