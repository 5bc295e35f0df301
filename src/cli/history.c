#include "cli/history.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_ENTRIES = 2000 };

static bool find_path(char path[PATH_MAX]) {
  const char *base = getenv("NEAP_HISTORY"), *rest = "";
  if (!base) {
    base = getenv("XDG_STATE_HOME");
    bool has_state = base && base[0] == '/';
    if (!has_state) base = getenv("HOME");
    rest = has_state ? "/neap/history" : "/.local/state/neap/history";
  }
  return base && base[0] && snprintf(path, PATH_MAX, "%s%s", base, rest) < PATH_MAX;
}

static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    (void)mkdir(path, S_IRWXU);
    *slash = '/';
  }
}

static History *new_list(const cli_libedit *library) {
  HistEvent event;
  History *list = library->history_init();
  if (!list) return NULL;
  library->history(list, &event, H_SETSIZE, MOST_ENTRIES);
  library->history(list, &event, H_SETUNIQUE, 1);
  return list;
}

/* Whether the file may be written afresh: it is missing, empty, or a history that was read. */
static bool read_file(const cli_libedit *library, History *list, const char *path) {
  HistEvent event;
  struct stat file;
  if (stat(path, &file) != 0) return true;
  return S_ISREG(file.st_mode) &&
         (file.st_size == 0 || library->history(list, &event, H_LOAD, path) >= 0);
}

History *cli_load_history(const cli_libedit *library) {
  char path[PATH_MAX];
  History *list = new_list(library);
  if (list && find_path(path)) (void)read_file(library, list, path);
  return list;
}

/* The file is read again each time, to keep what other prompts have added. */
void cli_add_history(const cli_libedit *library, History *list, const char *entry) {
  HistEvent event;
  library->history(list, &event, H_ENTER, entry);
  char path[PATH_MAX];
  History *stored = find_path(path) ? new_list(library) : NULL;
  if (!stored) return;
  if (read_file(library, stored, path)) {
    make_folders(path);
    library->history(stored, &event, H_ENTER, entry);
    library->history(stored, &event, H_SAVE, path);
  }
  library->history_end(stored);
}
