/* Stacks that take turns on one host thread. */
#ifndef NEAP_STANDIN_FIBER_H
#define NEAP_STANDIN_FIBER_H

#include <stdbool.h>

#ifdef __x86_64__
typedef void *fiber_registers; /* the top of the stack that they were pushed on */
#else
#include <ucontext.h>
typedef ucontext_t fiber_registers;
#endif

/* All zeros serves for the host thread's own stack. */
typedef struct fiber {
  fiber_registers registers;
  struct fiber *next; /* for the owner's lists */
} fiber;

/* `entry` runs at the first switch, and must never return. NULL if memory ran out. */
fiber *fiber_create(void (*entry)(void));
void fiber_switch(fiber *from, fiber *to);

#endif
