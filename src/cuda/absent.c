/* Stands for this folder in a build without the CUDA Toolkit. */
#include "cuda/backend.h"

neap_status cuda_open(const services *services, backend **out) {
  (void)out;
  return services_fail(services, NEAP_ERROR_DEVICE,
                       "neap was built without the CUDA Toolkit; install it and build again");
}

void cuda_describe_toolkit(const services *services, text *out) {
  (void)services;
  (void)out;
}
