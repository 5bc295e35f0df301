#include "cpu/stack.h"
#include "base/numeric.h"
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

/* OpenBLAS's threaded LU recurses with half a MiB to a frame, which would leap a guard page. */
#define NEEDED_BYTES ((size_t)(6 * MIB))
#define GUARD_BYTES ((size_t)MIB)
#define SPARE_BYTES (GUARD_BYTES + NEEDED_BYTES)

typedef struct stack_bounds {
  void *bottom;
  size_t size;
} stack_bounds;

static stack_bounds find_bounds(void) {
  stack_bounds found = {0};
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes)) return found;
  (void)pthread_attr_getstack(&attributes, &found.bottom, &found.size);
  pthread_attr_destroy(&attributes);
  return found;
}

/* A host's fiber lies outside the thread's bounds, and so counts as short. */
static bool has_enough(void) {
  static _Thread_local stack_bounds bounds; /* finding the main thread's reads /proc */
  if (!bounds.size) bounds = find_bounds();
  size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bounds.bottom;
  return left >= NEEDED_BYTES && left <= bounds.size;
}

static char *map_spare(void) {
  char *spare = mmap(NULL, SPARE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (spare == MAP_FAILED) return NULL;
  if (mprotect(spare + GUARD_BYTES, NEEDED_BYTES, PROT_READ | PROT_WRITE) == 0) return spare;
  stack_free(spare);
  return NULL;
}

bool stack_call(char **spare, void (*run)(void *), void *data) {
  if (has_enough()) {
    run(data);
    return true;
  }
  if (!*spare) *spare = map_spare();
  ucontext_t caller, callee;
  if (!*spare || getcontext(&callee)) return false;
  callee.uc_stack = (stack_t){.ss_sp = *spare + GUARD_BYTES, .ss_size = NEEDED_BYTES};
  callee.uc_link = &caller;
  makecontext(&callee, (void (*)(void))run, 1, data); /* glibc passes whole pointers */
  return swapcontext(&caller, &callee) == 0;
}

void stack_free(char *spare) {
  if (spare) (void)munmap(spare, SPARE_BYTES);
}
