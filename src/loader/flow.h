/* What each register of a chunk might hold, and where that came from. */
#ifndef NEAP_LOADER_FLOW_H
#define NEAP_LOADER_FLOW_H

#include "loader/code.h"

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
  FLOW_COMPARED = 1 << 8, /* a comparison, so that its parts are masks too */
  FLOW_ORIGINS = FLOW_OPTIONAL | FLOW_COMPUTED | FLOW_FOREIGN | FLOW_REDUCED | FLOW_COMPARED
};

/* What is known of a variable or a name, from everywhere in the chunk. */
typedef struct flow_symbol {
  flow_facts stored;
  flow_facts assigned;        /* the part of that which is stored by name or through an upvalue */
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

typedef enum flow_callee_kind {
  FLOW_GIVES_PLAIN, /* a function of Lua's library that gives no array */
  FLOW_GIVES_ITEM,  /* a method that is named like a string's, or `item` */
  FLOW_GIVES_REDUCTION,
  FLOW_GIVES_MASK,
  FLOW_RELAYS, /* hands on what it was given, or else nil */
  FLOW_RAISES,
  FLOW_IS_DEFINED, /* in the chunk */
  FLOW_IS_FOREIGN,
  FLOW_IS_UNKNOWN /* a value, which may be any function of the chunk */
} flow_callee_kind;

/* `is_defined` tells whether the chunk defines a function by the callee's variable or name. */
flow_callee_kind flow_classify_call(const chunk_function *f, int pc, bool is_defined);

#endif
