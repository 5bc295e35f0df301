#include "base/library.h"
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

neap_status library_open(char message[MESSAGE_SIZE], const char *soname, const char *directory,
                         const char *const *names, int count, void *functions) {
  void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
  if (!library) {
    message_fail(message, NEAP_ERROR_DEVICE, "cannot open %s (%s)", soname, dlerror());
    char path[PATH_MAX];
    if (directory && snprintf(path, sizeof path, "%s/%s", directory, soname) < (int)sizeof path)
      library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return NEAP_ERROR_DEVICE;
  }
  for (int i = 0; i < count; i++) {
    void *function = dlsym(library, names[i]);
    if (!function) return message_fail(message, NEAP_ERROR_DEVICE, "%s lacks %s", soname, names[i]);
    memcpy((char *)functions + i * sizeof function, &function, sizeof function);
  }
  return NEAP_OK;
}
