/* Lines for the prompt: edited on a terminal, and else read as they come. */
#ifndef NEAP_CLI_INPUT_H
#define NEAP_CLI_INPUT_H

#include <lua.h>

#include "cli/libedit.h"

typedef struct cli_input {
  lua_State *L;
  cli_libedit library;
  EditLine *editor; /* owned; NULL without a terminal */
  History *history; /* owned */
  const char *prompt;
  bool cancelled;
} cli_input;

typedef enum cli_line { CLI_LINE_READ, CLI_LINE_CANCELLED, CLI_LINE_NONE } cli_line;

/* `input` must stay where it is until it is closed. */
void cli_open_input(cli_input *input, lua_State *L);
void cli_close_input(cli_input *input);
/* With CLI_LINE_READ, pushes the line without its newline. */
cli_line cli_read_line(cli_input *input, const char *prompt);
void cli_remember(cli_input *input, const char *entry);
/* The columns of the terminal, or else 80. */
int cli_width(void);

#endif
