/* What the parts of the stand-in NVRTC share. */
#ifndef NEAP_STANDIN_COMPILER_H
#define NEAP_STANDIN_COMPILER_H

#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

#include <stdbool.h>
#include <stdio.h>

enum { COMPILER_MAX_OPTIONS = 32 };

typedef struct compiler_input {
  const char *name, *source;
  int header_count, option_count;
  int architecture;
  bool makes_ptx;
  const char *const *headers, *const *header_names, *const *options;
} compiler_input;

/* Writes the "CUBIN" to `image`, or the reason why there is none to `log`. */
bool compiler_build(const compiler_input *input, FILE *image, FILE *log);

/* Copies preprocessed source, with each kernel made callable by the driver. */
bool compiler_rewrite_kernels(const char *source, FILE *out, FILE *log);

#endif
