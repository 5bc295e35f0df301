/* Joins an arithmetic action to the next one, where nothing else needs its result. */
#include "cpu/job.h"

#define NO_PAIR (-1)

static int pair_op_of(const action *at) {
  if (at->kind != ACTION_MAP || at->uniform || at->paired ||
      !dtype_is_float(at->instruction->dtype))
    return NO_PAIR;
  op_id op = at->instruction->op;
  if (op == OP_ADD) return PAIR_ADD;
  if (op == OP_SUBTRACT) return PAIR_SUBTRACT;
  return op == OP_MULTIPLY ? PAIR_MULTIPLY : NO_PAIR;
}

/* The second may have been given the register of an input that was to die with the first. Writing
 * over that as it is read is safe, unless it is uniform and so read again and again. */
static bool spoils_input(const job *job, const action *first, const action *second) {
  for (int k = 0; k < 2; k++)
    if (!(first->moving >> k & 1) && !job->constants[first->in[k]] &&
        job->code->values[first->in[k]].home == second->home)
      return true;
  return false;
}

static bool try_joining(const job *job, const action *first, action *second) {
  int inner = pair_op_of(first), outer = pair_op_of(second), other = second->in[0] == first->value;
  if (inner == NO_PAIR || outer == NO_PAIR || first->direct || second->in[!other] != first->value ||
      second->in[other] == first->value ||
      job->code->values[first->value].last_use != second->value || spoils_input(job, first, second))
    return false;
  if (outer == PAIR_SUBTRACT && !other) outer = PAIR_SUBTRACT_FROM;
  second->map = job->cpu->loops.pair[second->size == 8][inner][outer];
  second->moving = first->moving | (second->moving >> other & 1) << 2;
  second->in[2] = second->in[other];
  second->in[0] = first->in[0];
  second->in[1] = first->in[1];
  second->paired = true;
  return true;
}

/* Only actions that write nothing may stand between the two. */
void job_pair_actions(job *job) {
  int kept = 0;
  for (int i = 0; i < job->action_count; i++) {
    int next = i + 1;
    while (next < job->action_count && job->actions[next].kind == ACTION_POINT) next++;
    if (next == job->action_count || !try_joining(job, &job->actions[i], &job->actions[next]))
      job->actions[kept++] = job->actions[i];
  }
  job->action_count = kept;
}
