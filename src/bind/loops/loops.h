/* Compiled loops in a Lua state: what the watcher knows of each loop of a script. */
#ifndef NEAP_BIND_LOOPS_LOOPS_H
#define NEAP_BIND_LOOPS_LOOPS_H

#include "bind/describe.h"

enum { MOST_VERSIONS = 8, MOST_DOUBTS = 64 };

/* A loop as translated for some kinds of value. A userdata, whose user value owns the translation.
 */
typedef struct loop_version {
  bind_state *state;
  const translation *translation;
  compiled_loop *compiled; /* NULL if it was refused */
  int doubtful_exits;
  bool is_outdated; /* a later translation will assume less */
  uint64_t outputs[];
} loop_version;

/* A userdata, kept among its chunk's thresholds. Its user values own its versions and its code. */
typedef struct watched_loop {
  const watch_loop *loop;
  int site;
  int count_register;       /* where a numeric `for` keeps the iterations that remain; else -1 */
  double heat, heat_needed; /* in iterations */
  uint64_t compiled_before; /* the iterations of all compiled loops, as of its last */
  uint64_t views_before;    /* that had been handed out as of its first iteration */
  double credit;            /* the nanoseconds that it may yet lose by being compiled */
  int rests;                /* iterations to leave to Lua */
  int declines;             /* in a row */
  int oldest, doubt_count;
  loop_version *versions[MOST_VERSIONS];
  doubt doubts[MOST_DOUBTS];
} watched_loop;

/* The watcher's arguments. */
enum { WATCHER_THRESHOLDS = 1, WATCHER_SITE, WATCHER_LOOP, WATCHER_RECORD };

/* One call of the watcher. */
typedef struct visit {
  loop_site site;
  bind_state *state;
  watched_loop *watched; /* at WATCHER_RECORD */
  loop_settings settings;
  const loop_version *paused; /* that has stopped only to be entered again, or NULL */
  bool is_first;              /* iteration */
  double remaining;           /* after this one; negative if that is not known */
} visit;

/* ---- boxes.c. `holder` is as for cells_insert. ---- */

enum { MOST_OWED_BOXES = 512 };

typedef struct owed_box {
  const loop_list *list;
  int64_t key;
  loop_cell value;
} owed_box;

typedef struct owed_boxes {
  int count;
  owed_box items[MOST_OWED_BOXES];
} owed_boxes;

/* This cannot fail. It comes first, so that the lists have their values whatever does. */
void boxes_leave_numbers(lua_State *L, int holder, const owed_boxes *owed);
void boxes_make(lua_State *L, int holder, const owed_boxes *owed);

/* ---- hooks.c ---- */

extern const translate_hooks loops_hooks;

/* ---- rehearsal.c: some of those hooks ---- */

neap_context *loops_push_rehearsal(lua_State *L, void *data);
const neap_array *loops_push_stand_in(lua_State *L, int rehearsal, const loop_layout *layout);
int loops_rehearse(lua_State *L, void *data, int rehearsal, int arguments);
void loops_end_rehearsal(lua_State *L, int index);

/* ---- versions.c ---- */

/* For the userdata on top of the stack. The metatable is kept in the registry, at `key`. */
void loops_set_finalizer(lua_State *L, const void *key, lua_CFunction finalizer);
/* Pushes the loop's record, which it makes if there is none. */
watched_loop *loops_push_record(const visit *at);
/* Gives the version that fits, and pushes its table and its fetches. NULL if there is none. */
loop_version *loops_find_version(visit *at, loop_arguments *arguments);
/* False if memory has run out. */
bool loops_add_version(visit *at);

/* ---- policy.c: when compiling pays. None of these allocates. ---- */

void policy_start(watched_loop *watched, const watch_code *code);
bool policy_is_hot(const visit *at);
/* Whether a loop that is not hot yet is worth compiling, if it has array statements. */
bool policy_may_start_early(const visit *at);
/* Stops watching the loop, until it runs at least as long again. */
void policy_give_up(const visit *at);
/* The library has declined to run it, perhaps only for now. */
void policy_rest(const visit *at);
/* For a visit that has run nothing. */
void policy_charge(const visit *at, double nanoseconds);
/* Gives false if the loop goes back to Lua too often or too soon, and so is given up. */
bool policy_judge_run(const visit *at, loop_version *version, const loop_outcome *outcome);

#endif
