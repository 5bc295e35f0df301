/* Builds CUDA source into a shared object for the host: preprocess, rewrite, compile. */
#include "compiler.h"

#include "abi.h"
#include "base/embedded.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOST_COMPILER "g++"

extern const embedded_file embedded_standin[]; /* abi.h and builtins.hpp */

enum { MAX_FOLDER_BYTES = PATH_MAX / 2 };

/* A temporary folder, which all the names below are relative to. */
typedef struct workshop {
  char folder[MAX_FOLDER_BYTES];
  FILE *log;
} workshop;

/* ---- Files ---- */

static FILE *open_file(const workshop *shop, const char *name, const char *mode) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", shop->folder, name);
  for (char *slash = path + strlen(shop->folder); (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700); /* fopen reports what matters of a failure */
    *slash = '/';
  }
  FILE *file = fopen(path, mode);
  if (!file) fprintf(shop->log, "cannot open %s: %s\n", path, strerror(errno));
  return file;
}

static bool write_file(const workshop *shop, const char *name, const char *text) {
  FILE *file = open_file(shop, name, "we");
  if (!file) return false;
  bool written = fputs(text, file) >= 0;
  return fclose(file) == 0 && written;
}

/* The caller frees the contents, which end with a zero that `size` leaves out. */
static char *read_file(const workshop *shop, const char *name, size_t *size) {
  FILE *file = open_file(shop, name, "re");
  if (!file) return NULL;
  struct stat facts;
  char *contents = fstat(fileno(file), &facts) == 0 ? calloc(1, (size_t)facts.st_size + 1) : NULL;
  if (contents) *size = fread(contents, 1, (size_t)facts.st_size, file);
  fclose(file);
  return contents;
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *walk) {
  (void)facts, (void)type, (void)walk;
  return remove(path);
}

/* ---- The host's compiler ---- */

/* The real compiler is no process of its own, so a terminal's Ctrl-C must not end this one. */
static int spawn_deaf(const posix_spawn_file_actions_t *actions, const char *const *command,
                      pid_t *child) {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  posix_spawnattr_t attributes;
  int error = posix_spawnattr_init(&attributes);
  if (error) return error;
  error = posix_spawnattr_setsigmask(&attributes, &interrupt);
  if (!error) error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  if (!error)
    error = posix_spawnp(child, *command, actions, &attributes, (char **)command, environ);
  posix_spawnattr_destroy(&attributes);
  return error;
}

static int spawn(const workshop *shop, const char *const *command, pid_t *child) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  error = posix_spawn_file_actions_addchdir_np(&actions, shop->folder);
  if (!error)
    error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "errors.txt",
                                             O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!error) error = spawn_deaf(&actions, command, child);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

static bool run(const workshop *shop, const char *const *command) {
  pid_t child;
  int error = spawn(shop, command, &child), status = -1;
  if (error) {
    fprintf(shop->log, "cannot run %s: %s\n", *command, strerror(error));
    return false;
  }
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status == 0) return true;
  size_t size;
  char *errors = read_file(shop, "errors.txt", &size);
  if (errors) fputs(errors, shop->log);
  free(errors);
  return false;
}

static const char *sanitizers(void) {
  const char *list = getenv("NEAP_STANDIN_SANITIZE");
  return list && *list ? list : NULL;
}

static bool preprocess(const workshop *shop, const compiler_input *input) {
  const char *command[16 + COMPILER_MAX_OPTIONS] = {HOST_COMPILER, "-std=c++17",
                                                    "-nostdinc",   "-I.",
                                                    "-include",    "tests/standin/builtins.hpp",
                                                    "-E",          "-xc++",
                                                    "kernel.cu",   "-oplain.ii"};
  const char **next = command;
  while (*next) next++;
  if (!sanitizers()) *next++ = "-DSTANDIN_REPORTS_MISALIGNMENT";
  for (int i = 0; i < input->option_count; i++)
    if (strncmp(input->options[i], "-D", 2) == 0) *next++ = input->options[i];
  return run(shop, command);
}

static bool rewrite(const workshop *shop) {
  size_t size;
  char *source = read_file(shop, "plain.ii", &size);
  FILE *out = source ? open_file(shop, "kernel.ii", "we") : NULL;
  bool done = out && compiler_rewrite_kernels(source, out, shop->log);
  free(source);
  return out && fclose(out) == 0 && done;
}

#define COMPILE_COMMAND                                                                            \
  HOST_COMPILER, "-std=c++17", "-Og", "-w", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden",    \
      "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing", "-fsigned-char",             \
      "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "kernel.ii", "-okernel.so"

static bool compile(const workshop *shop) {
  if (!sanitizers())
    return run(shop, (const char *[]){COMPILE_COMMAND, "-fsanitize=alignment", "-nostdlib",
                                      "-fno-sanitize-recover=all",
                                      "-fno-asynchronous-unwind-tables", "-lm", "-lgcc", NULL});
  char flag[256];
  snprintf(flag, sizeof flag, "-fsanitize=%s", sanitizers());
  return run(shop,
             (const char *[]){COMPILE_COMMAND, flag, "-fno-sanitize-recover=all", "-g1", NULL});
}

/* ---- The whole job ---- */

static bool write_sources(const workshop *shop, const compiler_input *input) {
  for (const embedded_file *file = embedded_standin; file->path; file++)
    if (!write_file(shop, file->path, file->text)) return false;
  for (int i = 0; i < input->header_count; i++)
    if (!write_file(shop, input->header_names[i], input->headers[i])) return false;
  return write_file(shop, "kernel.cu", input->source);
}

static bool write_image(const workshop *shop, const compiler_input *input, FILE *image) {
  size_t size;
  char *object = read_file(shop, "kernel.so", &size);
  if (!object) return false;
  standin_image header = {STANDIN_IMAGE_MAGIC, size, input->architecture, input->makes_ptx};
  bool written = fwrite(&header, sizeof header, 1, image) && fwrite(object, size, 1, image);
  free(object);
  return written;
}

bool compiler_build(const compiler_input *input, FILE *image, FILE *log) {
  workshop shop = {.log = log};
  const char *parent = getenv("TMPDIR");
  snprintf(shop.folder, sizeof shop.folder, "%s/standin-XXXXXX", parent ? parent : P_tmpdir);
  if (!mkdtemp(shop.folder)) {
    fprintf(log, "cannot create %s: %s\n", shop.folder, strerror(errno));
    return false;
  }
  bool built = write_sources(&shop, input) && preprocess(&shop, input) && rewrite(&shop) &&
               compile(&shop) && write_image(&shop, input, image);
  nftw(shop.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return built;
}
