/* Clears the registers in which a function that has returned left its locals.
 *
 * During an ordinary call the collector marks only the registers below the callee. During a
 * metamethod, or a call of the probe, it marks them all. So in `local s = loss(x); if s < best`
 * the temporaries of `loss` would look wanted, and be stored.
 *
 * Why it is right: only a register that no variable names is cleared, and only if every path
 * writes it before reading it, from each instruction that might be the running one. */
#include "bind/loader/chunk.h"
#include "bind/loader/loader.h"
#include "bind/loader/probe.h"
#include "bind/loader/rewrite.h"

#include <string.h>

enum { STALE_STACK_NEEDED = 6 };

static const char stale_key = 0; /* in the registry: a weak table from functions to their code */

typedef struct stale_code {
  const chunk_function *function;
  int *pending, pending_count;
  bool *seen;
} stale_code;

/* A negative count stands for an open list. */
static bool stale_among(int reg, int first, int count) {
  return reg >= first && (count < 0 || reg < first + count);
}

static bool stale_captures(const chunk_function *child, int reg) {
  for (int i = 0; i < child->upvalue_count; i++)
    if (child->upvalues[i].in_register && child->upvalues[i].index == reg) return true;
  return false;
}

/* The operands of an MMBIN count as read by the arithmetic before it. */
static bool stale_reads(const chunk_function *f, vm_instruction i, int reg) {
  vm_opcode op = vm_op(i);
  int a = vm_a(i), b = vm_b(i);
  bool is_c = reg == vm_c(i), is_stored = is_c && !vm_k(i);
  if ((op >= VM_ADDI && op <= VM_SHLI) || (op >= VM_UNM && op <= VM_LEN)) return reg == b;
  if (op >= VM_ADD && op <= VM_SHR) return reg == b || is_c;
  if (op >= VM_EQ && op <= VM_LE) return reg == a || reg == b;
  if (op >= VM_EQK && op <= VM_TEST) return reg == a;
  switch (op) {
  case VM_MOVE:
  case VM_GETI:
  case VM_GETFIELD:
  case VM_TESTSET: return reg == b;
  case VM_GETTABLE: return reg == b || is_c;
  case VM_SELF: return reg == b || is_stored;
  case VM_SETTABUP: return is_stored;
  case VM_SETTABLE: return reg == a || reg == b || is_stored;
  case VM_SETI:
  case VM_SETFIELD: return reg == a || is_stored;
  case VM_SETUPVAL:
  case VM_TBC:
  case VM_RETURN1: return reg == a;
  case VM_CONCAT: return stale_among(reg, a, b);
  case VM_CALL:
  case VM_TAILCALL: return stale_among(reg, a, b ? b : -1);
  case VM_RETURN: return stale_among(reg, a, b - 1);
  case VM_SETLIST: return stale_among(reg, a, b ? b + 1 : -1);
  case VM_FORPREP:
  case VM_FORLOOP: return stale_among(reg, a, 3);
  case VM_TFORPREP:
  case VM_TFORCALL: return stale_among(reg, a, 4);
  case VM_TFORLOOP: return reg == a + 4;
  case VM_CLOSURE: return stale_captures(&f->children[vm_bx(i)], reg);
  default: return false;
  }
}

static bool stale_overwrites(vm_instruction i, int reg) {
  vm_opcode op = vm_op(i);
  int a = vm_a(i);
  if (op <= VM_LOADTRUE || (op >= VM_GETTABUP && op <= VM_GETFIELD) ||
      (op >= VM_ADDI && op <= VM_SHR) || (op >= VM_UNM && op <= VM_LEN))
    return reg == a;
  switch (op) {
  case VM_GETUPVAL:
  case VM_NEWTABLE:
  case VM_CLOSURE: return reg == a;
  case VM_LOADNIL: return stale_among(reg, a, vm_b(i) + 1);
  case VM_SELF: return stale_among(reg, a, 2);
  case VM_CALL:
  case VM_VARARG: return reg >= a;
  case VM_FORPREP: return reg == a + 3;
  case VM_TFORCALL: return reg >= a + 4;
  default: return false;
  }
}

static void stale_visit(stale_code *code, int pc) {
  if (code->seen[pc]) return;
  code->seen[pc] = true;
  code->pending[code->pending_count++] = pc;
}

/* The instructions that might be running: those of one line, within a range of opcodes. */
typedef struct stale_position {
  int line;
  vm_opcode first, last;
} stale_position;

static bool stale_may_be_running(const chunk_function *f, stale_position position, int pc) {
  vm_opcode op = vm_op(f->code[pc]);
  return f->lines[pc] == position.line && op >= position.first && op <= position.last;
}

/* Variables take the lowest registers. Lua's own names would not do, as a detour has none. */
static int stale_count_variables(const chunk_function *f, stale_position position) {
  int most = 0;
  for (int pc = 0; pc < f->size; pc++) {
    if (!stale_may_be_running(f, position, pc)) continue;
    int count = 0;
    for (int i = 0; i < f->local_count; i++)
      count += f->locals[i].start <= pc && pc < f->locals[i].end;
    if (count > most) most = count;
  }
  return most;
}

static bool stale_is_dead(stale_code *code, stale_position position, int reg) {
  const chunk_function *f = code->function;
  memset(code->seen, 0, f->size * sizeof *code->seen);
  code->pending_count = 0;
  for (int pc = 0; pc < f->size; pc++) {
    if (!stale_may_be_running(f, position, pc)) continue;
    /* A method call sets its receiver before the look-up. */
    if (vm_op(f->code[pc]) == VM_SELF && reg == vm_a(f->code[pc]) + 1) return false;
    stale_visit(code, pc);
  }
  if (!code->pending_count) return false;
  while (code->pending_count) {
    int pc = code->pending[--code->pending_count];
    vm_instruction i = f->code[pc];
    if (stale_reads(f, i, reg)) return false;
    if (stale_overwrites(i, reg)) continue;
    if (vm_can_branch(vm_op(i))) stale_visit(code, vm_target(i, pc));
    if (vm_falls_through(vm_op(i))) stale_visit(code, pc + 1);
  }
  return true;
}

static void stale_push_cache(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &stale_key) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "k");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &stale_key);
}

/* Takes a function, and returns a userdata with its code. */
static int stale_find_code(lua_State *L) {
  stale_push_cache(L);
  lua_pushvalue(L, 1);
  if (lua_rawget(L, 2) != LUA_TNIL) return 1;
  lua_pushvalue(L, 1);
  chunk_bytes dump = rewrite_push_dump(L);
  chunk_arena arena = chunk_arena_push(L);
  const chunk_function *f = chunk_read(&arena, dump);
  stale_code code = {.function = f,
                     .pending = chunk_allocate(&arena, f->size, sizeof *code.pending),
                     .seen = chunk_allocate(&arena, f->size, sizeof *code.seen)};
  *(stale_code *)lua_newuserdatauv(L, sizeof code, 1) = code;
  lua_pushvalue(L, arena.blocks); /* not the dump, as none of its strings is looked at */
  lua_setiuservalue(L, -2, 1);
  lua_pushvalue(L, 1);
  lua_pushvalue(L, -2);
  lua_rawset(L, 2);
  return 1;
}

/* Leaves a value on the stack, which keeps the code alive. NULL if memory has run out. */
static stale_code *stale_push_code(lua_State *L, lua_Debug *frame) {
  lua_pushcfunction(L, stale_find_code);
  lua_getinfo(L, "f", frame);
  return lua_pcall(L, 1, 1, 0) == LUA_OK ? lua_touserdata(L, -1) : NULL;
}

/* False unless the running function serves an operator that reads an array. A call of the probe
 * is a detour from an EQ, and changes none of the registers below it. */
static bool stale_find_opcodes(lua_State *L, stale_position *out) {
  lua_Debug callee;
  if (!lua_getstack(L, 0, &callee)) return false;
  lua_getinfo(L, "nf", &callee);
  bool is_probe = probe_is_call(L);
  lua_pop(L, 1);
  const char *event = strcmp(callee.namewhat, "metamethod") == 0 ? callee.name : "";
  if (is_probe)
    *out = (stale_position){.first = VM_EQ, .last = VM_EQ};
  else if (strcmp(event, "lt") == 0 || strcmp(event, "le") == 0)
    *out = (stale_position){.first = VM_LT, .last = VM_GEI};
  else if (strcmp(event, "index") == 0)
    *out = (stale_position){.first = VM_GETTABUP, .last = VM_SELF};
  else
    return false;
  return true;
}

static void stale_clear_frame(lua_State *L, lua_Debug *frame, stale_position position) {
  stale_code *code = stale_push_code(L, frame);
  if (!code || !code->function->lines) return;
  int reg = stale_count_variables(code->function, position);
  for (; lua_getlocal(L, frame, reg + 1); reg++) {
    bool can_hold_array = lua_type(L, -1) == LUA_TUSERDATA || lua_istable(L, -1);
    lua_pop(L, 1);
    if (!can_hold_array || !stale_is_dead(code, position, reg)) continue;
    lua_pushnil(L);
    lua_setlocal(L, frame, reg + 1);
  }
}

void loader_clear_stale_registers(lua_State *L) {
  /* A hook may be about to raise an interrupt, which a protected call here would swallow. */
  if (lua_gethook(L) || !lua_checkstack(L, STALE_STACK_NEEDED)) return;
  int top = lua_gettop(L);
  lua_Debug frame;
  stale_position position;
  if (!stale_find_opcodes(L, &position) || !lua_getstack(L, 1, &frame)) return;
  lua_getinfo(L, "l", &frame);
  position.line = frame.currentline;
  if (position.line > 0) stale_clear_frame(L, &frame, position);
  lua_settop(L, top);
}
