/* Questions about one function's instructions: their registers, and the names that they use. */
#ifndef NEAP_LOADER_CODE_H
#define NEAP_LOADER_CODE_H

#include "loader/chunk.h"

enum { CODE_LONGEST_OPERAND = 1000 }; /* in instructions; keeps searches from being quadratic */

/* A walk along every path from some instructions. */
typedef struct code_search {
  const chunk_function *function;
  int *pending, count;
  bool *seen;
} code_search;

code_search code_new_search(chunk_arena *arena, const chunk_function *f);
void code_search_from(code_search *search, int pc);
/* Whether some path reads the register before writing it. Leaves the search empty. */
bool code_search_finds_read(code_search *search, int reg);

/* The nearest instruction before `pc` that writes the register, or -1. An expression's code is
 * contiguous and leaves lower registers alone, so for a temporary this is its last operation. */
int code_definition(const chunk_function *f, int pc, int reg);
/* The nearest after `pc`, or the end. */
int code_next_definition(const chunk_function *f, int pc, int reg);
/* NULL for a temporary. */
const chunk_local *code_local(const chunk_function *f, int pc, int reg);
/* The definition of a temporary; -1 for a variable. */
int code_temporary(const chunk_function *f, int pc, int reg);
/* Whether an `and` or `or` may pass over the instruction at `skipped`, on its way to `pc`. */
bool code_may_skip(const chunk_function *f, int skipped, int pc);

/* The variable, field or method that an instruction fetches or stores. It has no data if there is
 * none. */
chunk_bytes code_name(const chunk_function *f, int pc);
/* The same for the table that it indexes. */
chunk_bytes code_owner_name(const chunk_function *f, int pc);
bool code_names_global(const chunk_function *f, int pc);
chunk_bytes code_callee_name(const chunk_function *f, int pc);
bool code_name_is(chunk_bytes name, const char *text);
/* The list ends with NULL. */
bool code_name_among(chunk_bytes name, const char *const *texts);
/* Whether the instruction calls something that is named like `gt` or `isnan`. */
bool code_calls_comparison(const chunk_function *f, int pc);

#endif
