/* What the files of the Lua binding share. The binding turns Lua values into arguments of the C
 * API and statuses into Lua errors; shapes, types and indices are for the library to check. */
#ifndef NEAP_BIND_BIND_H
#define NEAP_BIND_BIND_H

#include <lauxlib.h>
#include <lua.h>

#include "bind/garbage_policy.h"
#include "ir/dtype_kind.h"
#include "neap.h"

#define BIND_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define BIND_EMBEDDED_PREFIX "=[neap] " /* starts the names of neap's own Lua chunks */
#define BIND_LISTED(id, name, ...) #name ", "
#define BIND_DTYPE_NAMES                                                                           \
  "bool, int8 to int64, uint8 to uint64, " DTYPE_NARROW_FLOATS(                                    \
      BIND_LISTED, ) "float32, float64, complex64 or complex128"

enum { BIND_ROW_SLOTS = 512, BIND_RECENT_VIEWS = 8 };

typedef struct bind_state bind_state;
typedef struct bind_rehearsal bind_rehearsal;
typedef struct bind_generator bind_generator;

/* The userdata behind a Lua array. */
typedef struct bind_handle {
  bind_state *state;
  neap_array *array;   /* owned; NULL once freed */
  neap_array *retired; /* owned; freed by a finalizer, while an operation may still be using it */
  uint64_t serial;     /* names this array in the row cache; 0 until it is first indexed */
  uint64_t noted;      /* of a view: how many had been handed out before it last was */
  const void *replaced_from; /* of a view: the base that other elements were moved here from */
  uint8_t ndim;              /* known once `serial` is */
  bool is_complex;           /* the same */
  bool shared;               /* handed out more than once, as a cached row may be */
  bool is_view;              /* made by brackets, `row` or `col` */
  bool used;                 /* since it was last handed out */
  bool is_copy;              /* or a view of one, that no variable is yet known to hold */
  bool is_created;           /* by np.array, np.zeros or their kin */
  bool is_first_of_several;  /* vectors of indices, of which the others were dropped */
  bool is_answer;            /* of a rehearsal: the script would have got its element */
} bind_handle;

typedef struct bind_row {
  uint64_t parent;
  int64_t index;
  bind_handle *handle; /* valid only while the weak table of rows holds it */
} bind_row;

/* What garbage.c knows of the collector's work. */
typedef struct bind_garbage {
  unsigned handles_made;
  size_t bytes_released; /* by the collection in progress */
  bool needs_witness, was_incremental;
  const bind_handle *witness; /* made before the next handle, and dropped; NULL once finalized */
  garbage_policy policy;
} bind_garbage;

/* One for each Lua state: a userdata, anchored in the registry. */
struct bind_state {
  enum { BIND_CLOSED, BIND_OPEN, BIND_COLLECTING } phase;
  neap_context *context; /* owned */
  lua_State *main_thread;
  lua_State *thread; /* the last to call neap; `thread_ref` keeps it alive */
  int array_ref, generator_ref, module_ref, shape_ref, thread_ref; /* in the registry */
  const neap_op *comparisons[3]; /* for LUA_OPEQ, LUA_OPLT and LUA_OPLE */
  int open_branches;
  uint64_t compiled_iterations;
  neap_status raised;        /* by the latest error of the library */
  bool has_host;             /* which opened it with neap_lua_open, and so asks for errors itself */
  unsigned omitted;          /* NEAP_LUA_NO_FILES and its kin */
  const char *composite;     /* the name of the outermost one running, or NULL */
  bind_generator *generator; /* whose method that composite is, or NULL */
  bind_rehearsal *rehearsal; /* whose context is in place of the real one, or NULL */
  bind_garbage garbage;
  uint64_t last_serial;
  lua_Debug position;
  const struct loader_notes *loaded;
  uint64_t views_noted, views_before_loop; /* handed out in all, and as the watched loop began */
  unsigned view_count;                     /* handed out since the last store */
  bind_handle *recent_views[BIND_RECENT_VIEWS]; /* the last of those; NULL once finalized */
  bind_row rows[BIND_ROW_SLOTS];
};

typedef struct bind_function bind_function;

/* One call from Lua. */
typedef struct bind_call {
  lua_State *L;
  bind_state *state;
  const char *name; /* starts the call's error messages */
  const bind_function *function;
} bind_call;

/* A row of a table of functions. Such a table ends with a NULL name. */
struct bind_function {
  const char *name;
  int (*run)(const bind_call *call); /* returns how many results it left on top of the stack */
  int max_arguments;
  int variant;       /* tells apart the rows that share a `run` */
  const neap_op *op; /* for elementwise functions */
};

typedef struct bind_metamethod {
  const char *event;
  bind_function function;
} bind_metamethod;

/* ---- call.c: from Lua into C and back ---- */

/* NULL until neap is open in this Lua state. */
bind_state *bind_find_state(lua_State *L);
/* Records the state on top of the stack for bind_find_state. */
void bind_anchor_state(lua_State *L);
void bind_switch_thread(const bind_call *call);

/* Names a coroutine to the library. It is odd, and so never 0. */
static inline uint32_t bind_task_of(const lua_State *L) {
  return (uint32_t)((uintptr_t)L >> 3) | 1;
}

/* Starts a call. Raises an error if the context cannot take one. */
static inline bind_call bind_enter(lua_State *L, bind_state *state, const char *name) {
  bind_call call = {L, state, name, NULL};
  if (state->thread != L || state->phase == BIND_CLOSED) bind_switch_thread(&call);
  return call;
}

/* Returns the top `results` values from a C function, leaving no stale copy of its arguments. */
int bind_leave(lua_State *L, int results);
void bind_push_function(lua_State *L, bind_state *state, const bind_function *function);
/* NULL unless that made the value at `index`. */
const bind_function *bind_test_function(lua_State *L, int index);
/* Adds the functions to the table on top of the stack. */
void bind_set_functions(lua_State *L, bind_state *state, const bind_function *functions);
/* Of a frame with its source and line: whether it is neither C nor neap's own Lua. */
bool bind_is_in_script(const lua_Debug *frame);
/* Finds the nearest line of a script on the call stack. */
bool bind_locate(lua_State *L, lua_Debug *position);
/* Raises "position: name: message". The format is lua_pushfstring's. */
_Noreturn void bind_fail(const bind_call *call, const char *format, ...);
/* Raises "`what` must be `wanted`, not" the value at `index`. */
_Noreturn void bind_refuse(const bind_call *call, int index, const char *what, const char *wanted);
_Noreturn void bind_raise(const bind_call *call, neap_status status);

static inline void bind_check(const bind_call *call, neap_status status) {
  if (status != NEAP_OK) bind_raise(call, status);
}

/* ---- handle.c: arrays as Lua values, and their lifetimes ---- */

/* Pushes a handle that holds nothing yet. */
bind_handle *bind_new_handle(const bind_call *call);
/* NULL if the value is no array. */
bind_handle *bind_test_handle(lua_State *L, const bind_state *state, int index);
/* NULL if the value is no array; an error if it was freed. */
const neap_array *bind_test_array(const bind_call *call, int index);
const neap_array *bind_check_array(const bind_call *call, int index);
_Noreturn void bind_fail_freed(const bind_call *call);
/* Releases the handle's array now. */
void bind_drop(bind_handle *handle);
int bind_free(lua_State *L); /* upvalue: the state */
int bind_finalize(lua_State *L);

/* ---- garbage.c: running the collector ---- */

static inline bool bind_in_finalizer(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING) < 0;
}

/* Comes before each new handle. */
void bind_charge_handle(const bind_call *call);
bool bind_collect(void *state, size_t bytes);

/* ---- pcall.c ---- */

/* Makes the globals `pcall` and `xpcall` catch the errors of queued work. */
void bind_adapt_pcall(lua_State *L, bind_state *state);
/* Credits work from now on to the innermost coroutine that is inside a `pcall`, of the running one
 * and those that are resuming it. The running function itself does not count. */
void bind_update_task(lua_State *L, const bind_state *state);

/* ---- value.c: operands and results ---- */

/* Reads a Lua number or boolean, and tells whether it was one. */
bool bind_test_plain(lua_State *L, int index, neap_value *out);
static inline bool bind_are_plain(const neap_value *values, int count) {
  while (count > 0 && values[count - 1].kind != NEAP_ARRAY) count--;
  return count == 0;
}
/* Each of these may replace the value at `index` by the array that it stands for. */
/* `count` numbers, lists or arrays. Lists go to the device of the arrays, or else to `device`. */
void bind_operands(const bind_call *call, int first, int count, neap_device device,
                   neap_value *out);
/* The same, with numbers as 0-d arrays: one operand, or the first two arguments. */
const neap_array *bind_array_operand(const bind_call *call, int index);
void bind_array_pair(const bind_call *call, const neap_array **out);
/* A value to be stored in `target`. */
neap_value bind_stored_value(const bind_call *call, int index, const neap_array *target);

void bind_push_value(lua_State *L, neap_value value);
/* Waits, and pushes the only element. */
void bind_push_item(const bind_call *call, const neap_array *x);
/* Replaces a real 0-d array at `index` by its element; leaves all else alone. */
void bind_read_scalar(const bind_call *call, int index);
/* The same for a function's result, which a rehearsal cannot read, and only marks. */
void bind_read_answer(const bind_call *call, int index);
/* Whether a 0-d result stays an array for the calling chunk. */
bool bind_scalar_queues(const bind_call *call, const neap_array *x);
/* These check `status`, and return the handle on top of the stack as the call's one result. */
static inline int bind_give_array(const bind_call *call, neap_status status) {
  bind_check(call, status);
  return 1;
}
/* As an array, unless it is a 0-d mask. */
int bind_give(const bind_call *call, neap_status status, bind_handle *result);
/* Also as a number, if it is 0-d and the calling chunk could not compare it. */
int bind_give_reduced(const bind_call *call, neap_status status, bind_handle *result);
/* The value itself. */
static inline int bind_give_value(const bind_call *call, neap_status status,
                                  const neap_value *value) {
  bind_check(call, status);
  bind_push_value(call->L, *value);
  return 1;
}
/* As a number or boolean, if it is 0-d. */
int bind_give_element(const bind_call *call, neap_status status, bind_handle *result);

/* ---- stores.c: stores that would be lost ---- */

static inline void bind_note_view(bind_state *state, bind_handle *view) {
  view->is_view = true;
  view->used = false;
  view->noted = state->views_noted++;
  state->recent_views[state->view_count++ % BIND_RECENT_VIEWS] = view;
}

/* A compiled loop keeps no such notes. So it leaves to Lua a store into `x` while a view from
 * before the loop waits on it, and says afterwards that it has stored. */
typedef struct bind_waiting {
  bool used, unused; /* whether there is such a view */
} bind_waiting;
bind_waiting bind_waiting_views(const bind_state *state, const neap_array *x);
void bind_forget_used_views(bind_state *state);

/* What a result that may be a copy needs to know of the array that it is made from. */
typedef struct bind_source {
  const void *base; /* NULL if it is no array */
  bool is_copy;
} bind_source;

bind_source bind_source_at(const bind_call *call, int index);
/* Only a copy that `passes_for_view` is guarded: nobody takes `x:copy()` or `x + 1` for a view. */
void bind_derive(bind_handle *result, bind_source source, bool passes_for_view);
/* Refuses the argument if it is a copy that the calling statement has made, and will drop. */
void bind_refuse_temporary(const bind_call *call, int index);
/* The array argument that a function stores into. */
const neap_array *bind_check_target(const bind_call *call, int index);
/* Stores the last of `arguments` into what the indices pick from the first. */
void bind_store(const bind_call *call, int arguments, int count, const neap_index *indices);
/* The same into a view of that array. */
void bind_store_into(const bind_call *call, bind_handle *target, int arguments, int count,
                     const neap_index *indices);

/* ---- axis_indices.c ---- */

/* The top `count` values are the indices along each axis, which the function at `level` returns. */
void bind_note_indices(const bind_call *call, int count, int level);
_Noreturn void bind_fail_first_index(const bind_call *call);

/* ---- complex.c ---- */

static inline bool bind_is_complex(const neap_array *x) {
  return dtype_is_complex(neap_dtype_of(x));
}

/* Pushes a copy of a 0-d view, which stands for its element as a Lua number does for a real one. */
int bind_give_complex_element(const bind_call *call, const neap_array *element);
/* Pushes the real part or the imaginary one, as a view. */
bind_handle *bind_push_part(const bind_call *call, const bind_handle *z, bool is_imaginary);
/* Of a 0-d array. Waits. */
void bind_push_complex_text(const bind_call *call, const neap_array *z);
extern const bind_function bind_fourier_natives[];

/* ---- shape_list.c ---- */

void bind_open_shapes(lua_State *L, bind_state *state);
void bind_push_shape(const bind_call *call, int ndim, const int64_t *shape);

/* ---- list.c ---- */

typedef struct bind_list_request {
  neap_dtype dtype;
  neap_device device;
  neap_dtype whole_dtype; /* without `dtype`: the type for a list of whole numbers alone */
} bind_list_request;

/* Replaces the nested list, number or boolean at `index` by an array. */
const neap_array *bind_convert_list(const bind_call *call, int index, bind_list_request request);

/* ---- argument.c: sizes, shapes and options ---- */

typedef enum bind_option {
  BIND_DTYPE = 1 << 0,
  BIND_DEVICE = 1 << 1,
  BIND_PINNED = 1 << 2,
  BIND_AXIS = 1 << 3,
  BIND_KEEPDIMS = 1 << 4,
  BIND_BASE = 1 << 5,
  BIND_ENDPOINT = 1 << 6,
  BIND_RTOL = 1 << 7,
  BIND_ATOL = 1 << 8,
  BIND_EQUAL_NAN = 1 << 9,
  BIND_RCOND = 1 << 10,
  BIND_NUM = 1 << 11
} bind_option;
enum { BIND_CREATION = BIND_DTYPE | BIND_DEVICE | BIND_PINNED };

typedef struct bind_options {
  unsigned allowed, given;
  neap_spec spec;
  neap_axes axes;
  int64_t base, num;
  double rtol, atol, rcond;
  bool pinned, endpoint, equal_nan;
} bind_options;

/* Numbers may come as 0-d arrays, which are read. `what` names the value in an error. */
neap_value bind_number(const bind_call *call, int index, const char *what);
double bind_real(const bind_call *call, int index, const char *what);
int64_t bind_integer(const bind_call *call, int index, const char *what);
/* Reads one integer, or a table's list of up to NEAP_MAX_AXES; returns how many. */
int bind_integers(const bind_call *call, int index, const char *what, int64_t *out);
neap_device bind_device(const bind_call *call, int index);
const char *bind_device_name(neap_device device);
/* Whether a table has keys beside 1 to `length`. */
bool bind_has_other_keys(lua_State *L, int table, lua_Integer length);

/* Sets the defaults. The shape is left with ndim = -1. */
void bind_start_options(bind_options *options, unsigned allowed);
/* Reads a shape, and the options in its table. */
void bind_read_shape(const bind_call *call, int index, bind_options *options);
/* Reads all the arguments from `first` on: tables of options, a bare type, a bare axis. */
void bind_read_options(const bind_call *call, int first, bind_options *options);

/* ---- key.c: what stands between brackets ---- */

typedef struct bind_key {
  int count;
  neap_index indices[NEAP_MAX_INDICES];
} bind_key;

/* The key borrows the arrays that the value at `index` holds. */
void bind_read_key(const bind_call *call, int index, bind_key *key);
/* An integer or an array. */
neap_index bind_read_position(const bind_call *call, int index);

/* ---- sparse.c ---- */

bool bind_is_sparse(lua_State *L, int index);
/* Raises an error if the value is a sparse matrix. */
void bind_refuse_sparse(const bind_call *call, int index);
/* For `multiply`, `matmul` and `dot`, when one of their two operands is sparse. */
int bind_defer_to_sparse(const bind_call *call);
extern const bind_function bind_sparse_natives[];

/* ---- module.c ---- */

/* Opens neap in a state that lacks it. On failure, pushes a message. */
neap_status bind_open(lua_State *L, const neap_options *options);

/* ---- loops/: compiled loops ---- */

/* Before any chunk is loaded. */
void bind_open_loops(lua_State *L, bind_state *state);
/* Those too that were given up, so that a report can say why. */
void bind_watch_all_loops(lua_State *L);
/* The one on top of the stack, which goes when the running rehearsal does. */
void bind_keep_rehearsed_handle(lua_State *L);

/* ---- host.c ---- */

/* As the state closes: warns of the errors that nobody has asked for. */
void bind_warn_of_errors(lua_State *L, const bind_state *state);

/* ---- embedded.c ---- */

/* Calls the function that lua/neap/`name`.lua returns, with all the values on the stack. */
int bind_call_embedded(const bind_call *call, const char *name);
/* The same, but as a composite runs, so that errors bear the name of `call`. */
int bind_call_as_composite(const bind_call *call, const char *name);
/* Pushes a function that does so with its own arguments. It must not outlive `call`. */
void bind_push_composite_call(const bind_call *call, const char *name);

/* ---- The functions that scripts see ---- */

/* Functions of the module, functions that are methods too, and metamethods. */
extern const bind_function bind_creation_functions[], bind_control_functions[],
    bind_linalg_functions[], bind_type_functions[], bind_file_functions[], bind_table_functions[],
    bind_csv_functions[], bind_plot_functions[];
extern const bind_function bind_shape_methods[], bind_pick_methods[], bind_reduction_methods[],
    bind_product_methods[], bind_order_methods[], bind_plot_methods[], bind_read_methods[];
extern const bind_function bind_index_natives[];
extern const bind_metamethod bind_index_metamethods[], bind_read_metamethods[];

/* These add to the table on top of the stack. */
void bind_set_constants(lua_State *L);
void bind_set_elementwise(lua_State *L, bind_state *state);
void bind_set_operators(lua_State *L, bind_state *state);
void bind_set_random(lua_State *L, bind_state *state); /* after its composites */
/* Replaces the name on top of the stack by the method of arrays that has it, or by nil. */
void bind_find_method(lua_State *L, const bind_state *state);
/* Replaces a method on top of the stack by its function, and tells whether it was one. */
bool bind_unwrap_method(lua_State *L);
/* Sets __index and __newindex. `methods` is the stack index of a table that it takes over. */
void bind_set_indexing(lua_State *L, bind_state *state, int methods);

/* `a == b`, where one or both are arrays. */
bool bind_equal(const bind_call *call, int a, int b);
_Noreturn void bind_fail_mask(const bind_call *call);
int bind_when(const bind_call *call);
int bind_explain(const bind_call *call);

#endif
