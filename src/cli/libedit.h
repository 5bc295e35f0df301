/* libedit is opened only for a terminal: linking it would slow the start of every script. */
#ifndef NEAP_CLI_LIBEDIT_H
#define NEAP_CLI_LIBEDIT_H

#include <histedit.h>
#include <stdbool.h>

/* clang-format off */
#define CLI_LIBEDIT_FUNCTIONS(X) \
  X(el_init) X(el_end) X(el_set) X(el_source) X(el_gets) X(el_line) X(el_insertstr) \
  X(el_resize) X(history_init) X(history_end) X(history)
/* clang-format on */

typedef struct cli_libedit {
#define CLI_FIELD(name) __typeof__(&(name)) name; /* NOLINT(bugprone-macro-parentheses) */
  CLI_LIBEDIT_FUNCTIONS(CLI_FIELD)
#undef CLI_FIELD
} cli_libedit;

/* False if the system lacks it. */
bool cli_open_libedit(cli_libedit *library);

#endif
