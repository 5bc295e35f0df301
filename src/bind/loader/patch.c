/* Adds the tests for arrays to a function's code.
 *
 * The test is `probe == value`. The probe is a userdata, so the virtual machine answers false by
 * itself for all but a userdata, and otherwise calls the probe's __eq, which says whether that is
 * an array. An array takes a detour, placed after the function's own code, that calls the probe:
 *
 *         scratch = probe                       detour: if not scratch then goto plain
 *         if scratch == a then goto detour              if scratch(a, b) then goto yes
 *         if scratch == b then goto detour              goto no
 *  plain: if a == b then goto yes
 *     no: ...
 *
 * The probe is nil where Lua's own `load` has loaded a dump of this code, which then runs as it did
 * before. New code writes only new registers and has the line of the instruction that it serves, so
 * Lua finds the same names for error messages, and a line hook sees the same lines. */
#include "bind/loader/chunk.h"

enum {
  PATCH_SCRATCH_REGISTERS = 3,
  PATCH_TEST_SIZE = 2,
  PATCH_COMPARISON_DETOUR_SIZE = 8,
  PATCH_RESULT_DETOUR_SIZE = 5
};

typedef struct patch_cursor {
  vm_instruction *code;
  int *lines;
  int pc, line;
} patch_cursor;

typedef struct patch {
  const chunk_function *function;
  int scratch;
  int *moved; /* for each old instruction and the end, where a jump to it now lands */
  patch_cursor body, detours;
} patch;

static void patch_put(patch_cursor *out, vm_instruction i) {
  out->code[out->pc] = i;
  out->lines[out->pc++] = out->line;
}

static void patch_put_jump(patch_cursor *out, int target) {
  patch_put(out, vm_jump(out->pc, target));
}

static void patch_put_move(patch_cursor *out, int to, int from) {
  patch_put(out, vm_abck(VM_MOVE, to, from, 0, false));
}

/* Jumps if the truth of the register is `truth`. */
static void patch_put_branch(patch_cursor *out, int reg, bool truth, int target) {
  patch_put(out, vm_abck(VM_TEST, reg, 0, 0, truth));
  patch_put_jump(out, target);
}

static void patch_fetch_probe(patch *p) {
  patch_put(&p->body, vm_abck(VM_GETUPVAL, p->scratch, p->function->upvalue_count - 1, 0, false));
}

/* Sends an array in `reg` to the detour that is written next. */
static void patch_test(patch *p, int reg) {
  patch_put(&p->body, vm_abck(VM_EQ, p->scratch, reg, 0, true));
  patch_put_jump(&p->body, p->detours.pc);
}

static vm_instruction patch_load_right_operand(vm_instruction comparison, int reg) {
  int b = vm_b(comparison);
  switch (vm_op(comparison)) {
  case VM_EQK: return vm_abx(VM_LOADK, reg, b);
  case VM_EQI:
    return vm_abx(vm_c(comparison) ? VM_LOADF : VM_LOADI, reg, b - VM_B_BIAS + VM_BX_BIAS);
  default: return vm_abck(VM_MOVE, reg, b, 0, false);
  }
}

static void patch_comparison(patch *p, int pc) {
  const chunk_function *f = p->function;
  vm_instruction i = f->code[pc];
  patch_fetch_probe(p);
  if (f->checks[pc] & CHUNK_CHECK_LEFT) patch_test(p, vm_a(i));
  if (f->checks[pc] & CHUNK_CHECK_RIGHT) patch_test(p, vm_b(i));

  patch_put_branch(&p->detours, p->scratch, false, p->body.pc);
  patch_put_move(&p->detours, p->scratch + 1, vm_a(i));
  patch_put(&p->detours, patch_load_right_operand(i, p->scratch + 2));
  patch_put(&p->detours, vm_abck(VM_CALL, p->scratch, 3, 2, false));
  patch_put_branch(&p->detours, p->scratch, vm_k(i), p->moved[vm_target(f->code[pc + 1], pc + 1)]);
  patch_put_jump(&p->detours, p->moved[pc + 2]);
}

static void patch_result(patch *p, int pc) {
  int result = vm_a(p->function->code[pc]);
  patch_fetch_probe(p);
  patch_test(p, result);

  patch_put_branch(&p->detours, p->scratch, false, p->body.pc);
  patch_put_move(&p->detours, p->scratch + 1, result);
  patch_put(&p->detours, vm_abck(VM_CALL, p->scratch, 2, 1, false));
  patch_put_jump(&p->detours, p->body.pc);
}

/* Copies an old instruction, and aims it anew if it jumps. */
static bool patch_copy(patch *p, int pc) {
  vm_instruction i = p->function->code[pc];
  vm_opcode op = vm_op(i);
  if (op == VM_JMP) {
    i = vm_jump(p->body.pc, p->moved[vm_target(i, pc)]);
  } else if (vm_is_jump(op)) {
    int growth = p->moved[vm_target(i, pc)] - vm_target(i, p->body.pc);
    int distance = vm_bx(i) + (growth < 0 ? -growth : growth);
    if (distance > VM_MAX_BX) return false;
    i = vm_abx(op, vm_a(i), distance);
  }
  patch_put(&p->body, i);
  return true;
}

/* Fills in `moved`, and gives the size of the new code. */
static int patch_lay_out(patch *p) {
  const chunk_function *f = p->function;
  int body = 0, detours = 0;
  for (int pc = 0; pc < f->size; pc++) {
    uint8_t checks = f->checks[pc];
    p->moved[pc] = body++;
    if (!checks) continue;
    int tests = checks == (CHUNK_CHECK_LEFT | CHUNK_CHECK_RIGHT) ? 2 : 1;
    body += 1 + tests * PATCH_TEST_SIZE;
    detours +=
        checks == CHUNK_CHECK_RESULT ? PATCH_RESULT_DETOUR_SIZE : PATCH_COMPARISON_DETOUR_SIZE;
  }
  p->moved[f->size] = body;
  return body + detours;
}

static bool patch_write(patch *p) {
  const chunk_function *f = p->function;
  for (int pc = 0; pc < f->size; pc++) {
    p->body.line = p->detours.line = f->lines ? f->lines[pc] : 0;
    if (f->checks[pc] & (CHUNK_CHECK_LEFT | CHUNK_CHECK_RIGHT)) patch_comparison(p, pc);
    if (!patch_copy(p, pc)) return false;
    if (f->checks[pc] & CHUNK_CHECK_RESULT) patch_result(p, pc);
  }
  return true;
}

bool chunk_patch(chunk_arena *arena, chunk_function *function) {
  if (function->register_count + PATCH_SCRATCH_REGISTERS > VM_MAX_REGISTERS) return false;
  if (function->size > VM_JUMP_BIAS) return false;
  patch p = {.function = function, .scratch = function->register_count};
  p.moved = chunk_allocate(arena, function->size + 1, sizeof *p.moved);
  int size = patch_lay_out(&p);
  if (size > VM_JUMP_BIAS) return false;
  p.body.code = chunk_allocate(arena, size, sizeof *p.body.code);
  p.body.lines = chunk_allocate(arena, size, sizeof *p.body.lines);
  p.detours = p.body;
  p.detours.pc = p.moved[function->size];
  if (!patch_write(&p)) return false;

  for (int i = 0; i < function->local_count; i++) {
    function->locals[i].start = p.moved[function->locals[i].start];
    function->locals[i].end = p.moved[function->locals[i].end];
  }
  function->register_count += PATCH_SCRATCH_REGISTERS;
  function->size = size;
  function->code = p.body.code;
  function->checks = NULL;
  if (function->lines) function->lines = p.body.lines;
  return true;
}
