/* Says what the library finds on this machine. */
#include "device/info.h"
#include "base/library.h"
#include "run/context.h"

#include <dlfcn.h>

void info_add_library(text *out, neap_context *context, const char *title, const char *soname,
                      const char *directory, const char *function) {
  void *address = NULL;
  Dl_info found;
  if (library_open(context, soname, directory, &function, 1, (void *)&address))
    text_add(out, INFO_TITLE "missing: %s\n", title, context->message);
  else
    text_add(out, INFO_TITLE "%s\n", title, dladdr(address, &found) ? found.dli_fname : soname);
}

neap_status neap_info(neap_context *context, const char **out) {
  text all = {0};
  text_add(&all, INFO_TITLE NEAP_VERSION "\n", "neap");
  text_add(&all, INFO_TITLE "%s\n", "device",
           neap_default_device(context) == NEAP_CUDA ? "cuda" : "cpu");
  context->cpu->table->describe(context->cpu, &all);
  if (context_need_gpu(context) == NEAP_OK)
    context->cuda->table->describe(context->cuda, &all);
  else
    text_add(&all, INFO_TITLE "none: %s\n", "GPU", context->no_gpu_reason);
#ifdef NEAP_WITH_CUDA
  cuda_describe_toolkit(context, &all);
#endif
  free(context->info);
  context->info = all.characters.items;
  if (all.failed) return context_out_of_memory(context);
  *out = context->info;
  return NEAP_OK;
}
