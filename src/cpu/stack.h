/* Runs a function that needs megabytes of stack, on a thread that may have far less. */
#ifndef NEAP_CPU_STACK_H
#define NEAP_CPU_STACK_H

#include <stdbool.h>

/* Calls `run` on the thread's own stack if enough of it is left, and else on `*spare`, which it
 * maps if that is NULL. False, without the call, if there is no memory for it. */
bool stack_call(char **spare, void (*run)(void *), void *data);
void stack_free(char *spare);

#endif
