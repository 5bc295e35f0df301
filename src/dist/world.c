/* Joins and leaves the job, and lets the ranks find out whether they agree.
 *
 * No data moves until every rank has voted for the same thing. A rank that has failed votes too,
 * and so does one that has ended, again and again until all have. So whatever the ranks are doing,
 * the collective call that they make next is the same one, and nobody waits for ever. */
#include "base/thresholds.h"
#include "dist/dist.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define STATEMENT_SIZE 1024

enum { FAILED = -1, ENDED = -2 };

typedef struct ballot {
  uint64_t digest; /* of what the rank is about to do */
  int64_t count;   /* of its rows; or FAILED, or ENDED */
} ballot;

static dist_world world;
static ballot *ballots; /* one for each rank; NULL until the job has been joined */
static pid_t member;    /* the process that MPI knows, unlike a child that it forks */

/* Any other call of MPI would then end the process. */
static bool mpi_has_ended(void) {
  int finalized = 0;
  return world.ended || MPI_Finalized(&finalized) != MPI_SUCCESS || finalized;
}

void dist_check(lua_State *L, int result) {
  if (result == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = "";
  (void)MPI_Error_string(result, text, &(int){0});
  luaL_error(L, "MPI failed: %s", text);
}

/* ---- Voting ---- */

/* MPI's own wait spins, which would take a core from the ranks that are still at work. */
static int vote(ballot own) {
  MPI_Request request;
  int done = 0, result = MPI_Iallgather(&own, sizeof own, MPI_BYTE, ballots, sizeof own, MPI_BYTE,
                                        world.processes, &request);
  for (double start = MPI_Wtime(); result == MPI_SUCCESS && !done;) {
    if (MPI_Wtime() - start > DIST_SPIN_SECONDS)
      (void)nanosleep(&(struct timespec){.tv_nsec = DIST_NAP_NANOSECONDS}, NULL);
    result = MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  return result; /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test has ended the request */
}

/* FNV-1a */
static uint64_t digest_of(const char *text) {
  uint64_t digest = 0xcbf29ce484222325U;
  for (; *text; text++) digest = (digest ^ (unsigned char)*text) * 0x100000001b3U;
  return digest;
}

/* The searches give -1 for no such rank. */
static int first_that_has(int64_t count) {
  for (int rank = 0; rank < world.size; rank++)
    if (ballots[rank].count == count) return rank;
  return -1;
}

static int first_dissenter(void) {
  for (int rank = 1; rank < world.size; rank++)
    if (ballots[rank].digest != ballots[0].digest) return rank;
  return -1;
}

static bool all_have_ended(void) {
  for (int rank = 0; rank < world.size; rank++)
    if (ballots[rank].count != ENDED) return false;
  return true;
}

/* Pushes what `speaker` says, on every rank. */
static const char *push_statement(lua_State *L, int speaker, const char *claim) {
  char text[STATEMENT_SIZE] = "";
  lua_Debug script;
  if (dist_locate(L, &script))
    snprintf(text, sizeof text, "%.900s (%s:%d)", claim, script.short_src, script.currentline);
  else
    snprintf(text, sizeof text, "%s", claim);
  dist_check(L, MPI_Bcast(text, sizeof text, MPI_CHAR, speaker, world.processes));
  return lua_pushstring(L, text);
}

/* Pushes why the ranks cannot go on, unless they can. */
static bool push_objection(lua_State *L, const char *claim) {
  int ended = first_that_has(ENDED), failed = first_that_has(FAILED), other = first_dissenter();
  if (ended >= 0) {
    lua_pushfstring(L, "rank %d has ended without making this call", ended + 1);
  } else if (failed >= 0) {
    lua_pushfstring(L, "on rank %d: %s", failed + 1, push_statement(L, failed, claim));
  } else if (other >= 0) {
    const char *first = push_statement(L, 0, claim), *second = push_statement(L, other, claim);
    lua_pushfstring(L, "the ranks disagree: rank 1 has %s, but rank %d has %s", first, other + 1,
                    second);
  }
  return ended >= 0 || failed >= 0 || other >= 0;
}

static int agree(lua_State *L) {
  const char *claim = luaL_checkstring(L, 1);
  dist_join(L);
  dist_check(L, vote((ballot){digest_of(claim), luaL_optinteger(L, 2, FAILED)}));
  if (push_objection(L, claim)) return 1;
  lua_createtable(L, world.size, 0);
  for (int rank = 0; rank < world.size; rank++) {
    lua_pushinteger(L, ballots[rank].count);
    lua_rawseti(L, -2, rank + 1);
  }
  return 1;
}

const luaL_Reg dist_world_natives[] = {{"agree", agree}, {0}};

/* ---- Leaving ---- */

/* The first thing that MPI_Finalize does, whether a host calls it or end_process. */
static int take_leave(MPI_Comm self, int key, void *value, void *extra) {
  (void)self, (void)key, (void)value, (void)extra;
  world.ended = true;
  int result = MPI_SUCCESS;
  do result = vote((ballot){.count = ENDED});
  while (result == MPI_SUCCESS && !all_have_ended());
  return result == MPI_SUCCESS ? MPI_Comm_free(&world.processes) : result;
}

/* The other ranks may be deep in their work, so a failure does not wait to be voted on. */
static void end_process(int status, void *unused) {
  (void)unused;
  if (getpid() != member || mpi_has_ended()) return;
  (void)fflush(NULL);
  if (status == 0 || world.size <= 1) {
    (void)MPI_Finalize();
    return;
  }
  (void)fprintf(stderr, "neap: rank %d of %d failed with status %d, which ends the job\n",
                world.rank + 1, world.size, status);
  (void)MPI_Abort(MPI_COMM_WORLD, status);
}

/* ---- Joining ---- */

/* Under a launcher that this MPI cannot talk to, each process would quietly do the whole job. */
static void check_launcher(lua_State *L) {
  static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
  int size;
  dist_check(L, MPI_Comm_size(MPI_COMM_WORLD, &size));
  for (size_t i = 0; size == 1 && i < sizeof counts / sizeof *counts; i++) {
    const char *launched = getenv(counts[i]);
    if (!launched) continue;
    if (strtol(launched, NULL, 10) <= 1) return; /* a launcher may itself run under Slurm */
    luaL_error(L,
               "neap.dist: %s is %s, but MPI finds this process alone; use the mpirun of the MPI "
               "that neap was built with, or srun's --mpi option, or unset that to run alone",
               counts[i], launched);
  }
}

/* A host that has started MPI is also the one to end it. */
static void start_mpi(lua_State *L) {
  int started;
  dist_check(L, MPI_Initialized(&started));
  if (started) return;
  dist_check(L, MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0}));
  if (on_exit(end_process, NULL) != 0) luaL_error(L, "not enough memory");
}

static int rank_on_node(lua_State *L) {
  MPI_Comm node;
  int rank;
  dist_check(L, MPI_Comm_split_type(world.processes, MPI_COMM_TYPE_SHARED, world.rank,
                                    MPI_INFO_NULL, &node));
  dist_check(L, MPI_Comm_rank(node, &rank));
  dist_check(L, MPI_Comm_free(&node));
  return rank;
}

/* An extension that Open MPI and MPICH share. Open MPI 4 answers for how it was built, even when
 * its own setting has turned that off. */
extern int MPIX_Query_cuda_support(void) __attribute__((weak));
extern bool opal_cuda_support __attribute__((weak));

static bool takes_gpu_memory(void) {
  if (&opal_cuda_support && !opal_cuda_support) return false;
  return MPIX_Query_cuda_support && MPIX_Query_cuda_support();
}

dist_world *dist_join(lua_State *L) {
  if (!member) member = getpid();
  if (getpid() != member) luaL_error(L, "a forked process is not a rank of the job");
  if (mpi_has_ended()) luaL_error(L, "MPI has been finalised, and cannot start again");
  if (ballots) return &world;
  start_mpi(L);
  check_launcher(L);
  dist_check(L, MPI_Comm_dup(MPI_COMM_WORLD, &world.processes));
  dist_check(L, MPI_Comm_set_errhandler(world.processes, MPI_ERRORS_RETURN));
  dist_check(L, MPI_Comm_rank(world.processes, &world.rank));
  dist_check(L, MPI_Comm_size(world.processes, &world.size));
  world.rank_on_node = rank_on_node(L);
  world.cuda_aware = takes_gpu_memory();
  ballots = calloc((size_t)world.size, sizeof *ballots);
  if (!ballots) luaL_error(L, "not enough memory");
  int key;
  dist_check(L, MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, take_leave, &key, NULL));
  dist_check(L, MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
  return &world;
}
