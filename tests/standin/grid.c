/* Runs one launch. A fiber runs a block's threads one after another, and stays with a thread only
 * when that thread waits, so threads that never wait cost a call each. Blocks run one at a time;
 * in a cooperative launch they take turns whenever all of a block's threads wait or sleep. */
#include "driver.h"
#include "fiber.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_IDLE_TURNS = 100000 }; /* of nothing but sleeping, before the launch counts as hung */

/* Visits 0 to count - 1 once each, by a step that has no factor in common with count. */
typedef struct shuffled {
  unsigned count, step, position, left;
} shuffled;

typedef struct thread_list {
  unsigned count;
  uint16_t threads[DEVICE_MAX_THREADS];
} thread_list;

typedef struct grid_warp {
  unsigned live, waiting; /* sets of lanes */
  struct lane {
    standin_warp_op op;
    unsigned mask, source;
    uint64_t value, result;
  } lanes[DEVICE_WARP_SIZE];
} grid_warp;

typedef struct grid_block {
  unsigned index, live;
  shuffled unstarted;
  thread_list ready, at_barrier, asleep;
  int votes, last_votes;
  fiber *fibers[DEVICE_MAX_THREADS];
  grid_warp warps[DEVICE_MAX_THREADS / DEVICE_WARP_SIZE];
} grid_block;

static struct {
  const grid_launch *launch;
  CUresult status;
  unsigned launches, idle_turns;
  grid_block blocks[DEVICE_RESIDENT_BLOCKS], *block;
  fiber host, *running, *idle;
} grid;

static unsigned common_factor(unsigned a, unsigned b) {
  return b ? common_factor(b, a % b) : a;
}

static shuffled shuffle(unsigned count) {
  unsigned step = grid.launches % 2 ? count - 1 : count / 3;
  while (common_factor(count, step) != 1) step++;
  return (shuffled){count, step, grid.launches % count, count};
}

static unsigned take(shuffled *order) {
  order->left--;
  order->position += order->step;
  if (order->position >= order->count) order->position -= order->count;
  return order->position;
}

static void push(thread_list *list, unsigned thread) {
  list->threads[list->count++] = (uint16_t)thread;
}

/* The ready list is a stack, so each barrier reverses the order of the threads. */
static void wake_all(grid_block *block, thread_list *list) {
  for (unsigned i = 0; i < list->count; i++) push(&block->ready, list->threads[i]);
  list->count = 0;
}

static unsigned current_thread(void) {
  return grid.launch->state->thread_index.x;
}

/* ---- Switching ---- */

static void work(void);

static void switch_to(fiber *next) {
  fiber *self = grid.running;
  grid.running = next;
  if (next != self) fiber_switch(self, next);
}

/* Ends the launch from inside it. Its fibers are never resumed. */
static void fail(CUresult status) {
  grid.status = status;
  switch_to(&grid.host);
}

/* Goes on with a ready thread, else a thread not yet started, else the host. */
static void run_next(void) {
  grid_block *block = grid.block;
  fiber *next = &grid.host;
  if (block->ready.count > 0) {
    unsigned thread = block->ready.threads[--block->ready.count];
    grid.launch->state->thread_index.x = thread;
    next = block->fibers[thread];
  } else if (block->unstarted.left > 0) {
    next = grid.idle ? grid.idle : fiber_create(work);
    if (!next) {
      fail(CUDA_ERROR_OUT_OF_MEMORY);
      return;
    }
    grid.idle = next->next;
  }
  switch_to(next);
}

static void suspend(void) {
  grid.block->fibers[current_thread()] = grid.running;
  run_next();
}

/* ---- Barriers ---- */

static void try_release_barrier(grid_block *block) {
  if (block->at_barrier.count < block->live) return;
  block->last_votes = block->votes;
  block->votes = 0;
  grid.idle_turns = 0;
  wake_all(block, &block->at_barrier);
}

static int wait_at_barrier(int predicate) {
  grid_block *block = grid.block;
  block->votes += predicate;
  push(&block->at_barrier, current_thread());
  try_release_barrier(block);
  suspend();
  return block->last_votes;
}

static void sleep_once(void) {
  push(&grid.block->asleep, current_thread());
  suspend();
}

static void report_misaligned(const char *file, unsigned line) {
  fail(driver_refuse(CUDA_ERROR_MISALIGNED_ADDRESS, "%s: misaligned access at %s:%u",
                     grid.launch->name, file, line));
}

/* ---- Warps ---- */

#define FOR_LANES(lane, set)                                                                       \
  for (unsigned rest_ = (set), lane; rest_ && ((lane) = __builtin_ctz(rest_), 1);                  \
       rest_ &= rest_ - 1)

static uint64_t warp_result(const grid_warp *warp, const struct lane *self, unsigned members) {
  uint64_t result = 0;
  if (self->op == STANDIN_SHUFFLE) {
    if (members >> self->source & 1) return warp->lanes[self->source].value;
    memory_poison(&result, sizeof result);
    return result;
  }
  uint64_t wanted = self->op == STANDIN_MATCH ? self->value : 1;
  FOR_LANES(lane, members) result |= (uint64_t)(warp->lanes[lane].value == wanted) << lane;
  return result;
}

/* Completes the operation that `leader` waits in, if every live lane of its mask has joined it. */
static void try_release_warp(grid_block *block, unsigned warp_index, unsigned leader) {
  grid_warp *warp = &block->warps[warp_index];
  const struct lane *first = &warp->lanes[leader];
  unsigned members = first->mask & warp->live;
  if (members & ~warp->waiting) return;
  FOR_LANES(lane, members) {
    if (warp->lanes[lane].mask != first->mask || warp->lanes[lane].op != first->op) return;
  }
  FOR_LANES(lane, members) {
    warp->lanes[lane].result = warp_result(warp, &warp->lanes[lane], members);
    push(&block->ready, warp_index * DEVICE_WARP_SIZE + lane);
  }
  warp->waiting &= ~members;
}

static unsigned long long wait_for_warp(standin_warp_op op, unsigned mask, unsigned long long value,
                                        unsigned source) {
  unsigned index = current_thread() / DEVICE_WARP_SIZE, lane = current_thread() % DEVICE_WARP_SIZE;
  if (!(mask >> lane & 1))
    fail(driver_refuse(CUDA_ERROR_ILLEGAL_INSTRUCTION, "%s: lane %u is not in its own mask %#x",
                       grid.launch->name, lane, mask));
  grid_warp *warp = &grid.block->warps[index];
  warp->lanes[lane] = (struct lane){.op = op, .mask = mask, .source = source, .value = value};
  warp->waiting |= 1U << lane;
  try_release_warp(grid.block, index, lane);
  suspend();
  return warp->lanes[lane].result;
}

/* ---- Threads ---- */

/* Nothing waits for a thread that has exited. */
static void exit_thread(grid_block *block, unsigned thread) {
  unsigned index = thread / DEVICE_WARP_SIZE;
  grid_warp *warp = &block->warps[index];
  warp->live &= ~(1U << thread % DEVICE_WARP_SIZE);
  FOR_LANES(lane, warp->waiting) try_release_warp(block, index, lane);
  block->live--;
  grid.idle_turns = 0;
  try_release_barrier(block);
}

static void work(void) {
  for (;;) {
    const grid_launch *launch = grid.launch;
    grid_block *block = grid.block;
    while (block->unstarted.left > 0) {
      unsigned thread = take(&block->unstarted);
      launch->state->thread_index.x = thread;
      launch->kernel->run(launch->arguments);
      exit_thread(block, thread);
    }
    grid.running->next = grid.idle;
    grid.idle = grid.running;
    run_next();
  }
}

/* ---- Blocks ---- */

static void start_block(grid_block *block, unsigned index, shuffled threads) {
  block->index = index;
  block->live = threads.count;
  block->unstarted = threads;
  block->ready.count = block->at_barrier.count = block->asleep.count = 0;
  block->votes = 0;
  for (unsigned first = 0; first < threads.count; first += DEVICE_WARP_SIZE) {
    grid_warp *warp = &block->warps[first / DEVICE_WARP_SIZE];
    unsigned lanes = threads.count - first;
    warp->live = lanes < DEVICE_WARP_SIZE ? (1U << lanes) - 1 : ~0U;
    warp->waiting = 0;
  }
}

/* Runs a block until it ends, or none of its threads can go on before a sleeper wakes. */
static void take_turn(grid_block *block) {
  grid.block = block;
  grid.launch->state->block_index.x = block->index;
  wake_all(block, &block->asleep);
  run_next();
  if (grid.status != CUDA_SUCCESS || block->live == 0) return;
  if (block->asleep.count == 0 || ++grid.idle_turns > MAX_IDLE_TURNS)
    grid.status = driver_refuse(CUDA_ERROR_LAUNCH_TIMEOUT,
                                "%s: block %u hangs: of %u threads, %u are at a barrier, %u asleep",
                                grid.launch->name, block->index, block->live,
                                block->at_barrier.count, block->asleep.count);
}

static void run_in_sequence(const grid_launch *launch, shuffled blocks, shuffled threads) {
  grid_block *block = &grid.blocks[0];
  while (blocks.left > 0 && grid.status == CUDA_SUCCESS) {
    start_block(block, take(&blocks), threads);
    memory_poison(launch->shared, launch->shared_bytes);
    while (block->live > 0 && grid.status == CUDA_SUCCESS) take_turn(block);
  }
}

static void run_together(const grid_launch *launch, shuffled blocks, shuffled threads) {
  size_t bytes = launch->shared_bytes;
  char *saved = malloc(bytes * launch->blocks);
  if (!saved) {
    grid.status = CUDA_ERROR_OUT_OF_MEMORY;
    return;
  }
  memory_poison(saved, bytes * launch->blocks);
  for (unsigned i = 0; i < launch->blocks; i++)
    start_block(&grid.blocks[i], take(&blocks), threads);
  for (unsigned i = 0, running = launch->blocks; running > 0 && grid.status == CUDA_SUCCESS;
       i = (i + 1) % launch->blocks) {
    if (grid.blocks[i].live == 0) continue;
    memcpy(launch->shared, saved + i * bytes, bytes);
    take_turn(&grid.blocks[i]);
    memcpy(saved + i * bytes, launch->shared, bytes);
    running -= grid.blocks[i].live == 0;
  }
  free(saved);
}

CUresult grid_run(const grid_launch *launch) {
  *launch->state = (standin_thread_state){
      .block_size = {launch->threads, 1, 1},
      .grid_size = {launch->blocks, 1, 1},
      .services = {wait_at_barrier, wait_for_warp, sleep_once, report_misaligned}};
  grid.launch = launch;
  grid.status = CUDA_SUCCESS;
  grid.running = &grid.host;
  grid.launches++;
  grid.idle_turns = 0;
  shuffled blocks = shuffle(launch->blocks), threads = shuffle(launch->threads);
  if (launch->cooperative)
    run_together(launch, blocks, threads);
  else
    run_in_sequence(launch, blocks, threads);
  return grid.status;
}
