/* A program as the GPU runs it: the variant of its code, and the parameters that its code reads. */
#ifndef NEAP_CUDA_STEP_H
#define NEAP_CUDA_STEP_H

#include "base/text.h"
#include "cuda/gpu.h"

#define PARAM_MOST_WORDS (PARAM_HEAD + NEAP_MAX_AXES + PROGRAM_MAX_WORDS)

/* How an access moves along the last axis. With one lane, all count as strided. */
typedef enum access_kind { ACCESS_STRIDED, ACCESS_ALIGNED, ACCESS_UNIFORM } access_kind;

/* All that the code assumes of a launch. It is worked out for each one, so it is also the guard. */
typedef struct step_variant {
  uint8_t rank, reduced;
  uint8_t lanes; /* neighbouring positions that one thread takes at once */
  uint8_t ahead; /* packs of those that a map loads for before it computes */
  bool wide;     /* positions or offsets need more than 31 bits */
  bool streamed;
  uint8_t accesses[PROGRAM_MAX_WORDS];
} step_variant;

/* A program's `compiled` is a list of these. */
typedef struct gpu_step {
  struct gpu_step *next;
  const program *program;
  step_variant variant;
  CUfunction kernel;   /* for launching it by itself; NULL until then */
  int resident_blocks; /* of that kernel, on the whole GPU */
} gpu_step;

/* The number of reductions in it. */
int step_totals(const program *program);

/* How the threads of a reduction share its outputs. */
typedef struct work_split {
  int64_t group, splits, tiles;
} work_split;

static inline bool variant_reduces_lanes(const step_variant *variant) {
  return variant->reduced >> (variant->rank - 1) & 1;
}

static inline int step_param_words(const program *program, int rank) {
  return PARAM_HEAD + rank + program->access_count * (1 + rank) + program->scalar_count;
}

/* Finds or makes the step for a launch; NULL if memory has run out. */
gpu_step *step_for(const gpu *gpu, const launch *launch, bool in_sequence);
/* For `threads` in a block, and `blocks` that can run at once. All ones if nothing is reduced. */
work_split step_split_work(const gpu_step *step, const launch *launch, int threads, int64_t blocks);
void step_fill_params(const gpu_step *step, const launch *launch, work_split split,
                      uint64_t *params);
/* Finds the offsets, from its base, of the first and last element of an access. */
region_span step_access_span(const launch *launch, int access);

/* The source of a kernel named `name`. */
void generate_single(text *source, const gpu_step *step, const char *name);
void generate_sequence(text *source, gpu_step *const *steps, int count, int inline_words,
                       const char *name);

neap_status gpu_run_single(gpu *gpu, const launch *launch);
/* Whether the driver can do it with no kernel of neap's. */
bool gpu_is_move(const launch *launch);
neap_status gpu_move(gpu *gpu, const launch *launch);

#endif
