/* The files in cpu/loops/ are compiled once for each instruction set, with NEAP_ISA set to
 * `baseline`, `avx2` or `avx512`. This gives each copy its own names. */
#ifndef NEAP_CPU_LOOPS_ISA_H
#define NEAP_CPU_LOOPS_ISA_H

#ifndef NEAP_ISA
#define NEAP_ISA baseline
#endif

#define ISA_JOIN(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_JOIN(name, isa)
#define ISA_NAME(name) ISA_EXPAND(name, NEAP_ISA)

#endif
