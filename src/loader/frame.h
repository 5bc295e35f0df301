/* The code of the Lua function that called the running C function.
 *
 * Lua tells the line that a function has reached, but not the instruction. So a question about the
 * running instruction is put to each on that line that could be it. */
#ifndef NEAP_LOADER_FRAME_H
#define NEAP_LOADER_FRAME_H

#include "loader/code.h"
#include "loader/loader.h"

typedef struct frame {
  lua_State *L;
  lua_Debug info;
  const chunk_function *function;
  int first, end;     /* the instructions among which those of its line lie */
  int closure;        /* its stack index */
  const char *callee; /* the name by which it called; NULL for a metamethod */
  int call_register;  /* where the callee stands, unless that is a metamethod */
} frame;

typedef struct frame_code {
  code_search search;
  int first_line;
  struct frame_span {
    int first, end;
  } * spans; /* for each line; NULL if it was stripped */
} frame_code;

/* A Lua function, which takes one and returns a userdata: its frame_code. */
int frame_find_code(lua_State *L);

/* For the caller of the function at `level` of the call stack. False if it is in C, or was
 * stripped. Otherwise leaves values on the stack. */
bool frame_open(frame *out, lua_State *L, int level);
/* The next instruction after `pc` that may be the running call, or else a store with the running
 * metamethod's first argument as its table. Start with -1; it gives -1 at the end. */
int frame_next_candidate(const frame *caller, int pc);
/* Pushes a register, or nil if the callee's frame has taken its place. */
void frame_push_register(const frame *caller, int reg);
/* Pushes what a store is into. */
void frame_push_table(const frame *caller, vm_instruction store);

#endif
