/* The cursor rests at the start of the line and is never hidden, so a process that is killed leaves
 * nothing to undo. */
#include "bind/bar.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>

#include "bind/watch.h"

#define ERASE "\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum { FEWEST_CELLS = 8, MOST_CELLS = 40, FIGURES_COLUMNS = 40, LONGEST_LABEL = 400 };

typedef struct line {
  int length;
  char text[1024];
} line;

__attribute__((format(printf, 2, 3))) static void add(line *line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int room = (int)sizeof line->text - line->length;
  int length = vsnprintf(line->text + line->length, (size_t)room, format, arguments);
  va_end(arguments);
  if (length > 0 && length < room) line->length += length;
}

static void add_duration(line *line, double seconds) {
  int64_t whole = (int64_t)fmin(seconds, 1e12);
  int minutes = (int)(whole / 60 % 60), rest = (int)(whole % 60);
  if (whole < 3600)
    add(line, "%d:%02d", minutes, rest);
  else
    add(line, "%" PRId64 ":%02d:%02d", whole / 3600, minutes, rest);
}

static void add_rate(line *line, double rate) {
  static const char *const units[] = {"/s", "k/s", "M/s", "G/s"};
  bool slow = rate < 1;
  double value = slow ? 1 / rate : rate;
  int unit = 0;
  for (; !slow && value >= 999.5 && unit < BIND_COUNT(units) - 1; unit++) value /= 1000;
  int decimals = (value < 99.95) + (value < 9.995);
  add(line, "%.*f%s", decimals, value, slow ? " s each" : units[unit]);
}

/* Rounds down, and is `whole` only at the end. */
static int share_of(const bar *bar, int64_t count, int whole) {
  if (count == bar->total) return whole;
  return (int)fmin((double)count * whole / (double)bar->total, whole - 1);
}

/* What has finished, what is queued, and what is still to come. */
static void add_cells(line *line, const bar *bar, const bar_reading *reading, int cells) {
  static const struct {
    const char *pen, *cell, *plain;
  } parts[] = {{"\033[36m", "━", "#"}, {"\033[36m", "─", "-"}, {"\033[90m", "─", "."}};
  const int64_t ends[] = {reading->finished, reading->finished + reading->queued, bar->total};
  bool coloured = watch_wants_colour();
  for (int part = 0, at = 0; part < BIND_COUNT(parts); part++) {
    if (coloured) add(line, "%s", parts[part].pen);
    for (; at < share_of(bar, ends[part], cells); at++)
      add(line, "%s", coloured ? parts[part].cell : parts[part].plain);
  }
  add(line, "%s ", coloured ? "\033[0m" : "");
}

static void add_figures(line *line, const bar *bar, const bar_reading *reading, int digits) {
  add(line, "%*" PRId64 "/%" PRId64 "  ", digits, reading->finished, bar->total);
  add_duration(line, reading->elapsed);
  if (reading->rate > 0) {
    add(line, "  ");
    add_rate(line, reading->rate);
    add(line, "  ");
    add_duration(line, ceil((double)(bar->total - reading->finished) / reading->rate));
    add(line, " left");
  } else if (reading->queued) {
    add(line, "  %" PRId64 " queued", reading->queued);
  }
}

static bool is_in_background(void) {
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

/* Leaves a code in stdout's buffer, so that whatever is printed next takes the bar's place. */
static void yield_to_stdout(bar *bar) {
  size_t pending = __fpending(stdout);
  if ((pending && pending == bar->left_in_stdout) || !isatty(STDOUT_FILENO)) return;
  (void)fputs(ERASE, stdout);
  bar->left_in_stdout = __fpending(stdout);
}

static void show(const char *text, size_t length) {
  (void)fwrite(text, 1, length, stderr);
  (void)fflush(stderr);
}

void bar_draw(bar *bar, const bar_reading *reading) {
  if (is_in_background()) return;
  int digits = snprintf(NULL, 0, "%" PRId64, bar->total);
  int cells =
      watch_terminal_size(STDERR_FILENO).ws_col - bar->label_columns - 2 * digits - FIGURES_COLUMNS;
  line line = {0};
  add(&line, "\r" WRAP_OFF "%.*s%s%3d%% ", LONGEST_LABEL, bar->label, *bar->label ? " " : "",
      share_of(bar, reading->finished, 100));
  if (cells >= FEWEST_CELLS) add_cells(&line, bar, reading, (int)fmin(cells, MOST_CELLS));
  add_figures(&line, bar, reading, digits);
  add(&line, ERASE WRAP_ON "\r");
  yield_to_stdout(bar);
  show(line.text, (size_t)line.length);
  bar->drawn = true;
}

void bar_erase(bar *bar) {
  if (bar->drawn && !is_in_background()) show("\r" ERASE, strlen("\r" ERASE));
  bar->drawn = false;
}
