#include "bind/callers.h"

#include <string.h>

/* Lua finds a frame by counting from the top, so only both ends of a deep stack are traced. What
 * lies between is mostly recursion, whose lines are at the ends too. */
enum { NEAREST_LEVELS = 32, FARTHEST_LEVELS = 16, MOST_THREADS = 16 };

lua_State *bind_resumed_by(lua_State *resumer) {
  lua_Debug frame;
  if (!lua_getstack(resumer, 0, &frame) || !lua_checkstack(resumer, 2)) return NULL;
  int top = lua_gettop(resumer);
  lua_getinfo(resumer, "f", &frame);
  bool found = lua_getupvalue(resumer, -1, 1) || lua_getlocal(resumer, &frame, 1);
  lua_State *resumed = found ? lua_tothread(resumer, -1) : NULL;
  lua_settop(resumer, top);
  return resumed;
}

/* The first of the farthest levels, or one just before it, and at least `least`. */
static int first_far_level(lua_State *L, int least) {
  lua_Debug frame;
  int level = least, step = 1;
  for (; lua_getstack(L, level + step + FARTHEST_LEVELS, &frame); step *= 2) level += step;
  while (step /= 2)
    if (lua_getstack(L, level + step + FARTHEST_LEVELS, &frame)) level += step;
  return level;
}

/* Adds to the `count` lines that there are, and gives their new number. */
static int trace_thread(lua_State *L, bool names_functions, traced_line *lines, int count) {
  lua_Debug frame;
  for (int level = 1; count < TRACE_MOST_LINES && lua_getstack(L, level, &frame);) {
    level = level == NEAREST_LEVELS ? first_far_level(L, level + 1) : level + 1;
    lua_getinfo(L, names_functions ? "Sln" : "Sl", &frame);
    if (!bind_is_in_script(&frame)) continue;
    traced_line *line = &lines[count++];
    _Static_assert(sizeof line->file >= sizeof frame.short_src, "a chunk's name must fit");
    memcpy(line->file, frame.short_src, sizeof frame.short_src);
    line->number = frame.currentline;
    bool has_name = names_functions && frame.name && strcmp(frame.name, "?") != 0;
    line->function = has_name ? frame.name : NULL;
  }
  return count;
}

int bind_trace(void *state, bool names_functions, traced_line *lines) {
  lua_State *running = ((bind_state *)state)->thread, *resumers[MOST_THREADS];
  int depth = 0;
  for (lua_State *at = ((bind_state *)state)->main_thread;
       at && at != running && depth < MOST_THREADS; at = bind_resumed_by(at))
    resumers[depth++] = at;
  int count = trace_thread(running, names_functions, lines, 0);
  while (depth > 0) count = trace_thread(resumers[--depth], names_functions, lines, count);
  return count;
}
