/* Draws a progress bar on one line of stderr, which must be a terminal. */
#ifndef NEAP_BIND_BAR_H
#define NEAP_BIND_BAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct bar {
  int64_t total;     /* above 0 by the time it is drawn */
  const char *label; /* borrowed; printable, and perhaps empty */
  int label_columns;
  bool drawn;
  size_t left_in_stdout; /* the bytes in its buffer after the last drawing */
} bar;

typedef struct bar_reading {
  int64_t finished, queued;
  double elapsed; /* seconds */
  double rate;    /* iterations a second; 0 until it is known */
} bar_reading;

void bar_draw(bar *bar, const bar_reading *reading);
void bar_erase(bar *bar);

#endif
