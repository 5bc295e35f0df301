/* DLPack's binary interface, as of version 1.0. It is declared here because Debian 12 packages
 * version 0.6 of dlpack.h, which has neither the versioned tensor nor a type for masks. */
#ifndef NEAP_HOST_DLPACK_H
#define NEAP_HOST_DLPACK_H

#include <stdint.h>

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1 };
enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_PINNED = 3, DLPACK_MANAGED = 13 };

typedef struct dlpack_tensor {
  void *data;
  int32_t device_type, device_id;
  int32_t ndim;
  uint8_t code, bits; /* the codes are in kernels/dtypes.def */
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} dlpack_tensor;

typedef struct DLManagedTensor {
  dlpack_tensor tensor;
  void *manager;
  void (*deleter)(struct DLManagedTensor *self);
} dlpack_legacy;

typedef struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  dlpack_tensor tensor;
} dlpack_versioned;

#endif
