/* Statements on whole arrays, as loops over elements in the same program as the scalar code.
 *
 * An elementwise result starts as a *formula*: a term that can be worked out for any index. So
 * operations fuse until something needs the elements in memory, and *forces* them by a *sweep* into
 * a scratch array. Formulas live only in straight-line code with no effect in it, which is why none
 * can go stale, and why no exit meets one. A 0-d result is *boxed*: a number of the program, that
 * becomes an array again only if Lua is to see it.
 *
 *   x = x + dt * v                          for i: scratch[i] = x[i] + dt * v[i]
 *   if np.abs(x):max() < 1 then break end   for i: m = max(m, abs(scratch[i])); exit_if m < 1 */
#ifndef NEAP_LOADER_TRANSLATE_STATEMENTS_H
#define NEAP_LOADER_TRANSLATE_STATEMENTS_H

#include "ir/call.h"
#include "ir/complex.h"
#include "ir/dtype_kind.h"
#include "ir/reducers.h"
#include "loader/translate/translator.h"

/* An extent is the constant 1 wherever it broadcasts. */
typedef struct shape {
  int ndim;
  loop_value extents[NEAP_MAX_AXES];
} shape;

typedef enum term_kind {
  TERM_SCALAR,    /* the same for every index */
  TERM_VIEW,      /* moved by its operand's elements, if it has one */
  TERM_POSITIONS, /* the offsets of its view's elements */
  TERM_MAP,
  TERM_CAST,
  TERM_PAIR /* complex: its operands are the parts, unless it is forced; see complex.c */
} term_kind;

struct term {
  term_kind kind;
  neap_dtype dtype;
  shape shape;
  bool is_on_gpu; /* were the tape to make it */
  bool may_fail;
  bool never_repeats; /* of a view that is moved: it has no element twice */
  loop_value scalar;
  const value *view;
  const neap_op *op;
  neap_dtype type; /* that a map computes in, or a cast converts from */
  term *operands[OP_MAX_ARITY];
  const value *forced;
  const void *visitor; /* the latest walk of the terms that has come here */
  /* Its element, within the sweep of this number. */
  int sweep;
  loop_value element;
};

/* ---- extents.c ---- */

/* A constant if it is tiny, and the same value as any other that is equal for the inputs at hand.
 */
loop_value extent_intern(translator *t, loop_value extent);
/* An extent that has this value for the inputs at hand, or else the constant. */
loop_value extent_like(translator *t, int64_t length);
/* The length of a slice. One that seems not to vary is taken not to, until it does. */
loop_value extent_of_slice(translator *t, loop_value count, loop_value whole);
/* For an extent that varies within a run, and never exceeds `whole`. */
void extent_estimate(translator *t, loop_value extent, loop_value whole);
/* Exits unless they are equal, and gives one of them. */
loop_value extent_match(translator *t, loop_value a, loop_value b);
bool extent_is_one(translator *t, loop_value extent);
shape shape_of(const value *x);
bool shape_is_same(const shape *a, const shape *b);
void shape_broadcast(translator *t, shape *common, const shape *other);
/* Exits unless `source` broadcasts to `target`. */
void shape_fit(translator *t, const shape *target, const shape *source);
loop_value shape_size(translator *t, const shape *of);
/* An invariant guess at that, with each extent that varies `margin` times its usual length. */
loop_value shape_guess_size(translator *t, const shape *of, int margin);

/* ---- sweeps.c ---- */

/* A nest of loops that neither polls nor exits. A check inside it exits after the outermost. */
typedef struct sweep {
  shape shape;
  loop_value index[NEAP_MAX_AXES], loops[NEAP_MAX_AXES];
  int skips[NEAP_MAX_AXES], blocks[NEAP_MAX_AXES];
  loop_value outer_size;
} sweep;

sweep sweep_open(translator *t, const shape *over, unsigned flags);
void sweep_close(translator *t, const sweep *self);

/* Sweeps that are seldom needed, and so are not weighed. They must leave no value behind. */
typedef struct detour {
  int label, block;
  statement_load load;
} detour;

detour detour_open(translator *t, loop_value condition);
void detour_close(translator *t, const detour *self);

int variable_new(translator *t, loop_value first);
loop_value variable_get(translator *t, int variable, loop_type type);
/* Adds `cost` additions for each of `count` elements to the estimate of an iteration. */
void work_add(translator *t, loop_value count, int cost);
/* Of work that has been added: it gains nothing from vectors. */
void work_note_unvectorised(translator *t, loop_value count, int cost);
/* Gives the result of one of the library's routines, on the whole of scratch arrays. */
loop_value routine_call(translator *t, int routine, const value *main, const value *extra,
                        loop_value count, loop_value width);

/* ---- scratch.c ---- */

/* A new contiguous array, which nothing that Lua may yet see lies in. */
const value *scratch_new(translator *t, neap_dtype dtype, const shape *of, bool is_on_gpu);
/* The same on a GPU, but always one array. It must be used up before the statement ends. */
const value *scratch_new_fixed(translator *t, neap_dtype dtype, const shape *of);
/* Gives it those extents, and contiguous strides. */
void view_pack(translator *t, value *x, const shape *as);
/* The element at an index of `ndim` axes, as a 0-d view. */
value view_at(translator *t, const value *x, int ndim, const loop_value *index);
loop_value view_load(translator *t, const value *element);
void view_store(translator *t, const value *element, loop_value encoded);

/* ---- formulas.c ---- */

bool dtype_is_compiled(neap_dtype dtype);
/* Comes first in each operation that the tape would record. */
void statement_begin(translator *t);
term *term_new(translator *t, term contents);
term *term_of_scalar(translator *t, neap_dtype dtype, loop_value scalar);
term *term_of_array(translator *t, const value *x);
/* Of an array or a list. For anything else it exits, and gives a term that will do for any. */
term *term_of(translator *t, const value *v);
term *term_cast(translator *t, term *from, neap_dtype dtype);
/* Another array with its elements, broadcast to that shape. */
term *term_as_new(translator *t, term *from, const shape *as);
term *term_map(translator *t, const neap_op *op, neap_dtype type, term *const *operands);
/* Axes are matched from the last. */
loop_value term_element(translator *t, term *of, int ndim, const loop_value *index);
/* A VALUE_ARRAY of its elements. */
const value *term_force(translator *t, term *of);
/* The same, but new and in that shape. */
const value *term_copy(translator *t, term *of, const shape *as);
/* Stores into all of a view, which overlaps the source nowhere but at the same index. */
void view_assign(translator *t, const value *target, term *source);

/* One sweep that works out some terms, and on the way forces the formulas of their shape. */
typedef struct joint_sweep {
  sweep sweep;
  int count;
  term *terms[MOST_RESULTS];
  const value *copies[MOST_RESULTS];
} joint_sweep;

/* For a statement that reads all of `of`, once. */
void joint_sweep_open(translator *t, joint_sweep *self, term *of, unsigned flags);
void joint_sweep_close(translator *t, joint_sweep *self);
/* What Lua gets as the result of an operation. */
const value *term_result(translator *t, term *of);

/* ---- boxes.c ---- */

const value *box_new(translator *t, const value *number, neap_dtype dtype, bool is_on_gpu);
/* Of a 0-d TERM_PAIR. */
const value *box_new_complex(translator *t, term *pair);
/* What a boxed value is if it is plain, or else its real part; all else as it is. */
const value *box_number(translator *t, const value *v);
const value *box_if(translator *t, loop_value is_boxed, const value *boxed, const value *plain);

/* ---- complex.c ---- */

static inline bool value_holds_complex(const value *v) {
  return dtype_is_complex(v->kind == VALUE_FORMULA ? v->term->dtype : v->dtype);
}

/* The real part of a real view is itself. */
const value *view_part(translator *t, const value *z, int part);
term *pair_new(translator *t, neap_dtype dtype, term *real, term *imaginary, const shape *as);
term *pair_part(translator *t, term *pair, int part);
/* As term_of, but a complex value gives a TERM_PAIR. */
term *pair_or_term_of(translator *t, const value *v);
/* Any number or array as a pair of that type, which is not forced. */
term *pair_to_store(translator *t, neap_dtype dtype, const value *v);
/* z.real and z.imag. */
const value *complex_field(translator *t, const value *z, int part);
/* For an operation of which an operand is complex; `lua` is as in operations.c. */
const value *complex_apply(translator *t, const neap_op *op, const value *const *operands,
                           vm_opcode lua);

/* ---- operations.c, and the functions of functions.c's table ---- */

const value *operation_apply(translator *t, const neap_op *op, const value *const *operands);

typedef struct options {
  unsigned axes; /* a bit for each */
  bool has_axes, keeps_axes;
  neap_dtype dtype;
} options;

/* Reads the arguments from `first` on, of which axes are allowed only with an `ndim` above 0. */
options options_read(translator *t, const call *call, int first, int ndim);
shape options_read_shape(translator *t, const value *given);
/* Exits unless it is the same throughout a run. */
int64_t options_read_integer(translator *t, const value *given);

/* Of the axes with a bit set, by the row of neap_reduction. */
term *reduce_term(translator *t, neap_reduction reduction, term *of, options how);
/* The same by a row of the back ends, with a total that is left wide. */
term *reduce_widely(translator *t, reducer_id reducer, term *of, options how);
/* `count` elements along an axis, from `first`, which counts from 0. */
const value *view_slice(translator *t, const value *x, int axis, loop_value first,
                        loop_value count);
term *list_term(translator *t, const value *table, bool is_on_gpu);

/* A whole draw, by a sampler alone. `parameters` has as many as that takes. */
term *draw_term(translator *t, sampler_id sampler, loop_value seed, loop_value number,
                term *const *parameters, const shape *as, bool is_on_gpu);

typedef const value *array_function(translator *t, const call *call, int variant);
array_function reduce_call, norm_call, scan_call, product_call, solve_call, fill_call,
    fill_like_call, array_call, copy_call, reshape_call, roll_call, join_call, range_call,
    nonzero_call, complex_call;
enum { PRODUCT_DOT, PRODUCT_MATMUL, PRODUCT_OUTER };
enum { FILL_ZEROS, FILL_ONES, FILL_GIVEN };

/* Follows the row of a function. If that has failed on a form that a template may serve, the call
 * is translated again, by one. */
void function_note_failure(translator *t, int exits_before);

/* ---- rehearsals.c and backend_calls.c ---- */

/* Translates a call by its template, and sets its results. Gives how many draws it makes. The last
 * two arguments are 0 unless it has a generator. */
loop_value rehearse_call(translator *t, call *call, loop_value seed, loop_value first_draw);

typedef struct backend_operand {
  const value *array; /* or NULL for a scalar */
  bool is_written;
  loop_value bits;
} backend_operand;

/* `work` is an invariant float, in additions. */
void backend_call(translator *t, call_id id, const backend_operand *operands, int count,
                  loop_value work);

/* ---- picks.c and assignments.c ---- */

/* One mask, or arrays of indices for neighbouring axes, from `axis` on. */
typedef struct pickers {
  int axis, count;
  const value *items[NEAP_MAX_AXES];
} pickers;

term *pick_term(translator *t, const value *x, const pickers *key);
const value *complex_pick(translator *t, const value *z, const pickers *key); /* in complex.c */
/* `target` is a TERM_VIEW. */
void assign(translator *t, const term *target, const value *v);
void assign_picked(translator *t, const value *x, const pickers *key, const value *v);

#endif
