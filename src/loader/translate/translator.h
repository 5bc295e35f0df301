/* The translator runs a loop's bytecode on abstract values, and writes down what it computes.
 *
 * Each register, upvalue and field that the loop touches is a *slot*, which holds a value: a kind
 * that is known now, and parts that the program computes. Calls are followed into the callee. What
 * cannot be translated becomes an exit, after which the path is unreachable, and every function
 * here does nothing; so callers need not check. */
#ifndef NEAP_LOADER_TRANSLATE_TRANSLATOR_H
#define NEAP_LOADER_TRANSLATE_TRANSLATOR_H

#include "loader/code.h"
#include "loader/translate/translation.h"

#include <setjmp.h>

enum {
  MOST_STEPS = 10000, /* instructions, with the calls inlined */
  MOST_VALUES = 30000,
  MOST_PASSES = 64,
  MOST_REPEATS = 3,  /* of one function, in a chain of calls */
  MOST_DEPTH = 16,   /* of calls */
  MOST_STACK = 1024, /* the registers of all those */
  MOST_RESULTS = 16,
  MOST_COPIES = 9, /* of an unrolled loop */
  MOST_ITEMS = 50  /* of a table that the loop makes, and indexes by a variable */
};

/* A vector in an arena. */
#define ARENA_VECTOR(T)                                                                            \
  struct {                                                                                         \
    T *items; /* NOLINT(bugprone-macro-parentheses) */                                             \
    int count, capacity;                                                                           \
  }
void *arena_vector_grow(chunk_arena *arena, const void *items, int *capacity, size_t size);
/* Gives the new item's number. */
#define ARENA_PUSH(arena, vector, ...)                                                             \
  ((vector).count == (vector).capacity                                                             \
       ? (void)((vector).items =                                                                   \
                    arena_vector_grow(arena, (vector).items, &(vector).capacity,                   \
                                      sizeof *(vector).items)) /* NOLINT(bugprone-sizeof-*) */     \
       : (void)0,                                                                                  \
   (vector).items[(vector).count] = (__VA_ARGS__), (vector).count++)

typedef struct frame frame;
typedef struct term term;

/* An instruction that makes a table or a closure, in one inlined call. */
typedef struct maker {
  frame *frame;
  int pc;
  int pass;           /* the latest in which it has made one */
  struct maker *next; /* for the next copy of an unrolled loop */
} maker;

/* Never changed once it is made. */
typedef struct value {
  value_kind kind;
  uint8_t types; /* of a scalar */
  uint8_t ndim, dtype;
  bool is_read_only, is_on_gpu;
  bool is_view, is_copy; /* it may be, as for a bind_handle */
  bool is_overwritten;   /* it may be a view that another was stored over */
  bool may_be_plain;     /* of a boxed one */
  int born;              /* of a view: the `assignment` of its state, or -1 if that is not known */
  loop_array_set arrays; /* those that it may be a view of */
  term *term;
  int fetch;
  int sample; /* of a list: a table like it, among the samples, or ~fetch */
  lua_CFunction iterator;
  const maker *maker;
  loop_value parts[MOST_PARTS]; /* 0 for a part that its type does not use */
} value;

/* Whether it is an array to Lua, or may be. */
static inline bool value_is_array(const value *v) {
  return v->kind == VALUE_ARRAY || v->kind == VALUE_FORMULA || v->kind == VALUE_BOXED;
}

typedef enum slot_kind { SLOT_REGISTER, SLOT_FETCHED, SLOT_COUNTER, SLOT_ITEM } slot_kind;

typedef struct slot {
  slot_kind kind;
  int fetch; /* that gives its first value; -1 for none, or none yet */
  int64_t key;
  bool has_name;
  const maker *table;   /* of an item */
  const value *initial; /* in this pass, once it was asked for */
} slot;

typedef struct checkpoint checkpoint;

/* What is known at a point of the program. */
typedef struct state {
  const value **values; /* for each slot; NULL where it has its first value */
  int count;
  int top;                /* the register after the last of an open list */
  int block;              /* see emit.c */
  uint64_t epoch;         /* changes whenever an array may have */
  int assignment;         /* changes whenever several elements may have been stored at once */
  checkpoint *checkpoint; /* the latest, unless there was an effect since */
} state;

/* A state that Lua can carry on from. An exit goes back to the latest, and Lua does the rest again.
 */
struct checkpoint {
  state state;
  frame *frame;
  int pc, loop;                       /* as in a frame_recipe */
  const value *functions[MOST_DEPTH]; /* of the frames */
  int snapshot;                       /* -1 until an exit needs it */
};

/* How a slot passes through a join. */
typedef struct merge {
  int slot;
  value form;       /* the widest of its values, without parts */
  uint32_t varying; /* a bit for each part that needs a variable */
  bool is_dropped;  /* its values cannot be merged, and nothing reads it */
  int variables[MOST_PARTS];
} merge;

/* A place where paths meet. Its merges last from pass to pass, and only grow. */
typedef struct join {
  ARENA_VECTOR(merge) merges;
  ARENA_VECTOR(state) edges;
  int pass;
  int label; /* of a loop's head: the block before it */
} join;

typedef struct instruction_notes {
  join *label, *after_call;
  join *otherwise, *after_when; /* of a call of np.when */
  bool needs_template;          /* a call, whose form the function's own row does not know */
  int starts_loop;              /* its number plus 1 */
  frame *callee;
  maker maker;
  uint8_t *liveness; /* for each register: 0 until it is asked about */
} instruction_notes;

typedef struct loop_notes {
  join head, next;
  const state *outer_head;
  bool indexes_table; /* by a key that only the program knows, which unrolling may cure */
} loop_notes;

/* The loop's own function, or one inlined call. */
struct frame {
  const watch_code *code;
  const chunk_function *f;
  frame *caller, *sibling; /* the second is another callee of the same instruction */
  const value *function;
  int depth, base, file;
  int call_pc;    /* in the caller */
  bool is_loaded; /* by neap; or else a reduction gives it a number */
  int pc, loop;
  int first; /* the instruction of the first note */
  instruction_notes *notes;
  loop_notes *loops;
  code_search search;
  bool captured[VM_MAX_REGISTERS + MOST_RESULTS];
};

typedef struct emitted {
  loop_instruction instruction;
  int block, next_alike;
  bool counts_picks;        /* of a mask */
  bool is_within_statement; /* of a jump or a label */
  bool is_invariant;        /* it follows from the inputs alone, */
  loop_value estimate;      /* of an extent that varies: an invariant guess */
  uint64_t sample;          /* and this is its value for those at hand */
} emitted;

typedef struct block {
  int dominator, depth;
  int leap; /* a farther dominator, so that a search takes logarithmic time */
} block;

typedef struct pending_exit {
  loop_exit_kind kind;
  checkpoint *checkpoint;
  exit_cause cause;
} pending_exit;

/* The tables, counters and upvalues that fetches have found, each with the first to do so. */
typedef struct identities {
  int count;
  const void *addresses[3 * TRANSLATE_MOST_FETCHES];
  int16_t fetches[3 * TRANSLATE_MOST_FETCHES];
} identities;

/* A place that makes arrays; see scratch.c. */
typedef struct scratch_site {
  neap_dtype dtype;
  bool is_on_gpu, is_fixed;
  int pass;
  loop_array_set arrays;
  loop_value capacity;
} scratch_site;

/* What the array statements of the whole loop take, with each counted once. */
typedef struct statement_load {
  loop_value work, largest;            /* in additions: invariant floats */
  loop_value unvectorised, in_library; /* parts of the work */
  loop_value strided;                  /* accesses that each take a cache line */
  /* In iterations: the most that a team would share, and all that it cannot. */
  loop_value widest, serial;
  int meetings;          /* sweeps that a team would need a barrier for */
  int depth;             /* additions that each of its threads would make, with one element each */
  int calls;             /* of the library */
  double fuel;           /* that they burn, for the inputs at hand */
  int operations, waits; /* that the tape would record, and that it would make for a GPU */
} statement_load;

/* The sweep that is being written. */
typedef struct open_sweep {
  loop_value size;   /* a guess at its iterations, with those around it; 0 outside all sweeps */
  loop_value first;  /* instruction whose work has yet to be counted */
  loop_value unpaid; /* the work for which no fuel has been burnt yet, or 0 */
  int number;
  int depth; /* of the loops that are open */
  int fault; /* the variable that is set in place of an exit */
  bool may_fail;
  bool is_in_order; /* it touches only element n of each array, in its iteration n */
} open_sweep;

enum { EMIT_BUCKETS = 512 };

typedef struct translator {
  loop_site *site;
  lua_State *L;
  chunk_arena scratch, kept;
  int samples, sample_count; /* the first is the stack index of a table */
  jmp_buf too_large;
  translation *out;
  const doubt *doubts;
  int doubt_count;

  /* These last through all passes. */
  bool stores_items; /* into a list */
  bool has_statements, runs_on_gpu;
  int fresh_pass, next_fresh_pass; /* what the joins learnt before such a one does not hold */
  ARENA_VECTOR(slot) slots;
  ARENA_VECTOR(const char *) files;
  int register_slots[MOST_STACK]; /* each plus 1 */
  fetch fetches[TRANSLATE_MOST_FETCHES];
  int fetch_passes[TRANSLATE_MOST_FETCHES]; /* the latest that needed each */
  struct {
    double best_time; /* without a team */
    bool cpu_pays, has_lost;
  } placing;
  ARENA_VECTOR(scratch_site) sites;
  loop_array_set arrays_assigned, spare_arrays;
  loop_array_set sharers[LOOP_MOST_ARRAYS]; /* of each array's memory */
  identities identities;
  loop_arguments arguments;
  int input_count, array_count, string_count;
  frame *root;

  /* These start anew with each. */
  int pass;
  bool is_stale; /* a join has grown, so this pass must be done again */
  bool repeats;  /* an iteration of the outermost loop can finish */
  bool is_reachable, makes_objects;
  ARENA_VECTOR(emitted) code;
  ARENA_VECTOR(block) blocks;
  ARENA_VECTOR(loop_value) assumptions;
  ARENA_VECTOR(pending_exit) exits;
  int buckets[EMIT_BUCKETS];
  int variable_count, label_count, loop_count, steps;
  uint64_t epochs;
  loop_array_set arrays_read, arrays_written, arrays_boxed, arrays_shown;
  ARENA_VECTOR(loop_value) extents;
  int box_count, assignment_count;
  statement_load load;
  open_sweep sweep;
  int open_branches;     /* of np.when */
  checkpoint *dry_start; /* unless NULL, this is a branch that is not taken; see when.c */
  const state *head;     /* of the innermost loop */
  double saving, saving_before_block;
  frame *frame;
  state state;
} translator;

/* ---- translate.c ---- */

/* For a change in how statements are translated, which makes other values of them. */
void translate_afresh(translator *t);
/* After the last pass, and for the loop as a whole. */
void translate_refuse(translator *t, reason why);
frame *frame_new(translator *t, const watch_code *code, int first, int end);
/* The code of a fetched Lua function, which is guarded from now on. */
const watch_code *frame_code(translator *t, int fetch);
/* Notes where the fetched function is from. */
void frame_locate(translator *t, frame *in, int fetch);

static inline instruction_notes *frame_notes(const frame *in, int pc) {
  return &in->notes[pc - in->first];
}

/* ---- emit.c: instructions, folded and shared ---- */

void emit_begin(translator *t);
loop_value emit(translator *t, loop_instruction instruction);
loop_value emit_pure(translator *t, loop_op op, loop_value a, loop_value b);
loop_value emit_constant(translator *t, loop_type type, uint64_t bits);
loop_value emit_integer(translator *t, int64_t n);
loop_value emit_float(translator *t, double x);
loop_value emit_input(translator *t, loop_type type, int number);
loop_value emit_select(translator *t, loop_value condition, loop_value yes, loop_value no);
bool emit_is_constant(const translator *t, loop_value v, int64_t *bits);
/* Whether it is the same throughout a run. If so, gives its value for the inputs at hand. */
bool emit_sample(const translator *t, loop_value v, int64_t *bits);
/* Has the guard test an invariant. */
void emit_assume(translator *t, loop_value holds);
/* Has it test that an invariant holds, or that it does not, as now; and gives which. */
bool emit_assume_as_now(translator *t, loop_value condition);
/* In a loop of array statements, makes an invariant condition a constant by that means. */
loop_value emit_settle(translator *t, loop_value condition);
/* Has it test that an invariant integer equals another, which it gives. */
loop_value emit_assume_equal(translator *t, loop_value v, loop_value other);
/* Whether every path to here has computed it. */
bool emit_is_available(const translator *t, loop_value v);
/* Starts a block that only `dominator` leads to. */
void emit_block(translator *t, int dominator);
int emit_common_dominator(const translator *t, int a, int b);
/* Gives the translation its program and its assumptions. The result has each value's new number. */
const loop_value *emit_program(translator *t);

#define EMIT(t, op, type, number, ...)                                                             \
  emit(t, (loop_instruction){LOOP_##op, LOOP_##type, 0, 0, number, {__VA_ARGS__}, 0})
#define UNARY(t, op, a) emit_pure(t, LOOP_##op, a, 0)
#define BINARY(t, op, a, b) emit_pure(t, LOOP_##op, a, b)

static inline const loop_instruction *emit_definition(const translator *t, loop_value v) {
  return &t->code.items[v].instruction;
}

/* ---- exits.c ---- */

_Noreturn void exit_give_up(translator *t, reason why);
/* Makes this point a checkpoint. `loop` is as in a frame_recipe. */
void exit_mark(translator *t, int pc, int loop);
/* The same, if there is none that will do and Lua can resume here. */
void exit_mark_if_needed(translator *t);
/* Comes before an effect of the current instruction. */
void exit_expect_effect(translator *t);
/* After this, the latest checkpoint would do something twice. */
void exit_note_effect(translator *t);
/* A new exit's number. */
int exit_new(translator *t, reason why);
/* These end the path, and give a value that will do for any. */
const value *exit_now(translator *t, reason why);
const value *exit_naming(translator *t, reason why, chunk_bytes name);
void exit_if(translator *t, loop_value condition, reason why);
void exit_unless(translator *t, loop_value condition, reason why);
/* How often the current instruction's assumption has failed. */
int exit_count_doubts(const translator *t);
/* The first instruction of the run of calls that leads to an open one; else `pc`. */
int exit_start_of_replay(const chunk_function *f, int pc);

/* ---- recipes.c ---- */

void recipes_write(translator *t, const loop_value *renumbered);

/* ---- slots.c ---- */

extern const value dead_value;
const value *value_new(translator *t, value contents);
/* The table or the closure of the current instruction. */
const value *value_made_here(translator *t, value_kind kind);
int value_part_count(const value *v);
state state_copy(translator *t, const state *from);
void state_restore(translator *t, const state *from);
const value *slot_in(translator *t, const state *in, int number);
const value *slot_get(translator *t, int number);
void slot_set(translator *t, int number, const value *v);
/* Finds the slot that is like `wanted`, or makes it. */
int slot_find(translator *t, slot wanted);
int slot_of_register(translator *t, const frame *in, int reg);
const value *register_get(translator *t, int reg);
void register_set(translator *t, int reg, const value *v);
/* Kills the registers from `first` on. */
void registers_forget(translator *t, int first);
/* Whether some path from `pc` may read the register, perhaps through a closure. */
bool register_is_read(translator *t, frame *in, int pc, int reg);
/* False for a register that has no name, at the current instruction. */
bool slot_is_variable(const translator *t, int number);
/* Kills the registers that are dead at `pc`, and the items of tables that nothing holds. */
void slots_prune(translator *t, int pc);

/* ---- fetches.c, and the part of guard.c that they share ---- */

/* Pushes the value, describes it, and fills in its arguments. */
sighting guard_look(const loop_site *site, const fetch *what, int number, identities *known,
                    loop_arguments *arguments);
int guard_find_alias(const loop_site *site, const translation *loop, const fetch *upvalue);

int fetch_find(translator *t, fetch_source source, int owner, int64_t key);
/* Keeps a fetch in the guard, with those that it relies on. Gives its number. */
int fetch_need(translator *t, int number);
const value *fetch_value(translator *t, int number);
int fetch_stack_index(const translator *t, int number);
/* The slot for what a fetch finds, which other fetches may find too. */
int fetch_slot(translator *t, int number);
int fetch_counter_slot(translator *t, int number);
/* What was seen of a VALUE_FETCHED, if it is of that kind; else NULL. */
const sighting *fetch_seen_as(const translator *t, const value *v, sighting_kind kind);
/* A copy that lasts as long as the translation; NULL for an empty one. */
const char *text_keep(translator *t, chunk_bytes text);
/* Pops a string, and gives its number. */
int string_intern(translator *t);
int string_of_text(translator *t, chunk_bytes text);
chunk_bytes string_text(translator *t, int number);
const value *string_value(translator *t, int number);
/* A fetched string as a VALUE_STRING; all else as it is. */
const value *string_inspect(translator *t, const value *v);
/* -1 unless it is a string that is known now. */
int string_known(translator *t, const value *v);

/* ---- joins.c ---- */

/* Makes it, if it is not there yet. */
join *join_at(translator *t, join **place);
bool join_has_edges(const translator *t, const join *at);
/* Goes to a join if the condition holds, or with 0 always. The code goes on at `pc` there. */
void join_jump(translator *t, join *to, int pc, loop_value condition);
/* The current path, if there is one, runs into the join. */
void join_arrive(translator *t, join *at, int pc);
/* Opens a loop, counted unless `last` is 0, and gives the iteration's number. */
loop_value join_open_loop(translator *t, join *head, int pc, loop_value last, int line);
/* Gives whether the end can be reached. */
bool join_close_loop(translator *t, join *head, int pc, bool is_counted, bool is_outermost);

/* ---- scalars.c ---- */

const value *scalar_nil(translator *t);
const value *scalar_boolean(translator *t, loop_value truth);
const value *scalar_integer(translator *t, loop_value n);
const value *scalar_float(translator *t, loop_value x);
/* A boolean, an integer or a float, by its type. */
const value *scalar_of(translator *t, loop_value v);
/* From parts, of which it keeps those that the types use. */
const value *scalar_new(translator *t, int types, loop_value tag, loop_value integer,
                        loop_value real);
const value *scalar_widen(translator *t, const value *v, int types);
const value *scalar_select(translator *t, loop_value condition, const value *yes, const value *no);
loop_value scalar_has_tag(translator *t, const value *v, int tag);
loop_value scalar_are_integers(translator *t, const value *a, const value *b);
loop_value scalar_truth(translator *t, const value *v);
/* These exit where Lua would raise an error, or convert a string. */
const value *scalar_number(translator *t, const value *v);
loop_value scalar_as_float(translator *t, const value *v);
loop_value scalar_as_integer(translator *t, const value *v);
/* The first two take an opcode from VM_ADD to VM_SHR, or VM_UNM or VM_BNOT; and VM_LT or VM_LE. */
const value *scalar_arithmetic(translator *t, vm_opcode op, const value *a, const value *b);
loop_value scalar_order(translator *t, vm_opcode op, const value *a, const value *b);
loop_value scalar_equal(translator *t, const value *a, const value *b);

/* ---- calls.c, builtins.c and draws.c ---- */

/* Of a C function. */
typedef struct call {
  int count, result_count;
  const value *const *arguments;
  chunk_bytes name;
  int function; /* its fetch */
  const value *results[MOST_RESULTS];
} call;

int upvalue_slot(translator *t, const frame *in, int index);
/* Exits if a closure that is still wanted has a variable from `reg` on, which goes out of scope. */
void closures_close(translator *t, int reg);
void translate_call(translator *t, vm_instruction i);
/* Gives whether the path goes straight on in the caller. */
bool translate_return(translator *t, vm_instruction i);
bool builtin_is(const translator *t, const value *function, const char *name);
void builtin_call(translator *t, const value *function, call *call);
/* Like a builtin, it gives NULL once it has set the results itself. */
const value *draw_call(translator *t, call *call);
/* Follows a call of a Lua function, whose results are then in their registers. */
void call_inline(translator *t, const value *function, const call *call);
/* NULL unless it is a Lua function. */
const watch_code *call_code_of(translator *t, const value *function);
/* The value of an upvalue of a Lua function. */
const value *call_upvalue_of(translator *t, const value *function, int index);

/* ---- when.c ---- */

const value *when_call(translator *t, const call *call);

/* ---- tables.c and lists.c ---- */

const value *index_get(translator *t, const value *owner, const value *key);
void index_set(translator *t, const value *owner, const value *key, const value *v);
const value *index_length(translator *t, const value *owner);
bool table_is(const translator *t, const value *v);
/* Gives how many items a VALUE_TABLE has from 1 on, or -1 if it has others or over MOST_ITEMS. */
int table_items(translator *t, const value *table, const value **items);
bool table_has_only_names(translator *t, const value *v);
bool table_is_plain(translator *t, int fetch);
/* Exits unless it is a table with no metatable. */
void table_require_plain(translator *t, const value *table);

/* A fetched table as a VALUE_LIST; all else as it is. */
const value *list_inspect(translator *t, const value *v);
/* The fetch of a table that is the same throughout the run, or -1. */
int list_fetch(translator *t, const value *v);
/* With `is_nil`, that is set to whether it is nil, and the value is for when it is not. */
const value *list_get(translator *t, const value *table, loop_value key, loop_value *is_nil);
/* How many items `ipairs` gives, if that is at most MOST_COPIES and cannot change; else -1. */
int list_count_few(translator *t, const value *table);
void list_set(translator *t, const value *table, loop_value key, const value *v);
const value *list_length(translator *t, const value *table);

/* ---- arrays.c and elements.c ---- */

const value *array_get(translator *t, const value *x, const value *key);
const value *array_shape(translator *t, const value *x);
void array_put(translator *t, const value *x, const value *key, const value *v);
const value *array_line(translator *t, const value *x, int axis, const value *index);
const value *array_transpose(translator *t, const value *x);
const value *array_flip(translator *t, const value *x, unsigned axes); /* a bit for each */
const value *shape_get(translator *t, const value *shape, const value *key);
loop_type element_type(neap_dtype dtype);
/* A scalar as a store takes it, and as a load would then give it. */
loop_value element_encode(translator *t, neap_dtype dtype, const value *v);
loop_value element_round(translator *t, neap_dtype dtype, const value *v);
/* By a row of kernels/ops.def, on three operands, of which those that it lacks are 0. */
loop_value element_map(translator *t, int op, neap_dtype type, const loop_value *in);
/* Of a 0-d view. */
const value *element_load(translator *t, const value *element);
void element_store(translator *t, const value *element, const value *v);

static inline loop_value array_extent(const value *x, int axis) {
  return x->parts[PART_AXES + 2 * axis];
}

static inline loop_value array_stride(const value *x, int axis) {
  return x->parts[PART_AXES + 2 * axis + 1];
}

/* ---- The files of statements.h, for the scalar code ---- */

/* Forces the formulas that are wanted at `pc`. */
void formulas_force(translator *t, int pc);
/* A formula as a VALUE_ARRAY; all else as it is. */
const value *formula_force(translator *t, const value *v);
/* A 0-d array as a scalar; all else as it is. The second is for where Lua would wait for it. */
const value *box_read(translator *t, const value *v);
const value *box_wait_for(translator *t, const value *v);
/* Whether one of that type may share a variable with a Lua number, whose arithmetic is the same. */
bool box_may_be_plain(neap_dtype dtype);
/* A number or a 0-d array as a VALUE_BOXED that may join one of that form; all else as it is. */
const value *box_like(translator *t, const value *v, const value *form);
/* As scalar_arithmetic, for any values. The second takes VM_EQ too, and one must be an array. */
const value *operation_arithmetic(translator *t, vm_opcode op, const value *a, const value *b);
loop_value operation_compare(translator *t, vm_opcode op, const value *a, const value *b);
/* NULL once it has set the results itself. */
const value *function_call(translator *t, const char *name, call *call);
/* For where Lua would read an array, and wait if that is on a GPU. */
void statement_note_read(translator *t, bool is_on_gpu);
/* Whether it may be a copy that no variable holds, so that a store into it would be lost. */
bool array_is_temporary(const translator *t, const value *x);
bool arrays_may_overlap(const translator *t, loop_array_set a, loop_array_set b);
/* Takes the extents that vary to be about those of the `first`. */
void extents_expect_as(translator *t, const value *x, const value *first);
void scratch_forget_sites(translator *t);
void scratch_describe(translator *t, const loop_value *renumbered);
/* Leaves the loop to the tape, or has it translated anew for the GPU, if that would be faster. */
void statements_weigh(translator *t);

/* ---- control.c, for_loops.c and instructions.c ---- */

/* Translates the instructions from `first` to before `end`, with the loops among them. */
void translate_range(translator *t, int first, int end);
/* Makes `pc` the current instruction, where the jumps to it join the current path. */
void translate_arrive(translator *t, int pc);
/* Jumps if the condition holds, or with 0 always. */
void translate_jump(translator *t, int target, loop_value condition);
/* From the instruction that prepares a `for`; from the head of any other, and of the outermost. */
void translate_loop_at(translator *t, int loop);
void translate_numeric_for(translator *t, int number);
void translate_generic_for(translator *t, int number);
/* These begin and end any loop, whose body comes between. */
loop_value loop_begin(translator *t, int loop, loop_value last);
void loop_finish(translator *t, int loop, bool is_counted);
void loop_poll(translator *t);
/* Asks that the loops around the current instruction be unrolled, if they are short. */
void loop_wish_unrolled(translator *t);
bool loop_is_outermost(const translator *t, int loop);
/* Gives the next instruction. */
int translate_instruction(translator *t);

/* What Lua spends, in nanoseconds, beyond what compiled code does. */
enum {
  SAVED_BY_INSTRUCTION = 1,
  SAVED_BY_CALL = 15,
  SAVED_BY_ELEMENT = 40,
  SAVED_BY_DRAW = 150,
  SAVED_BY_OPERATION = 300
};

#endif
