/* How the Lua binding runs compiled loops. libneap exports these for libneap-lua, which is built
 * with it. They are no part of the C API, and may change in any release. */
#ifndef NEAP_LOOP_RUN_ENTRY_H
#define NEAP_LOOP_RUN_ENTRY_H

#include "ir/expansion.h"
#include "kernels/loop/list.h"
#include "loop/program.h"
#include "neap.h"

typedef struct compiled_loop compiled_loop;

typedef struct loop_settings {
  bool is_enabled;          /* neither eager, nor NEAP_DISABLE=compile */
  bool compiles_statements; /* on whole arrays; unless NEAP_DISABLE=statements */
  bool is_hasty;            /* NEAP_DEBUG=hot: every loop is compiled at once */
  bool prefers_gpu; /* NEAP_DEBUG=spread: statements on its arrays run there, whatever their size */
  bool is_reported; /* an explanation or a profile is open */
} loop_settings;

NEAP_API loop_settings neap_loop_settings(const neap_context *context);

/* Copies the program. Without `may_run_programs`, no C compiler is started for it. */
NEAP_API neap_status neap_loop_prepare(neap_context *context, const loop_program *program,
                                       bool may_run_programs, compiled_loop **out);
/* Call before the context closes. */
NEAP_API void neap_loop_free(compiled_loop *loop);

/* These are called only on the thread that called neap_loop_run. None runs a finalizer, calls neap
 * or raises an error. */
typedef struct loop_host {
  void *data;
  /* Called every few milliseconds, with how many iterations of the outermost loop have finished. */
  bool (*should_stop)(void *data, uint64_t iterations);
  /* For a key that has no cell, or a LOOP_BOX. False asks for an exit. */
  bool (*list_insert)(void *data, loop_list *list, int64_t key, loop_cell value);
  int64_t (*list_length)(void *data, loop_list *list);
} loop_host;

typedef struct loop_request {
  const uint64_t *inputs;
  const neap_array *const *arrays;
  uint64_t *outputs; /* with room for the largest snapshot */
  const loop_host *host;
} loop_request;

typedef enum loop_verdict {
  LOOP_RAN,
  /* Nothing ran, and the host must do this iteration itself: an array holds an error, memory is
   * short, a np.when is open, or the like. Any error is still to be raised. */
  LOOP_DECLINED,
  /* Nothing ran, but queued work did, and so may finalizers have. Read the inputs anew. */
  LOOP_TRY_AGAIN
} loop_verdict;

typedef struct loop_outcome {
  loop_verdict verdict;
  int exit;
  uint64_t iterations; /* of all its loops together */
  /* NEAP_ERROR_INTERRUPTED if the exit answers neap_interrupt, whose request is then still pending.
   * Any other failure, such as a lost GPU, has its message, and leaves no exit. */
  neap_status status;
} loop_outcome;

/* No finalizer runs, except before LOOP_TRY_AGAIN or LOOP_DECLINED. */
NEAP_API loop_outcome neap_loop_run(compiled_loop *loop, const loop_request *request);

/* Uses up a request to interrupt, and gives its status; or NEAP_OK if there is none. */
NEAP_API neap_status neap_loop_take_interrupt(neap_context *context);

/* Where elements lie, relative to the first of some array. */
typedef struct loop_layout {
  int64_t offset;
  const int64_t *shape, *strides;
  int ndim;
  neap_dtype dtype;
  bool is_read_only;
  const void *memory; /* the same for any two arrays that may overlap */
} loop_layout;

NEAP_API loop_layout neap_loop_layout(const neap_array *x);
/* A view of x that a loop has made. It takes x's rights. Its type is x's, or if one of them is
 * complex, the other may be that of its parts. */
NEAP_API neap_status neap_loop_view(const neap_array *x, const loop_layout *layout,
                                    neap_array **out);

/* An operand of an elementwise operation: an array of that dtype, or a number. */
typedef struct loop_operand {
  neap_dtype dtype;
  neap_value number; /* for an array, only its kind */
} loop_operand;

/* The type that the operation computes in, or NEAP_DTYPE_DEFAULT if it would refuse. */
NEAP_API neap_dtype neap_loop_computing_type(const neap_op *op, const loop_operand *operands);

NEAP_API bool neap_loop_expand(expansion *out, const neap_op *op, neap_dtype type,
                               expansion_hint second);
NEAP_API const neap_op *neap_loop_op(int id);

/* For explanations and profiles: the loop at this line is left to Lua, or with `sometimes` it keeps
 * going back to Lua. `why` reads like "line 7 calls print", or is NULL for too few iterations. */
NEAP_API void neap_loop_note(neap_context *context, const char *file, int line, bool sometimes,
                             const char *why);

#endif
