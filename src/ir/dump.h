/* The tape and step programs as text; docs/architecture.md shows how to read it. */
#ifndef NEAP_IR_DUMP_H
#define NEAP_IR_DUMP_H

#include "base/text.h"
#include "ir/program.h"
#include "ir/site.h"
#include "ir/tape.h"

/* A line for each node. Arrays are numbered in the order that the range first names them. */
void dump_nodes(text *out, const tape_range *part, const site_table *sites);
/* A line for each instruction. */
void dump_program(text *out, const program *program);

#endif
