/* Ctrl-C, as a Lua error in whatever is running. */
#ifndef NEAP_CLI_INTERRUPT_H
#define NEAP_CLI_INTERRUPT_H

#include <lua.h>
#include <stdbool.h>

/* From the first to the second, Ctrl-C raises "interrupted", which Lua code may catch. If it does,
 * a second Ctrl-C raises it over and over. */
void cli_catch_interrupts(lua_State *L);
void cli_release_interrupts(void);
/* A second Ctrl-C ends a process that is stuck in C, unless it is patient. */
void cli_set_patience(bool patient);
/* Whether there has been a Ctrl-C since the last cli_forget_interrupts. */
bool cli_was_interrupted(void);
/* Raises no more errors for the Ctrl-Cs so far. The second starts the count afresh too. */
void cli_calm_interrupts(void);
void cli_forget_interrupts(void);

#endif
