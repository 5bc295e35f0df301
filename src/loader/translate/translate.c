/* Translates a loop, pass after pass, until one learns nothing new. */
#include "loader/rewrite.h"
#include "loader/translate/translator.h"

#include <lauxlib.h>
#include <string.h>

/* ---- Frames ---- */

static int find_file(translator *t, const char *source) {
  for (int n = 0; n < t->files.count; n++)
    if (strcmp(t->files.items[n], source) == 0) return n;
  const char *name = text_keep(t, (chunk_bytes){source, strlen(source)});
  return ARENA_PUSH(&t->kept, t->files, name);
}

/* Such as a sparse matrix's `matmul`. These are not patched, but give no reduction. */
static bool is_own_method(const char *source) {
  static const char folder[] = "=[neap] lua/neap/";
  return strncmp(source, folder, strlen(folder)) == 0;
}

void frame_locate(translator *t, frame *in, int fetch) {
  lua_Debug about;
  int top = lua_gettop(t->L);
  lua_pushvalue(t->L, fetch_stack_index(t, fetch));
  lua_pushvalue(t->L, -1);
  lua_getinfo(t->L, ">Su", &about);
  in->is_loaded = rewrite_recognises(t->L, about.nups) || is_own_method(about.source);
  lua_settop(t->L, top);
  in->file = find_file(t, about.short_src);
}

const watch_code *frame_code(translator *t, int fetch) {
  if (t->fetches[fetch].code) return t->fetches[fetch].code;
  const watch_code *code = watch_push_code(t->L, fetch_stack_index(t, fetch));
  lua_pushboolean(t->L, true);
  lua_rawset(t->L, t->site->table);
  return t->fetches[fetch].code = code;
}

static void find_captured(frame *in) {
  for (int n = 0; n < in->f->child_count; n++) {
    const chunk_function *child = &in->f->children[n];
    for (int i = 0; i < child->upvalue_count; i++)
      if (child->upvalues[i].in_register) in->captured[child->upvalues[i].index] = true;
  }
}

/* It has notes for the instructions from `first` to `end`, since a main chunk may be long. */
frame *frame_new(translator *t, const watch_code *code, int first, int end) {
  frame *made = chunk_allocate(&t->scratch, 1, sizeof *made);
  made->code = code;
  made->f = code->function;
  made->first = first;
  made->notes = chunk_allocate(&t->scratch, end - first + 1, sizeof *made->notes);
  made->loops = chunk_allocate(&t->scratch, code->loop_count, sizeof *made->loops);
  made->search = code_new_search(&t->scratch, made->f);
  find_captured(made);
  for (int n = 0; n < code->loop_count; n++) {
    int start = code->loops[n].head - (code->loops[n].kind != WATCH_JUMPS);
    if (start >= first && start < end) frame_notes(made, start)->starts_loop = n + 1;
  }
  return made;
}

/* The variables in scope at the loop's head are all that a closure from outside it can share. */
static void list_captured(translator *t) {
  const frame *root = t->root;
  uint8_t *list = chunk_allocate(&t->kept, root->f->register_count, 1);
  for (int reg = 0; reg < root->f->register_count; reg++)
    if (root->captured[reg] && (!root->f->lines || code_local(root->f, root->first, reg)))
      list[t->out->captured_count++] = (uint8_t)reg;
  t->out->captured = list;
}

/* ---- Passes ---- */

static void begin_pass(translator *t) {
  if (++t->pass == t->next_fresh_pass) {
    t->fresh_pass = t->pass;
    scratch_forget_sites(t);
  }
  t->is_stale = t->repeats = t->makes_objects = false;
  t->is_reachable = true;
  t->exits.count = t->variable_count = t->label_count = t->loop_count = t->steps = 0;
  t->arrays_read = t->arrays_written = t->arrays_boxed = 0;
  t->extents.count = t->box_count = t->assignment_count = 0;
  t->head = NULL;
  t->open_branches = 0;
  t->dry_start = NULL;
  t->saving = t->saving_before_block = 0;
  for (int n = 0; n < t->slots.count; n++) t->slots.items[n].initial = NULL;
  state_restore(t, &(state){0});
  emit_begin(t);
  t->frame = t->root;
  t->root->pc = t->root->first;
  loop_value none = emit_float(t, 0);
  t->load = (statement_load){none, none, none, none, none, none, none, .meetings = 0};
  t->sweep.unpaid = 0;
  t->root->loop = t->root->code->loops[t->site->loop].parent;
}

/* The last exit that is always taken is the one beyond which no path goes on. */
static exit_cause find_refusal(const translator *t) {
  exit_cause found = {0};
  for (loop_value v = 0; v < t->code.count; v++) {
    const loop_instruction *at = emit_definition(t, v);
    if (at->op != LOOP_EXIT) continue;
    const exit_cause *cause = &t->exits.items[at->number].cause;
    if (cause->reason > REASON_POLLED || found.reason <= REASON_POLLED) found = *cause;
  }
  return found;
}

/* As in `repeat t = {} until collected`, where no table would be made, and so none collected. */
static bool waits_for_collector(const translator *t) {
  int64_t unused;
  for (loop_value v = 0; v < t->code.count; v++) {
    const loop_instruction *at = emit_definition(t, v);
    bool may_end =
        at->op == LOOP_JUMP_IF ||
        (at->op == LOOP_EXIT_IF && t->exits.items[at->number].kind == LOOP_EXIT_FINISHED);
    if (may_end && !emit_sample(t, at->operands[0], &unused)) return false;
  }
  return t->makes_objects && t->root->code->loops[t->site->loop].kind == WATCH_JUMPS;
}

void translate_afresh(translator *t) {
  t->next_fresh_pass = t->pass + 1;
  t->is_stale = true;
}

void translate_refuse(translator *t, reason why) {
  t->repeats = false;
  t->out->refusal = (exit_cause){why, .line = t->root->code->loops[t->site->loop].line};
}

static void judge_pass(translator *t) {
  t->out->refusal = find_refusal(t);
  if (t->repeats && waits_for_collector(t)) translate_refuse(t, REASON_GARBAGE);
  t->out->firm_assumptions = t->assumptions.count;
  if (t->has_statements) statements_weigh(t);
}

static void run_passes(translator *t) {
  if (setjmp(t->too_large)) return;
  do {
    begin_pass(t);
    exit_mark(t, t->root->pc, t->site->loop);
    translate_loop_at(t, t->site->loop);
    if (!t->is_stale) judge_pass(t);
  } while (t->is_stale);
  const loop_value *renumbered = emit_program(t);
  t->out->is_refused = !t->repeats;
  t->out->round = 1 + t->load.fuel;
  t->out->saving = t->saving / (t->loop_count + t->load.fuel);
  if (!t->repeats) return;
  recipes_write(t, renumbered);
  scratch_describe(t, renumbered);
}

static void keep_fetches(translator *t) {
  translation *out = t->out;
  out->fetches = chunk_allocate(&t->kept, out->fetch_count, sizeof(fetch));
  out->has_statements = t->has_statements;
  out->has_assignments = t->arrays_assigned != 0;
  out->runs_on_gpu = t->runs_on_gpu;
  for (int n = 0; n < out->fetch_count; n++)
    if (t->fetches[n].seen.kind == SEEN_ARRAY) fetch_need(t, n);
  for (int n = 0; n < out->fetch_count; n++) {
    out->fetches[n] = t->fetches[n];
    out->fetches[n].is_needed = t->fetch_passes[n] == t->pass;
  }
  out->program.files = t->files.items;
  out->program.file_count = t->files.count;
}

static void open_root(translator *t) {
  int running = fetch_find(t, FROM_RUNNING_FUNCTION, 0, 0);
  const watch_code *code = frame_code(t, running);
  const watch_loop *loop = &code->loops[t->site->loop];
  t->fetches[running].code = NULL; /* the site is in no other code */
  t->frame = t->root = frame_new(t, code, loop->head, loop->end);
  t->root->function = fetch_value(t, running);
  frame_locate(t, t->root, running);
  t->out->code = code;
  t->out->progress = -1;
  t->out->is_refused = true;
  list_captured(t);
}

const translation *translate_loop(loop_site *site, const doubt *doubts, int doubt_count) {
  lua_State *L = site->L;
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  lua_newtable(L);
  site->table = lua_gettop(L);
  chunk_arena kept = chunk_arena_push(L), scratch = chunk_arena_push(L);
  lua_pushvalue(L, kept.blocks);
  lua_rawseti(L, site->table, TRANSLATION_MEMORY);
  translator *t = chunk_allocate(&scratch, 1, sizeof *t);
  t->site = site;
  t->L = L;
  t->kept = kept;
  t->scratch = scratch;
  t->doubts = doubts;
  t->doubt_count = doubt_count;
  t->out = chunk_allocate(&t->kept, 1, sizeof *t->out);
  lua_newtable(L);
  t->samples = lua_gettop(L);
  site->first_fetch = t->samples + 1;
  open_root(t);
  run_passes(t);
  keep_fetches(t);
  const translation *out = t->out;
  if (out->scratch_count) {
    lua_createtable(L, out->scratch_count, 0);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_rawseti(L, site->table, TRANSLATION_SCRATCH);
  }
  lua_settop(L, site->table);
  return out;
}

const char *translate_push_cause(lua_State *L, const translation *loop, const exit_cause *cause) {
  static const char *const messages[] = {
#define REASON(id, message) message,
#include "loader/translate/reasons.def"
  };
  lua_pushfstring(L, cause->file ? "line %d of %s " : "line %d ", cause->line,
                  loop->program.files[cause->file]);
  lua_pushfstring(L, messages[cause->reason], cause->name ? cause->name : "a function");
  lua_concat(L, 2);
  return lua_tostring(L, -1);
}
