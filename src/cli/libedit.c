#include "cli/libedit.h"

#include <dlfcn.h>
#include <string.h>

bool cli_open_libedit(cli_libedit *library) {
#define CLI_NAME(name) #name,
  static const char *const names[] = {CLI_LIBEDIT_FUNCTIONS(CLI_NAME)};
  void *handle = dlopen("libedit.so.2", RTLD_LAZY | RTLD_LOCAL); /* as Debian numbers it */
  if (!handle) handle = dlopen("libedit.so.0", RTLD_LAZY | RTLD_LOCAL);
  if (!handle) return false;
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
    void *function = dlsym(handle, names[i]);
    if (!function) return false;
    memcpy((char *)library + i * sizeof function, (void *)&function, sizeof function);
  }
  return true;
}
