/* The verifier accepts what the passes make, and names each fault that is planted in it. */
#include "hosting.h"
#include "plan/prune.h"
#include "plan/verify.h"
#include "run/context.h"

/* The tape holds
 *
 *   n0  a = x + 1       step 0:  v0 = load; v1 = scalar; v2 = add v0, v1; store v2; reduce v2
 *   n1  s = sum(a)
 *   n2  b = a * s       step 1
 *   n3  x = b
 */
typedef struct planned {
  neap_context *context;
  neap_array *x;
  tape *tape;
  tape_range all;
  plan *plan;
  instruction *code; /* of step 0 */
} planned;

static int open_context(void **state) {
  setenv("NEAP_DEBUG", "verify", true);
  unsetenv("NEAP_DISABLE");
  return neap_open(&(neap_options){.device = "cpu"}, (neap_context **)state);
}

static planned plan_four_nodes(neap_context *context) {
  neap_array *x = count_to(context, 8, NEAP_CPU), *s = NULL;
  assert_ok(neap_sync(context));
  neap_array *a = apply(context, "add", ARRAY(x), INTEGER(1));
  assert_ok(neap_reduce(NEAP_SUM, a, NULL, NEAP_DTYPE_DEFAULT, &s));
  neap_array *b = apply(context, "multiply", ARRAY(a), ARRAY(s));
  assert_ok(neap_assign(x, 0, NULL, ARRAY(b)));
  neap_release(a);
  neap_release(s);
  neap_release(b);
  planned made = {context, x, &context->tape, .all = tape_range_of(&context->tape, 0, 4)};
  assert_int_equal(made.tape->node_count, 4);
  prune_tape(made.tape, ++context->stamps, false);
  assert_true(roll_tape(&context->roller, made.tape, true));
  made.plan = (plan *)plan_for(&context->plans, &made.all, true);
  assert_int_equal(made.plan->steps.count, 2);
  made.code = made.plan->steps.items[0].program->code;
  return made;
}

static defect verify_all(const planned *p) {
  defect found = verify_tape(p->tape);
  if (!found.rule) found = verify_segments(&p->context->roller, p->tape);
  if (!found.rule) found = verify_pruning(p->tape);
  return found.rule ? found : verify_plan(p->plan, p->tape, &p->all);
}

static void assert_found(const planned *p, const char *unit, uint32_t number, const char *words) {
  defect found = verify_all(p);
  assert_contains(found.rule ? found.rule : "", words);
  assert_string_equal(found.unit, unit);
  assert_int_equal(found.number, number);
}

/* Sets `field` to `value` for one verification. */
#define PLANT(p, field, value, unit, number, words)                                                \
  do {                                                                                             \
    assert_null(verify_all(&(p)).rule);                                                            \
    uint64_t right = (field);                                                                      \
    (field) = (value);                                                                             \
    assert_found(&(p), unit, number, words);                                                       \
    (field) = right;                                                                               \
  } while (0)

static void faults_of_recording(void **state) {
  planned p = plan_four_nodes(*state);
  tape_operand *operands = p.tape->operands;
  PLANT(p, p.tape->nodes[2].first, 6, "node", 2, "do not follow");
  PLANT(p, p.tape->nodes[0].signature.op, OP_SQRT, "node", 0, "wrong operands");
  PLANT(p, operands[1].role, OPERAND_WRITE, "node", 0, "and nothing else");
  PLANT(p, operands[2].role, OPERAND_READ, "node", 0, "role and its buffer");
  PLANT(p, operands[1].region.offset, 1, "node", 0, "leaves its buffer");
  PLANT(p, operands[4].back, 3, "node", 1, "links back");
  PLANT(p, p.tape->nodes[3].signature.device, NEAP_CUDA, "node", 3, "another device");
}

static void faults_of_rolling_and_pruning(void **state) {
  planned p = plan_four_nodes(*state);
  PLANT(p, p.context->roller.segments.items[0].first, 1, "segment", 0, "does not start");
  PLANT(p, p.context->roller.segments.items[0].iterations, 2, "segment", 0, "runs off");
  PLANT(p, p.tape->nodes[3].live, false, "node", 3, "can be read");
  PLANT(p, p.tape->operands[0].wanted, false, "node", 1, "dead store");
}

static void faults_of_fusion(void **state) {
  planned p = plan_four_nodes(*state);
  plan_step *steps = p.plan->steps.items;
  PLANT(p, p.plan->nodes.items[2], 1, "step", 1, "is taken");
  PLANT(p, steps[1].node_count, 1, "node", 3, "in no step");
  PLANT(p, steps[0].reduced, 0, "step", 0, "different axes");

  plan_step first = steps[0];
  steps[0] = steps[1];
  steps[1] = first;
  assert_found(&p, "node", 2, "runs before");

  steps[0] = first;
  steps[0].node_count = 4;
  p.plan->steps.count = 1;
  assert_found(&p, "node", 2, "other positions");
}

static void faults_of_lowering(void **state) {
  planned p = plan_four_nodes(*state);
  PLANT(p, p.code[2].in[1], 2, "instruction", 2, "before its definition");
  PLANT(p, p.code[4].in[0], 3, "instruction", 4, "has no value");
  PLANT(p, p.code[3].in[1], 0, "instruction", 3, "number of inputs");
  PLANT(p, p.code[1].dtype, NEAP_INT32, "instruction", 2, "types");
  PLANT(p, p.code[2].op, OP_DIVIDE, "instruction", 2, "types");
  PLANT(p, p.code[3].slot, 0, "instruction", 3, "next slot");
  PLANT(p, p.code[0].op, MEMORY_HOST, "instruction", 0, "reaches the host");
  PLANT(p, p.plan->steps.items[0].program->scalar_count, 2, "instruction", 5, "miscounts");
  PLANT(p, p.plan->slots.items[0].operand, 0, "step", 0, "another role");
  PLANT(p, p.plan->slots.items[0].operand, 6, "step", 0, "outside the step");
  /* The store of `a` goes to `s`, and the load of `s` comes from `a`. */
  PLANT(p, p.plan->slots.items[1].operand, 3, "node", 0, "neither loads nor stores");
  PLANT(p, p.plan->slots.items[5].operand, 6, "node", 2, "neither loads nor stores");
}

static void a_plan_with_a_defect_is_an_error_and_does_not_run(void **state) {
  planned p = plan_four_nodes(*state);
  p.code[2].in[1] = 2;
  assert_int_equal(neap_sync(p.context), NEAP_ERROR_DEVICE);
  assert_contains(neap_message(p.context), "after fusing and lowering, instruction 2 is wrong");
  assert_holds(p.x, 1, 2, 3, 4, 5, 6, 7, 8);
}

static void a_tape_with_a_defect_does_not_run(void **state) {
  planned p = plan_four_nodes(*state);
  p.tape->operands[1].region.offset = INT64_C(1) << 40;
  assert_int_equal(neap_sync(p.context), NEAP_ERROR_DEVICE);
  assert_contains(neap_message(p.context), "after recording, node 0 is wrong");
  assert_holds(p.x, 1, 2, 3, 4, 5, 6, 7, 8);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_CONTEXT(faults_of_recording),
      WITH_CONTEXT(faults_of_rolling_and_pruning),
      WITH_CONTEXT(faults_of_fusion),
      WITH_CONTEXT(faults_of_lowering),
      WITH_CONTEXT(a_plan_with_a_defect_is_an_error_and_does_not_run),
      WITH_CONTEXT(a_tape_with_a_defect_does_not_run)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
