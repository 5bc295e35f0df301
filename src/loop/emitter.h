/* What emit.c shares with team/emit_team.c. */
#ifndef NEAP_LOOP_EMITTER_H
#define NEAP_LOOP_EMITTER_H

#include "base/text.h"
#include "loop/flow.h"

typedef struct emitter emitter;
struct emitter {
  const loop_program *program;
  const loop_place *places;
  const bool *is_deferred;
  bool cuts_strips;
  void (*write)(emitter *self, loop_value at); /* each instruction, and all of a loop */
  text *out;
  int depth;
};

#define WRITE(self, format, ...)                                                                   \
  text_add((self)->out, "%*s" format "\n", 2 * (self)->depth, "", __VA_ARGS__)

/* A line about an instruction; emit.c lists the fields. */
void emitter_write_template(const emitter *self, loop_value at, const char *template);
void emitter_write_instruction(emitter *self, loop_value at);
void emitter_write_span(emitter *self, loop_value first, loop_value end);
/* The first and the last part of the function. */
void emitter_write_declarations(const emitter *self);
/* Each starts with `opening`, on the line of its label. */
void emitter_write_snapshots(const emitter *self, const char *opening);
/* C's name for the type of an element. */
const char *emitter_element_type(int dtype);

#endif
