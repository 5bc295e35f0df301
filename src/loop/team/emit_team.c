/* At a LIBRARY the kernel saves what is live and ends. The host makes the call, and launches it
 * again, and it jumps back to where it was. */
#include "loop/team/emit_team.h"
#include "kernels/launch.h"
#include "loop/array_sets.h"
#include "loop/dump.h"
#include "loop/emitter.h"
#include <stdlib.h>

typedef struct team_emitter {
  emitter plain; /* first, so that its hook can find the rest */
  const loop_schedule *schedule;
  loop_value first_loop;
  int level, turn; /* within the nest that is being written */
  bool only_sums;  /* in the first pass of a scan */
} team_emitter;

#define LINE(self, ...) WRITE(&(self)->plain, __VA_ARGS__)
#define TEMPLATE(self, at, template) emitter_write_template(&(self)->plain, at, template)

static const loop_instruction *code_of(const team_emitter *self) {
  return self->plain.program->instructions;
}

static void open_block(team_emitter *self, loop_value at, const char *template) {
  TEMPLATE(self, at, template);
  self->plain.depth++;
}

static void close_block(team_emitter *self) {
  self->plain.depth--;
  LINE(self, "%s", "}");
}

static void write_body(team_emitter *self, loop_value loop) {
  emitter_write_span(&self->plain, loop + 1, self->plain.places[loop].target);
}

/* ---- Accesses ---- */

static void write_register_access(team_emitter *self, loop_value at, loop_array_set named) {
  const loop_instruction *access = &code_of(self)[at];
  const char *type = emitter_element_type(access->number);
  for (loop_array_set rest = named; rest; rest &= rest - 1) {
    int array = loop_first_array(rest);
    bool is_certain = access->op == LOOP_LOAD ? rest == named : !(named & (named - 1));
    if (!is_certain) LINE(self, "if (v%d == %d)", access->operands[0], array);
    if (access->op == LOOP_LOAD)
      LINE(self, "v%d = own%d_%d;", at, array, self->turn);
    else
      LINE(self, "own%d_%d = (%s)v%d;", array, self->turn, type, access->operands[2]);
  }
}

static void write_access(team_emitter *self, loop_value at) {
  static const char *const in_shared_memory[] = {
      [LOOP_LOAD] = "%v = loop_load_%e(STAGED(%r), %b);",
      [LOOP_STORE] = "loop_store_%e(STAGED(%r), %b, %c);",
      [LOOP_CALL] = "%v = ROUTINE(%n, STAGED(%r), STAGED(%b), %c, %d);"};
  const loop_schedule *schedule = self->schedule;
  const loop_instruction *access = &code_of(self)[at];
  loop_array_set named = loop_arrays_of(schedule->sets, access);
  loop_value step = schedule->steps[at];
  if (access->op == LOOP_STORE && schedule->duties[step].lanes > 1)
    LINE(self, "if (!lane<%d>())", schedule->duties[step].lanes);
  switch (schedule->lodgings[loop_first_array(named)].home) {
  case HOME_MEMORY: emitter_write_instruction(&self->plain, at); break;
  case HOME_SHARED: TEMPLATE(self, at, in_shared_memory[access->op]); break;
  case HOME_REGISTERS: write_register_access(self, at, named); break;
  }
}

/* Each function of the team takes the array, and `verb` is "take" or "give". */
static void write_move(const team_emitter *self, int array, const char *verb) {
  const loop_lodging *lodging = &self->schedule->lodgings[array];
  const char *type = emitter_element_type((int)self->schedule->spans[array].dtype);
  if (lodging->home == HOME_SHARED)
    LINE(self, "team.%s_shared<%s>(given.arrays[%d]);", verb, type, array);
  for (int turn = 0; turn < lodging->turns; turn++)
    LINE(self, "team.%s_own(given.arrays[%d], %d, own%d_%d);", verb, array, turn, array, turn);
}

static void write_moving_in(const team_emitter *self) {
  for (int array = 0; array < self->plain.program->array_count; array++) {
    for (int turn = 0; turn < self->schedule->lodgings[array].turns; turn++)
      LINE(self, "%s own%d_%d = 0;", emitter_element_type((int)self->schedule->spans[array].dtype),
           array, turn);
    if (!self->plain.program->arrays[array].is_scratch) write_move(self, array, "take");
  }
  LINE(self, "%s", "__syncthreads();");
}

/* The block meets before the leader writes the outputs. After that branch, ptxas may bring its warp
 * to a barrier in two parts. */
static void write_leaving(const team_emitter *self) {
  emitter_write_snapshots(&self->plain, " __syncthreads();");
  text_add(self->plain.out, "leave:\n");
  for (int array = 0; array < self->plain.program->array_count; array++) {
    const loop_array *use = &self->plain.program->arrays[array];
    if (use->may_write && !use->is_private) write_move(self, array, "give");
  }
  LINE(self, "%s", "team.leave(taken);");
}

/* ---- Nests ---- */

/* It goes through the iterations that `share` gives, which is a function of the team. */
static void write_walk(const team_emitter *self, loop_value nest, const char *share) {
  const loop_duty *duty = &self->schedule->duties[nest];
  text *out = self->plain.out;
  text_add(out, "%*sconst auto start%d = team.%s<uint%d_t, %d>(", 2 * self->plain.depth, "", nest,
           share, duty->size && duty->size <= INT32_MAX ? 32 : 64, duty->lanes);
  for (loop_value at = nest; at; at = self->schedule->duties[at].inner)
    text_add(out, "%sv%d", at == nest ? "" : ", ", code_of(self)[at].operands[0]);
  text_add(out, ");\n");
}

/* One that takes divisions to start is made once, if it can be. */
static bool has_fixed_walk(const team_emitter *self, loop_value nest) {
  const loop_duty *duties = self->schedule->duties;
  bool is_fixed = duties[nest].runners == RUN_IN_SHARES && duties[nest].levels > 1;
  for (loop_value at = nest; at && is_fixed; at = duties[at].inner)
    is_fixed = code_of(self)[at].operands[0] < self->first_loop;
  return is_fixed;
}

static void write_level(team_emitter *self, loop_value sweep) {
  LINE(self, "v%d = walk.index[%d];", sweep, self->level++);
  write_body(self, sweep);
  self->level--;
}

static void write_iterations(team_emitter *self, loop_value nest) {
  int turns = self->schedule->duties[nest].turns;
  if (!turns) LINE(self, "ROLLED for (auto walk = start%d; walk.goes_on(); walk.advance())", nest);
  if (turns) LINE(self, "auto walk = start%d;", nest);
  for (self->turn = 0; !self->turn || self->turn < turns; self->turn++) {
    if (self->turn) LINE(self, "%s", "walk.advance();");
    open_block(self, nest, turns ? "if (walk.goes_on()) {" : "{");
    write_level(self, nest);
    close_block(self);
  }
}

/* Each starts from the identity, as the translator's do. `how` is a function of the team. */
static void write_folds(const team_emitter *self, loop_value sweep, const char *how, int lanes) {
  for (loop_value at = sweep; at < self->plain.places[sweep].target; at++) {
    if (!loop_is_result(self->schedule, sweep, at)) continue;
    const loop_instruction *set = &code_of(self)[at];
    LINE(self, "variable%d = team.%s<Fold%s, %d>(variable%d);", set->number, how,
         loop_op_name(code_of(self)[set->operands[0]].op), lanes, set->number);
  }
}

static void write_shared_nest(team_emitter *self, loop_value nest) {
  open_block(self, nest, "{");
  if (!has_fixed_walk(self, nest)) write_walk(self, nest, "deal");
  write_iterations(self, nest);
  write_folds(self, nest, "fold", 1);
  close_block(self);
}

static void write_fold_by_lanes(team_emitter *self, loop_value sweep) {
  int lanes = self->schedule->duties[self->schedule->steps[sweep]].lanes;
  LINE(self, "OVERLAPPED for (v%d = lane<%d>(); v%d <= v%d; v%d += %d)", sweep, lanes, sweep,
       code_of(self)[sweep].operands[0], sweep, lanes);
  open_block(self, sweep, "{");
  write_body(self, sweep);
  close_block(self);
  write_folds(self, sweep, "fold_lanes", lanes);
}

static void write_scan(team_emitter *self, loop_value nest) {
  loop_value set = nest;
  while (code_of(self)[set].op != LOOP_SET) set++;
  open_block(self, nest, "{");
  write_walk(self, nest, "cut");
  self->only_sums = true;
  write_iterations(self, nest);
  self->only_sums = false;
  TEMPLATE(self, set, "const auto total = team.scan(variable%n);");
  write_iterations(self, nest);
  TEMPLATE(self, set, "variable%n = total;");
  close_block(self);
}

static void write_own_part(team_emitter *self, loop_value at) {
  loop_op op = code_of(self)[at].op;
  if (self->only_sums && (op == LOOP_STORE || op == LOOP_JUMP_IF || op == LOOP_LABEL)) return;
  if (op == LOOP_LOAD || op == LOOP_STORE || op == LOOP_CALL)
    write_access(self, at);
  else
    emitter_write_instruction(&self->plain, at);
}

static void write_leaders_step(team_emitter *self, loop_value step) {
  loop_op op = code_of(self)[step].op;
  if (op == LOOP_CALL) TEMPLATE(self, step, "%v = 0;");
  open_block(self, step, "if (team.is_leader()) {");
  write_own_part(self, step);
  close_block(self);
  if (op == LOOP_CALL) TEMPLATE(self, step, "%v = team.leaders(%v);");
  for (loop_value at = step; op == LOOP_LOOP && at < self->plain.places[step].target; at++)
    if (loop_is_result(self->schedule, step, at))
      TEMPLATE(self, at, "variable%n = team.leaders(variable%n);");
}

/* ---- Library calls ---- */

/* Whether the instruction may use the value as it was at the call. */
static bool uses_after(const team_emitter *self, loop_value user, loop_value value,
                       loop_value call) {
  const loop_place *places = self->plain.places;
  const loop_instruction *at = &code_of(self)[user];
  loop_values handed = loop_handed_over(self->plain.program, at);
  bool uses = at->op == LOOP_END &&
              (places[user].loop == value || code_of(self)[places[user].loop].operands[0] == value);
  for (int i = 0; i < LOOP_MOST_OPERANDS; i++) uses |= at->operands[i] == value;
  for (int i = 0; i < handed.count; i++) uses |= handed.items[i] == value;
  if (!uses || user > call) return uses;
  for (loop_value loop = places[call].loop; loop > value; loop = places[loop].loop)
    if (user > loop) return true;
  return false;
}

static bool is_live_at(const team_emitter *self, loop_value value, loop_value call) {
  if (!code_of(self)[value].type || !loop_dominates(self->plain.places, value, call)) return false;
  for (loop_value user = value + 1; user < self->plain.program->instruction_count; user++)
    if (uses_after(self, user, value, call)) return true;
  return false;
}

static bool is_first_set(const team_emitter *self, loop_value set) {
  const loop_instruction *code = code_of(self);
  loop_value at = 1;
  while (code[at].op != LOOP_SET || code[at].number != code[set].number) at++;
  return at == set;
}

/* `verb` is "save" or "restore". */
static void write_state(const team_emitter *self, loop_value call, const char *verb) {
  int words = 0;
  for (loop_value at = 1; at < self->plain.program->instruction_count; at++) {
    const loop_instruction *v = &code_of(self)[at];
    if (v->op == LOOP_SET && is_first_set(self, at))
      LINE(self, "team.%s(%d, variable%d);", verb, words++, v->number);
    if (at >= self->first_loop && at < call && is_live_at(self, at, call))
      LINE(self, "team.%s(%d, v%d);", verb, words++, at);
  }
  self->plain.out->failed |= words > TEAM_SAVED_WORDS;
}

static void write_library_call(team_emitter *self, loop_value call) {
  write_state(self, call, "save");
  LINE(self, "return team.suspend(%d);", call);
  LINE(self, "resume%d:", call);
  write_state(self, call, "restore");
  TEMPLATE(self, call, "%v = team.resume();");
}

/* What follows from the inputs has been worked out by now. */
static void write_start(const team_emitter *self) {
  for (loop_value at = 1; at < self->plain.program->instruction_count; at++)
    if (has_fixed_walk(self, at)) write_walk(self, at, "deal");
  for (loop_value at = 1; at < self->plain.program->instruction_count; at++)
    if (code_of(self)[at].op == LOOP_LIBRARY)
      LINE(self, "if (given.head.call == %d) goto resume%d;", at, at);
}

/* ---- The whole function ---- */

static void write_duty(emitter *plain, loop_value at) {
  team_emitter *self = (team_emitter *)plain;
  const loop_duty *duty = &self->schedule->duties[at];
  bool is_step = self->schedule->steps[at] == at;
  if (at == self->first_loop) write_start(self);
  if (duty->waits) LINE(self, "%s", "team.meet();");
  switch (duty->runners) {
  case RUN_BY_ALL:
    (code_of(self)[at].op == LOOP_LIBRARY ? write_library_call : write_own_part)(self, at);
    break;
  case RUN_BY_LEADER: write_leaders_step(self, at); break;
  case RUN_IN_SHARES: (is_step ? write_shared_nest : write_level)(self, at); break;
  case RUN_IN_CHUNKS: (is_step ? write_scan : write_level)(self, at); break;
  case RUN_BY_LANES: write_fold_by_lanes(self, at); break;
  }
}

void loop_emit_for_team(const loop_schedule *schedule, text *out) {
  const loop_program *program = schedule->program;
  bool *none = calloc(program->instruction_count, sizeof *none); /* nvcc defers what it can */
  team_emitter self = {
      {program, schedule->places, none, .write = write_duty, .out = out, .depth = 1},
      schedule,
      .first_loop = 1};
  while (program->instructions[self.first_loop].op != LOOP_LOOP) self.first_loop++;
  out->failed |= !none;
  if (!none) return;
  if (schedule->calls_library) LINE(&self, "%s", "if (!team.awaits(given.head.call)) return;");
  emitter_write_declarations(&self.plain);
  write_moving_in(&self);
  open_block(&self, 0, "{");
  emitter_write_span(&self.plain, 1, program->instruction_count);
  close_block(&self);
  write_leaving(&self);
  free(none);
}
