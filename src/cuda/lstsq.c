/* CALL_LSTSQ: see kernels/linalg/lstsq.h. Every output is new and any input is safe, so the
 * predicate only decides whether a flaw is reported. */
#include "device/lstsq.h"
#include "base/thresholds.h"
#include "cuda/call.h"
#include "cuda/handwritten.h"
#include "cuda/solver.h"
#include "kernels/linalg/lstsq_launch.h"
#include <stdio.h>

#define SOURCE HANDWRITTEN_SOURCE("linalg/lstsq.cuh")

/* ---- Narrow systems ---- */

/* How a warp holds a tile: see kernels/linalg/lstsq_narrow.cuh. */
typedef struct tiling {
  int lanes, slots, depth;
  int blocks; /* that a multiprocessor has registers for */
} tiling;

static tiling tiling_for(int64_t width) {
  static const tiling tilings[] = {{4, 1, 16, 4}, {4, 2, 16, 3}, {4, 3, 20, 2},  {4, 4, 16, 2},
                                   {8, 3, 24, 2}, {8, 4, 18, 2}, {16, 3, 24, 2}, {16, 4, 18, 2}};
  const tiling *fitting = tilings;
  while (fitting->lanes * fitting->slots < width) fitting++;
  return *fitting;
}

typedef struct narrow_grid {
  int64_t tile_rows, teams, part_bytes;
  int threads;
} narrow_grid;

/* A team of blocks works on one system at a time, with a warp for each part. */
static narrow_grid plan_grid(const gpu *gpu, tiling tile, lstsq_pass *pass) {
  lstsq_problem *s = &pass->problem;
  int64_t width = s->height = s->pitch = s->n + s->k;
  narrow_grid grid = {.tile_rows = (int64_t)tile.depth * (32 / tile.lanes),
                      .part_bytes = 8 * lstsq_part_words(width, (int64_t)tile.lanes * tile.slots)};
  pass->room_bytes = lstsq_lay_out(s, (lstsq_room){0});
  int64_t warps = lesser((int64_t)gpu->multiprocessors * tile.blocks * LSTSQ_PASS_WARPS,
                         lesser(MOST_TILES, LSTSQ_GPU_NARROW_BYTES / grid.part_bytes));
  /* A part is not worth having for fewer tiles than it takes to merge it. */
  int64_t worthwhile = divide_up(s->m, grid.tile_rows * divide_up(width, tile.depth));
  int64_t teams = lesser(s->systems, LSTSQ_GPU_NARROW_BYTES / pass->room_bytes);
  /* Blocks cannot wait for each other, so a team that takes several systems is one block. */
  if (teams < s->systems) worthwhile = lesser(worthwhile, LSTSQ_PASS_WARPS);
  pass->parts = (int)greater(1, lesser(worthwhile, warps / s->systems));
  /* The SVD takes a warp for 16 columns. */
  int block_warps = (int)lesser(greater(pass->parts, divide_up(s->n, 16)), LSTSQ_PASS_WARPS);
  pass->team_blocks = (int)divide_up(pass->parts, block_warps);
  grid.threads = 32 * block_warps;
  grid.teams = lesser(teams, warps / greater(pass->parts, block_warps));
  return grid;
}

/* Tiles are dealt to the parts in turn, so a producer does not change the bits. */
static neap_status launch_passes(gpu *gpu, const call *call, tiling tile, narrow_grid grid,
                                 lstsq_pass *pass) {
  char source[192];
  snprintf(source, sizeof source,
           "constexpr int LANES = %d, SLOTS = %d, DEPTH = %d, BLOCKS = %d, ANY_SINGLE = %d;\n%s",
           tile.lanes, tile.slots, tile.depth, tile.blocks,
           pass->problem.a.single || pass->problem.b.single,
           HANDWRITTEN_SOURCE("linalg/lstsq_narrow.cuh"));
  int64_t m = pass->problem.m, block_rows = lstsq_block_rows(call, grid.tile_rows);
  neap_status status = NEAP_OK;
  for (int64_t first = 0; first < m && !status; first += pass->rows) {
    pass->rows = lesser(block_rows, m - first);
    pass->first_part = (int)(first / grid.tile_rows % pass->parts);
    pass->starts = first == 0;
    pass->finishes = first + pass->rows == m;
    status = lstsq_fetch_rows(call, first, pass->rows, &pass->problem.a, &pass->problem.b);
    if (!status)
      status = handwritten_launch(gpu, source, "lstsq_narrow", grid.teams * pass->team_blocks,
                                  grid.threads, pass);
  }
  return status;
}

static neap_status fit_narrow(gpu *gpu, const call *call, lstsq_pass *pass) {
  tiling tile = tiling_for(pass->problem.n + pass->problem.k);
  narrow_grid grid = plan_grid(gpu, tile, pass);
  int64_t near_bytes = 8 * LSTSQ_NEAR_WORDS((int64_t)tile.lanes * tile.slots);
  int64_t lead = divide_up(near_bytes, 256) * 256;
  size_t bytes = lead + grid.teams * (pass->room_bytes + pass->parts * grid.part_bytes);
  scratch scratch;
  neap_status status = services_take_scratch(gpu->backend.services, NEAP_CUDA, bytes, &scratch);
  if (status) return status;
  pass->rooms = scratch.address + lead;
  pass->triangles = (double *)(pass->rooms + grid.teams * pass->room_bytes);
  lstsq_lay_out(&pass->problem, (lstsq_room){pass->rooms - near_bytes, pass->rooms, near_bytes, 0});
  status = launch_passes(gpu, call, tile, grid, pass);
  services_give_scratch(gpu->backend.services, &scratch);
  return status;
}

/* ---- The others, by cuSOLVER ---- */

static neap_status measure_columns(gpu *gpu, const lstsq_problem *s) {
  int64_t width = s->n + s->k;
  int64_t blocks =
      greater(handwritten_blocks(gpu, s->m * width / 8, 4), divide_up(width, GPU_BLOCK));
  neap_status status = GPU_CALL(gpu, cuMemsetD8Async, gpu_address(s->peaks), 0,
                                width * sizeof *s->peaks, gpu->stream);
  return status ? status : handwritten_launch(gpu, SOURCE, "lstsq_measure", blocks, GPU_BLOCK, s);
}

/* A tall system goes a batch at a time, each below the triangle of all the rows before it. */
static neap_status reduce_to_triangle(gpu *gpu, const lstsq_problem *s) {
  int64_t width = s->n + s->k;
  if (width == 0) return NEAP_OK;
  neap_status status = measure_columns(gpu, s);
  for (lstsq_batch batch = {.problem = *s}; !status && batch.first < s->m; batch.kept = width) {
    batch.rows = lesser(s->pitch - batch.kept, s->m - batch.first);
    int64_t height = batch.kept + batch.rows;
    status =
        handwritten_launch(gpu, SOURCE, "lstsq_pack",
                           handwritten_blocks(gpu, (height + 31) * width, 16), GPU_BLOCK, &batch);
    if (!status && s->m > s->n) status = gpu_solver_qr(gpu, height, width, s->triangle, s->pitch);
    batch.first += batch.rows;
  }
  return status;
}

/* cuSOLVER sees the transpose, which is never wide, and whose left vectors are our right ones. */
static neap_status decompose_by_library(gpu *gpu, const lstsq_problem *s, const lstsq_svd *svd) {
  return gpu_solver_svd(gpu, s->n, s->p, svd->matrix, svd->values, svd->right, svd->left);
}

static neap_status decompose(gpu *gpu, const lstsq_problem *s) {
  bool both = s->rcond < 0;
  if (s->p == 0) return NEAP_OK;
  if (s->p <= LSTSQ_JACOBI_ROWS && s->n <= LSTSQ_JACOBI_COLUMNS)
    return handwritten_launch(gpu, SOURCE, "lstsq_decompose", both ? 2 : 1, LSTSQ_BLOCK, s);
  neap_status status = decompose_by_library(gpu, s, &s->full);
  return status || !both ? status : decompose_by_library(gpu, s, &s->values_only);
}

static neap_status fit_system(gpu *gpu, lstsq_ending ending) {
  lstsq_problem *s = &ending.problem;
  s->a = lstsq_from(s->a, ending.system, 0);
  s->b = lstsq_from(s->b, ending.system, 0);
  neap_status status = reduce_to_triangle(gpu, s);
  if (!status) status = handwritten_launch(gpu, SOURCE, "lstsq_start", 1, LSTSQ_BLOCK, s);
  if (!status) status = decompose(gpu, s);
  if (!status) status = handwritten_launch(gpu, SOURCE, "lstsq_solve", 1, LSTSQ_BLOCK, &ending);
  return status;
}

static neap_status fit_by_library(gpu *gpu, lstsq_ending *ending) {
  lstsq_problem *s = &ending->problem;
  int64_t width = s->n + s->k;
  s->height = lesser(s->m, width);
  s->pitch = lesser(s->m, greater(LSTSQ_GPU_BATCH_ELEMENTS / greater(1, width), 8 * width));
  size_t bytes = lstsq_lay_out(s, (lstsq_room){0});
  scratch scratch;
  neap_status status = services_take_scratch(gpu->backend.services, NEAP_CUDA, bytes, &scratch);
  if (status) return status;
  lstsq_lay_out(s, (lstsq_room){.far = scratch.address});
  for (; ending->system < s->systems && !status; ending->system++)
    status = fit_system(gpu, *ending);
  services_give_scratch(gpu->backend.services, &scratch);
  return status;
}

neap_status gpu_lstsq(gpu *gpu, const call *call) {
  lstsq_problem problem = lstsq_problem_of(call);
  lstsq_alarm alarm = {gpu_launch_head(gpu, false), call->predicate, lstsq_origin(call),
                       FAULT_NOT_FINITE};
  if (lstsq_is_narrow(problem.m, problem.n, problem.k))
    return fit_narrow(gpu, call, &(lstsq_pass){.problem = problem, .alarm = alarm});
  return fit_by_library(gpu, &(lstsq_ending){.problem = problem, .alarm = alarm});
}
