/* The calls of ir/calls.def, on the CPU. They are skipped where the predicate is false, and already
 * counted. */
#ifndef NEAP_CPU_CALL_H
#define NEAP_CPU_CALL_H

#include "cpu/cpu.h"

typedef neap_status cpu_call_function(cpu *cpu, const call *call);

#define CALL(id, function, ...) cpu_call_function cpu_##function;
#define COPY(...)
#include "ir/calls.def"

cpu_call_function cpu_scatter_add_narrow; /* into 16- and 32-bit floats */

#endif
