/* Writes CUDA source for steps. The loops around them are in kernels/step/step.cuh. */
#include "base/thresholds.h"
#include "cuda/step.h"
#include <stdio.h>

typedef struct generator {
  text *out;
  const program *program;
  const step_variant *variant;
  bool uniform[PROGRAM_MAX_LENGTH]; /* the value is the same in every lane */
} generator;

static const char *c_type(neap_dtype dtype) {
  return dtype_table[dtype].c_type;
}

static neap_dtype type_of(const generator *g, int value) {
  return g->program->code[value].dtype;
}

static const char *lanes_of(const generator *g, int value) {
  return g->uniform[value] ? "1" : "N";
}

static int base_word(const generator *g, int access) {
  return PARAM_HEAD + g->variant->rank + access;
}

static int stride_word(const generator *g, int access, int axis) {
  return base_word(g, g->program->access_count) + access * g->variant->rank + axis;
}

static int scalar_word(const generator *g, int scalar) {
  return stride_word(g, g->program->access_count, 0) + scalar;
}

static access_kind kind_of(const generator *g, const instruction *at) {
  return g->variant->accesses[at->slot];
}

/* Declares the index on each axis that is kept, or on each that is reduced. */
static void write_indices(const generator *g, const char *position, bool reduced) {
  int outermost = 0;
  while (outermost < g->variant->rank && (g->variant->reduced >> outermost & 1) != reduced)
    outermost++;
  for (int axis = g->variant->rank - 1; axis > outermost; axis--)
    if ((g->variant->reduced >> axis & 1) == reduced)
      text_add(g->out, "    const Offset i%d = split_off(%s, params[%d]);\n", axis, position,
               PARAM_HEAD + axis);
  if (outermost < g->variant->rank)
    text_add(g->out, "    const Offset i%d = %s;\n", outermost, position);
}

static void write_offset(const generator *g, const instruction *at) {
  text_add(g->out, "(0");
  for (int axis = 0; axis < g->variant->rank; axis++) {
    bool last = axis == g->variant->rank - 1;
    if (at->code == CODE_REDUCE && g->variant->reduced >> axis & 1) continue;
    if (last && kind_of(g, at) == ACCESS_ALIGNED)
      text_add(g->out, " + i%d", axis);
    else if (!last || kind_of(g, at) == ACCESS_STRIDED)
      text_add(g->out, " + i%d * (Offset)params[%d]", axis, stride_word(g, at->slot, axis));
  }
  text_add(g->out, ")");
}

/* Small inputs from the host follow the parameters, and their base is their distance from them. */
static void write_pointer(const generator *g, const instruction *at) {
  if (at->code == CODE_LOAD && instruction_reaches_host(at))
    text_add(g->out, "(const %s *)((const char *)params + params[%d]) + ", c_type(at->dtype),
             base_word(g, at->slot));
  else
    text_add(g->out, "global<%s>(params[%d]) + ", c_type(at->dtype), base_word(g, at->slot));
  write_offset(g, at);
}

static void write_lane_stride(const generator *g, const instruction *at) {
  text_add(g->out, "(Offset)params[%d]", stride_word(g, at->slot, g->variant->rank - 1));
}

/* `moved_by` is a uniform offset, or NO_VALUE. */
static void write_load(const generator *g, int value, int moved_by) {
  const instruction *at = &g->program->code[value];
  bool aligned = kind_of(g, at) == ACCESS_ALIGNED;
  text_add(g->out, "load_%s<%s>(", aligned ? "aligned" : "strided", lanes_of(g, value));
  write_pointer(g, at);
  if (moved_by != NO_VALUE) text_add(g->out, " + v%d[0]", moved_by);
  if (!aligned) {
    text_add(g->out, ", ");
    write_lane_stride(g, at);
  }
  text_add(g->out, ");\n");
}

static void write_indexed_element(const generator *g, const instruction *at, int offset) {
  text_add(g->out, "(");
  write_pointer(g, at);
  text_add(g->out, ")[v%d[k] + k * ", offset);
  write_lane_stride(g, at);
  text_add(g->out, "]");
}

static void write_gather(const generator *g, int value) {
  const instruction *at = &g->program->code[value];
  if (g->uniform[at->in[0]]) {
    text_add(g->out, " = {};\n    if (v%d[0] != NO_OFFSET) v%d = ", at->in[0], value);
    write_load(g, value, at->in[0]);
    return;
  }
  text_add(g->out, ";\n    EACH(N) v%d[k] = v%d[k] == NO_OFFSET ? 0 : ", value, at->in[0]);
  write_indexed_element(g, at, at->in[0]);
  text_add(g->out, ";\n");
}

static void write_cast(text *out, neap_dtype from, neap_dtype to, const char *a) {
  const dtype_info *info = &dtype_table[to];
  if (dtype_is_narrow(from))
    text_add(out, "%s_to_float(%s)", neap_dtype_name(from), a);
  else if (dtype_is_narrow(to))
    text_add(out, "%s_from_float(%s(%s))", info->name, from == NEAP_FLOAT64 ? "narrow_to_odd" : "",
             a);
  else if (to == NEAP_BOOL)
    text_add(out, "%s != 0", a);
  else if (dtype_is_float(from) && !dtype_is_float(to))
    text_add(out, "SATURATE(%s, %s, %lldLL - 1, %lluULL, %s)", info->c_type, c_type(from),
             (long long)info->lowest + 1, (unsigned long long)info->highest, a);
  else
    text_add(out, "(%s)%s", info->c_type, a);
}

/* Names the inputs a, b and c, as the tables' expressions expect. */
static void write_operands(const generator *g, const instruction *at) {
  for (int k = 0; k < OP_MAX_ARITY && at->in[k] != NO_VALUE; k++)
    text_add(g->out, " const %s %c = v%d[k];", c_type(type_of(g, at->in[k])), 'a' + k, at->in[k]);
}

static void write_map(const generator *g, int value) {
  const instruction *at = &g->program->code[value];
  const neap_op *op = &op_table[at->op];
  neap_dtype type = type_of(g, at->in[op->arity - 1]);
  if (dtype_is_float(type)) {
    text_add(g->out, " v%d[k] = %s;", value, op->real_code);
    return;
  }
  text_add(g->out, " typedef %s T; typedef uint%d_t U; enum { BITS = %d, SIGNED = %d };",
           c_type(type), dtype_size(type) == 8 ? 64 : 32,
           type == NEAP_BOOL ? 1 : 8 * dtype_size(type), dtype_table[type].kind == KIND_SIGNED);
  text_add(g->out, " v%d[k] = (%s)(%s)%s;", value, c_type(at->dtype), op->integer_code,
           type == NEAP_BOOL ? " != 0" : "");
}

static void write_computed(const generator *g, int value) {
  const instruction *at = &g->program->code[value];
  text_add(g->out, ";\n    EACH(%s) {", lanes_of(g, value));
  write_operands(g, at);
  if (at->code == CODE_MAP) {
    write_map(g, value);
  } else if (at->code == CODE_CAST) {
    text_add(g->out, " v%d[k] = ", value);
    write_cast(g->out, type_of(g, at->in[0]), at->dtype, "a");
    text_add(g->out, ";");
  } else if (at->code == CODE_DRAW) {
    text_add(g->out, " v%d[k] = draw_%s(params[%d], params[%d], a%s%s);", value,
             sampler_table[at->op].name, scalar_word(g, at->slot), scalar_word(g, at->slot + 1),
             at->in[1] == NO_VALUE ? "" : ", b", at->in[2] == NO_VALUE ? "" : ", c");
  } else {
    text_add(g->out, " v%d[k] = (int64_t)params[%d] + ", value, base_word(g, at->slot));
    write_offset(g, at);
    text_add(g->out, " + k * ");
    write_lane_stride(g, at);
    text_add(g->out, ";");
  }
  text_add(g->out, " }\n");
}

static void write_value(const generator *g, int value) {
  const instruction *at = &g->program->code[value];
  text_add(g->out, "    Pack<%s, %s> v%d", c_type(at->dtype), lanes_of(g, value), value);
  if (at->code == CODE_SCALAR) {
    text_add(g->out, " = scalar<%s>(params[%d]);\n", c_type(at->dtype), scalar_word(g, at->slot));
  } else if (at->code == CODE_LOAD) {
    text_add(g->out, " = inputs.v%d;\n", value);
  } else if (at->code == CODE_GATHER) {
    write_gather(g, value);
  } else {
    write_computed(g, value);
  }
}

static void write_check(const generator *g, int value) {
  const instruction *at = &g->program->code[value];
  text_add(g->out, "    EACH(%s) {", lanes_of(g, value));
  write_operands(g, at);
  text_add(g->out,
           " if (%s) report_fault(launch.work, launch.mail, %d, params[%d], bits_of(a), "
           "bits_of(b)); }\n",
           fault_table[at->op].condition, at->op, scalar_word(g, at->slot));
}

static void write_store(const generator *g, const instruction *at) {
  bool aligned = kind_of(g, at) == ACCESS_ALIGNED;
  text_add(g->out, "    if (params[%d]) ", base_word(g, at->slot));
  text_add(g->out, aligned ? "store_aligned<N, STREAMED>(" : "store_strided<N>(");
  write_pointer(g, at);
  text_add(g->out, ", ");
  if (!aligned) write_lane_stride(g, at);
  text_add(g->out, "%sv%d);\n", aligned ? "" : ", ", at->in[0]);
}

static void write_scatter(const generator *g, const instruction *at) {
  text_add(g->out, "    EACH(N) if (v%d[k] != NO_OFFSET) ", at->in[1]);
  write_indexed_element(g, at, at->in[1]);
  text_add(g->out, " = v%d[k];\n", at->in[0]);
}

/* Integers are summed unsigned, so that they wrap. */
static neap_dtype total_type(const generator *g, const instruction *at) {
  neap_dtype input = type_of(g, at->in[0]);
  if (!reducer_has_wide_total(at->op)) return input;
  return dtype_is_float(input) ? NEAP_FLOAT64 : NEAP_UINT64;
}

/* How a reduction is written: its type in kernels/step/totals.cuh, the method that takes in an
 * element, and the member that gives the result. */
typedef struct total_text {
  const char *type, *add, *result;
} total_text;

static const total_text folds[REDUCER_COUNT] = {
#define COMBINER(id, ...) [REDUCER_##id] = {"Fold<Combiner_" #id ", ", "merge", "value"},
#include "kernels/reductions.def"
};

/* A fold that is listed here has a specialisation. */
static const total_text handwritten_totals[REDUCER_COUNT] = {
    [REDUCER_MEAN] = {"Mean<", "add", "over((double)params[PARAM_REDUCED])"},
    [REDUCER_NORM] = {"Norm<", "add", "root()"},
    [REDUCER_SQUARES] = {"Norm<", "add", "packed((double)params[PARAM_REDUCED])"},
    [REDUCER_MIN] = {"Extreme<true, ", "merge", "value"},
    [REDUCER_MAX] = {"Extreme<false, ", "merge", "value"},
    [REDUCER_ARGMIN] = {"Search<true, ", "merge", "position"},
    [REDUCER_ARGMAX] = {"Search<false, ", "merge", "position"}};

static total_text total_text_of(const generator *g, const instruction *at) {
  /* No sum of float32 overflows a float64. */
  if (at->op == REDUCER_MEAN && type_of(g, at->in[0]) == NEAP_FLOAT32)
    return (total_text){folds[REDUCER_SUM].type, "merge", "value / (double)params[PARAM_REDUCED]"};
  return handwritten_totals[at->op].type ? handwritten_totals[at->op] : folds[at->op];
}

static void write_accumulate(const generator *g, int value) {
  const instruction *at = &g->program->code[value];
  text_add(g->out, "    EACH(N) totals[REDUCES_LANES ? 0 : k].t%d.%s({(%s)v%d[k]", value,
           total_text_of(g, at).add, c_type(total_type(g, at)), at->in[0]);
  if (at->in[1] != NO_VALUE) text_add(g->out, ", v%d[k]", at->in[1]);
  text_add(g->out, "});\n");
}

static void find_uniform(generator *g) {
  for (int i = 0; i < g->program->length; i++) {
    const instruction *at = &g->program->code[i];
    g->uniform[i] = at->slot_kind != SLOT_ACCESS || kind_of(g, at) == ACCESS_UNIFORM;
    for (int k = 0; k < OP_MAX_ARITY; k++)
      if (at->in[k] != NO_VALUE) g->uniform[i] &= g->uniform[at->in[k]];
  }
}

/* Loads stand apart, so that all are in flight together. None follows a store to its own region. */
static void write_inputs(const generator *g) {
  const program *program = g->program;
  text_add(g->out, "  template <int N> struct Inputs {");
  for (int i = 0; i < program->length; i++)
    if (program->code[i].code == CODE_LOAD)
      text_add(g->out, " Pack<%s, %s> v%d;", c_type(type_of(g, i)), lanes_of(g, i), i);
  text_add(g->out, " };\n  template <int N> static DEVICE void load(const uint64_t *params, "
                   "Index kept, Index reduced, Inputs<N> &inputs) {\n");
  write_indices(g, "kept", false);
  write_indices(g, "reduced", true);
  for (int i = 0; i < program->length; i++) {
    if (program->code[i].code != CODE_LOAD) continue;
    text_add(g->out, "    inputs.v%d = ", i);
    write_load(g, i, NO_VALUE);
  }
  text_add(g->out, "  }\n");
}

static void write_run(const generator *g) {
  const program *program = g->program;
  text_add(g->out, "  template <int N> static DEVICE void run(const launch_head &launch, const "
                   "uint64_t *params, "
                   "Index kept, Index reduced, const Inputs<N> &inputs, Totals *totals) {\n");
  write_indices(g, "kept", false);
  write_indices(g, "reduced", true);
  for (int i = 0; i < program->length; i++) {
    switch ((opcode)program->code[i].code) {
    case CODE_CHECK: write_check(g, i); break;
    case CODE_STORE: write_store(g, &program->code[i]); break;
    case CODE_SCATTER: write_scatter(g, &program->code[i]); break;
    case CODE_REDUCE: write_accumulate(g, i); break;
    case CODE_LOAD:
    case CODE_GATHER:
    case CODE_POSITION:
    case CODE_SCALAR:
    case CODE_CAST:
    case CODE_MAP:
    case CODE_DRAW: write_value(g, i); break;
    }
  }
  text_add(g->out, "  }\n");
}

/* `format` takes the reduction's number once or twice. */
static void write_for_each_total(const generator *g, const char *head, const char *format) {
  text_add(g->out, "    DEVICE void %s {", head);
  for (int i = 0; i < g->program->length; i++)
    if (g->program->code[i].code == CODE_REDUCE) text_add(g->out, format, i, i);
  text_add(g->out, " }\n");
}

static void write_totals(const generator *g) {
  text_add(g->out, "  struct Totals {\n");
  for (int i = 0; i < g->program->length; i++) {
    const instruction *at = &g->program->code[i];
    if (at->code == CODE_REDUCE)
      text_add(g->out, "    %s%s> t%d;\n", total_text_of(g, at).type, c_type(total_type(g, at)), i);
  }
  if (g->variant->reduced) {
    write_for_each_total(g, "clear()", " t%d = t%d.none();");
    write_for_each_total(g, "merge(const Totals &other)", " t%d.merge(other.t%d);");
    write_for_each_total(g, "combine(const Group &group)", " group.combine(t%d);");
  }
  text_add(g->out, "  };\n");
}

static void write_result(const generator *g, int value) {
  const instruction *at = &g->program->code[value];
  bool search = reducer_finds_position(at->op);
  text_add(g->out, "    const auto total%d = totals.t%d.%s;\n", value, value,
           total_text_of(g, at).result);
  char total[24];
  snprintf(total, sizeof total, "total%d", value);
  text_add(g->out, "    const %s v%d = ", c_type(at->dtype), value);
  write_cast(g->out, search ? NEAP_INT64 : total_type(g, at), at->dtype, total);
  text_add(g->out, ";\n    if (params[%d]) *(", base_word(g, at->slot));
  write_pointer(g, at);
  text_add(g->out, ") = v%d;\n", value);
}

static void write_finish(const generator *g) {
  text_add(g->out, "  static DEVICE void finish(const launch_head &launch, const uint64_t *params, "
                   "Index kept, const Totals &totals) {\n");
  write_indices(g, "kept", false);
  int last = 0;
  for (int i = 0; i < g->program->length; i++)
    if (g->program->code[i].code == CODE_REDUCE) write_result(g, last = i);
  text_add(g->out, "    publish_result(launch, bits_of(v%d));\n  }\n", last);
}

/* A light reduction loads ahead, unless that would pass a store or a call. */
static int packs_ahead(const gpu_step *step) {
  const program *program = step->program;
  if (!step->variant.reduced) return step->variant.ahead;
  for (const instruction *at = program->code; at < program->code + program->length; at++)
    if (at->code == CODE_STORE || at->code == CODE_SCATTER || at->code == CODE_CHECK) return 1;
  return program->cost > REDUCTION_MOST_COST_AHEAD ? 1 : step->variant.lanes > 1 ? 2 : 4;
}

static void write_step(text *out, const gpu_step *step, int number, int ahead) {
  generator g = {.out = out, .program = step->program, .variant = &step->variant};
  const step_variant *variant = g.variant;
  find_uniform(&g);
  text_add(out, "struct Step%d {\n  typedef uint%d_t Index;\n  typedef int%d_t Offset;\n", number,
           variant->wide ? 64 : 32, variant->wide ? 64 : 32);
  text_add(out, "  static constexpr int LANES = %d, AHEAD = %d;\n", variant->lanes, ahead);
  text_add(
      out,
      "  static constexpr bool REDUCES = %d, REDUCES_LANES = %d, HAS_TAIL = %d, STREAMED = %d;\n",
      variant->reduced != 0, variant_reduces_lanes(variant),
      variant->lanes > 1 && variant->rank == 1, variant->streamed);
  write_totals(&g);
  write_inputs(&g);
  write_run(&g);
  if (variant->reduced) write_finish(&g);
  text_add(out, "};\n");
}

static void write_includes(text *out, const char *driver, const gpu_step *const *steps, int count) {
  bool draws = false;
  for (int i = 0; i < count; i++)
    for (int k = 0; k < steps[i]->program->length; k++)
      draws |= steps[i]->program->code[k].code == CODE_DRAW;
  text_add(out, "#include \"kernels/%s\"\n%s", driver,
           draws ? "#include \"kernels/random/random.h\"\n" : "");
}

void generate_single(text *source, const gpu_step *step, const char *name) {
  write_includes(source, "step/step.cuh", &step, 1);
  write_step(source, step, 0, packs_ahead(step));
  text_add(source,
           "extern \"C\" __global__ void __launch_bounds__(%d) %s("
           "const __grid_constant__ StepArguments<%d> given) {\n  run_step<Step0, %d>(given);\n}\n",
           GPU_BLOCK, name, step_param_words(step->program, step->variant.rank), GPU_BLOCK);
}

/* A sequence has one block to a multiprocessor, so a light map would wait for each load in turn. */
static int packs_ahead_in_sequence(const gpu_step *step, int kernel_code_size) {
  bool light = step->program->code_size <= LIGHT_STEP_CODE_SIZE &&
               step->variant.rank <= LIGHT_STEP_RANK && kernel_code_size <= LIGHT_KERNEL_CODE_SIZE;
  return light && !step->variant.reduced ? 2 : packs_ahead(step);
}

void generate_sequence(text *source, gpu_step *const *steps, int count, int inline_words,
                       const char *name) {
  write_includes(source, "step/sequence.cuh", (const gpu_step *const *)steps, count);
  int code_size = 0;
  for (int i = 0; i < count; i++) code_size += steps[i]->program->code_size;
  for (int i = 0; i < count; i++)
    write_step(source, steps[i], i, packs_ahead_in_sequence(steps[i], code_size));
  text_add(source, "struct Steps {\n  static DEVICE void run(int kind, const StepContext &context, "
                   "const uint64_t *params) {\n    switch (kind) {\n");
  for (int i = 0; i < count; i++)
    text_add(source, "    case %d: return run_step<Step%d>(context, params);\n", i, i);
  text_add(
      source,
      "    }\n  }\n};\nextern \"C\" __global__ void __launch_bounds__(SEQUENCE_MOST_THREADS) %s("
      "const __grid_constant__ SequenceArguments<%d> given) {\n  run_sequence<Steps>(given);\n}\n",
      name, inline_words);
}
