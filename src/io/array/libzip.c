#include "io/array/libzip.h"
#include "run/context.h"

neap_status libzip_open(neap_context *context, const char *operation, libzip *out) {
  static const char *const names[] = {LIBZIP_FUNCTIONS(LIBRARY_NAME)};
  /* Debian and Ubuntu long shipped the same library under the older number. */
  if (library_open(context->message, "libzip.so.4", NULL, names, COUNT_OF(names), out) == NEAP_OK ||
      library_open(context->message, "libzip.so.5", NULL, names, COUNT_OF(names), out) == NEAP_OK)
    return NEAP_OK;
  return context_fail(context, NEAP_ERROR_DEVICE, "%s: .npz files need libzip: %s", operation,
                      context->message);
}
