#include "cpu/blas.h"
#include <stdlib.h>

static neap_status open_blas(cpu *cpu) {
  static const char *const names[] = {BLAS_FUNCTIONS(LIBRARY_NAME)};
  neap_context *context = cpu->backend.context;
  cpu_blas *blas = malloc(sizeof *blas);
  if (!blas) return context_out_of_memory(context);
  neap_status status = library_open(context, BLAS_SONAME, NULL, names, COUNT_OF(names), blas);
  if (status)
    free(blas);
  else
    cpu->blas = blas;
  return status;
}

neap_status cpu_need_blas(cpu *cpu) {
  neap_status status = cpu->blas ? NEAP_OK : open_blas(cpu);
  int threads = cpu->backend.context->threads;
  /* The setting belongs to the process, so another context may have changed it. */
  if (cpu->blas && threads > 0) cpu->blas->openblas_set_num_threads(threads);
  return status;
}
