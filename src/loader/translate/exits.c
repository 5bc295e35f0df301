/* Where a program hands back to Lua.
 *
 * An exit does not resume at the instruction that it could not run, but at the latest checkpoint
 * before it. That is right because nothing in between has had an effect outside the slots, whose
 * values the checkpoint holds. So most exits from an inlined call go to before the call. */
#include "loader/translate/translator.h"

static exit_cause cause_here(const translator *t, reason why) {
  const frame *at = t->frame;
  bool may_weaken = why >= REASON_NEGATIVE_INDEX && why <= REASON_LIST_ITEM && why != REASON_GROWS;
  return (exit_cause){.reason = why,
                      .file = at->file,
                      .line = at->f->lines ? at->f->lines[at->pc] : 0,
                      .doubt = {may_weaken ? at->code : NULL, at->pc}};
}

void exit_give_up(translator *t, reason why) {
  t->out->refusal = cause_here(t, why);
  longjmp(t->too_large, 1);
}

/* ---- Checkpoints ---- */

void exit_mark(translator *t, int pc, int loop) {
  if (!t->is_reachable) return;
  if (t->dry_start) {
    t->state.checkpoint = t->dry_start;
    return;
  }
  formulas_force(t, exit_start_of_replay(t->frame->f, pc) == pc ? pc : -1);
  checkpoint *mark = chunk_allocate(&t->scratch, 1, sizeof *mark);
  state before = state_copy(t, &t->state);
  slots_prune(t, exit_start_of_replay(t->frame->f, pc) == pc ? pc : -1);
  *mark = (checkpoint){state_copy(t, &t->state), t->frame, pc, loop, .snapshot = -1};
  for (const frame *in = t->frame; in; in = in->caller) mark->functions[in->depth] = in->function;
  state_restore(t, &before);
  t->state.checkpoint = mark;
}

static bool is_open(vm_instruction i) {
  vm_opcode op = vm_op(i);
  return (vm_is_call(op) || op == VM_RETURN || op == VM_SETLIST) && vm_b(i) == 0;
}

int exit_start_of_replay(const chunk_function *f, int pc) {
  while (is_open(f->code[pc])) pc--;
  return pc;
}

static bool is_running(const frame *call, const frame *innermost) {
  return call == innermost || (innermost->caller && is_running(call, innermost->caller));
}

/* One in a call that has returned would still be right, but slow to resume from. */
void exit_mark_if_needed(translator *t) {
  const frame *at = t->frame;
  if (!t->is_reachable || (t->state.checkpoint && is_running(t->state.checkpoint->frame, at)))
    return;
  if (at->caller || at->code->answers[exit_start_of_replay(at->f, at->pc)])
    exit_mark(t, at->pc, -1);
}

void exit_expect_effect(translator *t) {
  formulas_force(t, t->frame->pc + 1);
}

void exit_note_effect(translator *t) {
  t->state.checkpoint = t->dry_start;
}

/* ---- Exits ---- */

static loop_exit_kind kind_of(reason why) {
  if (why == REASON_FINISHED) return LOOP_EXIT_FINISHED;
  if (why == REASON_POLLED) return LOOP_EXIT_POLLED;
  return why <= REASON_LIST_ITEM ? LOOP_EXIT_CHECKED : LOOP_EXIT_UNSUPPORTED;
}

/* Lua would let such a view be stored, not knowing of it. After a mere check that is no risk, since
 * the rest of the iteration is translated too, and stores none. */
static void refuse_overwritten_views(translator *t) {
  const state *handed = &t->state.checkpoint->state;
  for (int n = 0; n < handed->count; n++)
    if (handed->values[n] && handed->values[n]->is_overwritten) exit_give_up(t, REASON_KEPT_VIEW);
}

int exit_new(translator *t, reason why) {
  if (!t->is_reachable) return 0;
  if (!t->state.checkpoint || t->sweep.size) exit_give_up(t, REASON_TANGLED);
  if (kind_of(why) != LOOP_EXIT_CHECKED) refuse_overwritten_views(t);
  return ARENA_PUSH(&t->scratch, t->exits,
                    (pending_exit){kind_of(why), t->state.checkpoint, cause_here(t, why)});
}

const value *exit_naming(translator *t, reason why, chunk_bytes name) {
  if (!t->is_reachable) return scalar_nil(t);
  /* Lua would go on outside the branch, where it may do more. */
  if (t->open_branches) exit_give_up(t, why > REASON_LIST_ITEM && !name.size ? why : REASON_WHEN);
  int number = exit_new(t, why);
  refuse_overwritten_views(t);
  t->exits.items[number].cause.name = text_keep(t, name);
  EMIT(t, EXIT, VOID, number, 0);
  /* No iteration that finishes has come this way. */
  if (kind_of(why) == LOOP_EXIT_UNSUPPORTED) t->saving = t->saving_before_block;
  t->is_reachable = false;
  return scalar_nil(t);
}

const value *exit_now(translator *t, reason why) {
  return exit_naming(t, why, (chunk_bytes){0});
}

void exit_if(translator *t, loop_value condition, reason why) {
  int64_t holds;
  if (why == REASON_CHECKED && emit_sample(t, condition, &holds) && !holds)
    condition = emit_settle(t, condition);
  bool is_constant = emit_is_constant(t, condition, &holds);
  if ((is_constant && !holds) || (t->sweep.size && t->dry_start)) return;
  if (t->sweep.size) {
    t->sweep.may_fail = true;
    EMIT(t, SET, VOID, t->sweep.fault,
         BINARY(t, OR, EMIT(t, GET, BOOL, t->sweep.fault, 0), condition));
  } else if (is_constant) {
    exit_now(t, why);
  } else {
    EMIT(t, EXIT_IF, VOID, exit_new(t, why), condition);
  }
}

void exit_unless(translator *t, loop_value condition, reason why) {
  exit_if(t, UNARY(t, NOT, condition), why);
}

int exit_count_doubts(const translator *t) {
  int count = 0;
  for (int n = 0; n < t->doubt_count; n++)
    count += t->doubts[n].code == t->frame->code && t->doubts[n].pc == t->frame->pc;
  return count;
}
