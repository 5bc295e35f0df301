/* CALL_TALLY and CALL_COMPRESS, on the terms of cpu/call.h. */
#ifndef NEAP_CPU_COMPRESS_H
#define NEAP_CPU_COMPRESS_H

#include "cpu/cpu.h"

neap_status cpu_tally(cpu *cpu, const call *call);
neap_status cpu_compress(cpu *cpu, const call *call);

#endif
