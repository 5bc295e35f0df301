#include "cli/input.h"

#include <lauxlib.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/history.h"
#include "cli/interrupt.h"
#include "cli/modules.h"

/* libedit's callbacks get the editor alone, and asking it for more takes the library itself. */
static cli_input *current;

int cli_width(void) {
  struct winsize size;
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/* ---- Keys ---- */

static const char *give_prompt(EditLine *editor) {
  (void)editor;
  return current->prompt;
}

static unsigned char cancel(EditLine *editor, int key) {
  (void)editor, (void)key;
  current->cancelled = true;
  return CC_EOF;
}

/* Gives the text to insert, and a list of choices or nil. */
static int find_completions(lua_State *L) {
  const LineInfo *line = current->library.el_line(current->editor);
  cli_push_function(L, "cli.session", "complete");
  lua_pushlstring(L, line->buffer, (size_t)(line->cursor - line->buffer));
  lua_pushinteger(L, cli_width());
  lua_call(L, 2, 2);
  return 2;
}

static unsigned char complete(EditLine *editor, int key) {
  (void)key;
  lua_State *L = current->L;
  int top = lua_gettop(L);
  unsigned char outcome = CC_REFRESH_BEEP;
  lua_pushcfunction(L, find_completions);
  if (lua_pcall(L, 0, 2, 0) == LUA_OK) {
    if (current->library.el_insertstr(editor, lua_tostring(L, -2)) == 0) outcome = CC_REFRESH;
    if (lua_isstring(L, -1) && printf("\n%s\n", lua_tostring(L, -1)) > 0) outcome = CC_REDISPLAY;
  }
  lua_settop(L, top);
  return outcome;
}

static void bind_keys(const cli_input *input) {
  static const char *const keys[][2] = {
      {"^I", "neap-complete"},           {"^C", "neap-cancel"},
      {"^R", "em-inc-search-prev"},      {"^W", "ed-delete-prev-word"},
      {"\\e[A", "ed-prev-history"},      {"\\e[B", "ed-next-history"},
      {"\\e[1;5C", "em-next-word"},      {"\\e[1;5D", "ed-prev-word"},
      {"\\e[1~", "ed-move-to-beg"},      {"\\e[4~", "ed-move-to-end"},
      {"\\e[3~", "ed-delete-next-char"},
  };
  __typeof__(&el_set) set = input->library.el_set;
  set(input->editor, EL_EDITOR, "emacs");
  set(input->editor, EL_ADDFN, "neap-complete", "Complete a name", complete);
  set(input->editor, EL_ADDFN, "neap-cancel", "Drop the entry", cancel);
  /* As a signal, Ctrl-C would be lost if it fell between two of libedit's reads. */
  set(input->editor, EL_SETTY, "-d", "-intr", "intr=", NULL);
  for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++)
    set(input->editor, EL_BIND, keys[i][0], keys[i][1], NULL);
}

/* ---- Opening and closing ---- */

/* In the C locale, libedit would drop whatever is not ASCII. */
static void choose_encoding(void) {
  const char *name = setlocale(LC_CTYPE, "");
  if (!name || strcmp(name, "C") == 0) (void)setlocale(LC_CTYPE, "C.UTF-8");
}

void cli_open_input(cli_input *input, lua_State *L) {
  *input = (cli_input){.L = L};
  const cli_libedit *library = &input->library;
  if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) return;
  if (!cli_open_libedit(&input->library)) {
    (void)fputs("neap: libedit is not installed, so there is no history or completion\n", stderr);
    return;
  }
  choose_encoding();
  input->history = cli_load_history(library);
  input->editor = input->history ? library->el_init("neap", stdin, stdout, stderr) : NULL;
  if (!input->editor) return;
  current = input;
  library->el_set(input->editor, EL_PROMPT, give_prompt);
  library->el_set(input->editor, EL_SIGNAL, 1);
  library->el_set(input->editor, EL_HIST, library->history, input->history);
  bind_keys(input);
  library->el_source(input->editor, NULL);
}

void cli_close_input(cli_input *input) {
  if (input->editor) input->library.el_end(input->editor);
  if (input->history) input->library.history_end(input->history);
  current = NULL;
}

/* ---- Reading ---- */

static bool push_edited_line(cli_input *input) {
  int count;
  input->library.el_resize(input->editor); /* it hears of a new size only while it reads */
  input->library.el_set(input->editor, EL_PREP_TERM, 1); /* or keys could beat it to the prompt */
  const char *line = input->library.el_gets(input->editor, &count);
  if (!line) return false;
  size_t size = strlen(line);
  lua_pushlstring(input->L, line, size - (size > 0 && line[size - 1] == '\n'));
  return true;
}

static bool push_plain_line(const cli_input *input) {
  (void)fputs(input->prompt, stdout);
  (void)fflush(stdout);
  clearerr(stdin);
  int c = getchar();
  if (c == EOF) return false;
  luaL_Buffer line;
  luaL_buffinit(input->L, &line);
  for (; c != EOF && c != '\n'; c = getchar()) luaL_addchar(&line, (char)c);
  luaL_pushresult(&line);
  return true;
}

cli_line cli_read_line(cli_input *input, const char *prompt) {
  input->prompt = prompt;
  input->cancelled = false;
  cli_forget_interrupts();
  (void)fflush(stdout);
  bool has_line = input->editor ? push_edited_line(input) : push_plain_line(input);
  bool cancelled = input->cancelled || cli_was_interrupted();
  cli_forget_interrupts();
  if (has_line) return CLI_LINE_READ;
  (void)puts(input->cancelled ? "^C" : "");
  return cancelled ? CLI_LINE_CANCELLED : CLI_LINE_NONE;
}

void cli_remember(cli_input *input, const char *entry) {
  if (input->editor && entry[strspn(entry, " \t\n")])
    cli_add_history(&input->library, input->history, entry);
}
