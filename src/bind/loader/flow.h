/* What each register of a chunk might hold, and where that came from. */
#ifndef NEAP_BIND_LOADER_FLOW_H
#define NEAP_BIND_LOADER_FLOW_H

#include "bind/loader/code.h"

/* A set of the bits below. */
typedef uint16_t flow_facts;

enum {
  /* What it might be. These are proved: a value is never of a kind whose bit is clear. */
  FLOW_NUMBER = 1 << 0,
  FLOW_STRING = 1 << 1,
  FLOW_ARRAY = 1 << 2,
  FLOW_OTHER = 1 << 3,
  FLOW_ANY = FLOW_NUMBER | FLOW_STRING | FLOW_ARRAY | FLOW_OTHER,
  /* Where it might come from. These follow names, and so are good guesses. */
  FLOW_OPTIONAL = 1 << 4, /* nil, or what is often nil: an argument or a field */
  FLOW_COMPUTED = 1 << 5, /* an operator or a call */
  FLOW_FOREIGN = 1 << 6,  /* a function or a global that the chunk does not define */
  FLOW_REDUCED = 1 << 7,  /* a reduction or `at` */
  FLOW_ORIGINS = FLOW_OPTIONAL | FLOW_COMPUTED | FLOW_FOREIGN | FLOW_REDUCED
};

/* What is known of a variable or a name, from everywhere in the chunk. */
typedef struct flow_symbol {
  flow_facts stored;
  flow_facts results[2];      /* of the functions that it names: the first, and the others */
  uint32_t reduced_arguments; /* a bit for each */
  bool is_function;
  bool is_shared; /* a closure assigns it */
} flow_symbol;

/* The analysis of one function. */
typedef struct flow flow;

/* Solves the chunk, then calls `visit` ahead of each instruction that can be reached. */
typedef void flow_visitor(void *data, const flow *state, chunk_function *f, int pc);
void flow_analyse(chunk_arena *arena, chunk_function *main, flow_visitor *visit, void *data);
flow_facts flow_get(const flow *state, int reg);
flow_facts flow_constant(const chunk_function *f, int index);

/* ---- names.c ---- */

typedef struct flow_names {
  chunk_arena *arena;
  int table; /* stack index: from a name to its two symbols */
} flow_names;

/* Pushes one value. */
flow_names flow_push_names(chunk_arena *arena);
/* Fields of the same name are one symbol, whatever their tables. */
flow_symbol *flow_named(const flow_names *names, chunk_bytes name, bool is_global);
/* Where the results of the call at `pc` come from. `callee` may be NULL; `passed` has the facts of
 * the arguments, and `items` those of the items of lists. */
flow_facts flow_call_origins(const chunk_function *f, int pc, const flow_symbol *callee, int result,
                             flow_facts passed, flow_facts items);

#endif
