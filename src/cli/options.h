/* The command line of `neap`. */
#ifndef NEAP_CLI_OPTIONS_H
#define NEAP_CLI_OPTIONS_H

#include "neap.h"

enum { CLI_EXIT_OK, CLI_EXIT_ERROR, CLI_EXIT_USAGE };

/* An -e or -l option. */
typedef struct cli_action {
  char letter;
  const char *text;
} cli_action;

typedef struct cli_options {
  int argc;
  char **argv;
  int script;          /* its place in argv, or 0 for none */
  cli_action *actions; /* the caller's, with room for argc */
  int action_count;
  neap_options neap;
  uint64_t seed;
  bool has_seed, has_statement, script_is_stdin, interactive, version, help, warnings;
  bool explain, profile, info;
} cli_options;

/* Fills in the rest from argc and argv. On a usage error, says so on stderr and returns false. */
bool cli_parse_options(cli_options *options);
void cli_print_help(void);
/* Always returns false. */
__attribute__((format(printf, 1, 2))) bool cli_usage_error(const char *format, ...);

#endif
