/* From source to a kernel: through the modules in memory, the disk cache, and last NVRTC. */
#include "base/clock.h"
#include "base/disk_cache.h"
#include "base/embedded.h"
#include "base/numeric.h"
#include "cuda/gpu.h"
#include "cuda/signals.h"
#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define NVRTC_FUNCTIONS(X)                                                                         \
  X(nvrtcVersion)                                                                                  \
  X(nvrtcGetNumSupportedArchs)                                                                     \
  X(nvrtcGetSupportedArchs)                                                                        \
  X(nvrtcGetErrorString)                                                                           \
  X(nvrtcCreateProgram)                                                                            \
  X(nvrtcCompileProgram)                                                                           \
  X(nvrtcGetProgramLogSize)                                                                        \
  X(nvrtcGetProgramLog)                                                                            \
  X(nvrtcGetCUBINSize)                                                                             \
  X(nvrtcGetCUBIN)                                                                                 \
  X(nvrtcGetPTXSize)                                                                               \
  X(nvrtcGetPTX)                                                                                   \
  X(nvrtcDestroyProgram)

#define MOST_HEADERS 256
#define MOST_ARCHITECTURES 64
/* From this driver and NVRTC on, a kernel's arguments may pass 4 KiB. */
#define LONG_ARGUMENTS_VERSION 12010
/* From this NVRTC on, `--minimal` leaves out declarations that take 13 ms to read. */
#define MINIMAL_VERSION 12040
#define MODULE_BUCKETS 256
#define OPTIONS "--std=c++17", "--fmad=false"

/* Which NVRTC a search finds. It is kept in the cache, and trusted while that file is unchanged,
 * so that a run on a warm cache need not spend a quarter of a second opening the library. */
typedef struct compiler_identity {
  int64_t version, size, modified;       /* 12010 for 12.1 */
  int architectures[MOST_ARCHITECTURES]; /* that it compiles for: ascending, and then zeros */
  char path[PATH_MAX];
} compiler_identity;

typedef struct loaded_module {
  struct loaded_module *next;
  XXH128_hash_t source;
  CUmodule module;
} loaded_module;

typedef struct gpu_compiler {
  struct {
    NVRTC_FUNCTIONS(LIBRARY_FIELD)
  } nvrtc;
  bool nvrtc_open, takes_minimal;
  bool makes_ptx; /* NVRTC does not know the GPU, so the driver compiles the rest of the way */
  char soname[32], target[48];
  int folder;
  uint64_t setting; /* a hash of all but the source that decides a kernel */
  loaded_module *modules[MODULE_BUCKETS];
} gpu_compiler;

static XXH128_hash_t identity_key(const gpu_compiler *compiler) {
  const char *search = getenv("LD_LIBRARY_PATH");
  uint64_t seed = search ? XXH3_64bits(search, strlen(search)) : 0;
  return XXH3_128bits_withSeed(compiler->soname, strlen(compiler->soname), seed);
}

static bool stamp(compiler_identity *identity) {
  struct stat about;
  if (stat(identity->path, &about)) return false;
  identity->size = about.st_size;
  identity->modified = about.st_mtime;
  return true;
}

/* PTX for an architecture runs on every later one. */
static neap_status choose_target(gpu *gpu, const compiler_identity *identity) {
  gpu_compiler *compiler = gpu->compiler;
  const int *known = identity->architectures;
  int nearest = 0;
  for (int i = 0; i < MOST_ARCHITECTURES; i++)
    if (known[i] && known[i] <= gpu->architecture) nearest = known[i];
  if (!nearest)
    return services_fail(gpu->backend.services, NEAP_ERROR_DEVICE,
                         "the GPU has compute capability %d.%d, but NVRTC %d.%d compiles only for "
                         "%d.%d and later; build neap with an older CUDA Toolkit",
                         gpu->architecture / 10, gpu->architecture % 10,
                         (int)identity->version / 1000, (int)identity->version % 1000 / 10,
                         known[0] / 10, known[0] % 10);
  compiler->makes_ptx = nearest != gpu->architecture;
  snprintf(compiler->target, sizeof compiler->target, "--gpu-architecture=%s_%d",
           compiler->makes_ptx ? "compute" : "sm", nearest);
  return NEAP_OK;
}

static neap_status adopt_identity(gpu *gpu, const compiler_identity *identity) {
  static const char *const options[] = {OPTIONS};
  gpu_compiler *compiler = gpu->compiler;
  neap_status status = choose_target(gpu, identity);
  if (status) return status;
  gpu->takes_long_arguments =
      lesser(gpu->driver_version, identity->version) >= LONG_ARGUMENTS_VERSION;
  compiler->takes_minimal = identity->version >= MINIMAL_VERSION;
  uint64_t hash = XXH3_64bits(identity, offsetof(compiler_identity, path));
  hash = XXH3_64bits_withSeed(compiler->target, strlen(compiler->target), hash);
  for (int i = 0; i < COUNT_OF(options); i++)
    hash = XXH3_64bits_withSeed(options[i], strlen(options[i]), hash);
  for (const embedded_file *file = embedded_kernels; file->path; file++)
    hash = XXH3_64bits_withSeed(file->text, strlen(file->text), hash);
  compiler->setting = hash;
  return NEAP_OK;
}

static bool recall_identity(const gpu_compiler *compiler, compiler_identity *now) {
  size_t bytes;
  compiler_identity *noted = disk_cache_read(compiler->folder, identity_key(compiler), &bytes);
  bool holds = noted && bytes == sizeof *noted;
  if (holds) *now = *noted;
  holds = holds && stamp(now) && now->size == noted->size && now->modified == noted->modified;
  free(noted);
  return holds;
}

/* NVRTC opens this by name alone, which fails if its folder is not on the system's path. */
static void open_builtins_beside(const char *path, int major, int minor) {
  const char *slash = strrchr(path, '/');
  char builtins[PATH_MAX + 64];
  snprintf(builtins, sizeof builtins, "%.*s/libnvrtc-builtins.so.%d.%d",
           slash ? (int)(slash - path) : 0, path, major, minor);
  if (slash) (void)dlopen(builtins, RTLD_LAZY | RTLD_LOCAL);
}

/* A program that fails is quick, and NVRTC's own cache cannot answer for it. Whatever else goes
 * wrong here goes wrong again in the compile that follows. */
static void compile_nothing(const void *data) {
  const gpu_compiler *compiler = data;
  const char *const options[] = {compiler->target, OPTIONS};
  nvrtcProgram program = NULL;
  if (compiler->nvrtc.nvrtcCreateProgram(&program, "#error\n", "nothing.cu", 0, NULL, NULL)) return;
  (void)compiler->nvrtc.nvrtcCompileProgram(program, COUNT_OF(options), options);
  (void)compiler->nvrtc.nvrtcDestroyProgram(&program);
}

static neap_status open_nvrtc(gpu *gpu) {
  static const char *const names[] = {NVRTC_FUNCTIONS(LIBRARY_NAME)};
  gpu_compiler *compiler = gpu->compiler;
  if (compiler->nvrtc_open) return NEAP_OK;
  neap_status status = library_open(gpu->backend.services->message, compiler->soname,
                                    NEAP_CUDA_LIBDIR, names, COUNT_OF(names), &compiler->nvrtc);
  if (status) return status;
  int major = 0, minor = 0, count = 0;
  compiler_identity identity = {0};
  if (compiler->nvrtc.nvrtcVersion(&major, &minor) ||
      compiler->nvrtc.nvrtcGetNumSupportedArchs(&count) || count > MOST_ARCHITECTURES ||
      compiler->nvrtc.nvrtcGetSupportedArchs(identity.architectures))
    return services_fail(gpu->backend.services, NEAP_ERROR_DEVICE,
                         "NVRTC does not give its version and architectures");
  identity.version = 1000 * major + 10 * minor;
  Dl_info found;
  if (dladdr((void *)compiler->nvrtc.nvrtcVersion, &found) && found.dli_fname)
    snprintf(identity.path, sizeof identity.path, "%s", found.dli_fname);
  open_builtins_beside(identity.path, major, minor);
  if (stamp(&identity))
    disk_cache_write(compiler->folder, identity_key(compiler), &identity, sizeof identity);
  status = adopt_identity(gpu, &identity);
  compiler->nvrtc_open = !status;
  return status;
}

static neap_status explain_failure(gpu *gpu, nvrtcProgram program, nvrtcResult result) {
  const gpu_compiler *compiler = gpu->compiler;
  size_t bytes = 0;
  char *log = NULL;
  if (program && compiler->nvrtc.nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS)
    log = calloc(bytes + 1, 1);
  bool logged = log && compiler->nvrtc.nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS;
  services_fail(gpu->backend.services, NEAP_ERROR_DEVICE,
                "NVRTC could not compile a kernel (%s)\n%s",
                compiler->nvrtc.nvrtcGetErrorString(result), logged ? log : "");
  free(log);
  return NEAP_ERROR_DEVICE;
}

static nvrtcResult create_program(const gpu_compiler *compiler, const char *source,
                                  nvrtcProgram *out) {
  const char *texts[MOST_HEADERS], *paths[MOST_HEADERS];
  int count = 0;
  for (; embedded_kernels[count].path && count < MOST_HEADERS; count++) {
    texts[count] = embedded_kernels[count].text;
    paths[count] = embedded_kernels[count].path;
  }
  return compiler->nvrtc.nvrtcCreateProgram(out, source, "kernel.cu", count, texts, paths);
}

static nvrtcResult copy_image(const gpu_compiler *compiler, nvrtcProgram program, void **image,
                              size_t *bytes) {
  bool ptx = compiler->makes_ptx;
  nvrtcResult result =
      (ptx ? compiler->nvrtc.nvrtcGetPTXSize : compiler->nvrtc.nvrtcGetCUBINSize)(program, bytes);
  if (result) return result;
  *image = malloc(*bytes);
  if (!*image) return NVRTC_ERROR_OUT_OF_MEMORY;
  return (ptx ? compiler->nvrtc.nvrtcGetPTX : compiler->nvrtc.nvrtcGetCUBIN)(program, *image);
}

static neap_status compile(gpu *gpu, const char *source, void **image, size_t *bytes) {
  const gpu_compiler *compiler = gpu->compiler;
  const char *const options[] = {compiler->target, OPTIONS, "--minimal"};
  int count = COUNT_OF(options) - !compiler->takes_minimal;
  signals_guard_once(compile_nothing, compiler);
  nvrtcProgram program = NULL;
  nvrtcResult result = create_program(compiler, source, &program);
  if (!result) result = compiler->nvrtc.nvrtcCompileProgram(program, count, options);
  if (!result) result = copy_image(compiler, program, image, bytes);
  neap_status status = result ? explain_failure(gpu, program, result) : NEAP_OK;
  if (program) result = compiler->nvrtc.nvrtcDestroyProgram(&program);
  return result && !status ? explain_failure(gpu, NULL, result) : status;
}

static XXH128_hash_t cache_key(const gpu_compiler *compiler, XXH128_hash_t source) {
  return XXH3_128bits_withSeed(&source, sizeof source, compiler->setting);
}

static bool load_from_disk(gpu *gpu, loaded_module *entry) {
  const gpu_compiler *compiler = gpu->compiler;
  size_t bytes;
  void *image = disk_cache_read(compiler->folder, cache_key(compiler, entry->source), &bytes);
  bool loaded = image && gpu->driver.cuModuleLoadData(&entry->module, image) == CUDA_SUCCESS;
  free(image);
  gpu->backend.services->stats->cache_hits += loaded;
  return loaded;
}

static neap_status load(gpu *gpu, const char *source, loaded_module *entry) {
  if (load_from_disk(gpu, entry)) return NEAP_OK;
  uint64_t setting = gpu->compiler->setting;
  neap_status status = open_nvrtc(gpu);
  if (status || (setting != gpu->compiler->setting && load_from_disk(gpu, entry))) return status;
  void *image = NULL;
  size_t bytes = 0;
  status = compile(gpu, source, &image, &bytes);
  if (!status) {
    gpu->backend.services->stats->compiles++;
    disk_cache_write(gpu->compiler->folder, cache_key(gpu->compiler, entry->source), image, bytes);
    status = GPU_CALL(gpu, cuModuleLoadData, &entry->module, image);
  }
  free(image);
  return status;
}

static neap_status load_and_time(gpu *gpu, const char *source, loaded_module *entry) {
  int64_t start = clock_nanoseconds();
  neap_status status = load(gpu, source, entry);
  gpu->backend.compile_time += clock_nanoseconds() - start;
  /* If this fails, so does the launch that follows. */
  if (gpu->backend.stopwatch) (void)gpu->driver.cuEventRecord(gpu->backend.stopwatch, gpu->stream);
  return status;
}

static void free_compiler(gpu *gpu) {
  if (gpu->compiler->folder >= 0) close(gpu->compiler->folder);
  free(gpu->compiler);
  gpu->compiler = NULL;
}

neap_status gpu_compiler_open(gpu *gpu) {
  if (gpu->compiler) return NEAP_OK;
  gpu_compiler *compiler = gpu->compiler = calloc(1, sizeof *compiler);
  if (!compiler) return services_out_of_memory(gpu->backend.services);
  snprintf(compiler->soname, sizeof compiler->soname, "libnvrtc.so.%d", CUDA_VERSION / 1000);
  compiler->folder = disk_cache_open(gpu->backend.services->settings->cache_dir);
  compiler_identity identity;
  neap_status status =
      recall_identity(compiler, &identity) ? adopt_identity(gpu, &identity) : open_nvrtc(gpu);
  if (status) free_compiler(gpu);
  return status;
}

neap_status gpu_kernel(gpu *gpu, const char *source, const char *name, CUfunction *out) {
  neap_status status = gpu_compiler_open(gpu);
  if (status) return status;
  XXH128_hash_t hash = XXH3_128bits(source, strlen(source));
  loaded_module **bucket = &gpu->compiler->modules[hash.low64 % MODULE_BUCKETS], *entry = *bucket;
  while (entry && !XXH128_isEqual(entry->source, hash)) entry = entry->next;
  if (entry) {
    gpu->backend.services->stats->cache_hits++;
    return GPU_CALL(gpu, cuModuleGetFunction, out, entry->module, name);
  }
  entry = malloc(sizeof *entry);
  if (!entry) return services_out_of_memory(gpu->backend.services);
  *entry = (loaded_module){.next = *bucket, .source = hash};
  status = load_and_time(gpu, source, entry);
  if (status) {
    free(entry);
    return status;
  }
  *bucket = entry;
  return GPU_CALL(gpu, cuModuleGetFunction, out, entry->module, name);
}

neap_status gpu_kernel_from_text(gpu *gpu, text *source, const char *name, CUfunction *out) {
  neap_status status = source->failed ? services_out_of_memory(gpu->backend.services)
                                      : gpu_kernel(gpu, source->characters.items, name, out);
  text *dump = gpu->backend.services->dump;
  if (dump && !source->failed) text_add(dump, "kernel %s\n%s", name, source->characters.items);
  free(source->characters.items);
  return status;
}

void gpu_compiler_close(gpu *gpu) {
  gpu_compiler *compiler = gpu->compiler;
  if (!compiler) return;
  (void)gpu_wait(gpu);
  gpu->unloadings++;
  for (loaded_module **bucket = compiler->modules; bucket < compiler->modules + MODULE_BUCKETS;
       bucket++) {
    while (*bucket) {
      loaded_module *gone = *bucket;
      *bucket = gone->next;
      (void)gpu->driver.cuModuleUnload(gone->module);
      free(gone);
    }
  }
  free_compiler(gpu);
}
