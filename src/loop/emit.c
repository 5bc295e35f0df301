/* Each value and each variable is a variable of C, declared at the top, so that a `goto` crosses no
 * initialisation. The exits come last, out of the way. */
#include "loop/emit.h"
#include "base/thresholds.h"
#include "ir/dtype.h"
#include "ir/ops.h"
#include "ir/samplers.h"
#include "loop/dump.h"
#include "loop/emitter.h"
#include "loop/evaluate.h"
#include <inttypes.h>

static const struct {
  const char *name, *from_bits, *to_bits;
} c_types[] = {[LOOP_BOOL] = {"bool", "(bool)", "(uint64_t)"},
               [LOOP_INT] = {"int64_t", "(int64_t)", "(uint64_t)"},
               [LOOP_FLOAT] = {"double", "double_from_bits", "double_bits"}};

static const char *const dtype_ids[] = {
#define DTYPE_ID(id, ...) [NEAP_##id] = #id,
    DTYPE_ROWS(DTYPE_ID, )};

static const char *const sampler_ids[] = {
#define SAMPLER(id, ...) #id,
#include "kernels/samplers.def"
};

static const char *const expressions[] = {
#define PURE(id, result, a, b, cost, expression) [LOOP_##id] = #expression,
#include "kernels/loop/operations.def"
};

/* %v is the instruction's value, %a to %d are its operands and %A and %B their bits. %n is its
 * number, %x leaves by its exit, %l is its label, %T is its type, %t converts bits to that, and %P
 * is a's type. A row of operations.def has its operands' types in %p and %q, and its expression in
 * %=. */
static const char *const templates[COUNT_OF(expressions)] = {
    [LOOP_CONSTANT] = "%v = %t(%k);",
    [LOOP_INPUT] = "%v = %t(INPUT(%n));",
    [LOOP_SELECT] = "%v = %a ? %b : %c;",
    [LOOP_DRAW] = "%v = SAMPLE(%s);",
    [LOOP_DRAW_ELEMENT] = "%v = SAMPLE_ELEMENT(%s);",
    [LOOP_FAULT_HOLDS] = "{ const %P a = %a, b = %b; %v = %f; }",
    [LOOP_GET] = "%v = variable%n;",
    [LOOP_SET] = "variable%n = %a;",
    [LOOP_LABEL] = "%l:;",
    [LOOP_JUMP] = "goto %l;",
    [LOOP_JUMP_IF] = "if (%a) goto %l;",
    [LOOP_POLL] = "if (RARELY(fuel < 0) && SHOULD_STOP(%o)) %x",
    [LOOP_BURN] = "fuel -= %a;",
    [LOOP_EXIT] = "%x",
    [LOOP_EXIT_IF] = "if (RARELY(%a)) %x",
    [LOOP_CHECK_INDEX] = "if (RARELY((uint64_t)%a >= (uint64_t)%b)) %x",
    [LOOP_LOAD] = "%v = loop_load_%e(ARRAY(%r), %b);",
    [LOOP_STORE] = "loop_store_%e(ARRAY(%r), %b, %c);",
    [LOOP_CALL] = "%v = ROUTINE(%n, ARRAY(%r), ARRAY(%b), %c, %d);",
    [LOOP_PASS_ARRAY] = "PASS_ARRAY(%n, ARRAY(%r), %b);",
    [LOOP_PASS_AXIS] = "PASS_AXIS(%a, %b);",
    [LOOP_PASS_BITS] = "PASS_BITS(%a);",
    [LOOP_LIBRARY] = "%v = LIBRARY(%n);",
    [LOOP_LIST_FIND] = "if (RARELY(!(%v = loop_list_find(machine, %a, %b)))) %x",
    [LOOP_CELL_TAG] = "%v = loop_cell_tag((loop_cell *)%a);",
    [LOOP_CELL_BITS] = "%v = ((loop_cell *)%a)->bits;",
    [LOOP_LIST_STORE] = "if (RARELY(!loop_list_store(machine, %a, %b, %c, %d))) %x",
    [LOOP_LIST_LENGTH] = "%v = machine->list_length(machine, (loop_list *)%a);",
    [LOOP_LIST_IS_PLAIN] = "%v = loop_list_is_plain(%a);",
    [LOOP_XOSHIRO] = "%v = xoshiro_up_to(GENERATOR(%a), %b);",
    [LOOP_ARGUMENT] = "machine->arguments[%n] = %A;",
    [LOOP_GATE] = "%v = loop_gate_opens(&machine->gates[%n], %a);",
    [LOOP_KEEP] = "columns[%n][%a] = %B;",
    [LOOP_FOLD] = "%v = %t(samplers->fold(%k, %A, columns[%n], %b + 1));",
    [LOOP_PARALLEL] = "%v = RUN_PARALLEL(%n);",
    [LOOP_RESULT] = "%v = %t(machine->arguments[%n]);"};

static void add(const emitter *self, const char *words) {
  if (words) text_append(self->out, words, strlen(words));
}

static void add_value(const emitter *self, loop_value value) {
  char name[16], *first = name + sizeof name;
  do *--first = (char)('0' + value % 10);
  while (value /= 10);
  *--first = 'v';
  text_append(self->out, first, name + sizeof name - first);
}

static void add_bits(const emitter *self, loop_value value) {
  add(self, c_types[self->program->instructions[value].type].to_bits);
  add(self, "(");
  add_value(self, value);
  add(self, ")");
}

static void add_array(const emitter *self, loop_value value) {
  const loop_instruction *array = &self->program->instructions[value];
  if (array->op == LOOP_CONSTANT)
    text_add(self->out, "%" PRIu64, array->bits);
  else
    text_add(self->out, "v%d", value);
}

static void add_sample(const emitter *self, const loop_instruction *draw) {
  text_add(self->out, "%s, %s", sampler_ids[draw->number], sampler_table[draw->number].name);
  if (draw->op == LOOP_DRAW_ELEMENT) text_add(self->out, ", INPUT(%" PRIu64 ")", draw->bits);
  for (int i = 0; i < LOOP_MOST_OPERANDS && draw->operands[i]; i++)
    text_add(self->out, ", v%d", draw->operands[i]);
}

static void add_outermost(const emitter *self, loop_value poll) {
  text_add(self->out, "%d, v%d", loop_poll_is_outermost(self->program, self->places, poll),
           loop_outermost(self->places, poll));
}

static void add_exit(const emitter *self, const loop_instruction *instruction) {
  text_add(self->out, "{ taken = %d; goto snapshot%d; }", (int)instruction->bits,
           self->program->exits[instruction->number].snapshot);
}

static void add_field(const emitter *self, loop_value at, char field) {
  const loop_instruction *instruction = &self->program->instructions[at];
  text *out = self->out;
  switch (field) {
  case 'v': add_value(self, at); break;
  case 'A': add_bits(self, instruction->operands[0]); break;
  case 'B': add_bits(self, instruction->operands[1]); break;
  case 'n': text_add(out, "%d", instruction->number); break;
  case 'k': text_add(out, "0x%" PRIx64 "ULL", instruction->bits); break;
  case 't': add(self, c_types[instruction->type].from_bits); break;
  case 'T': add(self, c_types[instruction->type].name); break;
  case 'p': add(self, c_types[loop_signature_of(instruction->op).operands[0]].name); break;
  case 'P':
    add(self, c_types[self->program->instructions[instruction->operands[0]].type].name);
    break;
  case 'q': add(self, c_types[loop_signature_of(instruction->op).operands[1]].name); break;
  case '=': add(self, expressions[instruction->op]); break;
  case 'x': add_exit(self, instruction); break;
  case 'l': text_add(out, "label%d", instruction->number); break;
  case 'e': add(self, dtype_ids[instruction->number]); break;
  case 'f': add(self, fault_table[instruction->number].condition); break;
  case 'r': add_array(self, instruction->operands[0]); break;
  case 's': add_sample(self, instruction); break;
  case 'o': add_outermost(self, at); break;
  default: add_value(self, instruction->operands[field - 'a']);
  }
}

void emitter_write_template(const emitter *self, loop_value at, const char *template) {
  for (int i = 0; i < self->depth; i++) add(self, "  ");
  for (const char *field; (field = strchr(template, '%')); template = field + 2) {
    text_append(self->out, template, field - template);
    add_field(self, at, field[1]);
  }
  add(self, template);
  add(self, "\n");
}

const char *emitter_element_type(int dtype) {
  static const char *const elements[] = {
#define ELEMENT(id, name, T, ...) [NEAP_##id] = #T,
      DTYPE_ROWS(ELEMENT, )};
  return elements[dtype];
}

/* As a row of kernels/ops.def sees its operands. An elementary function is the device's own. */
static void write_map(const emitter *self, loop_value at) {
  const loop_instruction *map = &self->program->instructions[at];
  const neap_op *row = &op_table[loop_routine_row(map->number)];
  neap_dtype type = loop_routine_dtype(map->number);
  int bits = type == NEAP_BOOL ? 1 : 8 * (int)dtype_size(type);
  text_add(self->out, "%*s{ typedef %s T; typedef uint%d_t U; enum { BITS = %d, SIGNED = %d }; ",
           2 * self->depth, "", emitter_element_type(type), bits == 64 ? 64 : 32, bits,
           dtype_table[type].kind >= KIND_SIGNED);
  for (int i = 0; i < row->arity; i++)
    text_add(self->out, "const T %c = (T)v%d; ", 'a' + i, map->operands[i]);
  if (op_is_elementary(row->id))
    text_add(self->out, "v%d = ELEMENTARY(%d, %s, a, %c); }\n", at, map->number, row->real_code,
             'a' + row->arity - 1);
  else
    text_add(self->out, "v%d = (T)(%s); }\n", at,
             dtype_is_float(type) ? row->real_code : row->integer_code);
}

static void write_operation(const emitter *self, loop_value at) {
  emitter_write_template(self, at,
                         self->program->instructions[at].operands[1]
                             ? "{ const %p a = %a; const %q b = %b; %v = %=; }"
                             : "{ const %p a = %a; %v = %=; }");
}

/* The fuel that an iteration burns, if it always ends at its END and calls nothing; else 0. */
static int64_t find_plain_fuel(const emitter *self, loop_value poll, loop_value end) {
  const loop_instruction *instructions = self->program->instructions;
  int64_t fuel = 1;
  for (loop_value at = poll + 1; at < end; at++) {
    loop_op op = instructions[at].op;
    if (op == LOOP_LOOP || loop_traits(op) & (LOOP_EXITS | LOOP_ON_HOST) ||
        self->places[at].target > end || loop_cost(&instructions[at]) > STRIP_MOST_COST)
      return 0;
    if (op == LOOP_BURN) fuel += (int64_t)instructions[instructions[at].operands[0]].bits;
  }
  return fuel;
}

/* A float that each iteration hands on keeps them in order, so only costly terms gain by vectors.
 */
static bool is_recurrence(const emitter *self, loop_value loop) {
  bool has_set = false, is_carried = false;
  for (loop_value at = loop + 1; at < self->places[loop].target; at++) {
    const loop_instruction *instruction = &self->program->instructions[at];
    if (loop_cost(instruction) > LOOP_MOST_SPECULATED_COST) return false;
    has_set |= instruction->op == LOOP_SET;
    is_carried |= !has_set && instruction->op == LOOP_GET && instruction->type == LOOP_FLOAT;
  }
  return is_carried && has_set;
}

static void open_loop(emitter *self, loop_value loop) {
  if (self->program->instructions[loop].bits & LOOP_INDEPENDENT) WRITE(self, "%s", "INDEPENDENT");
  WRITE(self, "%s", "do {");
  self->depth++;
}

static void close_loop(emitter *self, loop_value loop, const char *template) {
  self->depth--;
  emitter_write_template(self, loop, template);
}

/* Runs as many iterations as there is fuel for with no POLL, so that they can be vectorised. */
static void write_strip(emitter *self, loop_value loop, loop_value poll, int64_t fuel) {
  emitter_write_span(self, loop + 1, poll + 1);
  WRITE(self, "const int64_t more = loop_strip(v%d, v%d, fuel / %" PRId64 "), last = v%d + more;",
        loop, self->program->instructions[loop].operands[0], fuel, loop);
  WRITE(self, "%s", "fuel -= more;");
  open_loop(self, loop);
  emitter_write_span(self, loop + 1, poll);
  emitter_write_span(self, poll + 1, self->places[loop].target);
  close_loop(self, loop, "} while (loop_advance(&%v) != last);");
}

static void write_loop(emitter *self, loop_value loop) {
  loop_value poll = loop_own_poll(self->program, loop), end = self->places[loop].target;
  bool is_counted = self->program->instructions[loop].operands[0];
  bool may_cut = self->cuts_strips && is_counted && poll && !is_recurrence(self, loop);
  int64_t fuel = may_cut ? find_plain_fuel(self, poll, end) : 0;
  emitter_write_template(self, loop, "%v = 0;");
  if (poll) {
    WRITE(self, "%s", "do {");
    self->depth++;
    WRITE(self, "%s", "fuel--;");
  } else {
    open_loop(self, loop);
  }
  if (fuel)
    write_strip(self, loop, poll, fuel);
  else
    emitter_write_span(self, loop + 1, end);
  close_loop(self, loop,
             fuel         ? "} while (%v - 1 != %a);"
             : is_counted ? "} while (loop_advance(&%v) != %a);"
                          : "} while (loop_advance(&%v), true);");
}

void emitter_write_instruction(emitter *self, loop_value at) {
  loop_op op = self->program->instructions[at].op;
  if (templates[op]) emitter_write_template(self, at, templates[op]);
  if (expressions[op] && !self->is_deferred[at]) write_operation(self, at);
  if (op == LOOP_MAP) write_map(self, at);
  if (op == LOOP_LOOP) write_loop(self, at);
}

/* ---- The whole function ---- */

void emitter_write_span(emitter *self, loop_value first, loop_value end) {
  for (loop_value at = first; at < end; at++) {
    self->write(self, at);
    if (self->program->instructions[at].op == LOOP_LOOP) at = self->places[at].target;
  }
}

void emitter_write_declarations(const emitter *self) {
  bool *is_declared = calloc(self->program->variable_count + 1, sizeof *is_declared);
  self->out->failed |= !is_declared;
  const loop_instruction *instructions = self->program->instructions;
  WRITE(self, "%s", "const int64_t v0 = 0;");
  WRITE(self, "%s", "int taken;");
  for (loop_value at = 1; is_declared && at < self->program->instruction_count; at++) {
    const loop_instruction *instruction = &instructions[at];
    if (instruction->type) emitter_write_template(self, at, "%T %v;");
    bool is_set = instruction->op == LOOP_SET;
    if ((!is_set && instruction->op != LOOP_GET) || is_declared[instruction->number]) continue;
    is_declared[instruction->number] = true;
    loop_type type = instructions[is_set ? instruction->operands[0] : at].type;
    WRITE(self, "%s variable%d;", c_types[type].name, instruction->number);
  }
  free(is_declared);
}

static void write_deferred(const emitter *self, loop_value value) {
  if (!self->is_deferred[value]) return;
  for (int i = 0; i < 2; i++) write_deferred(self, self->program->instructions[value].operands[i]);
  write_operation(self, value);
}

static void write_snapshot(const emitter *self, loop_values values) {
  for (int i = 0; i < values.count; i++) {
    write_deferred(self, values.items[i]);
    text_add(self->out, "  OUTPUT(%d, ", i);
    add_bits(self, values.items[i]);
    text_add(self->out, ");\n");
  }
  WRITE(self, "%s", "LEAVE(taken);");
}

void emitter_write_snapshots(const emitter *self, const char *opening) {
  const loop_program *program = self->program;
  bool *is_written = calloc(program->snapshot_count + 1, sizeof *is_written);
  self->out->failed |= !is_written;
  for (loop_value at = 1; is_written && at < program->instruction_count; at++) {
    const loop_instruction *instruction = &program->instructions[at];
    if (!(loop_traits(instruction->op) & LOOP_EXITS)) continue;
    int32_t number = program->exits[instruction->number].snapshot;
    if (is_written[number]) continue;
    text_add(self->out, "snapshot%d:%s\n", number, opening);
    write_snapshot(self, loop_handed_over(program, instruction));
    is_written[number] = true;
  }
  free(is_written);
}

void loop_emit(const loop_program *program, bool cuts_strips, text *out) {
  loop_place *places = loop_places(program);
  bool *is_deferred = loop_find_deferred(program);
  emitter self = {program, places, is_deferred, cuts_strips, emitter_write_instruction, out, 1};
  out->failed |= !places || !is_deferred;
  if (places && is_deferred) {
    emitter_write_declarations(&self);
    emitter_write_span(&self, 1, program->instruction_count);
    emitter_write_snapshots(&self, "");
  }
  free(places);
  free(is_deferred);
}
