/* Launches one step by itself, with its parameters in the kernel's arguments. */
#include "base/numeric.h"
#include "base/thresholds.h"
#include "cuda/step.h"

#define KERNEL_NAME "neap_step"
#define MOST_BLOCKS (1 << 22)

typedef struct single_arguments {
  launch_head launch;
  uint64_t params[PARAM_MOST_WORDS];
} single_arguments;

static neap_status compile(gpu *gpu, gpu_step *step) {
  if (step->kernel) {
    gpu->backend.services->stats->cache_hits++;
    return NEAP_OK;
  }
  text source = {0};
  generate_single(&source, step, KERNEL_NAME);
  CUfunction kernel;
  int resident = 0;
  neap_status status = gpu_kernel_from_text(gpu, &source, KERNEL_NAME, &kernel);
  if (!status)
    status =
        GPU_CALL(gpu, cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, kernel, GPU_BLOCK, 0);
  if (status) return status;
  step->kernel = kernel;
  step->resident_blocks = (int)greater(resident, 1) * gpu->multiprocessors;
  return NEAP_OK;
}

/* The last reduction's result, if it is a single value that the host may be about to ask for. */
static const instruction *lone_result(const launch *launch) {
  if (launch->reduced != (1U << launch->rank) - 1 || launch->predicate) return NULL;
  const instruction *at = launch->program->code + launch->program->length - 1;
  while (at->code != CODE_REDUCE) at--;
  return launch->bases[at->slot] ? at : NULL;
}

static neap_status run(gpu *gpu, const launch *launch) {
  gpu_step *step = step_for(gpu, launch, false);
  neap_status status = step ? compile(gpu, step) : services_out_of_memory(gpu->backend.services);
  if (status) return status;
  work_split split = step_split_work(step, launch, GPU_BLOCK, step->resident_blocks);
  const instruction *published = lone_result(launch);
  single_arguments arguments;
  arguments.launch = gpu_launch_head(gpu, published != NULL);
  step_fill_params(step, launch, split, arguments.params);
  int64_t blocks = launch->reduced ? split.tiles * split.splits
                                   : divide_up(launch_positions(launch) / step->variant.lanes,
                                               step->variant.ahead * GPU_BLOCK);
  status = gpu_launch(gpu, step->kernel, lesser(blocks, MOST_BLOCKS), GPU_BLOCK, &arguments);
  if (status) return status;
  gpu->backend.services->stats->launches++;
  if (published)
    gpu->published =
        (published_result){launch->bases[published->slot], dtype_size(published->dtype)};
  return NEAP_OK;
}

/* Rows that are gathered many times over should come from the L2 cache. If the table does not fit
 * there, a slab of its columns may. */
static int64_t count_slabs(const gpu *gpu, const launch *launch) {
  if (!launch->gathered_bytes || launch->rank != 2 || launch->reduced ||
      step_param_words(launch->program, 3) > PARAM_MOST_WORDS)
    return 1;
  const instruction *gather = launch->program->code;
  while (gather->code != CODE_GATHER) gather++;
  int64_t row_bytes = launch->extents[1] * dtype_size(gather->dtype);
  if (launch_strides(launch, gather->slot)[1] != 1 ||
      launch->extents[0] * row_bytes < 4 * launch->gathered_bytes)
    return 1;
  for (int64_t slabs = 1; row_bytes / slabs >= GATHER_NARROWEST_SLAB_BYTES; slabs++)
    if (launch->gathered_bytes / slabs <= gpu->l2_bytes / GATHER_SLABS_IN_L2 &&
        row_bytes % (128 * slabs) == 0)
      return slabs;
  return 1;
}

neap_status gpu_run_single(gpu *gpu, const launch *whole) {
  int64_t slabs = count_slabs(gpu, whole);
  if (slabs == 1) return run(gpu, whole);
  int64_t extents[] = {slabs, whole->extents[0], whole->extents[1] / slabs};
  int64_t strides[PROGRAM_MAX_WORDS][3];
  for (int access = 0; access < whole->program->access_count; access++) {
    const int64_t *given = launch_strides(whole, access);
    memcpy(strides[access], (int64_t[]){given[1] * extents[2], given[0], given[1]},
           sizeof *strides);
  }
  launch by_slabs = *whole;
  by_slabs.rank = 3;
  by_slabs.extents = extents;
  by_slabs.strides = strides[0];
  return run(gpu, &by_slabs);
}
