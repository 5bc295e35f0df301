/* The calls of ir/call.h, on the CPU. They are skipped where the predicate is false, and already
 * counted. */
#ifndef NEAP_CPU_CALL_H
#define NEAP_CPU_CALL_H

#include "cpu/cpu.h"

neap_status cpu_scan(cpu *cpu, const call *call);
neap_status cpu_sort(cpu *cpu, const call *call);
neap_status cpu_search(cpu *cpu, const call *call);
neap_status cpu_count(cpu *cpu, const call *call);
neap_status cpu_scatter(cpu *cpu, const call *call);
neap_status cpu_scatter_add_narrow(cpu *cpu, const call *call); /* into 16- and 32-bit floats */
neap_status cpu_matmul(cpu *cpu, const call *call);
neap_status cpu_decompose(cpu *cpu, const call *call);
neap_status cpu_lstsq(cpu *cpu, const call *call);

#endif
