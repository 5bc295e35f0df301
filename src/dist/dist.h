/* The module neap.dist, which alone links MPI, and sees only neap's public API. Its C moves bytes
 * between processes; the Lua beside it decides which. native.lua describes each function. */
#ifndef NEAP_DIST_DIST_H
#define NEAP_DIST_DIST_H

#include <lauxlib.h>
#include <mpi.h>

#include "neap_lua.h"

/* Starts the names of neap's own Lua chunks, whose lines no message names. */
#define DIST_CHUNK_PREFIX "=[neap] "

/* MPI belongs to the process, and so this does too. */
typedef struct dist_world {
  MPI_Comm processes; /* a copy of the world, so that a host's own messages never meet these */
  int rank, size;     /* MPI's, from 0 */
  int rank_on_node;
  bool cuda_aware;
  bool ended;
} dist_world;

/* Starts MPI if need be, and raises an error if it can no longer be called. */
dist_world *dist_join(lua_State *L);
/* Finds the innermost line that is the script's own. */
bool dist_locate(lua_State *L, lua_Debug *position);
/* Raises an error unless MPI's `result` is success. */
void dist_check(lua_State *L, int result);
/* Raises an error unless neap's `status` is success. */
void dist_check_neap(lua_State *L, neap_status status);
/* Gives the thread a CUDA context that reaches `data`, unless it has one. */
void dist_enter_gpu(lua_State *L, const void *data);

extern const luaL_Reg dist_world_natives[], dist_transport_natives[], dist_file_natives[];

#endif
