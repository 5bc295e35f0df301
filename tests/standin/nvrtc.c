/* NVRTC's interface, over the host's compiler. */
#include "compiler.h"

#include "abi.h"
#include "standin.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#pragma GCC diagnostic ignored "-Wswitch-enum" /* the enums are NVIDIA's */

struct _nvrtcProgram {
  char *log, *image;
  size_t log_size, image_size;
  int header_count;
  bool makes_ptx;
  char *strings[]; /* the name, the source, the headers, then the headers' names */
};

enum { NAME, SOURCE, FIRST_HEADER };

static const int architectures[] = {75, 80, 86, 89, 90};
enum { ARCHITECTURE_COUNT = sizeof architectures / sizeof *architectures };

static int version(void) {
  return standin_setting("NEAP_STANDIN_NVRTC_VERSION", CUDA_VERSION);
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
  *major = version() / 1000;
  *minor = version() % 1000 / 10;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs) {
  *numArchs = ARCHITECTURE_COUNT;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs) {
  memcpy(supportedArchs, architectures, sizeof architectures);
  return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
  switch (result) {
  case NVRTC_SUCCESS: return "NVRTC_SUCCESS";
  case NVRTC_ERROR_OUT_OF_MEMORY: return "NVRTC_ERROR_OUT_OF_MEMORY";
  case NVRTC_ERROR_INVALID_INPUT: return "NVRTC_ERROR_INVALID_INPUT";
  case NVRTC_ERROR_INVALID_PROGRAM: return "NVRTC_ERROR_INVALID_PROGRAM";
  case NVRTC_ERROR_INVALID_OPTION: return "NVRTC_ERROR_INVALID_OPTION";
  case NVRTC_ERROR_COMPILATION: return "NVRTC_ERROR_COMPILATION";
  default: return "NVRTC_ERROR unknown";
  }
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                               int header_count, const char *const *headers,
                               const char *const *header_names) {
  if (!source || header_count < 0) return NVRTC_ERROR_INVALID_INPUT;
  size_t count = FIRST_HEADER + 2 * (size_t)header_count;
  *program = calloc(1, sizeof **program + count * sizeof(char *));
  if (!*program) return NVRTC_ERROR_OUT_OF_MEMORY;
  (*program)->header_count = header_count;
  char **strings = (*program)->strings;
  strings[NAME] = strdup(name ? name : "default_program");
  strings[SOURCE] = strdup(source);
  for (int i = 0; i < header_count; i++) {
    strings[FIRST_HEADER + i] = strdup(headers[i]);
    strings[FIRST_HEADER + header_count + i] = strdup(header_names[i]);
  }
  for (size_t i = 0; i < count; i++) {
    if (strings[i]) continue;
    nvrtcDestroyProgram(program);
    return NVRTC_ERROR_OUT_OF_MEMORY;
  }
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
  if (!*program) return NVRTC_ERROR_INVALID_PROGRAM;
  for (int i = 0; i < FIRST_HEADER + 2 * (*program)->header_count; i++)
    free((*program)->strings[i]);
  free((*program)->log);
  free((*program)->image);
  free(*program);
  *program = NULL;
  return NVRTC_SUCCESS;
}

/* ---- The real NVRTCs' opinions ---- */

#define TARGET_OPTION "--gpu-architecture="
#define OLDEST_GPU "70"
enum { GENERATED_PER_SAMPLE = 16, MOST_SHORT_ARGUMENT_BYTES = 4096 };

#define REAL(library, name) ((__typeof__(name) *)dlsym(library, #name))

static void copy_real_log(void *real, nvrtcProgram program, FILE *log) {
  size_t size;
  if (REAL(real, nvrtcGetProgramLogSize)(program, &size) != NVRTC_SUCCESS) return;
  char *text = malloc(size);
  if (text && REAL(real, nvrtcGetProgramLog)(program, text) == NVRTC_SUCCESS) fputs(text, log);
  free(text);
}

/* With a `target`, which replaces the input's own, it is for the oldest NVRTC. */
static const char *option_for(const char *target, const char *given) {
  if (target && strcmp(given, "--minimal") == 0) return "-DNOT_MINIMAL";
  return target && strstr(given, TARGET_OPTION) ? target : given;
}

static bool accepts(const char *path, const char *target, const compiler_input *input, FILE *log) {
  void *real = dlopen(path, RTLD_NOW | RTLD_LOCAL); /* stays open for the next */
  if (!real) {
    fprintf(log, "%s\n", dlerror());
    return false;
  }
  nvrtcProgram program;
  int major, minor, count = 0;
  if (REAL(real, nvrtcVersion)(&major, &minor) != NVRTC_SUCCESS ||
      REAL(real, nvrtcCreateProgram)(&program, input->source, input->name, input->header_count,
                                     input->headers, input->header_names) != NVRTC_SUCCESS)
    return false;
  const char *options[COMPILER_MAX_OPTIONS + 1];
  for (; count < input->option_count; count++)
    options[count] = option_for(target, input->options[count]);
  /* Its cache lives in a private part of the driver, and it crashes on a driver without one. */
  if (1000 * major + 10 * minor >= 12090) options[count++] = "--no-cache";
  nvrtcResult result = REAL(real, nvrtcCompileProgram)(program, count, options);
  if (result != NVRTC_SUCCESS) {
    fprintf(log, "NVRTC %d.%d says:\n", major, minor);
    copy_real_log(real, program, log);
  }
  REAL(real, nvrtcDestroyProgram)(&program);
  return result == NVRTC_SUCCESS;
}

/* Leaves the source for check_postponed.py, if there is a folder for it. */
static bool postpone(const char *target, const compiler_input *input) {
  const char *folder = getenv("NEAP_STANDIN_POSTPONED");
  if (!folder) return false;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/XXXXXX", folder);
  int file = mkostemp(path, O_CLOEXEC);
  if (file < 0) return false;
  bool written = dprintf(file, "//") > 0;
  for (int i = 0; i < input->option_count; i++)
    written &= dprintf(file, " %s", option_for(target, input->options[i])) > 0;
  written &= dprintf(file, "\n%s", input->source) > 0;
  return close(file) == 0 && written;
}

/* neap writes such a kernel only for an NVRTC that says it is 12.1 or later. */
static bool needs_later_nvrtc(const char *source) {
  const char *type = strstr(source, "SequenceArguments<");
  return type && version() >= 12010 &&
         8 * strtol(strchr(type, '<') + 1, NULL, 10) > MOST_SHORT_ARGUMENT_BYTES;
}

/* Two whole compiles of everything would take too long. So the oldest NVRTC takes each kernel as
 * far as PTX, for the oldest GPU. The handwritten kernels and a sample of the generated go all the
 * way, with it and with the installed one. */
static bool real_nvrtc_accepts(const compiler_input *input, FILE *log) {
  if (!standin_setting("NEAP_STANDIN_REAL_NVRTC", 0)) return true;
  const char *source = input->source, *oldest = getenv("NEAP_TEST_OLDEST_NVRTC");
  if (!oldest || needs_later_nvrtc(source)) return accepts(STANDIN_REAL_NVRTC, NULL, input, log);
  bool generated = strstr(source, "struct Step0");
  if (generated && XXH64(source, strlen(source), 0) % GENERATED_PER_SAMPLE) {
    const char *target = TARGET_OPTION "compute_" OLDEST_GPU;
    return postpone(target, input) || accepts(oldest, target, input, log);
  }
  bool accepted = accepts(oldest, TARGET_OPTION "sm_" OLDEST_GPU, input, log);
  return accepts(STANDIN_REAL_NVRTC, NULL, input, log) && accepted;
}

/* ---- Images made before, by any process ---- */

static uint64_t hash_all(const char *const *texts, int count, uint64_t seed) {
  for (int i = 0; i < count; i++)
    seed = XXH3_64bits_withSeed(texts[i], texts[i] ? strlen(texts[i]) : 0, seed);
  return seed;
}

/* Of all that decides the image, and whether there is one. */
static uint64_t hash_input(const compiler_input *input) {
  const char *const singles[] = {input->source, getenv("NEAP_STANDIN_SANITIZE"),
                                 getenv("NEAP_STANDIN_REAL_NVRTC"),
                                 getenv("NEAP_TEST_OLDEST_NVRTC")};
  uint64_t hash = hash_all(singles, sizeof singles / sizeof *singles, (uint64_t)version());
  hash = hash_all(input->headers, input->header_count, hash);
  hash = hash_all(input->header_names, input->header_count, hash);
  return hash_all(input->options, input->option_count, hash);
}

/* The entry is locked until it is closed, so processes that want the same image make it once. */
static FILE *open_entry(const compiler_input *input) {
  const char *folder = getenv("NEAP_STANDIN_IMAGES");
  if (!folder || !*folder) return NULL;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%016" PRIx64, folder, hash_input(input));
  FILE *entry = fopen(path, "a+e");
  while (entry && flock(fileno(entry), LOCK_EX) != 0 && errno == EINTR) continue;
  return entry;
}

/* An entry is empty at first, and short if its writer was killed. */
static bool recall_image(FILE *entry, FILE *image) {
  standin_image header;
  if (fread(&header, sizeof header, 1, entry) != 1) return false;
  char *object = malloc(header.size);
  bool recalled = object && fread(object, header.size, 1, entry) == 1 &&
                  fwrite(&header, sizeof header, 1, image) && fwrite(object, header.size, 1, image);
  free(object);
  return recalled;
}

static void remember_image(FILE *entry, nvrtcProgram program) {
  rewind(entry);
  if (ftruncate(fileno(entry), 0) == 0) fwrite(program->image, program->image_size, 1, entry);
}

/* ---- Compiling ---- */

static bool read_target(compiler_input *input) {
  for (int i = 0; i < input->option_count; i++) {
    const char *option = input->options[i], *number = strchr(option, '_');
    if (!strstr(option, TARGET_OPTION) || !number) continue;
    input->makes_ptx = strstr(option, "=compute_");
    input->architecture = (int)strtol(number + 1, NULL, 10);
  }
  for (int i = 0; i < ARCHITECTURE_COUNT; i++)
    if (architectures[i] == input->architecture) return true;
  return false;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count,
                                const char *const *options) {
  if (!program || program->log) return NVRTC_ERROR_INVALID_PROGRAM;
  if (option_count > COMPILER_MAX_OPTIONS) return NVRTC_ERROR_INVALID_INPUT;
  const char *const *strings = (const char *const *)program->strings;
  compiler_input input = {.name = strings[NAME],
                          .source = strings[SOURCE],
                          .header_count = program->header_count,
                          .headers = strings + FIRST_HEADER,
                          .header_names = strings + FIRST_HEADER + program->header_count,
                          .option_count = option_count,
                          .options = options};
  if (!read_target(&input)) return NVRTC_ERROR_INVALID_OPTION;
  program->makes_ptx = input.makes_ptx;
  FILE *log = open_memstream(&program->log, &program->log_size);
  FILE *image = open_memstream(&program->image, &program->image_size);
  FILE *entry = open_entry(&input);
  bool known = entry && image && recall_image(entry, image);
  bool built = known || (log && image && real_nvrtc_accepts(&input, log) &&
                         compiler_build(&input, image, log));
  bool stored = log && fclose(log) == 0;
  stored &= image && fclose(image) == 0;
  if (entry && stored && built && !known) remember_image(entry, program);
  if (entry) fclose(entry);
  if (!stored) return NVRTC_ERROR_OUT_OF_MEMORY;
  return built ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  *size = program->log_size + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  memcpy(log, program->log ? program->log : "", program->log_size + 1);
  return NVRTC_SUCCESS;
}

/* A program has one kind of image, and the other is empty. `bytes` or `size` is NULL. */
static nvrtcResult get_image(nvrtcProgram program, bool ptx, char *bytes, size_t *size) {
  if (!program || !program->image_size) return NVRTC_ERROR_INVALID_PROGRAM;
  size_t length = program->makes_ptx == ptx ? program->image_size : 0;
  if (bytes) memcpy(bytes, program->image, length);
  if (size) *size = length;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
  return get_image(program, false, NULL, size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *cubin) {
  return get_image(program, false, cubin, NULL);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
  return get_image(program, true, NULL, size);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *ptx) {
  return get_image(program, true, ptx, NULL);
}
