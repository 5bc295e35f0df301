/* OpenBLAS chooses its kernels by the processor's model number. Version 0.3.21 takes Intel's later
 * models for a Pentium 4, whose kernels are several times slower. This chooses by features. */
#include "base/numeric.h"
#include "base/vector.h"
#include "cpu/openblas.h"
#include <dlfcn.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#define VARIABLE "OPENBLAS_CORETYPE"

/* The environment's entry for the best kernels, or NULL if the processor lacks AVX. */
static const char *best_setting(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl"))
    return VARIABLE "=SkylakeX";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return VARIABLE "=Haswell";
  if (__builtin_cpu_supports("avx")) return VARIABLE "=Sandybridge";
#endif
  return NULL;
}

static bool predates_avx(const char *kernels) {
  static const char *const names[] = {"Katmai",     "Prescott",     "Core2",     "Penryn",
                                      "Dunnington", "Nehalem",      "Atom",      "Nano",
                                      "Opteron",    "Opteron_SSE3", "Barcelona", "Bobcat"};
  for (int i = 0; i < COUNT_OF(names); i++)
    if (strcasecmp(kernels, names[i]) == 0) return true;
  return false;
}

/* Never freed, as another thread's getenv may still be walking it. NULL if memory has run out. */
static char **environment_with(const char *setting) {
  size_t count = 0;
  while (environ && environ[count]) count++;
  char **copy = mmap(NULL, (count + 2) * sizeof *copy, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return NULL;
  for (size_t i = 0; i < count; i++) copy[i] = environ[i];
  copy[count] = (char *)setting;
  return copy;
}

/* OpenBLAS takes a choice only from the environment. setenv could free the list under another
 * thread's getenv, so a longer copy stands in for it while OpenBLAS chooses again. */
void openblas_choose_kernels(const cpu_blas *blas) {
  const char *setting = best_setting();
  if (!setting || getenv(VARIABLE) || !predates_avx(blas->openblas_get_corename())) return;
  void *library = dlopen(OPENBLAS_SONAME, RTLD_LAZY | RTLD_NOLOAD);
  void (*forget)(void) = (void (*)(void))dlsym(library, "gotoblas_dynamic_quit");
  void (*choose)(void) = (void (*)(void))dlsym(library, "gotoblas_dynamic_init");
  if (!forget || !choose) return; /* it was built for one processor */
  char **hosts = environ, **copy = environment_with(setting);
  if (!copy) return;
  __atomic_store_n(&environ, copy, __ATOMIC_RELEASE);
  forget();
  choose();
  environ = hosts;
}
