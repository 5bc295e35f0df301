/* Clears the registers in which a function that has returned left its locals.
 *
 * During an ordinary call the collector marks only the registers below the callee. During a
 * metamethod, or a call of the probe, it marks them all. So in `local s = loss(x); if s < best`
 * the temporaries of `loss` would look wanted, and be stored.
 *
 * Why it is right: only a register that no variable names is cleared, and only if every path
 * writes it before reading it, from each instruction that might be the running one. */
#include "loader/frame.h"
#include "loader/probe.h"

#include <string.h>

enum { STALE_STACK_NEEDED = 6 };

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

static bool stale_is_dead(code_search *search, stale_position position, int reg) {
  const chunk_function *f = search->function;
  bool is_receiver = false; /* a method call sets it before the look-up */
  for (int pc = 0; pc < f->size; pc++) {
    if (!stale_may_be_running(f, position, pc)) continue;
    is_receiver |= vm_op(f->code[pc]) == VM_SELF && reg == vm_a(f->code[pc]) + 1;
    code_search_from(search, pc);
  }
  return search->count && !code_search_finds_read(search, reg) && !is_receiver;
}

/* False unless the running function serves an operator that reads an array. The probe is
 * reached by a detour from an EQ, which has changed none of the function's own registers. */
static bool stale_find_opcodes(lua_State *L, stale_position *out) {
  lua_Debug callee;
  if (!lua_getstack(L, 0, &callee)) return false;
  lua_getinfo(L, "nf", &callee);
  bool is_probe = probe_serves_detour(L);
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
  lua_pushcfunction(L, frame_find_code);
  lua_getinfo(L, "f", frame);
  frame_code *code = lua_pcall(L, 1, 1, 0) == LUA_OK ? lua_touserdata(L, -1) : NULL;
  if (!code || !code->spans) return;
  int reg = stale_count_variables(code->search.function, position);
  for (; lua_getlocal(L, frame, reg + 1); reg++) {
    bool can_hold_array = lua_type(L, -1) == LUA_TUSERDATA || lua_istable(L, -1);
    lua_pop(L, 1);
    if (!can_hold_array || !stale_is_dead(&code->search, position, reg)) continue;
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
