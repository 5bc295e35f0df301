/* Moves the bytes of arrays between ranks that have agreed to. MPI counts in `int`, so whatever is
 * long goes in pieces. */
#include "dist/dist.h"

#include <limits.h>

#define SPAN "neap.dist.span"
#define PIECE_BYTES ((int64_t)1 << 30)

typedef struct span {
  char *data;
  int64_t bytes;
} span;

static int next_piece(int64_t bytes_left) {
  return (int)(bytes_left < PIECE_BYTES ? bytes_left : PIECE_BYTES);
}

/* ---- Spans ---- */

static bool is_contiguous(const neap_array *x) {
  int64_t stride = 1;
  for (int axis = neap_ndim(x) - 1; axis >= 0; stride *= neap_shape(x)[axis--])
    if (neap_shape(x)[axis] > 1 && neap_strides(x)[axis] != stride) return neap_size(x) == 0;
  return true;
}

static int ask_contiguous(lua_State *L) {
  lua_pushboolean(L, is_contiguous(neap_lua_check_array(L, 1)));
  return 1;
}

static int itemsize(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)neap_dtype_size(neap_dtype_of(neap_lua_check_array(L, 1))));
  return 1;
}

static int new_span(lua_State *L) {
  const neap_array *x = neap_lua_check_array(L, 1);
  luaL_argcheck(L, is_contiguous(x), 1, "not contiguous");
  span *made = lua_newuserdatauv(L, sizeof *made, 1);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  luaL_newmetatable(L, SPAN);
  lua_setmetatable(L, -2);
  void *data;
  dist_check_neap(L, neap_data(x, NULL, &data));
  if (data && neap_device_of(x) == NEAP_CUDA) dist_enter_gpu(L, data);
  *made = (span){data, (int64_t)neap_nbytes(x)};
  return 1;
}

static span check_span(lua_State *L, int index) {
  return *(span *)luaL_checkudata(L, index, SPAN);
}

static int64_t integer_field(lua_State *L, const char *name) {
  lua_getfield(L, -1, name);
  int64_t value = luaL_checkinteger(L, -1);
  lua_pop(L, 1);
  return value;
}

/* ---- Between pairs ---- */

typedef struct message {
  span part;
  int peer;
} message;

static message message_at(lua_State *L, int list, lua_Integer position) {
  lua_rawgeti(L, list, position);
  int64_t offset = integer_field(L, "offset"), bytes = integer_field(L, "bytes");
  int peer = (int)integer_field(L, "rank") - 1;
  lua_getfield(L, -1, "span");
  span whole = check_span(L, -1);
  lua_pop(L, 2);
  luaL_argcheck(L, offset >= 0 && bytes >= 0 && bytes <= whole.bytes - offset, list, "too long");
  return (message){{bytes ? whole.data + offset : NULL, bytes}, peer};
}

static size_t count_pieces(lua_State *L, int list) {
  size_t count = 0;
  for (lua_Integer i = luaL_len(L, list); i > 0; i--)
    count += (message_at(L, list, i).part.bytes + PIECE_BYTES - 1) / PIECE_BYTES;
  return count;
}

/* Messages between two ranks arrive in the order in which they were sent, so none needs a tag. */
static MPI_Request *post(lua_State *L, int list, bool sends, MPI_Request *request) {
  MPI_Comm processes = dist_join(L)->processes;
  for (lua_Integer i = 1, count = luaL_len(L, list); i <= count; i++) {
    message next = message_at(L, list, i);
    for (int64_t done = 0; done < next.part.bytes; done += PIECE_BYTES, request++) {
      char *data = next.part.data + done;
      int bytes = next_piece(next.part.bytes - done);
      dist_check(L, sends ? MPI_Isend(data, bytes, MPI_BYTE, next.peer, 0, processes, request)
                          : MPI_Irecv(data, bytes, MPI_BYTE, next.peer, 0, processes, request));
    }
  }
  return request;
}

static int transfer(lua_State *L) {
  enum { SENDS = 1, RECEIPTS };
  size_t count = count_pieces(L, SENDS) + count_pieces(L, RECEIPTS);
  MPI_Request *requests = (MPI_Request *)lua_newuserdatauv(L, count * sizeof(MPI_Request), 0);
  post(L, SENDS, true, post(L, RECEIPTS, false, requests));
  dist_check(L, MPI_Waitall((int)count, requests, MPI_STATUSES_IGNORE));
  return 0;
}

/* ---- Among all ---- */

static void broadcast_bytes(lua_State *L, char *data, int64_t bytes, int root) {
  for (int64_t done = 0; done < bytes; done += PIECE_BYTES)
    dist_check(L, MPI_Bcast(data + done, next_piece(bytes - done), MPI_BYTE, root,
                            dist_join(L)->processes));
}

static int broadcast(lua_State *L) {
  span whole = check_span(L, 1);
  broadcast_bytes(L, whole.data, whole.bytes, (int)luaL_checkinteger(L, 2) - 1);
  return 0;
}

static int broadcast_text(lua_State *L) {
  size_t length = (size_t)luaL_checkinteger(L, 2);
  int root = (int)luaL_checkinteger(L, 3) - 1;
  if (root == dist_join(L)->rank) {
    broadcast_bytes(L, (char *)luaL_checkstring(L, 1), (int64_t)lua_rawlen(L, 1), root);
    lua_settop(L, 1);
    return 1;
  }
  luaL_Buffer text;
  broadcast_bytes(L, luaL_buffinitsize(L, &text, length), (int64_t)length, root);
  luaL_pushresultsize(&text, length);
  return 1;
}

static int complete(lua_State *L) {
  const dist_world *world = dist_join(L);
  span whole = check_span(L, 1);
  int64_t unit = luaL_checkinteger(L, 3), offset = 0;
  int *counts = lua_newuserdatauv(L, 2 * sizeof *counts * world->size, 0);
  int *offsets = counts + world->size;
  bool at_once = whole.bytes <= INT_MAX;
  for (int rank = 0; rank < world->size && whole.bytes; rank++) {
    lua_rawgeti(L, 2, rank + 1);
    int64_t bytes = luaL_checkinteger(L, -1) * unit;
    lua_pop(L, 1);
    luaL_argcheck(L, bytes >= 0 && bytes <= whole.bytes - offset, 2, "too long");
    if (at_once) {
      counts[rank] = (int)bytes;
      offsets[rank] = (int)offset;
    } else {
      broadcast_bytes(L, whole.data + offset, bytes, rank);
    }
    offset += bytes;
  }
  if (at_once && whole.bytes)
    dist_check(L, MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, whole.data, counts, offsets, MPI_BYTE,
                                 world->processes));
  return 0;
}

const luaL_Reg dist_transport_natives[] = {
    {"is_contiguous", ask_contiguous},
    {"itemsize", itemsize},
    {"span", new_span},
    {"transfer", transfer},
    {"broadcast", broadcast},
    {"broadcast_text", broadcast_text},
    {"complete", complete},
    {0},
};
