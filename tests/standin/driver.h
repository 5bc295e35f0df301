/* What the parts of the stand-in driver share. One lock guards all of their state. */
#ifndef NEAP_STANDIN_DRIVER_H
#define NEAP_STANDIN_DRIVER_H

#include "abi.h"
#include "standin.h"

enum {
  DEVICE_MULTIPROCESSORS = 2,
  DEVICE_BLOCKS_PER_MULTIPROCESSOR = 2,
  DEVICE_RESIDENT_BLOCKS = DEVICE_MULTIPROCESSORS * DEVICE_BLOCKS_PER_MULTIPROCESSOR,
  DEVICE_MAX_THREADS = 1024,
  DEVICE_WARP_SIZE = 32
};

/* ---- context.c ---- */

/* Opens a call that needs a healthy current context, and holds the lock until it returns. */
#define DRIVER_ENTER()                                                                             \
  __attribute__((cleanup(driver_leave))) const CUresult entered = driver_enter();                  \
  if (entered != CUDA_SUCCESS) return entered

CUresult driver_enter(void);
void driver_leave(const CUresult *entered);
/* A status says little, so this prints the reason before it returns `status`. */
__attribute__((format(printf, 2, 3))) CUresult driver_refuse(CUresult status, const char *format,
                                                             ...);
/* As on a GPU, a kernel's failure is the answer to every later call. */
void driver_set_fault(CUresult status);
CUresult driver_fault(void);
int driver_architecture(void);
int driver_cooperative_blocks(void);

/* ---- stream.c ---- */

/* The head of one block from malloc. */
typedef struct stream_work {
  CUresult (*run)(struct stream_work *work);
  struct stream_work *next;
} stream_work;

/* Takes `work`, and frees it once it has run. */
CUresult stream_enqueue(CUstream stream, stream_work *work);
CUresult stream_drain(CUstream stream);
CUresult stream_drain_all(void);

/* ---- memory.c ---- */

/* Fills memory with what is NaN in every float type, and a wild index in the wider integers. */
void memory_poison(void *address, size_t bytes);

/* ---- grid.c ---- */

typedef struct grid_launch {
  const char *name;
  const standin_kernel *kernel;
  standin_thread_state *state;
  const void *arguments;
  void *shared;
  size_t shared_bytes;
  unsigned blocks, threads;
  bool cooperative;
} grid_launch;

CUresult grid_run(const grid_launch *launch);

#endif
