/* The prompt's history, and its file. A file that cannot be used is left alone, in silence. */
#ifndef NEAP_CLI_HISTORY_H
#define NEAP_CLI_HISTORY_H

#include "cli/libedit.h"

/* The entries in the file, for history_end to free. NULL only if memory has run out. */
History *cli_load_history(const cli_libedit *library);
/* Adds an entry to `list` and to the file. */
void cli_add_history(const cli_libedit *library, History *list, const char *entry);

#endif
