#include "fiber.h"

#include <stddef.h>
#include <sys/mman.h>

enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10, CACHE_LINE = 64 };

#ifdef __x86_64__

/* swapcontext would spend a system call on the signal mask. */
__asm__(".pushsection .text\n"
        ".globl fiber_switch\n"
        ".hidden fiber_switch\n"
        ".type fiber_switch, @function\n"
        "fiber_switch:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi)\n"
        "  mov (%rsi), %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        ".popsection\n");

/* Lays out what fiber_switch pops: six registers, `entry`, and entry's own null return address. */
static void prepare(fiber *self, char *stack, void (*entry)(void)) {
  (void)stack;
  void (**top)(void) = (void (**)(void))self;
  top[-2] = entry;
  self->registers = top - 8;
}

#else

static void prepare(fiber *self, char *stack, void (*entry)(void)) {
  getcontext(&self->registers);
  self->registers.uc_stack = (stack_t){.ss_sp = stack, .ss_size = (size_t)((char *)self - stack)};
  makecontext(&self->registers, entry, 0);
}

void fiber_switch(fiber *from, fiber *to) {
  swapcontext(&from->registers, &to->registers);
}

#endif

fiber *fiber_create(void (*entry)(void)) {
  static size_t created;
  char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (guard == MAP_FAILED) return NULL;
  if (mprotect(guard, GUARD_BYTES, PROT_NONE) != 0) {
    munmap(guard, GUARD_BYTES + STACK_BYTES);
    return NULL;
  }
  /* The fiber sits on top of its stack. Staggered tops keep stacks off each other's cache sets. */
  char *stack = guard + GUARD_BYTES;
  size_t lines = sizeof(fiber) / CACHE_LINE + 1 + created++ * 7 % 512;
  fiber *self = (fiber *)(stack + STACK_BYTES - lines * CACHE_LINE);
  prepare(self, stack, entry);
  return self;
}
