/* Scratch memory for rewriting one chunk. */
#include "loader/chunk.h"

#include <lauxlib.h>
#include <stdalign.h>
#include <string.h>

enum { ARENA_BLOCK_SIZE = 4096 };

chunk_arena chunk_arena_push(lua_State *L) {
  lua_newtable(L);
  return (chunk_arena){.L = L, .blocks = lua_gettop(L)};
}

static void *arena_new_block(const chunk_arena *arena, size_t size) {
  lua_State *L = arena->L;
  void *block = lua_newuserdatauv(L, size, 0);
  lua_rawseti(L, arena->blocks, (lua_Integer)lua_rawlen(L, arena->blocks) + 1);
  return memset(block, 0, size);
}

void *chunk_allocate(chunk_arena *arena, size_t count, size_t size) {
  if (count > SIZE_MAX / 2 / size) luaL_error(arena->L, "not enough memory");
  size_t bytes = (count * size / alignof(void *) + 1) * alignof(void *);
  if (bytes > ARENA_BLOCK_SIZE / 4) return arena_new_block(arena, bytes);
  if (bytes > arena->left) {
    arena->next = arena_new_block(arena, ARENA_BLOCK_SIZE);
    arena->left = ARENA_BLOCK_SIZE;
  }
  void *memory = arena->next;
  arena->next += bytes;
  arena->left -= bytes;
  return memory;
}
