/* Runs many launches as one kernel; see kernels/step/sequence.cuh. */
#ifndef NEAP_CUDA_SEQUENCE_H
#define NEAP_CUDA_SEQUENCE_H

#include "cuda/step.h"

#define SEQUENCE_MOST_KINDS 32
#define TABLE_WORDS (1 << 18)

/* A result on its way to the host through the mailbox. */
typedef struct download {
  void *target;
  size_t offset, bytes;
} download;

typedef struct sequence {
  const launch *launches;
  gpu_step **steps; /* for each launch */
  int count;
  bool independent;
  gpu_step
      *kinds[SEQUENCE_MOST_KINDS]; /* the distinct steps, in an order that every run agrees on */
  int kind_count;
  int code_size; /* how much code the launches' own steps make, in additions */
  int threads, blocks;
} sequence;

/* What laying out a sequence's launches gives. */
typedef struct sequence_table {
  VECTOR(uint64_t) words;
  VECTOR(download) downloads;
  int page_count, page_words;
  uint32_t arrivals, releases; /* what it adds to the barriers' counters */
  int uploads;
} sequence_table;

struct gpu_sequences {
  VECTOR(gpu_step *) steps;
  VECTOR(struct sequence_kernel) kernels;
  sequence_table table;
  CUdeviceptr device_table;
  uint32_t arrived, released;
};

/* Lays out as many of the launches as fit one kernel, and returns how many: 0 if memory ran out. */
int table_lay_out(const gpu *gpu, const sequence *given, sequence_table *table);

/* Runs each launch by itself or in a sequence, whichever is quicker. */
neap_status gpu_run_batch(gpu *gpu, const launch *launches, int count, batch_kind kind);
void gpu_sequences_forget(gpu *gpu);
void gpu_sequences_close(gpu *gpu);

#endif
