/* What plots and progress bars share. */
#ifndef NEAP_BIND_WATCH_H
#define NEAP_BIND_WATCH_H

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bind/bind.h"

/* 80 by 24 where the descriptor has no size. */
static inline struct winsize watch_terminal_size(int descriptor) {
  struct winsize size;
  bool known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row;
  return known ? size : (struct winsize){.ws_col = 80, .ws_row = 24};
}

static inline bool watch_variable_is(const char *name, const char *value) {
  const char *actual = getenv(name);
  return strcmp(actual ? actual : "", value) == 0;
}

/* Whether the descriptor is a terminal that understands escape codes. */
static inline bool watch_is_terminal(int descriptor) {
  return isatty(descriptor) && !watch_variable_is("TERM", "dumb");
}

/* Whether to draw on a terminal with colour and Unicode, rather than in ASCII. */
static inline bool watch_wants_colour(void) {
  return watch_variable_is("NO_COLOR", "");
}

int bind_progress(const bind_call *call);

#endif
