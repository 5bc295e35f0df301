/* Modules, which are shared objects, and the launches of their kernels. */
#include "driver.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARGUMENT_BYTES = 32764 };

struct CUfunc_st {
  CUmodule module;
  const standin_kernel *kernel;
  CUfunction next;
  char name[];
};

struct CUmod_st {
  void *library;
  standin_thread_state *state;
  size_t shared_bytes;
  CUfunction functions;
};

/* ---- Modules ---- */

static size_t thread_local_bytes(const char *object) {
  ElfW(Ehdr) header;
  memcpy(&header, object, sizeof header);
  for (size_t i = 0; i < header.e_phnum; i++) {
    ElfW(Phdr) segment;
    memcpy(&segment, object + header.e_phoff + i * sizeof segment, sizeof segment);
    if (segment.p_type == PT_TLS) return segment.p_memsz;
  }
  return 0;
}

static CUresult open_object(const char *object, size_t size, void **library) {
  char path[PATH_MAX];
  const char *folder = getenv("TMPDIR");
  snprintf(path, sizeof path, "%s/standin-module-XXXXXX", folder ? folder : P_tmpdir);
  int file = mkstemp(path);
  if (file < 0) return driver_refuse(CUDA_ERROR_OPERATING_SYSTEM, "cannot create %s", path);
  bool written = write(file, object, size) == (ssize_t)size;
  written &= close(file) == 0;
  *library = written ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
  unlink(path);
  if (!written) return driver_refuse(CUDA_ERROR_OPERATING_SYSTEM, "cannot write %s", path);
  return *library ? CUDA_SUCCESS : driver_refuse(CUDA_ERROR_INVALID_IMAGE, "%s", dlerror());
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  DRIVER_ENTER();
  standin_image header;
  if (strncmp(image, STANDIN_IMAGE_MAGIC, sizeof header.magic) != 0)
    return CUDA_ERROR_INVALID_IMAGE;
  memcpy(&header, image, sizeof header);
  if (header.is_ptx ? header.architecture > driver_architecture()
                    : header.architecture != driver_architecture())
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  const char *object = (const char *)image + sizeof header;
  CUmodule loaded = calloc(1, sizeof *loaded);
  if (!loaded) return CUDA_ERROR_OUT_OF_MEMORY;
  CUresult status = open_object(object, header.size, &loaded->library);
  if (status != CUDA_SUCCESS) {
    free(loaded);
    return status;
  }
  loaded->state = dlsym(loaded->library, "standin_state");
  loaded->shared_bytes = thread_local_bytes(object);
  *module = loaded;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  DRIVER_ENTER();
  if (!module) return CUDA_ERROR_INVALID_HANDLE;
  CUresult status = stream_drain_all();
  while (module->functions) {
    CUfunction function = module->functions;
    module->functions = function->next;
    free(function);
  }
  dlclose(module->library);
  free(module);
  return status;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  DRIVER_ENTER();
  if (!module) return CUDA_ERROR_INVALID_HANDLE;
  char symbol[256];
  snprintf(symbol, sizeof symbol, "standin_kernel_%s", name);
  const standin_kernel *kernel = dlsym(module->library, symbol);
  if (!kernel) return CUDA_ERROR_NOT_FOUND;
  size_t name_bytes = strlen(name) + 1;
  CUfunction found = malloc(sizeof *found + name_bytes);
  if (!found) return CUDA_ERROR_OUT_OF_MEMORY;
  *found = (struct CUfunc_st){module, kernel, module->functions};
  memcpy(found->name, name, name_bytes);
  *function = module->functions = found;
  return CUDA_SUCCESS;
}

/* The calling thread's copy. Looking up one thread-local symbol makes the loader allocate it. */
static void *shared_memory(CUmodule module) {
  void *block = NULL;
  if (dlsym(module->library, "standin_shared_anchor"))
    dlinfo(module->library, RTLD_DI_TLS_DATA, &block);
  return block;
}

/* ---- Launches ---- */

typedef struct launch_work {
  stream_work work;
  CUmodule module;
  grid_launch grid;
  alignas(max_align_t) char arguments[];
} launch_work;

static CUresult run_launch(stream_work *work) {
  launch_work *launch = (launch_work *)work;
  launch->grid.shared = shared_memory(launch->module);
  return launch->grid.shared ? grid_run(&launch->grid) : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult check_launch(CUfunction function, standin_dim grid, standin_dim block,
                             unsigned shared_bytes, bool cooperative) {
  if (!function) return CUDA_ERROR_INVALID_HANDLE;
  const char *name = function->name;
  if (grid.y != 1 || grid.z != 1 || block.y != 1 || block.z != 1 || shared_bytes != 0)
    return driver_refuse(CUDA_ERROR_NOT_SUPPORTED, "%s: only 1-D grids, static __shared__", name);
  if (grid.x == 0 || grid.x > INT_MAX || block.x == 0 || block.x > function->kernel->max_threads)
    return driver_refuse(CUDA_ERROR_INVALID_VALUE, "%s: %u blocks of %u", name, grid.x, block.x);
  if (function->kernel->argument_bytes > MAX_ARGUMENT_BYTES)
    return driver_refuse(CUDA_ERROR_INVALID_VALUE, "%s: the arguments are too large", name);
  if (cooperative && !driver_cooperative_blocks())
    return driver_refuse(CUDA_ERROR_NOT_SUPPORTED, "%s: there are no cooperative launches", name);
  if (cooperative && grid.x > (unsigned)driver_cooperative_blocks())
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  return CUDA_SUCCESS;
}

static CUresult queue_launch(CUfunction function, standin_dim grid, standin_dim block,
                             unsigned shared_bytes, CUstream stream, void **parameters,
                             bool cooperative) {
  DRIVER_ENTER();
  CUresult status = check_launch(function, grid, block, shared_bytes, cooperative);
  if (status != CUDA_SUCCESS) return status;
  if (!parameters) return CUDA_ERROR_INVALID_VALUE;
  launch_work *launch = malloc(sizeof *launch + function->kernel->argument_bytes);
  if (!launch) return CUDA_ERROR_OUT_OF_MEMORY;
  launch->work.run = run_launch;
  launch->module = function->module;
  launch->grid = (grid_launch){.name = function->name,
                               .kernel = function->kernel,
                               .state = function->module->state,
                               .arguments = launch->arguments,
                               .shared_bytes = function->module->shared_bytes,
                               .blocks = grid.x,
                               .threads = block.x,
                               .cooperative = cooperative};
  memcpy(launch->arguments, parameters[0], function->kernel->argument_bytes);
  return stream_enqueue(stream, &launch->work);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra) {
  if (extra) return CUDA_ERROR_NOT_SUPPORTED;
  standin_dim grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
  return queue_launch(function, grid, block, shared_bytes, stream, parameters, false);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void **parameters) {
  standin_dim grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
  return queue_launch(function, grid, block, shared_bytes, stream, parameters, true);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  DRIVER_ENTER();
  if (!function) return CUDA_ERROR_INVALID_HANDLE;
  if (threads <= 0 || shared_bytes != 0) return CUDA_ERROR_INVALID_VALUE;
  bool fits = (unsigned)threads <= function->kernel->max_threads;
  *blocks = fits ? DEVICE_BLOCKS_PER_MULTIPROCESSOR : 0;
  return CUDA_SUCCESS;
}
