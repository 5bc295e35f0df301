/* The lines of neap_info. */
#ifndef NEAP_DEVICE_INFO_H
#define NEAP_DEVICE_INFO_H

#include "base/text.h"
#include "neap.h"

/* Starts a line's format, and takes its title. */
#define INFO_TITLE "%-10s"

/* Opens a library as library_open does, and says where `function` came from. */
void info_add_library(text *out, neap_context *context, const char *title, const char *soname,
                      const char *directory, const char *function);

#endif
