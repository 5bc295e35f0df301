/* A Lua loop as a loop program, with what it takes to get in and out.
 *
 * To get in, a list of *fetches* reads each variable, field and function that the loop uses, and
 * guards that it is of the kind that was seen when the loop was translated. To get out, each
 * snapshot has *recipes* that turn its values back into Lua's. */
#ifndef NEAP_LOADER_TRANSLATE_TRANSLATION_H
#define NEAP_LOADER_TRANSLATE_TRANSLATION_H

#include "loader/watch.h"
#include "loop/run/entry.h"

enum { TRANSLATE_MOST_FETCHES = 256, TRANSLATE_MOST_INPUTS = 1024 };

/* ---- What the binding knows ---- */

typedef enum thing_kind {
  THING_NONE,
  THING_ARRAY,
  THING_GENERATOR, /* the variant is true if it is for some rows */
  THING_DRAW, /* a function of np.random; the variant is its neap_distribution, if it has one */
  THING_DRAW_METHOD, /* of a generator */
  THING_FUNCTION,    /* any other function of neap's; the variant is true for a method */
  THING_PROGRESS     /* the iterator of np.progress */
} thing_kind;

enum { DRAWN_BY_TEMPLATE = -1 }; /* the variants of the other draws are from this down */

/* The views of an array that were taken before the loop, and that its next store may overwrite. */
enum { USED_VIEW_WAITS = 1, UNUSED_VIEW_WAITS = 2 };

/* One of neap's own userdata or C functions. */
typedef struct thing {
  thing_kind kind;
  int variant;
  const char *name; /* of a function, which lasts as long as that */
  const neap_array *array;
  bool is_view, is_copy, is_created, is_answer; /* as in a bind_handle */
  uint8_t waiting;
  /* The draws so far and the seed, or the iterations begun and their total. */
  uint64_t *counter, constant;
} thing;

typedef struct translate_hooks {
  thing (*describe)(lua_State *L, void *data, int index);
  /* Pops a slice string, and gives how many indices it has: 0 if it is no slice. */
  int (*read_slice)(lua_State *L, neap_index *indices);
  /* Replaces a name by the method of arrays that has it. */
  void (*find_method)(lua_State *L, void *data);
  /* The rest make what they push, and may raise errors. A view is of the array at `index`. */
  void (*push_view)(lua_State *L, int index, const loop_layout *layout, bool by_brackets);
  void (*push_shape)(lua_State *L, int ndim, const int64_t *shape);
  /* With a `fill` it is 0-d, and has that value; or for a complex type, those two parts. */
  void (*push_array)(lua_State *L, neap_dtype dtype, bool is_on_gpu, int64_t size,
                     const neap_value *fill);
  void (*push_copy_on_gpu)(lua_State *L, int index);
  /* For templates.h. A rehearsal is a userdata; the first two give NULL if the library refuses. */
  neap_context *(*push_rehearsal)(lua_State *L, void *data);
  const neap_array *(*push_stand_in)(lua_State *L, int rehearsal, const loop_layout *layout);
  /* As lua_pcall, but it gives the count of results, or -1 if there is no template to be had. */
  int (*rehearse)(lua_State *L, void *data, int rehearsal, int arguments);
  void (*end_rehearsal)(lua_State *L, int rehearsal);
} translate_hooks;

/* ---- Getting in ---- */

/* What a number, a boolean or nil may be: a set of these. */
enum { TYPE_NIL = 1, TYPE_BOOLEAN = 2, TYPE_INTEGER = 4, TYPE_FLOAT = 8 };
enum { TYPE_NUMBER = TYPE_INTEGER | TYPE_FLOAT, TYPE_ANY = TYPE_NIL | TYPE_BOOLEAN | TYPE_NUMBER };

/* The parts of a scalar, as inputs and as values. Its tag is one of kernels/loop/list.h. If it may
 * be an integer or a float, the float part holds it in either case. */
enum { PART_TAG, PART_INTEGER, PART_FLOAT, SCALAR_PARTS, PART_BOX = SCALAR_PARTS, PART_IMAGINARY };
/* Of an array: its number; whether it is that very array, and no view; then its layout, with an
 * extent and a stride for each axis. Only those pairs are inputs. */
enum { PART_ARRAY, PART_IS_WHOLE, PART_OFFSET, PART_AXES };
enum { MOST_PARTS = PART_AXES + 2 * NEAP_MAX_AXES };
/* The inputs of a thing with a counter. A table has one, its address, and so has math.random. */
enum { INPUT_COUNTER, INPUT_CONSTANT };

typedef enum fetch_source {
  FROM_REGISTER,
  FROM_RUNNING_FUNCTION,
  FROM_UPVALUE,
  FROM_FIELD,      /* the key is a string's number */
  FROM_ITEM,       /* the key is an integer */
  FROM_NAMED_ITEM, /* the key is the number of the input that holds one */
  FROM_LENGTH,
  FROM_METATABLE,
  FROM_METHOD /* of all arrays */
} fetch_source;

typedef enum sighting_kind {
  SEEN_SCALAR,
  SEEN_STRING,
  SEEN_TABLE,
  SEEN_LUA_FUNCTION,
  SEEN_C_FUNCTION,
  SEEN_ARRAY,
  SEEN_USERDATA /* or a thread */
} sighting_kind;

/* What a fetch finds, less the numbers. */
typedef struct sighting {
  uint8_t kind, types, thing, ndim, waiting;
  bool has_unit_stride, is_read_only, is_on_gpu, is_view;
  int16_t variant; /* of a thing, or an array's dtype */
  /* The first fetch of the same table or counter, upvalue, and memory. */
  int16_t first_of_value, first_of_upvalue, first_of_memory;
  const char *name;
  lua_CFunction function;
} sighting;

typedef struct fetch {
  fetch_source source;
  int owner; /* an earlier fetch */
  int64_t key;
  sighting seen;
  int first_input, array;
  bool is_needed;   /* or else only an early pass of the translation asked for it */
  const char *name; /* of an array, for reports */
  int alias; /* of an open upvalue: the register of the loop's own function that it names, or -1 */
  /* These are guarded only once the loop is found to depend on them. */
  int string; /* or -1 */
  uint8_t waiting;
  const watch_code *code;
} fetch;

/* ---- Getting out ---- */

typedef enum value_kind {
  VALUE_DEAD,
  VALUE_SCALAR,
  VALUE_STRING,   /* its part is its number among the translation's strings */
  VALUE_FETCHED,  /* the very object that a fetch finds */
  VALUE_ITERATOR, /* what ipairs gives */
  VALUE_ARRAY,
  VALUE_FORMULA, /* for the elements of an array that has yet to be made */
  VALUE_BOXED,   /* a 0-d array, as its number; see boxes.c */
  VALUE_SHAPE,   /* of an array with these extents */
  VALUE_LIST,    /* a table whose part is its address */
  VALUE_TABLE,   /* made in the loop, and so far only its items */
  VALUE_CLOSURE  /* made in the loop, and so far only its code */
} value_kind;

/* Where a value's part comes from. */
typedef struct recipe_part {
  int output; /* or -1 for a constant */
  uint64_t bits;
} recipe_part;

typedef struct recipe_item {
  bool has_name;
  int64_t key; /* an integer, or a string's number */
  const struct recipe *value;
} recipe_item;

typedef struct recipe {
  value_kind kind;
  int number; /* among those of its snapshot, from 1: one value may be in several places */
  int fetch, ndim;
  neap_dtype dtype;
  bool is_on_gpu, is_view;
  lua_CFunction iterator;
  int depth, child; /* of a closure: the frame that makes it, and which function it is */
  int item_count, list_size, hash_size;
  recipe_item *items;
  recipe_part parts[];
} recipe;

/* A variable outside the frames that the loop has changed. */
typedef struct write_back {
  int fetch;
  bool is_counter;
  const recipe *value;
} write_back;

/* How one call carries on. */
typedef struct frame_recipe {
  int pc;
  int loop;                 /* whose iteration starts there, or -1 */
  const recipe *function;   /* NULL for the outermost, which is running already */
  int callee;               /* the register of the next frame's function */
  int register_count;       /* with any results beyond the function's own */
  const recipe **registers; /* NULL where one stays as it is */
  /* Lua can only come to an open instruction by the calls before it, so it makes those again, from
   * `pc` on. Their functions, in these registers, do nothing; but the last gives what lies from its
   * register on. */
  int replay_count;
  uint8_t *replays;
} frame_recipe;

typedef struct snapshot_recipe {
  int answer; /* for the watcher to give */
  int value_count, write_count, frame_count;
  const recipe **values;
  write_back *writes;
  frame_recipe *frames;
  bool is_simple; /* one frame, with no closure and no replay */
} snapshot_recipe;

typedef enum reason {
#define REASON(id, message) REASON_##id,
#include "loader/translate/reasons.def"
} reason;

/* An instruction whose check has failed. Each failure makes the next translation assume less. */
typedef struct doubt {
  const watch_code *code;
  int pc;
} doubt;

typedef struct exit_cause {
  reason reason;
  int file, line;
  const char *name;
  doubt doubt;   /* its code is NULL unless a weaker assumption might avoid the exit */
  bool restarts; /* it is at the head of the outermost loop */
} exit_cause;

/* An array that the program keeps results in. */
typedef struct scratch_array {
  int array;
  neap_dtype dtype;
  bool is_on_gpu;      /* to Lua */
  loop_value capacity; /* an invariant float, or 0 */
} scratch_array;

/* The keys of a translation's table, beside the numbers of its strings. */
enum { TRANSLATION_MEMORY = 0, TRANSLATION_SCRATCH = -1 };

typedef struct translation {
  const watch_code *code;
  loop_program program;
  bool is_refused; /* no iteration can finish */
  /* The program's first instructions follow from its inputs. The guard works them out, and tests
   * that some hold. */
  int invariant_count, assumption_count;
  int firm_assumptions; /* the others are of the sizes that it was placed for */
  uint64_t *invariants;
  const loop_value *assumptions;
  fetch *fetches;
  int fetch_count, most_outputs, most_values;
  int array_fetches[LOOP_MOST_ARRAYS];
  bool has_statements;                    /* on whole arrays */
  bool has_assignments, has_waiting_view; /* which keeps one of those from being compiled */
  bool runs_on_gpu;                       /* as a whole, so that its scratch arrays are there */
  scratch_array *scratch;
  int scratch_count;
  int progress;            /* the fetch of the iterator, if the loop is over np.progress; else -1 */
  bool has_open_upvalues;  /* that might name its registers */
  const uint8_t *captured; /* the registers that they might name */
  int captured_count;
  snapshot_recipe *snapshots;
  exit_cause *causes; /* for each exit */
  exit_cause refusal; /* the first of those that only Lua can get past */
  double round;       /* the fuel that one iteration burns */
  double saving;      /* in an average iteration over Lua, in nanoseconds */
} translation;

/* The call of the watcher, from which a loop is translated or entered. */
typedef struct loop_site {
  lua_State *L;
  lua_Debug frame; /* of the loop's function */
  const translate_hooks *hooks;
  void *hook_data;
  int loop;
  bool goes_on; /* with a run that has paused, and keeps its place whatever the sizes left */
  bool compiles_statements, defaults_to_gpu, prefers_gpu;
  /* Stack indices: the translation's own table, which holds its strings from 1 on; and the value of
   * its first fetch, which the others follow. */
  int table, first_fetch;
  int lists; /* and of the holder from cells_push_holder, or 0 if there is none */
} loop_site;

/* Pushes the table that owns the result. Raises an error only if memory runs out. */
const translation *translate_loop(loop_site *site, const doubt *doubts, int doubt_count);
/* Pushes words like "line 7 calls print, which only Lua can run". */
const char *translate_push_cause(lua_State *L, const translation *loop, const exit_cause *cause);

typedef struct loop_arguments {
  uint64_t inputs[TRANSLATE_MOST_INPUTS];
  const neap_array *arrays[LOOP_MOST_ARRAYS];
} loop_arguments;

/* Whether the translation fits. If so, its fetches are left on the stack. */
bool guard_admits(loop_site *site, const translation *loop, loop_arguments *out);
/* Gives Lua the state of a snapshot, and returns the results for the watcher, which are on top.
 * Unless the snapshot is simple, the rest of the watcher's stack is lost. */
int resume_from(const loop_site *site, const translation *loop, int snapshot,
                const uint64_t *outputs);

/* ---- Lists ---- */

/* Pushes the `holder` that the functions below need, or nil unless this Lua lays out its tables as
 * kernels/loop/list.h says. It alone may raise an error or run a finalizer. */
void cells_push_holder(lua_State *L);
/* Pushes a number, a boolean, nil or a null pointer. */
void cells_push(lua_State *L, loop_cell value);
/* Pushes the table at an address that compiled code has held. */
void cells_push_list(lua_State *L, int holder, uint64_t address);
int64_t cells_length(lua_State *L, int holder, const loop_list *list);
/* Gives what lua_pcall would, with its error. */
int cells_insert(lua_State *L, int holder, const loop_list *list, int64_t key, loop_cell value);

#endif
