/* What the driver and a compiled module agree on. Both C and C++, and free of standard headers. */
#ifndef NEAP_STANDIN_ABI_H
#define NEAP_STANDIN_ABI_H

#define STANDIN_IMAGE_MAGIC "standin"

/* A "CUBIN" is this header and then a shared object, and so is "PTX". */
typedef struct standin_image {
  char magic[sizeof STANDIN_IMAGE_MAGIC];
  unsigned long long size;
  int architecture, is_ptx;
} standin_image;

typedef enum standin_warp_op { STANDIN_SHUFFLE, STANDIN_BALLOT, STANDIN_MATCH } standin_warp_op;

typedef struct standin_services {
  /* Gives the number of threads whose predicate held. */
  int (*barrier)(int predicate);
  unsigned long long (*warp)(standin_warp_op op, unsigned mask, unsigned long long value,
                             unsigned source_lane);
  void (*sleep)(void);
  void (*misaligned)(const char *file, unsigned line);
} standin_services;

typedef struct standin_dim {
  unsigned x, y, z;
} standin_dim;

/* Each module has one, named `standin_state`, which describes the running thread. */
typedef struct standin_thread_state {
  standin_dim thread_index, block_index, block_size, grid_size;
  standin_services services;
} standin_thread_state;

/* Each kernel has one, named `standin_kernel_NAME`. */
typedef struct standin_kernel {
  void (*run)(const void *arguments);
  unsigned argument_bytes, max_threads;
} standin_kernel;

#endif
