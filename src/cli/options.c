#include "cli/options.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "usage: neap [options] [script.lua [args]]\n"

void cli_print_help(void) {
  (void)fputs(USAGE
              "Runs a Lua script, with neap's arrays in the global 'np'.\n"
              "With no script, it shows a prompt; type ? there for help.\n"
              "\n"
              "  -e STAT              run the statement STAT\n"
              "  -i                   enter interactive mode after the script\n"
              "  -l MOD, -l G=MOD     require MOD into the global MOD, or G\n"
              "  -v, --version        show the version\n"
              "  -W                   turn Lua's warnings on\n"
              "  --device DEVICE      auto (the default), cpu, cuda or cuda:N\n"
              "  --seed N             seed the default random generator\n"
              "  --threads N          use N threads on the CPU\n"
              "  --memory-limit SIZE  limit each device to SIZE bytes; K, M, G or T may follow\n"
              "  --eager              run each operation at once\n"
              "  --explain            at the end, tell on stderr what the operations became\n"
              "  --profile            at the end, list on stderr the time and syncs of each line\n"
              "  --info               show the devices, libraries and cache that were found\n"
              "  -h, --help           show this help\n"
              "  --                   stop handling options\n"
              "  -                    stop handling options, and run standard input\n"
              "\n"
              "Environment: NEAP_DEVICE, NEAP_MEMORY_LIMIT, NEAP_CACHE_DIR, NEAP_HISTORY.\n"
              "Exit status: 0, or 1 after a script's error, or 2 after a usage error.\n",
              stdout);
}

bool cli_usage_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fputs("neap: ", stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputs("\n" USAGE "Try 'neap --help' for the options.\n", stderr);
  va_end(arguments);
  return false;
}

static bool parse_integer(const char *text, long long *out) {
  char *end;
  errno = 0;
  *out = strtoll(text, &end, 10);
  return errno == 0 && end != text && *end == '\0';
}

static bool set_device(cli_options *options, const char *value) {
  options->neap.device = value;
  return true;
}

static bool set_memory_limit(cli_options *options, const char *value) {
  options->neap.memory_limit = value;
  return true;
}

static bool set_seed(cli_options *options, const char *value) {
  long long seed;
  if (!parse_integer(value, &seed))
    return cli_usage_error("--seed needs an integer, not '%s'", value);
  options->seed = (uint64_t)seed;
  options->has_seed = true;
  return true;
}

static bool set_threads(cli_options *options, const char *value) {
  long long threads;
  if (!parse_integer(value, &threads) || threads < 1 || threads > INT_MAX)
    return cli_usage_error("--threads needs a positive integer, not '%s'", value);
  options->neap.threads = (int)threads;
  return true;
}

static bool add_statement(cli_options *options, const char *value) {
  options->actions[options->action_count++] = (cli_action){'e', value};
  options->has_statement = true;
  return true;
}

static bool add_library(cli_options *options, const char *value) {
  options->actions[options->action_count++] = (cli_action){'l', value};
  return true;
}

static const struct {
  const char *name;
  bool (*set)(cli_options *options, const char *value);
} valued_options[] = {
    {"-e", add_statement}, {"-l", add_library},        {"--device", set_device},
    {"--seed", set_seed},  {"--threads", set_threads}, {"--memory-limit", set_memory_limit},
};

static bool *find_flag(cli_options *options, const char *word) {
  if (strcmp(word, "-i") == 0) return &options->interactive;
  if (strcmp(word, "-v") == 0 || strcmp(word, "--version") == 0) return &options->version;
  if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0) return &options->help;
  if (strcmp(word, "-W") == 0) return &options->warnings;
  if (strcmp(word, "--eager") == 0) return &options->neap.eager;
  if (strcmp(word, "--explain") == 0) return &options->explain;
  if (strcmp(word, "--profile") == 0) return &options->profile;
  if (strcmp(word, "--info") == 0) return &options->info;
  return NULL;
}

/* A value follows as the next word, or joined on, as in -lname and --name=value. */
static bool parse_valued_option(cli_options *options, int *next) {
  const char *word = options->argv[(*next)++];
  for (size_t i = 0; i < sizeof valued_options / sizeof valued_options[0]; i++) {
    const char *name = valued_options[i].name;
    if (strncmp(word, name, strlen(name)) != 0) continue;
    const char *rest = word + strlen(name);
    bool is_long = name[1] == '-';
    if (is_long && *rest != '\0' && *rest != '=') continue;
    if (*rest != '\0') return valued_options[i].set(options, rest + is_long);
    if (*next == options->argc) return cli_usage_error("%s needs a value", name);
    return valued_options[i].set(options, options->argv[(*next)++]);
  }
  return cli_usage_error("unknown option '%s'", word);
}

bool cli_parse_options(cli_options *options) {
  int next = 1;
  while (next < options->argc && options->argv[next][0] == '-') {
    const char *word = options->argv[next];
    options->script_is_stdin = strcmp(word, "-") == 0;
    if (options->script_is_stdin) break;
    if (strcmp(word, "--") == 0) {
      next++;
      break;
    }
    bool *flag = find_flag(options, word);
    if (flag) {
      *flag = true;
      next++;
    } else if (!parse_valued_option(options, &next)) {
      return false;
    }
  }
  options->script = next < options->argc ? next : 0;
  return true;
}
