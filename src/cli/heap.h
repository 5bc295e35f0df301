/* The command's Lua heap. An array expression makes and drops a small object for each operator, and
 * free lists do that in a fraction of malloc's time. */
#ifndef NEAP_CLI_HEAP_H
#define NEAP_CLI_HEAP_H

#include <lua.h>

enum { CLI_HEAP_GRAIN = 16, CLI_HEAP_SIZES = 8 };

/* All zeros is an empty heap. */
typedef struct cli_heap {
  struct cli_heap_list {
    void *first;
    int count;
  } spare[CLI_HEAP_SIZES];
} cli_heap;

/* Like luaL_newstate. The heap must outlive the state. */
lua_State *cli_heap_new_state(cli_heap *heap);
void cli_heap_close(cli_heap *heap);

#endif
