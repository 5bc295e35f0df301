/* A CUDA-aware MPI uses the thread's current CUDA context, and neap leaves none current. */
#include "dist/dist.h"

#include <dlfcn.h>

enum { CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9 };

typedef struct driver {
  int (*get_current)(void **context);
  int (*ask_pointer)(void *answer, int attribute, uint64_t address);
  int (*get_device)(int *device, int ordinal);
  int (*retain_primary)(void **context, int device);
  int (*set_current)(void *context);
} driver;

/* neap has loaded it for good, or there would be no memory on a GPU. */
static bool find_driver(driver *found) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (!library) return false;
  *found = (driver){dlsym(library, "cuCtxGetCurrent"), dlsym(library, "cuPointerGetAttribute"),
                    dlsym(library, "cuDeviceGet"), dlsym(library, "cuDevicePrimaryCtxRetain"),
                    dlsym(library, "cuCtxSetCurrent")};
  (void)dlclose(library);
  return found->get_current && found->ask_pointer && found->get_device && found->retain_primary &&
         found->set_current;
}

/* The context is never released, since MPI keeps things in it to the end. */
void dist_enter_gpu(lua_State *L, const void *data) {
  driver cuda;
  if (!find_driver(&cuda)) {
    luaL_error(L, "the NVIDIA driver lacks functions that a CUDA-aware MPI needs");
    return;
  }
  void *context = NULL;
  int ordinal = 0, device = 0, status = cuda.get_current(&context);
  if (!status && context) return;
  if (!status)
    status = cuda.ask_pointer(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (uintptr_t)data);
  if (!status) status = cuda.get_device(&device, ordinal);
  if (!status) status = cuda.retain_primary(&context, device);
  if (!status) status = cuda.set_current(context);
  if (status) luaL_error(L, "cannot make the GPU current for MPI: CUDA's status is %d", status);
}
